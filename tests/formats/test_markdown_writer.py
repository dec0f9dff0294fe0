import html
import re

import pytest
from fakes import colour_photo
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page
from stepsight.formats.writers.writable_page import NewPhoto, WritablePage

LAYOUTS = {
    "headings": "## Step {n}: {words}\n\nTake your time.\n\n",
    "headings without gaps": "### {n}. {words}\nTake your time.\n",
    "tight list": "{n}. {words}.\n",
    "loose list": "1. {words},\n   and take your time.\n\n",
    "nested list": "{n}. {words}:\n    - slowly\n    - with care\n",
    "list with code": "{n}. {words}:\n\n   ```\n   make\n\n   make test\n   ```\n\n",
    "quoted list": "> {n}. {words}.\n",
    "bullets": "- {words}.\n",
    "paragraphs": "{words} and then wait for a minute.\n\n",
    "rules": "{words} and then wait for a minute.\n\n---\n\n",
    "admonitions": '!!! note "Step {n}"\n    {words}.\n\n',
    "table": "| {n} | {words} and then wait for a minute. | |\n",
}
WORDS = ["Cut the board", "Sand its edges", "Drill four holes", "Glue both sides", "Paint the café roof", "Hang it up"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


def steps_of(data, file):
    return [step for guide in read_page(str(file), text=data.decode()).guides for step in guide.steps]


def written(folder, text, step=1, name="img/new.jpg", alt="Sand it"):
    page = WritablePage(text.encode(), str(folder / "page.md"))
    return page.with_photos([NewPhoto(step, colour_photo(folder / name, "red", format="JPEG"), alt)]).decode()


@st.composite
def pages(draw):
    layout, count = draw(st.sampled_from(list(LAYOUTS))), draw(st.integers(2, len(WORDS)))
    text = draw(st.sampled_from(["", "# Birdhouse\n\n", "---\ntitle: Birdhouse\n---\n\n"]))
    text += "| Step | What to do | Photo |\n|---|---|---|\n" * (layout == "table")
    text += "".join(LAYOUTS[layout].format(n=n, words=words) for n, words in enumerate(WORDS[:count], 1))
    text = draw(st.sampled_from(["", "\ufeff"])) + (text if draw(st.booleans()) else text.rstrip())
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode(), count


@pytest.mark.slow
@given(pages(), st.data())
def test_it_only_inserts_and_each_photo_is_read_at_its_step(folder, page, data):
    (before, count), file = page, folder / "page.md"
    names = st.text("ab (é)[]#%&<>*_'\"{}|?!", max_size=6)
    alts = st.text(st.characters(codec="utf-8"), max_size=20)
    expected = [[] for _ in range(count)]
    for turn in range(2):  # the second time, the page has photos
        new = data.draw(st.lists(st.tuples(st.integers(0, count - 1), names, alts), max_size=6))
        photos = [NewPhoto(step, folder / f"{turn}{n}{name}.jpg", alt) for n, (step, name, alt) in enumerate(new)]
        after = WritablePage(before, str(file)).with_photos(photos)
        for photo in photos:
            expected[photo.step].append(photo.path)

        rest = iter(after)
        assert all(byte in rest for byte in before)
        assert (b"\r\n" in after) == (b"\r\n" in before) and after.count(b"\r") in (0, after.count(b"\n"))
        assert [[photo.path for photo in step.photos] for step in steps_of(after, file)] == expected
        assert words_shown(after) == words_shown(before)
        before = after


def words_shown(data):
    """By a renderer that shares no code with the reader's own rules."""
    rendered = MarkdownIt("commonmark").enable("table").render(data.decode("utf-8-sig").replace("\n    !", "\n!"))
    return re.sub(r"<[^>]*>", " ", rendered).split()


def test_a_photo_stays_inside_its_list_item(tmp_path):
    text = written(tmp_path, "1. Cut it.\n2. Sand it.\n3. Paint it.\n")
    assert text == "1. Cut it.\n2. Sand it.\n\n    ![Sand it](img/new.jpg)\n\n3. Paint it.\n"
    assert MarkdownIt().render(text).count("<ol") == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("![](./img/old.jpg)", "![Sand it](./img/new.jpg)"),
        ("![x](/img/old.jpg)", "![Sand it](/img/new.jpg)"),
        ("![x]({{ site.baseurl }}/img/old.jpg)", "![Sand it]({{ site.baseurl }}/img/new.jpg)"),
        ('![x](img/old.jpg){: width="300" }', '![Sand it](img/new.jpg){: width="300" }'),
        ("[![x](img/old.jpg)](img/old.jpg)", "[![Sand it](img/new.jpg)](img/new.jpg)"),
        ("![[old.jpg]]", "![[new.jpg]]"),
        ('<img id="a" src="img/old.jpg" width=400 height=300 />', '<img src="img/new.jpg" alt="Sand it" width=400 />'),
        (
            '<p align="center"><img src="img/old.jpg"></p>',
            '<p align="center"><img src="img/new.jpg" alt="Sand it"></p>',
        ),
    ],
)
def test_a_new_photo_is_spelled_like_the_others(tmp_path, old, new):
    (tmp_path / ".git").mkdir()
    colour_photo(tmp_path / "img/old.jpg", "red")
    text = f"## 1. Cut\n\nCut it.\n\n{old}\n\n## 2. Sand\n\nSand it.\n"
    assert written(tmp_path, text) == f"{text}\n{new}\n"


def test_a_new_photo_stands_above_its_text_where_the_others_do(tmp_path):
    text = "## 1. Cut\n\n![](a.jpg)\n\nCut it.\n\n## 2. Sand\n\nSand it.\n\n## 3. Oil\n\n![](b.jpg)\n\nOil it.\n"
    assert "## 2. Sand\n\n![Sand it](img/new.jpg)\n\nSand it.\n" in written(tmp_path, text)


@pytest.mark.parametrize("old", ["![](old.jpg)", '<img src="old.jpg">'])
def test_markup_in_a_name_or_alt_text_stays_text(tmp_path, old):
    alt, name = '](x) "><script>{{ 1 }}</script> *a* `b`', 'a) "><b>{{x}} [c].jpg'
    text = written(tmp_path, f"## 1. Cut\n\n{old}\n\n## 2. Sand\n", name=name, alt=alt)
    rendered = MarkdownIt().render(text)
    assert set(re.findall(r"<(\w+)", rendered)) <= {"h2", "p", "img"} and rendered.count("<img") == 2
    assert "{{" not in text and alt in html.unescape(text)
    assert [photo.path.name for photo in steps_of(text.encode(), tmp_path / "page.md")[1].photos] == [name]


def test_text_below_a_new_photo_does_not_become_its_caption(tmp_path):
    text = "Cut the board to length.\n\n*Sand all of its edges.*\n\nPaint it twice over.\n"
    before, after = (steps_of(t.encode(), tmp_path / "page.md") for t in (text, written(tmp_path, text, step=0)))
    assert [step.text for step in after] == [step.text for step in before]
    assert [len(step.photos) for step in after][:2] == [1, 0]


def test_a_photo_that_would_not_show_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"page\.md:2: new\.pdf would not show here"):
        written(tmp_path, "1. Cut it.\n2. Sand it.\n", name="new.pdf")


def test_a_new_photo_does_not_cut_an_admonition_in_two(tmp_path):
    box = "!!! warning\n    Not like this:\n    ![](a.jpg){}\n\n    But like this:\n    ![](b.jpg)\n"
    page = f"## Step 1: Cut\n\nCut it.\n\n## Step 2: Sand\n\nSand it.\n\n{box}"
    assert written(tmp_path, page.format("")) == page.format(" ![Sand it](img/new.jpg)")


def test_a_link_counts_on_no_hook_of_a_hugo_theme(tmp_path):
    (tmp_path / "hugo.toml").write_text('theme = "not checked out"')
    assert "![Sand it](../img/new.jpg)" in written(tmp_path / "content", "1. Cut it.\n2. Sand it.\n")

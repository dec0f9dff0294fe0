"""What a step gives, against what its picture shows."""

import random

import pytest
from PIL import Image, ImageDraw, ImageFont
from sites import write

from stepsight import check
from stepsight.checking.phrases import Text, given_in
from stepsight.features.ocr.reader import has_engine


def found(**options):
    return check("p.md", model=None, select="outdated", **options)


@pytest.fixture
def page(site, drawing):
    def make(step, *shown):
        drawing("a.svg", *shown)
        write(site / "p.md", f"# Setup\n\n1. Sign in.\n2. {step}\n\n   ![](a.svg)\n\n3. Sign out.\n")

    return make


@pytest.mark.parametrize(
    ("step", "shown", "given", "other"),
    [
        ("Install **Toolkit 22**.", ["Downloads", "Toolkit 18"], "Toolkit 22", "Toolkit 18"),
        ("Pick the `spark-ml_2.4` runtime.", ["Runtime", "spark-ml_2.3"], "spark-ml_2.4", "spark-ml_2.3"),
        ("Name the group **ContosoGroup**.", ["New group", "LitwareGroup"], "ContosoGroup", "LitwareGroup"),
        ("Type `orders_2024`.\n3. Click **Save**.", ["Table", "orders_2021", "Save"], "orders_2024", "orders_2021"),
    ],
    ids=["version", "value", "name", "earlier step"],
)
def test_the_finding_quotes_both(page, step, shown, given, other):
    page(step, *shown)
    assert [f.message for f in found()] == [f'The step says "{given}", and a.svg shows "{other}".']


@pytest.mark.parametrize(
    ("step", "shown"),
    [
        ("Install **Toolkit 22** or later.", ["Toolkit 24"]),
        ("Give it a name, for example `orders_2024`.", ["orders_2021"]),
        ("Type `orders_<year>`.", ["orders_2021"]),
        ("Change `retry_count_3` to `retry_count_5`.", ["retry_count_3"]),
        ("Open `application_settings`.", ["aplication_setings"]),
        ("Open `application_settings`.", ["Application Settings"]),
        ("Open `shelf_v10`.", ["she1f_v1O"]),
        ("Click **Choose a data source**.", ["Choose data source"]),
        ("Click **Save**.", ["Save changes"]),
        ("Open `annual_revenue_report`.", ["annual_revenue_rf"]),
        ("Go on with Task 12.", ["Task 11"]),
    ],
    ids=["range", "example", "placeholder", "before", "misread", "spacing", "look-alike", "a", "short", "cut", "task"],
)
def test_what_is_no_contradiction(page, step, shown):
    page(step, *shown)
    assert found() == []


@pytest.mark.parametrize(("name", "count"), [("ShelfLogs", 0), ("RackLogs", 1)])
def test_a_mask_stands_for_any_value_even_where_history_shows_one(page, commit, name, count):
    shown = ("Workspace", f"{name}-293731", "Create")
    page(f"Select the workspace **{name}-293731**, and click **Create**.", *shown)
    commit()
    page("Select the workspace **ShelfLogs-xxxxxx**, and click **Create**.", *shown)
    commit()
    assert len(found()) == count


def test_history_pairs_words_that_are_nothing_alike(page, commit):
    shown = ("Add a user", "Engineer", "Grant")
    page("Give the role **Engineer** to the user, and click **Grant**.", *shown)
    commit()
    assert found() == []
    page("Give the role **Steward** to the user, and click **Grant**.", *shown)
    [finding] = found()
    assert '"Steward"' in finding.message and '"Engineer"' in finding.message and "commit" in finding.evidence[0]
    page("Give the role **Steward** to the user, and click **Grant**.", "Add a user", "Steward", "Engineer")
    assert found() == []


def test_history_is_followed_through_moves_and_into_listings(site, drawing, commit):
    def text(name, picture):
        return (
            f"1. Sign in.\n2. Run:\n\n   ```\n   open {name}\n   ```\n\n   ![]({picture})\n\n"
            + "3. Wait a while.\n" * 9
        )

    drawing("old.svg", "open SalesReport", "Done")
    commit()
    write(site / "draft.md", text("SalesReport", "old.svg"))
    commit()
    (site / "draft.md").unlink()
    (site / "old.svg").rename(site / "a.svg")
    write(site / "p.md", text("WeeklyTotals", "a.svg"))
    commit()
    assert [(f.says, f.shows) for f in found()] == [("open WeeklyTotals", "open SalesReport")]


def test_any_rewording_is_compared_without_an_error(site, drawing, commit):
    chance, pieces = (
        random.Random(0),
        ["**Save**", "`a_b`", "v1.2", "Open", "the", '"', "*", "\n   ", "日本", "<b>", "Tab"],
    )
    texts = [[" ".join(chance.choices(pieces, k=chance.randrange(9))) for _ in range(40)] for _ in "ab"]
    for n, text in enumerate(texts[0]):
        drawing(f"{n}.svg", *text.split("\n"))
    for version in texts:
        write(site / "p.md", "".join(f"1. Go {text}\n\n   ![]({n}.svg)\n\n" for n, text in enumerate(version)))
        commit()
    quoted = [f for f in found(threshold=0) if f.kind == "outdated"]
    assert quoted and all(Text(texts[0][int(f.photo[:-4])]).has(f.shows) for f in quoted)


def test_a_picture_beside_a_paragraph_that_is_no_step(site, drawing):
    drawing("a.svg", "About", "Toolkit 18")
    write(site / "p.md", "# News\n\nOur newest release is **Toolkit 22**.\n\n![](a.svg)\n")
    assert [finding.kind for finding in check(".", model=None, select="outdated")] == ["outdated"]
    assert check(".", model=None) == []


def test_private_words_of_a_picture_are_not_quoted(page):
    page("Sign in as `shop_admin@contoso.com`.", "shop_admin@fastmail.com")
    [finding] = found(threshold=0.01)
    assert "may be private" in finding.message and "fastmail" not in repr(finding)


@pytest.mark.slow
@pytest.mark.skipif(not has_engine(), reason="no OCR engine")
def test_the_words_in_a_screenshot_are_boxed(site):
    image = Image.new("RGB", (600, 200), "white")
    ImageDraw.Draw(image).text((300, 120), "orders_2021", "black", ImageFont.load_default(22))
    image.save(site / "a.png")
    write(site / "p.md", "1. Open the table `orders_2024`.\n\n   ![The table](a.png)\n")
    [finding] = found()
    assert finding.boxes == (pytest.approx((0.5, 0.61, 0.71, 0.74), abs=0.05),) and finding.alt == "The table"


def test_a_text_has_each_phrase_that_it_gives():
    chance = random.Random(0)
    pieces = ["Save", "a_b", "v1.2", '"', "“", " ", " ", "\n", ">", "(", "日本", "É", "-", ".", "²", "ß"]
    for _ in range(300):
        text = Text("".join(chance.choices(pieces, k=chance.randrange(14))))
        start = chance.randrange(len(text.text) + 1)
        for phrase in given_in(text, [text.text[start : start + 6]]):
            assert phrase.text in text.text and (text.has(phrase.text) or not phrase.parts)

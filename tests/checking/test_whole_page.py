"""All of a page's pictures are weighed against all its steps, with or without a model."""

import json

import numpy as np
import pytest
from fakes import colour_photo
from PIL import Image
from sites import scene, steps_page, write

from stepsight import Judge, check
from stepsight.checking.decision import chances
from stepsight.formats.media.drawings import read_drawing
from stepsight.guide import PhotoBytes

PARTS = ["pump hose", "filter basket", "drain valve", "power switch"]
TEXTS = [f"Fit the {part}" for part in PARTS]


def kinds(**options):
    return [(finding.kind, finding.step) for finding in check(".", **{"model": None, **options})]


def test_drawings_take_part_by_their_words(site, drawing):
    for name, part in zip("wxyz", PARTS, strict=True):
        drawing(f"{name}.svg", part)
    for order, expected in [("wxyz", []), ("wyxz", [("swapped", 2), ("swapped", 3)]), ("wwyz", [("duplicate", 2)])]:
        write(site / "p.md", steps_page(*(f"{name}.svg" for name in order), texts=TEXTS))
        assert kinds() == expected


@pytest.mark.parametrize("folder", ["", "https://example.org/img/"])
def test_names_and_alt_texts_that_cross_need_no_model(site, folder):
    def page(*order):
        steps = (
            f"1. {text}.\n\n   ![The {part}]({folder}{PARTS[n].replace(' ', '-')}.jpg)\n\n"
            for text, part, n in zip(TEXTS, PARTS, order, strict=True)
        )
        write(site / "p.md", "".join(steps))

    for part in PARTS:
        scene(site / f"{part.replace(' ', '-')}.jpg", part, size=(96, 72))
    page(0, 1, 2, 3)
    assert kinds() == []
    page(0, 2, 1, 3)
    assert kinds() == [("swapped", 2), ("swapped", 3)]
    page(0, 0, 2, 3)
    assert kinds() == [("duplicate", 2)]


def test_the_picture_that_opens_a_tab_may_be_one_of_its_steps(site):
    pairs = zip(TEXTS, "ac", strict=False)
    items = "".join(f"    1. {text}.\n\n        ![]({name}.jpg)\n\n" for text, name in pairs)
    page = f'# Pump\n\n## Parts\n\nThe kit.\n\n![](b.jpg)\n\n## Fitting\n\n=== "Left"\n\n    ![](c.jpg)\n\n{items}'
    write(site / "p.md", page)
    assert kinds() == [] and "duplicate" in dict(kinds(threshold=0.01))


def test_two_films_that_start_alike_are_no_repeat(site):
    start, *ends = (Image.open(site / f"{letter}.jpg") for letter in "abc")
    for name, end in zip("xy", ends, strict=True):
        start.save(site / f"{name}.gif", save_all=True, append_images=[end])
    for second, expected in [("y.gif", []), ("x.gif", [("duplicate", 2)])]:
        write(site / "p.md", steps_page("x.gif", second, "c.jpg"))
        assert kinds() == expected


def test_a_drawings_labels():
    svg = """<svg xmlns="http://www.w3.org/2000/svg"><style>.a{}</style><text>Drain<tspan dy="9">valve</tspan></text>
    <switch><foreignObject><div xmlns="http://www.w3.org/1999/xhtml">Pump<br/>hose</div></foreignObject>
    <text>Pump h...</text></switch><text>Text is not SVG - cannot display</text></svg>"""
    assert read_drawing(PhotoBytes("a.svg", svg.encode())).lines == ("Drain valve", "Pump hose")


def test_a_judge_is_asked_once_for_a_page(site):
    section = "## The {}\n\n1. Sand it.\n2. Paint it {}.\n\n   ![]({}.png)\n\n"
    colours = ("red", "blue", "green", "red")
    write(site / "p.md", "".join(section.format(n, colour, colour) for n, colour in enumerate(colours)))
    for colour in colours:
        colour_photo(site / f"{colour}.png", colour)
    check("p.md", model="vlm", judge=Judge(model="m", requests=site / "asked.jsonl"))
    [request] = map(json.loads, (site / "asked.jsonl").read_text().splitlines())
    parts = request["body"]["messages"][1]["content"]
    assert "Paragraph 12:" in parts[-2]["text"] and sum(part["type"] == "image_url" for part in parts) == 3


def test_two_files_that_exchanged_their_contents(site, commit):
    def exchange():
        first, second = site / "a.jpg", site / "c.jpg"
        content = first.read_bytes()
        first.write_bytes(second.read_bytes())
        second.write_bytes(content)

    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    commit()
    exchange()
    assert kinds() == []
    first, second = check(".", model=None, changed_since="main")
    assert first.message == "a.jpg and c.jpg have exchanged their contents since main."
    assert (first.other.photo, second.other.photo) == ("c.jpg", "a.jpg")
    commit()
    assert kinds(changed_since="main~1") == [("swapped", 1), ("swapped", 3)]
    write(site / "p.md", steps_page("c.jpg", "b.jpg", "a.jpg"))  # so they were only renamed
    assert kinds(changed_since="main~1") == []


def test_the_ways_of_being_wrong_leave_a_chance_of_being_right():
    ways = np.random.default_rng(0).normal(size=(50, 4)) * 5
    likely = chances(ways)
    assert np.log(likely / (1 - likely.sum(1, keepdims=True))) == pytest.approx(ways, abs=1e-5)
    assert chances(np.array([-np.inf, 1000.0])).tolist() == [0, 1]

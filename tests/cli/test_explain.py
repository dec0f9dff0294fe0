import re
import shutil
from itertools import product

import numpy as np
import pytest
from bs4 import BeautifulSoup
from fakes import ColourModel, colour_photo
from playwright.sync_api import sync_playwright
from tiny_graph import WIDTH, detections, direction, tiny_detector, tiny_model, tiny_siglip
from toy import stepsight, tiny_bert, write_guides, write_records
from videos import stays, write_video

from stepsight.api import explain as api
from stepsight.checking.duplicates import SKETCH
from stepsight.features.detector import Detector, PhraseEncoder
from stepsight.features.ocr.reader import TextLine
from stepsight.features.siglip import PhotoEncoder
from stepsight.models.latent_alignment.model import LatentAlignment
from stepsight.models.settings import changed
from stepsight.models.tmeg.fusion import nodes
from stepsight.research import tracing

MODEL = ("--model", "fakes:ColourModel")
STEPS = ["Take the red bowl.", "Put the green lid on the bowl.", "Wash the blue lid <script>alert(1)</script>."]
SEEN = {0: ("red bowl", "cat"), 1: ("red bowl", "green lid"), 2: ()}  # by the strongest colour channel


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    def detect(self, batch):
        channels = [pixels.mean((1, 2)).argmax() for pixels in batch]
        return [detections(*SEEN[channel]) | {"vector": direction(str(channel))} for channel in channels]

    monkeypatch.setattr(api, "OWL_VIT", tiny_detector())
    monkeypatch.setattr(api, "SIGLIP_2", tiny_siglip())
    monkeypatch.setattr(PhotoEncoder, "preprocess", lambda _, given: given)
    monkeypatch.setattr(PhotoEncoder, "decode_at_least", None)
    monkeypatch.setattr(PhotoEncoder, "encode", lambda _, batch: [{"layers": np.eye(4, WIDTH)} for _ in batch])
    monkeypatch.setattr(Detector, "encode", detect)
    monkeypatch.setattr(
        PhraseEncoder,
        "encode",
        lambda self, batch: [{"vector": direction(w.removeprefix("a photo of a "))} for w in batch],
    )
    monkeypatch.chdir(tmp_path)
    for colour in ("red", "green", "blue", "black"):
        colour_photo(tmp_path / f"{colour}.png", colour)
    shown = zip(STEPS, ("red", "green", "blue"), strict=True)
    (tmp_path / "guide.md").write_text(
        "".join(f"{n}. {t.replace('<', '&lt;')}\n\n   ![]({c}.png)\n\n" for n, (t, c) in enumerate(shown, 1))
    )
    write_records(
        tmp_path / "questions.json", [question("easy", 1), question("hard", 0), {"qid": "bad", "task": "visual_cloze"}]
    )
    return tmp_path


def question(qid, answer):
    asked = {"question": ["red.png", "@placeholder", "blue.png"], "choice_list": ["black.png", "green.png"]}
    return {
        "qid": qid,
        "task": "visual_cloze",
        "context": [{"body": text} for text in STEPS],
        "answer": answer,
        **asked,
    }


def page(folder, name="explanation.html"):
    return BeautifulSoup((folder / name).read_text(encoding="utf-8"), "lxml")


def aligned(soup):
    """The framed column of each photo in the heat map."""
    rows = [row for row in soup.select(".heat tr") if row.select(".aligned")]
    return {row.title.text: row.select("td").index(row.select_one(".aligned")) for row in rows}


@pytest.mark.slow
def test_a_guide_gets_a_heat_map_phrases_and_boxes_in_one_file(folder):
    assert stepsight("explain", "guide.md", "black.png", *MODEL).exit_code == 0
    soup = page(folder)
    assert aligned(soup) == {"red.png": 0, "green.png": 1, "blue.png": 2, "black.png": 3}
    assert [mark.text for mark in soup.select("mark[data-entity=bowl]")] == ["red bowl", "bowl"]
    assert [box["data-entities"] for box in soup.select("article:nth-child(2) .box")] == ["bowl", "lid"]
    assert "no object in 1 of 4 photos" in soup.select_one(".note").text
    assert STEPS[2] in soup.text
    assert "played no part" in soup.select_one(".graph").text
    assert len(soup.select("script")) == 1
    links = [node[key] for node, key in product(soup.select("*"), ("href", "src")) if node.has_attr(key)]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert sum(link.startswith("data:") for link in links) == 4


def test_a_question_shows_the_chosen_answer_and_its_alignment(folder):
    assert stepsight("explain", "questions.json", "--id", "hard", "--no-graph", *MODEL).exit_code == 0
    soup = page(folder)
    assert soup.select_one(".chosen title").text == "green.png"
    assert soup.select_one("figure:has(.right) title").text == "black.png"
    assert aligned(soup) == {"red.png": 0, "green.png": 1, "blue.png": 2}
    assert not soup.select("mark, .box")


def test_headings_are_aligned_as_photos_are(folder):
    textual = {"task": "textual_cloze", "question": ["red", "@placeholder"], "choice_list": ["black", "blue"]}
    write_records(folder / "text.json", [question("1", 1) | textual])
    assert stepsight("explain", "text.json", *MODEL).exit_code == 0
    assert [cell.parent.th.text.strip() for cell in page(folder).select(".aligned")] == ["red", "blue"]


def test_latent_alignment_shows_its_cosines_and_the_steps_that_pooling_gave(folder):
    textual = {"task": "textual_cloze", "question": ["cut", "@placeholder"], "choice_list": ["lid", "bowl"]}
    write_records(folder / "text.json", [question("1", 1) | textual])
    model = LatentAlignment(changed(LatentAlignment.presets["cpu"], {"text_encoder": tiny_bert()})).eval()
    api.explain("text.json", model=model)
    soup = page(folder)
    assert len(soup.select(".heat td")) == 2 * len(STEPS)
    scores = [100 * float(caption.text.split()[2]) for caption in soup.select("figcaption")]
    assert [float(cell.text) for cell in soup.select(".aligned")] == pytest.approx(scores)


def test_tmeg_shows_the_graph_that_it_saw(folder):
    model = tiny_model("tmeg", objects_per_photo=1, most_tokens=9)
    model.reasoning.score[1].weight.data *= 1e4  # untrained, its scores differ by less than the page shows
    api.explain("questions.json", model=model)
    soup = page(folder)
    assert [h.text for h in soup.select("h2")][2:] == [
        "Similarity",
        "Entity graph",
        "Attention",
        "Edges",
        "Without an entity",
    ]
    attention = soup.select(".heat")[1].select("tr")[1:]
    assert [sum(float(cell.text) for cell in row.select("td")) for row in attention] == pytest.approx([100] * 3, abs=3)
    changes = {row.td.text: float(row.select("td")[1].text) for row in soup.select(".list tr")[1:]}
    assert changes.keys() == {"bowl", "lid"}
    assert any(changes.values())
    assert [mark.text for mark in soup.select("mark")] == ["red bowl", "green lid", "blue lid"]
    assert [box["data-entities"] for box in soup.select(".box")] == ["bowl"] * 2  # of the chosen sequence
    assert "left out" in soup.select_one(".note").text


def test_a_report_puts_wrong_answers_first_and_lists_the_rest(folder):
    assert stepsight("eval", "questions.json", "--report", "run.html", *MODEL).exit_code == 2
    soup = page(folder, "run.html")
    assert [(s.b.text, s.code.text) for s in soup.select("summary")] == [("Wrong", "hard"), ("Right", "easy")]
    assert [code.text for code in soup.select(".list code")] == ["bad"]
    assert "33.3" in soup.select_one(".list").text
    assert [mark.text for mark in soup.select("summary > b, .list b")] == ["Wrong", "Wrong", "Right"]


def test_a_report_sets_the_compared_model_beside_each_answer(folder):
    stepsight("eval", "questions.json", "--report", "run.html", "--model", MODEL[1], "--compare", "toy:First")
    soup = page(folder, "run.html")
    groups = [
        "Wrong, while toy:First is right: 1",
        "Wrong, and so is toy:First: 1",
        "Right, while toy:First is wrong: 1",
    ]
    assert [heading.text for heading in soup.select(".group")] == groups
    assert soup.select_one("summary").text.endswith("hard · says 1; toy:First says 0")
    assert "Difference" in soup.select_one(".list").text


def test_a_broken_photo_is_named_and_the_rest_is_explained(folder):
    (folder / "green.png").write_text("no photo")
    result = stepsight("explain", "guide.md", *MODEL)
    assert (result.exit_code, result.stderr.count("green.png: not a photo")) == (2, 1)
    assert aligned(page(folder)) == {"red.png": 0, "blue.png": 2}


def test_a_guide_in_another_language_and_without_photos_gets_a_page_and_a_warning(folder):
    write_guides(folder / "guides.jsonl", [{"id": "a", "steps": [{"text": "Den Teig ausrollen"}]}])
    result = stepsight("explain", "guides.jsonl", *MODEL)
    assert (result.exit_code, "knows only English" in result.stderr) == (0, True)
    assert "Den Teig" in page(folder).text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["questions.json", "--id", "none"], "no question has the id 'none'; the first are easy, hard, bad"),
        (["questions.json", "--id", "bad"], "question bad"),
        (["questions.json", "red.png"], "did you mean --images?"),
        (["guide.md", "-o", "guide.md"], "guide.md"),
        (["gone.md"], "gone.md"),
        (["gone.json"], "gone.json"),
    ],
)
def test_bad_input_gets_one_line(folder, arguments, message):
    result = stepsight("explain", *arguments, *MODEL)
    assert (result.exit_code, message in result.stderr, len(result.stderr.splitlines())) == (2, True, 1)
    assert not (folder / "explanation.html").exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_click_traces_an_entity(folder):
    stepsight("explain", "guide.md", *MODEL)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto((folder / "explanation.html").as_uri())
        for entity, counts in {"lid": [2, 1, 1, 1], "bowl": [2, 2, 2, 2]}.items():
            tab.click(f"mark[data-entity={entity}]")
            drawn = ("mark.traced", ".box.traced", "path.temporal", ".edges path:not(.temporal)")
            assert [tab.locator(selector).count() for selector in drawn] == counts


def test_entities_are_traced_through_a_videos_stills(folder):
    (folder / "words.md").write_text("".join(f"{n}. {text}\n" for n, text in enumerate(STEPS[:2], 1)))
    write_video(folder / "job.mp4", stays(("red", 3), ("yellow", 2), ("green", 3)))
    page = BeautifulSoup(api.explain("words.md", "job.mp4", model=ColourModel()).read_text(), "html.parser")
    assert sorted(set(re.findall(r"job\.mp4 at [\d:]+", str(page)))) == ["job.mp4 at 0:02", "job.mp4 at 0:07"]
    assert [box["data-entities"] for box in page.select("article:nth-child(2) .box")] == ["bowl", "lid"]
    assert not page.select(".stated")
    assert "author put" not in page.text


def test_without_an_id_it_takes_the_first_question_that_the_model_answers(folder):
    textual = {"task": "textual_cloze", "question": ["cut", "@placeholder"], "choice_list": ["lid", "bowl"]}
    write_records(folder / "both.json", [question("words", 1) | textual, question("pictures", 1)])
    api.explain("both.json", model=tiny_model("tmeg"), graph=False)
    assert page(folder).code.text == "pictures"


@pytest.mark.parametrize("own", [True, False])
def test_on_screenshots_an_entity_leads_to_the_lines_that_hold_its_words(folder, monkeypatch, own):
    lines = [TextLine(text, (0, n / 4, 1, n / 4 + 0.2), 1.0) for n, text in enumerate(["Help", "Green lid", "Quit"])]
    for module in (nodes, tracing):
        monkeypatch.setattr(module, "is_screenshot", lambda *_: True)
        monkeypatch.setattr(module, "text_lines", lambda *_: lines)
        monkeypatch.setattr(module, "OCR", SKETCH)
    api.explain("guide.md", model=tiny_model("tmeg-original", "cpu", lines_per_screenshot=2) if own else ColourModel())
    soup = page(folder)
    assert [box.title.text for box in soup.select('.box[data-entities="green lid"]')] == ["Green lid"] * 3
    assert [mark.text for mark in soup.select('mark[data-entity="green lid"]')] == ["green lid"]
    assert ("Of the screenshots' 9 lines, 3 were left out" in soup.text) == own


def test_a_model_without_a_detector_says_that_the_boxes_are_not_its_own(folder):
    api.explain("guide.md", model=tiny_model("tmeg-original", "cpu"))
    assert "reads each photo as a whole" in page(folder).select_one(".note").text
    assert len(page(folder).select(".box[data-entities=bowl]")) == 2

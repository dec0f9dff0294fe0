import json
from pathlib import Path

import docx
import pytest
from camera import exif, photos_by_step, scene
from fakes import colour_photo
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mock_judge import completion, pictures_in, refusing, serving
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner
from videos import stays, write_video

import stepsight
from stepsight.cli import app
from stepsight.features.ocr.reader import has_engine
from stepsight.formats.media.subtitles import Cue
from stepsight.formats.writers.draft_page import draft_page, plain
from stepsight.placing.drafts import outline, wording
from stepsight.placing.drafts.outline import timed_sentences


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in (outline, wording):
        monkeypatch.setattr(module, "has_engine", lambda: False)


@pytest.fixture
def video():
    return write_video(Path("job.mp4"), stays(("red", 4), ("green", 4), ("blue", 3)))


def draft(*arguments, output="guide.md"):
    command = ["draft", "--model", "fakes:ColourModel", "--format", "jsonl", "-o", output, *map(str, arguments)]
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    result.rows = [json.loads(line) for line in result.stdout.splitlines()]
    return result


def texts(page="guide.md"):
    return [step.text for guide in stepsight.read(page) for step in guide.steps]


def test_a_silent_video_gets_a_picture_and_a_marked_gap_for_each_step(video):
    rows = draft(video, output="new (1)/my guide.md").rows
    assert [(row["step"], row["title"], row["time"] // 4) for row in rows] == [(1, "", 0), (2, "", 1), (3, "", 2)]
    assert photos_by_step("new (1)/my guide.md") == [[Path(row["photo"]).name] for row in rows]
    assert texts("new (1)/my guide.md") == ["TODO: say what to do here."] * 3
    assert all(Path(row["photo"]).is_file() for row in rows)
    assert len(draft(video, "--steps", 2).rows) == 2


def test_the_narration_words_the_steps_and_stays_text(video):
    said = [
        "00,000 --> 00:00:02,000\nPaint the *top*",
        "02,000 --> 00:00:05,000\nred, and wait. Then",
        "05,000 --> 00:00:07,000\n![a](b) dries.",
    ]
    Path("job.srt").write_text("".join(f"00:00:{cue}\n\n" for cue in said))
    rows = draft(video).rows
    assert [row["words_from"] for row in rows] == ["narration", "narration", None]
    assert [step.title for step in next(stepsight.read("guide.md")).steps[:2]] == [
        "1. Paint the *top* red, and wait",
        "2. ![a](b) dries",
    ]


@pytest.mark.parametrize(
    ("said", "title", "text"),
    [
        ("Hello and welcome back! First, peel the apples.", "Peel the apples", ""),
        ("Hi everyone, my name is Ada. Okay, so now we're going to sand it. Go slowly.", "Sand it", "Go slowly."),
        (
            "This is the frame. Glue it down. That's it for today. Thanks for watching!",
            "Glue it down",
            "This is the frame.",
        ),
        ("Right-click the first layer.", "Right-click the first layer", ""),
        ("High heat works best.", "High heat works best", ""),
    ],
)
def test_a_narrated_step_has_no_small_talk_and_says_nothing_twice(video, said, title, text):
    Path("job.srt").write_text(f"00:00:04,500 --> 00:00:07,000\n{said}\n\n00:00:09,000 --> 00:00:10,000\nBye!\n")
    assert [row["title"] for row in draft(video).rows] == ["", title]
    assert texts()[1] == text


@given(st.text("a1 .)#*_`[]()<>&;!\\{}|-+=~$\n"))
def test_any_words_come_out_as_they_went_in(words):
    tokens = MarkdownIt().parse(plain(words))
    assert [token.type for token in tokens] in (["paragraph_open", "inline", "paragraph_close"], [])
    assert "".join(part.content for token in tokens for part in token.children or ()) == " ".join(words.split())


def test_captions_without_punctuation_are_taken_cue_by_cue():
    assert list(timed_sentences([Cue(0, 2, "so we mash"), Cue(2, 6, "and stir")])) == [
        (1, "so we mash"),
        (4, "and stir"),
    ]


def test_a_folder_goes_by_capture_time_with_one_step_for_a_burst():
    Path("roll").mkdir()
    for name, (seed, blur, time) in {"a": (1, 0, "10:05:00"), "b": (2, 1, "10:00:00"), "c": (2, 0, "10:00:01")}.items():
        scene(("red", "green")[seed - 1], seed, blur).save(f"roll/{name}.jpg", exif=exif(time))
    Path("roll/d.jpg").write_text("nothing")
    result = draft("roll")
    assert [Image.open(row["photo"]).resize((1, 1)).getpixel((0, 0))[0] > 128 for row in result.rows] == [False, True]
    assert "roll/b.jpg: left out, it shows the same as roll/c.jpg" in result.stderr
    assert result.exit_code == 2 and "d.jpg: not a photo" in result.stderr


@pytest.fixture
def reads_screens(monkeypatch):
    if not has_engine():
        pytest.skip("needs the OCR engine")
    for module in (outline, wording):
        monkeypatch.setattr(module, "has_engine", has_engine)


def screen(*lines, lit=None, pointer=None):
    picture = Image.new("RGB", (480, 300), "white")
    draw = ImageDraw.Draw(picture)
    draw.text((20, 10), "Label Maker", "black", ImageFont.load_default(28))
    for row, line in enumerate(lines):
        top, is_button = 60 + 36 * row, line == "Join"
        if is_button or line == lit:
            draw.rectangle((12, top - 6, 150 if is_button else 300, top + 28), "#1565c0" if is_button else "#e3ecf7")
        draw.text((20, top), line, "white" if is_button else "black", ImageFont.load_default(20))
    if pointer:
        draw.polygon([pointer, (pointer[0], pointer[1] + 14), (pointer[0] + 9, pointer[1] + 10)], "black")
    return picture


@pytest.mark.slow
def test_screenshots_give_the_lit_choice_and_one_step_for_a_form_without_its_values(reads_screens):
    shots = [
        screen("Printers", "Paper", "Networks", "Updates", lit="Networks"),
        screen("Name", "", "Password", "", "Join"),
        screen("Name", "Orchard", "Password", "", "Join"),
        screen("Name", "Orchard", "Password", "plumtree", "Join"),
    ]
    for number, shot in enumerate(shots):
        shot.save(f"Screenshot {number}.png")
    rows = draft(".", "--redact").rows
    assert [row["title"] for row in rows] == ["Networks", "Fill in Name and Password"]
    assert texts()[1].startswith("Then click “Join”.") and "plumtree" not in Path("guide.md").read_text()
    assert Image.open(rows[1]["photo"]).convert("L").crop((22, 174, 90, 186)).getextrema() == (0, 0)


@pytest.mark.slow
def test_a_silent_recording_gives_what_the_pointer_rested_on(reads_screens):
    menu = ("Groups", "Add users", "Billing", "Reports")
    frames = [screen(*menu, pointer=(400 - 58 * min(n, 5), 280 - 36 * min(n, 5))) for n in range(10)]
    frames += [screen("Invitations", "Nobody has been invited yet", "Send one", "Import a list")] * 8
    assert draft(write_video(Path("Screen Recording.mp4"), frames)).rows[0]["title"] == "Click Add users"


def test_a_judge_words_what_it_can_and_its_steps_are_marked(video):
    def reply(body):
        channels = {
            label: max(range(3), key=p.resize((1, 1)).getpixel((0, 0)).__getitem__)
            for label, p in pictures_in(body).items()
        }
        titles = {label: ("Paint it red", "", "Paint it <blue>")[channel] for label, channel in channels.items()}
        return 200, completion({label: {"title": title, "text": f"{label}."} for label, title in titles.items()}), {}

    with serving() as server:
        server.reply = refusing(400, "no")
        assert draft(video, "--judge", server.url, "--judge-model", "mock").exit_code == 2
        assert not list(Path().glob("guide*"))
        server.reply = reply
        rows = draft(video, "--judge", server.url, "--judge-model", "mock").rows
    assert [row["title"] for row in rows] == ["Paint it red", "", "Paint it <blue>"]
    assert texts()[2].startswith("C.") and "TODO: check this step" in texts()[2]


def word_file():
    document = docx.Document()
    document.add_heading("Kite", 0)
    document.add_paragraph("A *plain* kite.")
    document.add_heading("Painting", 1)
    for colour in ("red", "green", "blue"):
        paragraph = document.add_paragraph("Paint it ", "List Number")
        paragraph.add_run(colour).bold = True
        document.add_picture(str(colour_photo(Path(f"{colour}.jpg"), colour, exif=exif("10:00:00"))))
        if colour == "green":
            document.add_paragraph("Let it dry.")
    document.add_heading("Parts", 1)
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text = "Brush | wide"
    cells[1].paragraphs[0].add_run().add_picture("red.jpg")
    document.save("kite.docx")
    return "kite.docx"


def test_a_word_file_keeps_all_its_text_its_count_and_its_pictures():
    rows = draft(word_file()).rows
    red, green, blue = (f"![](guide-images/{Path(row['photo']).name})" for row in rows[:3])
    assert [line for line in Path("guide.md").read_text().splitlines() if line] == [
        *("# Kite", r"A \*plain\* kite.", "## Painting"),
        *("1. Paint it **red**", f"   {red}", "2. Paint it **green**", f"   {green}", "   Let it dry."),
        *(
            "3. Paint it **blue**",
            f"   {blue}",
            "## Parts",
            "|  |  |",
            "| --- | --- |",
            f"| Brush &#124; wide | {red} |",
        ),
    ]
    assert not Image.open(rows[0]["photo"]).getexif() and len(list(Path("guide-images").iterdir())) == 3


def test_a_page_is_replaced_only_if_asked(video):
    Path("guide.md").write_text("mine")
    assert "add --overwrite" in draft(video).stderr and Path("guide.md").read_text() == "mine"
    assert len(draft(video, "--overwrite").rows) == 3


def test_a_page_that_appears_meanwhile_stays_and_no_pictures_are_left(video, monkeypatch):
    def slowly(*arguments):
        Path("guide.md").write_text("mine")
        return draft_page(*arguments)

    monkeypatch.setattr("stepsight.api.draft.draft_page", slowly)
    assert draft(video).exit_code == 2 and Path("guide.md").read_text() == "mine" and not Path("guide-images").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.pdf"], "a PDF is not read"),
        (["a.mp4", "b.jpg"], "from videos, or from pictures"),
        (["a.docx"], "a.docx: No such file"),
        (["a.docx", "--steps", "3"], "--steps is for a video"),
        (["a.mp4"], "a.mp4: no such video"),
        (["a.mp4", "-o", "a.mp4"], "a draft is Markdown"),
    ],
)
def test_bad_usage_gets_a_clear_line(arguments, message):
    result = draft(*arguments)
    assert result.exit_code == 2 and message in result.stderr and not list(Path().iterdir())

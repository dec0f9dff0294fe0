import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from camera import photos_by_step, project, scene
from PIL import Image, ImageDraw, ImageFilter
from typer.testing import CliRunner
from videos import stays, write_video

import stepsight
from stepsight.api.demo import EXAMPLE
from stepsight.cli import app

JOB = (("red", 3), ("yellow", 3), ("green", 5), ("blue", 2))


@pytest.fixture(autouse=True)
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return project(Path())[0]


def place(*arguments):
    command = ["place", "--model", "fakes:ColourModel", "kite.md", *map(str, arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def rows(*arguments):
    return [json.loads(line) for line in place(*arguments, "--format", "jsonl").stdout.splitlines()]


def stretches(*arguments):
    found = rows(*arguments)
    assert all(row["start"] <= row["time"] < row["end"] for row in found)
    return {row["step"]: (row["start"], row["end"]) for row in found}


@pytest.mark.parametrize("name", ["job.mp4", "job.gif"])
def test_each_step_gets_its_stretch_and_a_foreign_one_goes_to_none(name):
    assert stretches(write_video(Path(name), stays(*JOB))) == {1: (0, 3), 2: (6, 11), 3: (11, 13)}


def test_a_step_that_was_not_filmed_gets_nothing():
    frames = [*stays(("red", 3)), *[Image.new("RGB", (160, 120))] * 20, *stays(("blue", 3))]
    result = place(write_video(Path("job.mp4"), frames))
    assert "kite.md: steps not found in the video: 2" in result.stderr
    assert "job.mp4 at 0:02 (0:00 to 0:03) 1 Paint the top red" in " ".join(result.stdout.split())
    assert stretches("job.mp4") == {1: (0, 3), 3: (8, 11)}


def test_the_still_is_sharp_settled_and_unobstructed():
    covered = scene("red", 0)
    ImageDraw.Draw(covered).rectangle((0, 0, 130, 240), (240, 90, 70))
    swinging = [scene("red", 0, shift=shift) for shift in (40, 25, 10, 35)]
    frames = [*[scene("red", 0, blur=2)] * 6, *[scene("red", 0)] * 6, *[covered] * 4, *swinging]
    frames += [scene("red", 0).filter(ImageFilter.BoxBlur(3))] * 4
    assert 1.5 <= rows(write_video(Path("job.mp4"), frames))[0]["time"] < 3


def test_of_a_screen_a_late_frame_is_kept_without_loss(page):
    frames = []
    for number, shown in enumerate(stays(("red", 3), ("green", 2), ("blue", 2))):
        frames.append(shown.resize((640, 480), Image.Resampling.NEAREST))
        ImageDraw.Draw(frames[-1]).rectangle((20 * number, 50, 20 * number + 6, 60), "white")  # the pointer
        ImageDraw.Draw(frames[-1]).rectangle((570, 420, 640, 480), (255 * (number % 2),) * 3)  # the presenter
    name = write_video(Path("Screen Recording 1.mov"), frames)
    assert [row["time"] for row in rows(name, "--write", "--assets", "img")] == [2, 4.25, 6.25]
    assert photos_by_step(page)[0][0].startswith("01-paint-the-top-red-0m02s000-")
    assert [Image.open(file).format for file in Path("img").iterdir()] == ["PNG"] * 3


def test_a_screen_that_never_stands_still_gets_its_still():
    frames = [frame.resize((640, 480)) for frame in stays(("red", 4), ("green", 2), ("blue", 4))]
    for number, frame in enumerate(frames[16:24]):
        ImageDraw.Draw(frame).rectangle((50 * number, 300, 50 * number + 200, 330), "white")  # a busy bar
    assert stretches(write_video(Path("Screen Recording.mp4"), frames))[2] == (4, 6)


def test_a_film_finds_its_own_procedure(page):
    colours = {"Tent": ("red", "green", "yellow", "red"), "Kite": ("red", "green", "blue"), "Flag": ("blue", "red")}
    page.write_text(
        "# Crafts\n\n"
        + "".join(
            f"## {name}\n\n" + "".join(f"{n}. Paint it {colour}.\n" for n, colour in enumerate(own, 1))
            for name, own in colours.items()
        )
    )
    name = write_video(Path("job.mp4"), stays(("red", 3), ("green", 3), ("blue", 3)))
    assert [(row["guide"], row["step"]) for row in rows(name)] == [("kite.md#2", step) for step in (1, 2, 3)]
    assert "kite.md#3: the video seems to show another procedure" in place(name).stderr


def test_with_a_clip_for_each_step_each_gets_its_own_though_they_look_alike(page):
    page.write_text(page.read_text().replace("green", "red").replace("blue", "red"))
    lengths = {"a.mp4": 5, "b.mp4": 1, "c.mp4": 1}
    found = rows(*(write_video(Path(name), stays(*[("red", 2)] * count)) for name, count in lengths.items()))
    assert [(row["photo"], row["confidence"] > 0.7) for row in found] == [(name, True) for name in lengths]


def test_a_movement_gets_a_loop_if_asked_and_only_once(page):
    page.write_text(page.read_text().replace("Paint the middle", "Slide the middle"))
    frames = [
        scene(colour, 0, shift=3 * n).resize((160, 120)) for colour in ("red", "green", "blue") for n in range(12)
    ]
    arguments = (write_video(Path("job.mp4"), frames), "--write", "--assets", "img", "--loops")
    rows(*arguments)
    written = page.read_text()
    assert [getattr(Image.open(Path("img", name)), "n_frames", 1) > 5 for [name] in photos_by_step(page)] == [
        False,
        True,
        False,
    ]
    assert all(row["in_guide"] for row in rows(*arguments)) and page.read_text() == written


def test_a_guess_in_the_page_stays_a_guess(page):
    page.write_text(page.read_text().replace("green", "red").replace("blue", "red"))
    arguments = (write_video(Path("job.mp4"), stays(("red", 9))), "--write", "--assets", "img")
    first = [row["confidence"] for row in rows(*arguments)]
    assert max(first) < 0.7 and [row["confidence"] for row in rows(*arguments)] == first


def test_clips_count_in_the_order_given_and_chapters_run_through_them():
    write_video(Path("b.mp4"), stays(("red", 3), ("green", 2)))
    write_video(Path("a.webm"), stays(("yellow", 2), ("blue", 3)))
    found = rows("b.mp4", "a.webm", "--chapters", "chapters.vtt")
    assert [(row["photo"], row["start"]) for row in found] == [("b.mp4", 0), ("b.mp4", 3), ("a.webm", 2)]
    assert Path("chapters.vtt").read_text().split("\n\n")[2:] == [
        "00:00:00.000 --> 00:00:03.000\n1. Paint the top red",
        "00:00:03.000 --> 00:00:07.000\n2. Paint the middle green",
        "00:00:07.000 --> 00:00:10.000\n3. Paint the tail blue\n",
    ]
    assert len(rows("b.mp4", "a.webm", "--in-order", "--chapters", "chapters.vtt")) == 2


def test_the_first_stretch_and_chapter_begin_with_the_video_though_few_frames_are_sampled():
    name = write_video(Path("job.mp4"), stays(("red", 6), ("green", 5), ("blue", 5), rate=24), rate=24)
    assert stretches(name, "--chapters", "chapters.vtt")[1][0] == 0
    assert Path("chapters.vtt").read_text().split("\n\n")[2].startswith("00:00:00.000 --> ")


def test_where_the_picture_stays_the_same_the_subtitles_tell_the_steps(page):
    page.write_text(page.read_text().replace("green", "red").replace("blue", "red"))
    write_video(Path("job.mp4"), stays(("red", 20)))
    said = {0: "taking wide brushes for the top", 5: "now the middle, drying it", 13: "the tail, and we hang it"}
    Path("job.en.srt").write_text(
        "".join(f"00:00:{t:02},000 --> 00:00:{t + 4:02},000\n{w}\n\n" for t, w in said.items())
    )
    assert stretches("job.mp4") == {1: (0, 5), 2: (5, 13), 3: (13, 20)}


def test_stills_are_written_at_full_size_and_only_once(page):
    frames = [frame.resize((1800, 96)) for frame in stays(*JOB, rate=1)]
    arguments = (write_video(Path("job.mp4"), frames, rate=1), "--write", "--assets", "img")
    first, written = rows(*arguments), page.read_text()
    for [name], shown in zip(photos_by_step(page), (frames[0], frames[6], frames[12]), strict=True):
        assert np.abs(np.asarray(Image.open(Path("img", name)), int) - np.asarray(shown)).mean() < 4
    assert [(row["time"], row["in_guide"]) for row in rows(*arguments)] == [(row["time"], True) for row in first]
    assert page.read_text() == written and len(list(Path("img").iterdir())) == 3


def test_a_video_in_a_folder_of_photos_is_used_only_if_it_is_named():
    write_video(Path("roll/job.mp4"), stays(*JOB))
    assert "a video is used only if you name it" in place("roll").stderr
    assert [row["time"] is None for row in rows("roll")] == [True] * 4
    assert [row["time"] is None for row in rows("roll", "roll/job.mp4")] == [True] * 4 + [False] * 3


def test_a_bad_clip_or_bad_subtitles_are_reported_and_the_rest_is_used():
    Path("bad.mp4").write_text("nothing")
    Path("job.srt").write_bytes(b"00:00:01,000 --> 00:00:02,000\ncaf\xe9\n")
    result = place("bad.mp4", write_video(Path("job.mp4"), stays(*JOB)))
    assert result.exit_code == 2 and result.stdout.count("job.mp4 at") == 3
    assert "bad.mp4: not a video" in result.stderr and "job.srt:2: not UTF-8" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["job.mp4", "--write"], "job.mp4: its stills need a folder"),
        (["job.mp4", "--chapters", "kite.md"], "kite.md: not overwritten, since this command reads it"),
        (["job.mp4", "--chapters", "notes.vtt"], "notes.vtt: not overwritten, since it is not a file of chapters"),
        (["roll", "--loops"], "--loops is for a video"),
        (["roll", "--chapters", "a.vtt"], "--chapters is for a video"),
        (["job.mp4"], "job.mp4: no such video"),
    ],
)
def test_bad_usage_gets_one_line(arguments, message):
    Path("notes.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\nMy own captions\n")
    result = place(*arguments)
    assert result.exit_code == 2 and message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.slow
def test_placing_photos_imports_no_decoder():
    code = "import sys, stepsight; stepsight.place, stepsight.serve, stepsight.demo; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_in_the_example_the_cactus_does_not_stand_in_for_the_unfilmed_step(real_models):
    found = stepsight.place(EXAMPLE / "pancakes.md", [EXAMPLE / "pancakes.mp4"])
    assert [row.step for row in found] == [1, 2, 3, 5, 6, 7]

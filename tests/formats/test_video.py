import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from fakes import COLOURS, colour_photo
from PIL import Image
from videos import write_video

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.media.subtitles import Cue, read_subtitles, subtitles_of
from stepsight.formats.media.video import Clip
from stepsight.formats.media.video_names import tagged_time, time_tag, videos_and_photos
from stepsight.formats.writers.chapters import chapters_file


def counting(count):
    """Frame n has n white columns."""
    return [Image.fromarray(np.tile(np.uint8(255) * (np.arange(96) < n), (64, 1))).convert("RGB") for n in range(count)]


def number(picture):
    return round(float((np.asarray(picture.convert("L")) > 128).mean() * 96))


def plain(colour, count=8):
    return [Image.new("RGB", (96, 64), COLOURS.get(colour, colour))] * count


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("A.MOV", "libx265"),
        *((name, None) for name in ("a.mp4", "a.webm", "a.mkv", "a.gif", "a.ts", "a.avi", "é %d.mp4")),
    ],
)
def test_each_frame_is_read_at_its_time_and_found_again(tmp_path, name, codec):
    clip = Clip(str(write_video(tmp_path / name, counting(60), rate=10, codec=codec, options={"g": "25"})))
    frames = [(time, number(picture)) for time, picture in clip.frames(0.5, 640)]
    assert clip.length == pytest.approx(6, abs=0.11) and len(frames) >= 10
    assert [n for _, n in frames] == [round(time * 10) for time, _ in frames]
    assert [number(picture) for picture in clip.frames_at([0, 0.35, 2.4, 2.5, 2.5, 5.9, 9])] == [
        0,
        3,
        24,
        25,
        25,
        59,
        59,
    ]
    assert [number(next(clip.frames_at([time]))) for time, _ in frames] == [n for _, n in frames]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_with_frequent_key_frames_only_those_are_decoded(tmp_path, codec):
    options = {"g": "10", "sc_threshold": "0"}
    clip = Clip(str(write_video(tmp_path / "a.mp4", counting(40), rate=10, codec=codec, options=options)))
    assert [number(picture) for picture in clip.frames_at([0.9, 1, 1.9, 2, 3])] == [9, 10, 19, 20, 30]
    assert [(time, number(picture)) for time, picture in clip.frames(0.5, 640)] == [(0, 0), (1, 10), (2, 20), (3, 30)]


def test_a_recorder_that_stores_only_changes_loses_none(tmp_path):
    times = [0, 5, 5.1, 9, 20, 30]
    clip = Clip(str(write_video(tmp_path / "a.mp4", counting(6), rate=30, times=times)))
    assert [time for time, _ in clip.frames(0.5, 640)] == [0, 5.1, 9, 20, 30]


@pytest.mark.parametrize(("turn", "white"), [(90, (32, 90)), (-90, (32, 5)), (180, (90, 32))])
def test_a_turned_video_stands_upright(tmp_path, turn, white):
    picture = next(Clip(str(write_video(tmp_path / "a.mov", counting(20)[-2:], turn=turn))).frames_at([0]))
    assert picture.size == ((96, 64) if turn == 180 else (64, 96))
    assert picture.getpixel(white)[0] > 240 and number(picture) == 18


@pytest.mark.parametrize(
    ("matrix", "white"),
    [((-1, 0, 0, 1), (90, 5)), ((1, 0, 0, -1), (5, 58)), ((0, 1, 1, 0), (5, 5)), ((0, -1, -1, 0), (58, 90))],
)
def test_a_mirrored_track_is_shown_as_players_show_it(tmp_path, matrix, white):
    picture = Image.new("RGB", (96, 64))
    picture.paste("white", (0, 0, 16, 16))
    data = (file := write_video(tmp_path / "a.mp4", [picture] * 2)).read_bytes()
    at, (a, b, c, d) = data.index(b"tkhd") + 44, (part << 16 for part in matrix)
    file.write_bytes(data[:at] + struct.pack(">5i", a, b, 0, c, d) + data[at + 20 :])
    assert next(Clip(str(file)).frames_at([0])).getpixel(white)[0] > 240


def test_a_trim_without_encoding_and_a_late_start_give_the_length_that_is_shown(tmp_path, caplog):
    data = (file := write_video(tmp_path / "a.mp4", counting(60), rate=10, options={"g": "50"})).read_bytes()
    at = data.index(b"elst") + 12
    file.write_bytes(data[:at] + struct.pack(">I", 4000) + data[at + 4 :])
    late = write_video(tmp_path / "a.mkv", counting(4), rate=1, codec="mpeg4", times=range(20_000, 20_004))
    for clip in (Clip(str(file)), Clip(str(late))):
        assert clip.length == pytest.approx(4) and 3 <= list(clip.frames(0.5, 64))[-1][0] < 4 and not caplog.text


def test_wide_pixels_become_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    assert next(Clip(str(write_video(tmp_path / "a.mp4", plain("red"), prepare=widen))).frames_at([0])).size == (
        128,
        64,
    )


@pytest.mark.parametrize(("transfer", "level"), [(16, 0.58), (18, 0.75)], ids=["PQ", "HLG"])
def test_hdr_white_is_not_left_grey(tmp_path, transfer, level):
    """The levels are those of reference white in ITU-R BT.2408."""

    def as_hdr(stream):
        stream.pix_fmt, codec = "yuv420p10le", stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = transfer, 9, 9

    file = write_video(tmp_path / "a.mov", plain((round(255 * level),) * 3), codec="libx265", prepare=as_hdr)
    shown = next(Clip(str(file)).frames_at([0])).getpixel((9, 9))
    assert min(shown) > 220 and max(shown) - min(shown) < 6


@pytest.mark.parametrize(("name", "container"), [("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_cut_off_video_gives_its_start_and_a_warning(tmp_path, caplog, name, container):
    noise = [Image.fromarray(own) for own in np.random.default_rng(0).integers(0, 255, (40, 64, 96, 3), np.uint8)]
    file = write_video(tmp_path / name, noise, container=container)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert 3 < [time for time, _ in Clip(str(file)).frames(0.5, 640)][-1] < 6
    assert "cut off, so only 0:0" in caplog.text and "of 0:10 is read" in caplog.text


def test_damage_in_the_middle_is_passed_over_with_a_warning(tmp_path, caplog):
    file = write_video(tmp_path / "a.mp4", counting(60), rate=10, options={"g": "15"})
    with av.open(str(file)) as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux()][20]
    file.write_bytes((data := file.read_bytes())[:start] + b"\xff" * size + data[start + size :])
    assert [time for time, _ in Clip(str(file)).frames(0.1, 640)][-1] == 5.9
    assert "damaged at 0:01" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "empty file"),
        (lambda data: data[:-600], "its index is missing|damaged, no video"),
        (lambda data: data.replace(b"avc1", b"zzzz").replace(b"avcC", b"free"), "its codec is unknown"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda data: b"ffconcat version 1.0\nfile whole.mp4\n", "not a video in a known format"),
    ],
)
def test_what_cannot_be_read_gets_one_line(tmp_path, change, message):
    (tmp_path / "a.mp4").write_bytes(change(write_video(tmp_path / "whole.mp4", plain("red")).read_bytes()))
    with pytest.raises(InputError, match=rf"a\.mp4: .*({message})"):
        Clip(str(tmp_path / "a.mp4"))


def test_a_video_past_the_limit_is_refused(tmp_path):
    file = write_video(tmp_path / "a.mkv", plain("red", 2), times=[0, limits.VIDEO_HOURS * 3600 + 60])
    with pytest.raises(InputError, match="lasts 4:01:00, over the limit of 4 hours"):
        Clip(str(file))


def test_an_animated_gif_is_a_video_only_alone_or_among_videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.gif", "b.gif"):
        write_video(tmp_path / name, counting(3))
    colour_photo(tmp_path / "still.gif", "red")
    assert videos_and_photos(["a.gif"]) == (["a.gif"], [])
    assert videos_and_photos(["c.MOV", "a.gif", "./c.MOV"]) == (["c.MOV", "a.gif"], [])
    assert videos_and_photos(["a.gif", "b.gif"]) == ([], ["a.gif", "b.gif"])
    assert videos_and_photos(["still.gif"]) == ([], ["still.gif"])
    assert videos_and_photos([".", "c.mp4"]) == (["c.mp4"], ["."])


@pytest.mark.parametrize("seconds", [0, 59.999, 65.25, 7200.004])
def test_a_stills_name_keeps_its_time(seconds):
    assert tagged_time(f"03-wait-5m00s000-{time_tag(seconds)}-redacted-1a2b3c4d.jpg") == pytest.approx(seconds)


SRT = """1
00:00:01,000 --> 00:00:02,500
<i>Mash</i> the
bananas, café.

2
00:01:03,000 --> 00:01:04,000
Salt & stir
"""
VTT = """WEBVTT
Kind: captions

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.500 align:start
<v Ann>Mash<00:01.500><c> the</c> bananas, café.

NOTE rolls on

00:30.000 --> 00:31.000
[Music]

01:03.000 --> 01:04.000
[Music]
Salt &amp; stir
"""
ASS = """[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\\i1}Mash{\\i0} the\\Nbananas, café.
Dialogue: 0,0:01:03.00,0:01:04.00,Default,,0,0,0,,Salt & stir
"""
SAID = [Cue(1, 2.5, "Mash the bananas, café."), Cue(63, 64, "Salt & stir")]


@pytest.mark.parametrize(
    ("name", "text"), [("a.srt", SRT), ("a.VTT", VTT), ("a.ass", ASS), ("a.srt", VTT), ("a.vtt", SRT)]
)
@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_subtitles_as_programs_save_them(tmp_path, caplog, name, text, ending, encoding):
    (tmp_path / name).write_bytes(text.replace("\n", ending).encode(encoding))
    assert read_subtitles(tmp_path / name) == SAID and not caplog.text


def test_keys_in_brackets_are_words_and_drawings_are_not(tmp_path):
    (tmp_path / "a.srt").write_text(SRT.replace("Salt & stir", r"{\an8}<B>Press</B> <Enter> or <B>, if 1 < 2"))
    (tmp_path / "a.ass").write_text(ASS.replace("Salt", r"{\pos(1,2)\p1}m 0 0 l 9 0 9 9{\p0}<Enter>"))
    assert read_subtitles(tmp_path / "a.srt")[1].text == "Press <Enter> or <B>, if 1 < 2"
    assert read_subtitles(tmp_path / "a.ass")[1].text == "<Enter> & stir"


def test_a_cue_that_cannot_be_read_is_counted(tmp_path, caplog):
    (tmp_path / "a.srt").write_text(SRT.replace("00:00:01,000", "one second 1"))
    assert read_subtitles(tmp_path / "a.srt") == SAID[1:] and "cannot be read: 1" in caplog.text


def test_subtitles_are_found_beside_a_video_but_its_chapters_are_not(tmp_path):
    clip = Clip(str(write_video(tmp_path / "job[1].mp4", plain("red"))))
    (tmp_path / "job[1].vtt").write_text(chapters_file([(0, 1, "1. Mash")]))
    (tmp_path / "job[1].part2.srt").write_text(SRT.replace("Salt", "Sugar"))
    assert subtitles_of(clip) == []
    (tmp_path / "job[1].en-GB.srt").write_text(SRT)
    assert subtitles_of(clip) == SAID


def test_subtitles_inside_a_video_may_outlast_its_frames(tmp_path, caplog):
    (tmp_path / "words.srt").write_text(SRT)
    sources = [
        av.open(str(file)) for file in (write_video(tmp_path / "mute.mkv", plain("red")), tmp_path / "words.srt")
    ]
    with av.open(str(tmp_path / "a.mkv"), "w") as joined:
        streams = [joined.add_stream_from_template(source.streams[0]) for source in sources]
        for source, stream in zip(sources, streams, strict=True):
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                joined.mux(packet)
            source.close()
    assert subtitles_of(clip := Clip(str(tmp_path / "a.mkv"))) == SAID
    assert list(clip.frames(0.5, 64)) and "cut off" not in caplog.text


def test_a_chapters_title_stays_text():
    text = chapters_file([(3725.5, 3730, "2. a --> <b>\n\n& c"), (0, 1.0004, "1. Mash")])
    assert text.split("\n\n")[2:] == [
        "00:00:00.000 --> 00:00:01.000\n1. Mash",
        "01:02:05.500 --> 01:02:10.000\n2. a --&gt; &lt;b&gt; &amp; c\n",
    ]

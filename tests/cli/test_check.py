import json
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jsonschema
import pytest
import yaml
from fakes import ColourModel, MeanColour, colour_photo
from PIL import Image, ImageDraw
from sites import TEXTS, rows, run, scene, steps_page, write

from stepsight.api.check import check

REPOSITORY = Path(__file__).parents[2]
COLOURS = ["red", "green", "blue", "yellow", "purple", "orange"]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    for letter in "abc":
        scene(tmp_path / f"{letter}.jpg", letter)
    return tmp_path


def found(*paths, **options):
    return [(finding.kind, finding.line) for finding in check(paths or ".", **{"model": None, **options})]


def colour_page(site, shown):
    for colour in shown:
        colour_photo(site / f"{colour}.png", colour)
    texts = [f"Paint it {colour}" for colour in COLOURS]
    return write(site / "p.md", steps_page(*(f"{colour}.png" for colour in shown), texts=texts))


def test_exit_status_and_fields(site):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    clean = run("check", ".", "--no-model")
    assert (clean.exit_code, clean.stdout) == (0, "")
    assert "No findings among 3 photos in 1 guide" in clean.stderr
    write(site / "p.md", steps_page("a.jpg", "gone.jpg", "c.jpg"))
    result = run("check", "p.md", "--no-model", "--format", "jsonl")
    expected = {"guide": "p.md", "step": 2, "photo": "gone.jpg", "kind": "missing", "file": "p.md", "line": 13}
    assert result.exit_code == 1 and rows(result)[0].items() >= expected.items()
    result = run("check", "nothing.md", "p.md", "--no-model")
    assert result.exit_code == 2 and result.stdout.startswith("p.md:13: missing")


def test_broken_photos_name_their_cause(site):
    write(site / "lfs.jpg", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    (site / "cut.jpg").write_bytes((site / "a.jpg").read_bytes()[:3000])
    write(site / "p.md", steps_page("lfs.jpg", "cut.jpg", "A.JPG"))
    pointer, cut, spelled = check(".", model=None)
    assert (pointer.kind, pointer.repair) == ("unreadable", "Run `git lfs pull`.")
    assert cut.kind == "unreadable" and "damaged" in cut.message
    assert spelled.kind == "missing" and "is spelled a.jpg" in spelled.message


@pytest.mark.parametrize(
    ("name", "options"),
    [("x.jpg", {}), ("x.jpg", {"quality": 35}), ("x.png", {"size": (200, 150)}), ("x.webp", {"size": (1280, 960)})],
)
def test_a_copy_is_a_duplicate(site, name, options):
    scene(site / name, "a", **options)
    write(site / "p.md", steps_page("a.jpg", "b.jpg", name))
    [finding] = check(".", model=None)
    assert (finding.kind, finding.line, finding.other.line) == ("duplicate", 19, 7)


def test_one_more_screw_makes_another_photo(site):
    image = Image.open(site / "a.jpg")
    ImageDraw.Draw(image).ellipse((5, 5, 13, 13), "black")
    image.save(site / "screw.jpg")
    write(site / "p.md", steps_page("a.jpg", "screw.jpg", "c.jpg"))
    assert "duplicate" not in dict(found(threshold=0))


@pytest.mark.parametrize(
    "page",
    [
        steps_page("a.jpg", "b.jpg", "c.jpg").replace("\n", "\n\n![](c.jpg)\n", 1),
        "![](c.jpg)\n\n1. Sand it.\n   ![](a.jpg)\n2. Hang it.\n   ![](c.jpg)\n",
        steps_page("a.jpg", "b.jpg", "a.jpg", texts=[*TEXTS[:2], "Repeat for the left side"]),
        steps_page(*["a.jpg"] * 4, texts=[*TEXTS, "Wait"]),
    ],
    ids=["cover", "cover above a list", "said to be repeated", "symbol"],
)
def test_a_repeat_on_purpose_shows_only_when_keen(site, page):
    write(site / "p.md", page)
    assert found() == []
    assert {kind for kind, _ in found(threshold=0.05)} == {"duplicate"}


def test_the_model_finds_a_swap_and_a_foreign_photo(site):
    colour_page(site, COLOURS)
    assert found(model=ColourModel()) == []
    colour_page(site, ["red", "purple", "blue", "yellow", "green", "orange"])
    first, second = check(".", model=ColourModel())
    assert [(f.kind, f.step, f.other.step) for f in (first, second)] == [("swapped", 2, 5), ("swapped", 5, 2)]
    assert "Paint it purple" in first.repair
    assert found() == []
    colour_page(site, ["red", "green", "black", "yellow", "purple", "orange"])
    assert found(model=ColourModel()) == [("foreign", 19)]


def test_the_model_keeps_quiet_about_a_gif_and_about_a_guide_in_pieces(site):
    page = colour_page(site, ["red", "green", "black", "yellow", "purple", "orange"])
    colour_photo(site / "black.gif", "black")
    write(site / "gif.md", page.read_text().replace("black.png", "black.gif"))
    assert found("gif.md", model=ColourModel()) == []
    for colour in ("red", "green", "yellow", "purple"):
        (site / f"{colour}.png").unlink()
    assert {kind for kind, _ in found("p.md", model=ColourModel())} == {"missing"}


def test_only_what_changed_is_encoded(site, monkeypatch):
    batches, encode = [], MeanColour.encode
    monkeypatch.setattr(MeanColour, "encode", lambda self, batch: batches.append(len(batch)) or encode(self, batch))
    colour_page(site, COLOURS)
    for change, encoded in [(None, 6), (None, 6), ((200, 20, 20), 7)]:
        if change:
            colour_photo(site / "red.png", change)
        check(".", model=ColourModel())
        assert sum(batches) == encoded


@pytest.mark.slow
def test_no_model_imports_nothing_heavy(site):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    command = [sys.executable, "-X", "importtime", "-m", "stepsight", "check", ".", "--no-model"]
    imported = set(re.findall(r"\| +(\w+)$", subprocess.run(command, capture_output=True, text=True).stderr, re.M))
    assert "markdown_it" in imported
    assert not imported & {"torch", "transformers", "onnxruntime", "scipy", "huggingface_hub", "docutils", "httpx"}


@pytest.mark.parametrize(
    ("name", "before", "after", "left"),
    [
        ("p.md", "<!-- stepsight: ignore -->\n", "", 1),
        ("p.md", "", " <!-- stepsight: ignore missing -- it comes later -->", 1),
        ("p.md", "[//]: # (stepsight: ignore)\n\n", "", 1),
        ("p.md", "<!-- stepsight: ignore duplicate -->\n", "", 2),
        ("p.md", "<!-- stepsight: ignore-page -->\n", "", 0),
        ("p.md", "<!-- stepsight: ignore-page -- a sample -->\n", "", 0),
        ("p.mdx", "{/* stepsight: ignore */}\n", "", 1),
    ],
)
def test_a_comment_silences(site, name, before, after, left):
    write(site / name, steps_page("a.jpg", "x.jpg", "y.jpg").replace("![](x.jpg)", f"{before}![](x.jpg){after}"))
    assert [finding.photo for finding in check(name, model=None)] == ["x.jpg", "y.jpg"][2 - left :]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.rst", "Sand it.\n\n.. stepsight: ignore\n\n.. image:: x.jpg\n\n.. image:: y.jpg\n"),
        ("p.html", '<p>Sand it.</p>\n<!-- stepsight: ignore -->\n<img src="x.jpg">\n<img src="y.jpg">'),
    ],
)
def test_a_comment_silences_in_other_formats(site, name, text):
    assert [finding.photo for finding in check(write(site / name, text), model=None)] == ["y.jpg"]


@pytest.mark.parametrize(
    ("name", "settings", "left"),
    [
        ("stepsight.toml", 'ignore = ["missing"]', ["duplicate"]),
        ("pyproject.toml", '[tool.stepsight]\nignore = ["Duplicate"]', ["missing"]),
        ("pyproject.toml", "[tool.other]\nignore = 1", ["missing", "duplicate"]),
        ("stepsight.toml", "threshold = 0.99", ["missing"]),
        ("stepsight.toml", 'version = "1"\nthreshold = 0.99', ["missing"]),
        ("stepsight.toml", 'exclude = ["x.jpg"]', ["duplicate"]),
        ("stepsight.toml", '[ignore-files]\n"docs/*.md" = ["duplicate"]', ["missing"]),
        ("stepsight.toml", '[ignore-files]\n"x.*" = ["all"]', ["duplicate"]),
    ],
)
def test_settings_silence(site, monkeypatch, name, settings, left):
    write(site / "docs/p.md", steps_page("../a.jpg", "x.jpg", "../a.jpg"))
    write(site / name, settings)
    assert [kind for kind, _ in found()] == left
    monkeypatch.chdir(site.parent)
    assert [kind for kind, _ in found(site / "docs/p.md")] == left


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("treshold = 1", "unknown setting 'treshold'"),
        ("threshold = 50", "from 0 to 1"),
        ('ignore = ["dupes"]', "unknown kind"),
        ("version = 2", "upgrade"),
        ("ignore = [", "broken TOML"),
        ('exclude = ["[z-a]"]', "bad pattern"),
        ('baseline = "gone.json"', "gone.json"),
    ],
)
def test_bad_settings_end_the_run_in_one_line(site, settings, cause):
    write(site / "stepsight.toml", settings)
    result = run("check", write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg")), "--no-model")
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1


def test_a_baseline_hides_old_findings_wherever_they_move(site, monkeypatch):
    page = write(site / "docs/p.md", steps_page("../a.jpg", "old.jpg", "../c.jpg"))
    assert run("check", ".", "--no-model", "--write-baseline", "known.json").exit_code == 0
    write(page, "\n\n" + steps_page("new.jpg", "../b.jpg", "old.jpg"))
    monkeypatch.chdir(site / "docs")
    assert [finding.photo for finding in check("p.md", model=None, baseline="../known.json")] == ["new.jpg"]
    write(site / "stepsight.toml", 'baseline = "known.json"')
    write(page, steps_page("old.jpg", "../b.jpg", "old.jpg"))
    assert found(page) == [("missing", 19)]
    write(site / "known.json", '{"stepsight_baseline": 2}')
    assert "upgrade" in run("check", page, "--no-model").stderr


def test_drawings_and_remote_photos_are_counted_and_fetched_on_request(site, tmp_path_factory):
    served, requests = tmp_path_factory.mktemp("served"), []
    shutil.copy(site / "a.jpg", served / "far.jpg")

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(503) if self.path == "/busy.jpg" else super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}/{name}.jpg" for name in ("far", "gone", "busy")]
        write(site / "d.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
        write(site / "p.md", steps_page("a.jpg", "d.svg", *urls, texts=[*TEXTS, "Wait", "Hang it"]))
        quiet = run("check", ".", "--no-model")
        assert (quiet.exit_code, requests) == (0, [])
        assert "1 SVG drawing, 3 remote photos" in quiet.stderr
        fetched = run("check", ".", "--no-model", "--fetch-remote", "--format", "jsonl")
        server.shutdown()
    assert [(row["kind"], row["photo"]) for row in rows(fetched)] == [("duplicate", urls[0]), ("missing", urls[1])]
    assert fetched.exit_code == 1 and "1 remote photo." in fetched.stderr


@pytest.fixture
def marked_up(site):
    """A page whose names and words are markup in every output."""
    text = "Fit `<script>alert(1)</script>` [bold]x[/] {0} %0A &#27;[2J"
    shutil.copy(site / "a.jpg", site / "{0}.jpg")
    return write(
        site / "::a,b <i>%.md", steps_page("a.jpg", "[x]<b>%250A.jpg", "%7B0%7D.jpg", texts=[text, "Glue", "Hang"])
    )


def test_sarif_is_valid(marked_up):
    log = json.loads(run("check", marked_up, "gone.md", "--no-model", "--format", "sarif").stdout)
    schema = json.loads((REPOSITORY / "tests/data/sarif-2.1.0-schema.json").read_text())
    jsonschema.validate(log, schema)
    missing, duplicate = log["runs"][0]["results"]
    place = {"artifactLocation": {"uri": "%3A%3Aa%2Cb%20%3Ci%3E%25.md"}, "region": {"startLine": 13}}
    assert missing["locations"] == [{"physicalLocation": place}]
    assert missing["message"]["text"].startswith(r"\[x\]<b>") and duplicate["message"]["text"].startswith("{{0}}")
    [invocation] = log["runs"][0]["invocations"]
    assert duplicate["ruleId"] == "duplicate" and invocation["executionSuccessful"]
    assert "gone.md" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_markup_stays_text_in_lines(marked_up):
    missing, _ = run("check", ".", "--no-model", "--format", "github").stdout.splitlines()
    assert missing.startswith("::error file=%3A%3Aa%2Cb <i>%25.md,line=13,title=") and "<b>%25250A.jpg" in missing
    assert missing.split("::", 2)[2].startswith("::a,b <i>%25.md:13: [x]")
    assert run("check", ".", "--no-model").stdout.startswith("./::a,b <i>%.md:13: missing (100%): [x]<b>")


def test_the_report_shows_photos_beside_steps_as_text(marked_up, site):
    assert run("check", ".", "--no-model", "--format", "html", "-o", "out/report.html").exit_code == 1
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, attributes: tags.append(tag), texts.append
    parser.feed((site / "out/report.html").read_text())
    assert tags.count("img") == 2 and not {"script", "i", "b"} & set(tags)
    assert any("<script>alert(1)</script>" in text for text in texts)


def test_guides_files_keep_their_results_by_shard(site):
    steps = [{"text": text, "images": [photo]} for text, photo in zip(TEXTS, ["a.jpg", "b.jpg", "a.jpg"], strict=True)]
    write(site / "guides.jsonl", json.dumps({"id": "shelf", "steps": steps}))
    [first], [again] = (check("guides.jsonl", model=None, shard_output="out") for _ in range(2))
    assert first == again and (first.guide, first.step) == ("shelf", 3) and "at step 1" in first.message


def test_the_hooks_check_the_whole_site_whatever_changed(site):
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "x.jpg"))
    hooks = {hook["id"]: hook for hook in yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())}
    assert all(hook["always_run"] and not hook["pass_filenames"] for hook in hooks.values())
    quick = hooks["stepsight-no-model"]
    assert run(*quick["entry"].split()[1:], *quick["args"]).exit_code == 1


def test_callbacks_get_each_finding_and_the_summary(site):
    write(site / "p.md", steps_page("a.jpg", "x.jpg", "c.jpg"))
    streamed, summaries = [], []
    assert check(".", model=None, on_finding=streamed.append, on_summary=summaries.append) == []
    assert streamed == check(".", model=None) and [summary.findings for summary in summaries] == [1]


def test_control_characters_stay_out_of_the_report(site):
    write(site / "p.md", steps_page("a.jpg", "x\x1b\x08.jpg", "c.jpg", texts=["Sand", "Glue \x07\x7f it", "Hang"]))
    write(site / "g.jsonl", json.dumps({"id": "a\x00", "steps": [{"text": "b\x1b", "images": ["c\x01.jpg"]}]}))
    report = run("check", "p.md", "g.jsonl", "--no-model", "--format", "html").stdout
    assert r"c\x01.jpg" in report and not re.search(r"[\x00-\x09\x0b-\x1f\x7f]", report)

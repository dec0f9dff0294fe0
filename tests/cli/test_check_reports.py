"""The documents that `check` writes: HTML, Markdown and JUnit."""

import base64
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sites import TEXTS, run, scene, steps_page, write

from stepsight import CheckSummary, Counterpart, Finding
from stepsight.report.findings_page import findings_page
from stepsight.report.junit import junit_report
from stepsight.report.markdown import markdown_report
from stepsight.report.terminal import one_line

FINDING = Finding("p.md", 1, "a.jpg", "outdated", 0.9, "It is old.", "Retake it.", "p.md", 7, "a.jpg")
MARKUP = st.lists(
    st.sampled_from([*"\\`*_[]()<>|~&#!$-+=:. \n\x00\uffff1a@", "<b>", "&amp;", "http://a.b", "![x](y)", "]]>"]),
    max_size=12,
).map("".join)


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for letter in "abc":
        scene(tmp_path / f"{letter}.jpg", letter, size=(160, 120))
    return tmp_path


def saying(text):
    return replace(FINDING, message=text, evidence=(text,), photo=text, heading=text, instruction=text, alt=text)


def test_the_page_boxes_the_words_and_cites_heading_and_alt_text():
    cited = {"heading": "Java", "instruction": "Java: Choose 22, not 220.", "alt": "The list", "says": "22"}
    page = findings_page([replace(FINDING, boxes=((0.1, 0.2, 0.5, 0.25),), **cited)], CheckSummary(), [])
    assert "inset: 20.00% 50.00% 75.00% 10.00%" in page and ">Choose <mark>22</mark>, not 220.<" in page
    assert ">Java</p>" in page and ">The list</q>" in page


@pytest.mark.parametrize(("written", "item"), [(findings_page, "<article>"), (markdown_report, "#### ")])
def test_a_swap_across_procedures_is_listed_once(written, item):
    first = replace(FINDING, kind="swapped", other=Counterpart(1, "", "b.jpg", 30, "b.jpg", "p.md#2"))
    second = replace(first, guide="p.md#2", photo="b.jpg", line=30, other=Counterpart(1, "", "a.jpg", 7, guide="p.md"))
    counts = [written(found, CheckSummary(), []).count(item) for found in ([first, second], [second])]
    assert counts == [1, 1]


def test_embedded_pictures_and_drawings_are_shown_unless_they_are_private(site):
    address = f"data:image/jpeg;base64,{base64.b64encode((site / 'a.jpg').read_bytes()).decode()}"
    write(site / "d.svg", '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>')
    write(site / "p.md", f"![]({address})\n\n![](d.svg)\n")
    page = run("check", "p.md", "--no-model", "--select", "no-alt", "--format", "html").stdout
    assert re.findall(r'<img src="data:image/([^;]+)', page) == ["jpeg", "svg+xml"] and "<script" not in page
    label = re.search(r"<code>(data:[^<]+)", page)[1].replace("&#8230;", "…")
    held = replace(FINDING, photo=label, path=None)
    assert "<img" in findings_page([held], CheckSummary(), [])
    shutil.copy(site / "a.jpg", site / "copy.jpg")
    for private in (label, "copy.jpg"):
        assert "<img" not in findings_page([held], CheckSummary(private_files={private}), [])
    assert "![" not in markdown_report([FINDING], CheckSummary(private_files={"copy.jpg"}), [])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(MARKUP.map("x{}".format) | MARKUP.map("{}x".format))
@example("1. x | y")
def test_text_stays_text_in_markdown(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens, plain = (parser.parse(markdown_report([saying(own)], CheckSummary(), [own])) for own in (text, "x"))
    assert [token.type for token in tokens] == [token.type for token in plain]
    inline = [token.children for token in tokens if token.children]
    assert {part.content for line in inline for part in line if part.type == "html_inline"} <= {"<b>", "</b>", "<br>"}
    assert sum(part.type in ("image", "link_open") for line in inline for part in line) == 1
    lines = ["".join(part.content for part in line) for line in inline]
    assert [line.replace("\u2060", "") for line in lines].count(one_line(text).strip()) == 3
    assert not re.search(r"@\w|#\d", " ".join(lines))


def test_markdown_stays_within_the_size_of_a_summary():
    text = markdown_report([saying("ü" * 3000)] * 50, CheckSummary(), [])
    left = int(re.search(r"(\d+) more do not fit", text)[1])
    assert len(text.encode()) < 1 << 20 and text.count("#### ") == 50 - left


@settings(derandomize=True, max_examples=40, deadline=None)
@given(MARKUP)
def test_text_stays_text_in_junit(text):
    root = ElementTree.fromstring(junit_report([saying(text)], CheckSummary(), [text]))
    messages = [outcome.get("message") for outcome in (*root.iter("failure"), *root.iter("error"))]
    assert messages == [one_line(text).replace("\uffff", "\ufffd")] * 2


def test_junit_has_a_test_for_each_finding_and_one_for_a_clean_run(site):
    write(site / "p.md", steps_page("x.jpg", "b.jpg", "x.jpg"))
    root = ElementTree.fromstring(run("check", "p.md", "gone.md", "--no-model", "--format", "junit").stdout)
    assert root.attrib == {"name": "stepsight", "tests": "4", "failures": "2", "errors": "1"}
    assert [(case.get("name"), case.get("line")) for case in root[0]] == [
        ("missing: x.jpg", "7"),
        ("missing: x.jpg (2)", "19"),
    ]
    write(site / "p.md", steps_page("a.jpg", "b.jpg", "c.jpg"))
    [suite] = ElementTree.fromstring(run("check", "p.md", "--no-model", "--format", "junit").stdout)
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("1", "0", "0")


def test_one_run_writes_several_reports_and_the_next_replaces_them(site):
    write(site / "p.md", steps_page("a.jpg", "x.jpg", "c.jpg"))
    names = ["r.html", "r.md", "r.xml", "r.sarif", "out/r.jsonl"]
    for _ in range(2):
        result = run("check", ".", "--no-model", *(f"--report={name}" for name in names))
        assert result.exit_code == 1 and result.stdout.count("missing") == 1
        assert all("x.jpg does not exist" in (site / name).read_text() for name in names)
    assert TEXTS[1] in (site / "r.md").read_text()
    for refused, cause in (("p.md", "not overwritten"), ("r.pdf", "by the ending")):
        result = run("check", ".", "--no-model", "--report", refused)
        assert result.exit_code == 2 and cause in result.stderr

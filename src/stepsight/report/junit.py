"""The findings of `check` as JUnit XML, which GitLab and Jenkins show as failed tests."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from stepsight.checking.findings import CheckSummary, Finding
from stepsight.report.findings import from_repository, terminal_text
from stepsight.report.findings_summary import examined_nothing, summary_lines
from stepsight.report.terminal import one_line

_OUTCOMES = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(findings: Sequence[Finding], sums: CheckSummary, errors: Sequence[str]) -> str:
    """A suite for each file with findings, and one for the run, since Jenkins fails on a report without tests."""
    root, by_file = Element("testsuites", name="stepsight"), defaultdict(list)
    for finding in findings:
        by_file[from_repository(finding.file or finding.guide)].append(finding)
    for file, own in by_file.items():
        _add_file(SubElement(root, "testsuite", name=_text(file)), own)
    run = SubElement(root, "testsuite", name="stepsight")
    case, lines = SubElement(run, "testcase", classname="stepsight", name="check"), summary_lines(sums)
    if examined_nothing(sums):
        SubElement(case, "skipped", message=_text(lines[0]))
    SubElement(case, "system-out").text = _text(*lines)
    for error in dict.fromkeys(map(_text, errors)):
        SubElement(SubElement(run, "testcase", classname="stepsight", name=error), "error", message=error).text = error
    for suite in (root, *root):
        suite.set("tests", str(len(suite.findall(".//testcase"))))
        suite.attrib |= {count: str(len(suite.findall(f".//{tag}"))) for count, tag in _OUTCOMES.items()}
    root.attrib.pop("skipped")  # the schema has it only for a suite
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "us-ascii").decode()


def _add_file(suite: Element, findings: list[Finding]) -> None:
    """CI follows a test by its name, so that holds no line. GitLab keeps only one test of each name."""
    file, seen = suite.attrib["name"], Counter[str]()
    for finding in findings:
        seen[name := f"{finding.kind}: {_text(finding.photo)}"] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)
        line = {"line": str(finding.line)} if finding.line else {}
        case = SubElement(suite, "testcase", {"classname": file, "name": name, "file": file, **line})
        failure = SubElement(case, "failure", type=finding.kind, message=_text(finding.message))
        failure.text = _text(*terminal_text(finding).plain.split("\n"))


def _text(*lines: str) -> str:
    """XML has no way to write these two, nor control characters."""
    return re.sub("[\ufffe\uffff]", "\ufffd", "\n".join(map(one_line, lines)))

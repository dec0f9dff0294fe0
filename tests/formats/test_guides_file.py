import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stepsight import limits
from stepsight.formats.guides_file import guide_to_json, read_guides_file

GUIDE = {"id": "a", "title": "Tea", "steps": [{"title": "Boil", "text": "Boil it.", "images": ["p/1.jpg"]}]}
LINE = json.dumps(GUIDE)
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(folder, content):
    (folder / "g.jsonl").write_bytes(content.encode() if isinstance(content, str) else content)
    errors = []
    guides = [guide_to_json(guide, folder) for guide in read_guides_file(folder / "g.jsonl", errors.append)]
    return guides, list(map(str, errors))


@pytest.mark.slow
@reuses_folder
@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=4), st.booleans())
def test_any_text_and_unknown_keys_come_back(tmp_path, texts, escaped):
    steps = [{"title": title, "text": text, "images": [], "minutes": 3} for title, text in texts]
    guide = GUIDE | {"steps": steps, "photos": ["loose.jpg"], "licence": {"name": "MIT"}}
    assert read(tmp_path, json.dumps(guide, ensure_ascii=escaped)) == ([guide], [])


@pytest.mark.parametrize(
    "content",
    [f"\ufeff{LINE}", f"\r\n{LINE}\r\n\r\n", LINE.replace('"steps"', '"Steps"'), LINE.replace("p/1", "p\\\\1")],
)
def test_other_ways_of_saving_read_the_same(tmp_path, content):
    assert read(tmp_path, content) == ([GUIDE], [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "steps": [', "broken JSON"),
        ('{"id": "b", "steps": []}', "no steps"),
        ('{"steps": [{"images": "a.jpg"}]}', '"images" must be a list'),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps(GUIDE | {"stepsight_format": 2}), "upgrade"),
        (json.dumps({"steps": [{}] * (limits.STEPS_PER_GUIDE + 1)}), "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_the_rest_is_read(tmp_path, line, cause):
    guides, [error] = read(tmp_path, f"{LINE}\n{line}\n{LINE}\n")
    assert guides == [GUIDE, GUIDE]
    assert "g.jsonl:2" in error
    assert cause in error


@reuses_folder
@given(st.binary(max_size=40), st.integers(0, len(LINE)))
def test_damage_gives_a_guide_or_a_message(tmp_path, noise, at):
    guides, errors = read(tmp_path, LINE.encode()[:at] + noise + LINE.encode()[at:])
    assert guides or errors


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_ends(tmp_path, end):
    assert read(tmp_path, f"{LINE}{end}{LINE}{end}") == ([GUIDE, GUIDE], [])

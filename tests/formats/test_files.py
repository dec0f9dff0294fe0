import codecs
import json
from pathlib import Path

import pytest

from stepsight.errors import InputError
from stepsight.formats.files import decode, encoding_of
from stepsight.formats.guides_file import read_guides_file

TEXT = "# Sauté 把\r\n\n1. Stir \U0001f944\n"
ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_byte_order_mark_says_the_encoding(tmp_path, encoding):
    data = f"\ufeff{TEXT}".encode(encoding)
    assert (decode(data, Path("a")), encoding_of(data)) == (TEXT, encoding)
    with pytest.raises(InputError, match=rf"a:3: not {encoding[:6].upper()} text"):
        decode(data[: -len("\n".encode(encoding)) - 1], Path("a"))
    line = json.dumps({"id": "a", "steps": [{"text": TEXT}]}, ensure_ascii=False)
    (tmp_path / "a.jsonl").write_bytes(f"\ufeff{line}\r\n\r\n{line}".encode(encoding))
    assert [(g.line, g.steps[0].text) for g in read_guides_file(tmp_path / "a.jsonl")] == [(1, TEXT), (3, TEXT)]


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_utf_16_without_the_mark_is_named_once(tmp_path, encoding):
    with pytest.raises(InputError, match="UTF-16 without a byte order mark"):
        decode("# Пирог\n\n1. Пеки\n".encode(encoding), Path("a"))
    (tmp_path / "a.jsonl").write_bytes(('{"steps": [{}]}\n' * 3).encode(encoding))
    errors = []
    assert not list(read_guides_file(tmp_path / "a.jsonl", errors.append))
    assert ["UTF-16 without" in str(error) for error in errors] == [True]


def test_a_stray_nul_is_still_utf_8():
    assert decode(codecs.BOM_UTF8 + b"a\0b", Path("a")) == "a\0b"

import codecs
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stepsight.errors import InputError
from stepsight.formats.files import decode, encoding_of, replacing, write_atomically
from stepsight.formats.guides_file import read_guides_file

TEXT = "# Sauté 把\r\n\n1. Stir \U0001f944\n"
ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux's signals, limits and owners")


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


@pytest.mark.parametrize("new", ["short", "longer than it was before"])
def test_writing_keeps_hard_links(tmp_path, new):
    (tmp_path / "a").write_text("the old text")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    write_atomically(tmp_path / "a", new)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": new, "b": new}


@on_linux
@pytest.mark.parametrize("may_give_away", [True, False])
def test_writing_keeps_owner_and_permissions(tmp_path, monkeypatch, may_give_away):
    if os.geteuid():
        pytest.skip("only root can make another's file")
    (file := tmp_path / "a").write_text("old")
    os.chown(file, 1234, 5678)
    file.chmod(0o660)
    os.utime(file, (1, 1))
    if not may_give_away:
        monkeypatch.setattr(os, "chown", lambda *arguments: os.close(-1))
    write_atomically(file, "new")
    status = file.stat()
    assert (file.read_text(), status.st_uid, status.st_gid, status.st_mode & 0o777) == ("new", 1234, 5678, 0o660)
    assert status.st_mtime > 1
    assert list(tmp_path.iterdir()) == [file]


def run(script, file):
    start = "import os, sys, pathlib\nfrom stepsight.formats.files import *\nfile = pathlib.Path(sys.argv[1])\n"
    return subprocess.run([sys.executable, "-c", start + script, file], capture_output=True, text=True, check=False)


@on_linux
@pytest.mark.parametrize("linked", [False, True])
def test_a_full_disk_leaves_the_old_text(tmp_path, linked):
    (file := tmp_path / "a").write_text("old")
    if linked:
        (tmp_path / "b").hardlink_to(file)
    done = run(
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); write_atomically(file, 99 * 'x')", file
    )
    assert "cannot write: File too large" in done.stderr
    assert {file.read_text() for file in tmp_path.iterdir()} == {"old"}


@on_linux
def test_a_kill_while_writing_leaves_nothing(tmp_path):
    (file := tmp_path / "a").write_text("old")
    done = run("os.fsync = lambda _: os.kill(os.getpid(), 9); write_atomically(file, 'new')", file)
    assert done.returncode == -signal.SIGKILL
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old"}


@on_linux
def test_the_next_run_clears_up_after_a_killed_one_but_not_after_a_running_one(tmp_path):
    (tmp_path / ".mine.part").touch()
    with replacing(tmp_path / "running") as running:
        running.write_text("half")
        run("with replacing(file) as part: part.touch(); os.kill(os.getpid(), 9)", tmp_path / "killed")
        assert len(list(tmp_path.iterdir())) == 3
        run("write_atomically(file, '')", tmp_path / "next")
    assert {file.name for file in tmp_path.iterdir()} == {".mine.part", "running", "next"}

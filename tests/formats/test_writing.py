import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stepsight.errors import StepsightError
from stepsight.formats import writing
from stepsight.formats.locks import locked
from stepsight.formats.writing import ANYTHING, NOTHING, FileChangedError, Kind, Writer, working_in, write

REPORT = Kind("a report", rb"report")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux's signals, limits and owners")


def put(file, content):
    write(file, content, ANYTHING, inputs=())


def held(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_text() if file.is_file() else None for file in folder.rglob("*")
    }


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_an_input_is_refused_under_any_name(tmp_path, link):
    (name := tmp_path / "a").write_text("report")
    if link:
        link(name := tmp_path / "b", tmp_path / "a")
    with pytest.raises(StepsightError, match="this command reads it"):
        Writer(inputs=[None, tmp_path / "a"]).file(name, REPORT)


def test_an_input_that_comes_to_light_later_is_kept(tmp_path):
    (file := tmp_path / "a").write_text("report")
    with pytest.raises(StepsightError, match="this command reads it"), Writer(inputs=()) as writer:
        writer.file(file, REPORT).write("new")
        writer.protect([file])
    assert held(tmp_path) == {"a": "report"}


def test_only_an_empty_file_or_one_of_the_kind_is_replaced(tmp_path):
    for old in ("", "report 1"):
        (file := tmp_path / "a").write_text(old)
        write(file, "new", REPORT, inputs=())
        assert held(tmp_path) == {"a": "new"}
    with pytest.raises(StepsightError, match="it is not a report"):
        Writer(inputs=()).file(file, REPORT)


def test_what_cannot_be_written_is_refused_when_it_is_claimed(tmp_path):
    (tmp_path / "a").touch(0o444)
    writer = Writer(inputs=())
    writer.file(tmp_path / "b", REPORT)
    for name, cause in [("a", "read-only"), ("a/b", "not a folder"), (".", "a folder"), ("b", "two outputs")]:
        with pytest.raises(StepsightError, match=cause):
            writer.file(tmp_path / name, REPORT)


@pytest.mark.parametrize("claim", [lambda w, file: w.edit(file, b"report"), lambda w, file: w.file(file, REPORT)])
def test_a_change_meanwhile_stops_all_files(tmp_path, claim):
    (file := tmp_path / "a").write_text("report")
    with pytest.raises(FileChangedError), Writer(inputs=()) as writer:
        writer.add(tmp_path / "img/1.jpg", lambda: b"1")
        claim(writer, file).write("mine")
        file.write_text("report, edited")
    assert held(tmp_path) == {"a": "report, edited"}


def test_the_loser_leaves_the_winners_copies(tmp_path):
    (page := tmp_path / "a").write_text("old")
    winner, loser = Writer(inputs=[page]), Writer(inputs=[page])
    for writer in (winner, loser):
        assert writer.add(tmp_path / "1.jpg", lambda: b"1")
        writer.edit(page, b"old").write("new")
    winner.commit()
    with pytest.raises(FileChangedError):
        loser.commit()
    assert held(tmp_path) == {"a": "new", "1.jpg": "1"}


def test_a_failure_at_the_last_file_undoes_the_others(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text("old")
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda old, new: os.close(-1) if new.name == "b" else replace(old, new))
    with pytest.raises(StepsightError, match="b: cannot write"), Writer(inputs=()) as writer:
        for name in ["a", "b", *(f"new/deep/{n}" for n in range(120))]:
            writer.file(tmp_path / name, ANYTHING).write("new")
    assert held(tmp_path) == {"a": "old", "b": "old"}


def test_a_failed_run_writes_nothing_since_its_last_commit(tmp_path):
    with pytest.raises(KeyboardInterrupt), Writer(inputs=()) as writer:
        output = writer.file(tmp_path / "a", NOTHING)
        for text in ("1", "2"):
            with output.text() as stream:
                stream.write(text)
            writer.commit()
        output.remove()
        raise KeyboardInterrupt
    assert held(tmp_path) == {"a": "2"}


def test_a_folder_is_replaced_whole_unless_an_input_lies_in_it(tmp_path):
    folder = tmp_path / "set"
    for name in "ab":
        with Writer(inputs=()) as writer, writer.folder(folder, ANYTHING).draft() as draft:
            draft.mkdir()
            (draft / name).write_text(name)
    assert held(tmp_path) == {"set": None, "set/b": "b"}
    with pytest.raises(StepsightError, match="this command reads"):
        Writer(inputs=[folder / "b"]).folder(folder, ANYTHING)


def test_locks_keep_others_out_and_leave_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_SECONDS_TO_WAIT", 0)
    (file := tmp_path / "a").write_text("old")
    with locked(file, ""), pytest.raises(StepsightError, match="another run is writing it"):
        put(file, "new")
    with working_in(tmp_path / "run", "busy"):
        with pytest.raises(StepsightError, match="busy"), working_in(tmp_path / "run", "busy"):
            pass
        assert (tmp_path / "run").is_dir()
    assert held(tmp_path) == {"a": "old"}


@pytest.mark.parametrize("new", ["short", "longer than it was before"])
def test_writing_keeps_hard_links(tmp_path, new):
    (tmp_path / "a").write_text("the old text")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    put(tmp_path / "a", new)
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
    put(file, "new")
    status = file.stat()
    assert (file.read_text(), status.st_uid, status.st_gid, status.st_mode & 0o777) == ("new", 1234, 5678, 0o660)
    assert status.st_mtime > 1
    assert list(tmp_path.iterdir()) == [file]


def run(script, file):
    start = "import os, sys, pathlib\nfrom stepsight.formats.writing import *\nfile = pathlib.Path(sys.argv[1])\n"
    start += "def put(file, text): write(file, text, ANYTHING, inputs=())\n"
    return subprocess.run([sys.executable, "-c", start + script, file], capture_output=True, text=True, check=False)


@on_linux
@pytest.mark.parametrize("linked", [False, True])
def test_a_full_disk_leaves_the_old_text(tmp_path, linked):
    (file := tmp_path / "a").write_text("old")
    if linked:
        (tmp_path / "b").hardlink_to(file)
    done = run("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); put(file, 99 * 'x')", file)
    assert "cannot write: File too large" in done.stderr
    assert {file.read_text() for file in tmp_path.iterdir()} == {"old"}


@on_linux
def test_a_kill_while_writing_leaves_nothing(tmp_path):
    (file := tmp_path / "a").write_text("old")
    done = run("os.fsync = lambda _: os.kill(os.getpid(), 9); put(file, 'new')", file)
    assert done.returncode == -signal.SIGKILL
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old"}


@on_linux
def test_the_next_run_clears_up_after_a_killed_one_but_not_after_a_running_one(tmp_path):
    (tmp_path / ".mine.part").touch()
    with Writer(inputs=()) as writer, writer.file(tmp_path / "running", NOTHING).draft() as running:
        running.write_text("half")
        killed = "with Writer(inputs=()).folder(file, NOTHING).draft() as part: part.mkdir(); os.kill(os.getpid(), 9)"
        run(killed, tmp_path / "killed")
        assert len(list(tmp_path.iterdir())) == 3
        run("put(file, '')", tmp_path / "next")
    assert {file.name for file in tmp_path.iterdir()} == {".mine.part", "running", "next"}

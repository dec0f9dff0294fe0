"""The one way in which stepsight writes a user's files.

    with Writer(inputs=[questions]) as writer:
        report = writer.file(path, REPORT)  # what would stop it is said now, before the long work
        report.write(...)
    # only here does anything change on disk: all of it, or nothing

No output takes the place of an input, of a file of another kind, of a read-only one, or of one that has changed since.
"""

import io
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self, TextIO

from stepsight.errors import InputError, StepsightError
from stepsight.formats.confinement import allowed
from stepsight.formats.locks import locked
from stepsight.formats.part_files import Part

Inputs = Iterable[str | os.PathLike[str] | None]

_OPENING_BYTES = 8192
_UNNAMED_PARTS = 100  # each keeps a file open
_UNDOABLE_BYTES = 64 << 20
_SECONDS_TO_WAIT = 10
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/self/fd/\d+")


class FileChangedError(StepsightError):
    """The file on disk is no longer the one that was read."""


@dataclass(frozen=True)
class Kind:
    """What an output may take the place of. An empty file or folder is of every kind."""

    name: str
    """As in "it is not a baseline"."""
    sign: bytes | Callable[[Path], bool]
    """A pattern that matches from the start of such a file, within 8 kB; or a test, which may raise InputError."""
    advice: str = "name another"

    def holds(self, path: Path) -> bool:
        if not (any(path.iterdir()) if path.is_dir() else path.stat().st_size):
            return True
        if callable(self.sign):
            with suppress(InputError):
                return self.sign(path)
            return False
        with path.open("rb") as stream:
            return bool(re.match(self.sign, stream.read(_OPENING_BYTES).removeprefix(b"\xef\xbb\xbf"), re.DOTALL))


ANYTHING = Kind("", lambda path: True)
"""For a user who has said to overwrite, and for stepsight's own names in a folder that is known to be its own."""
NOTHING = Kind("", lambda path: False)


class Output:
    """A file or folder that has been claimed. What it is given last counts; given nothing, it stays as it is."""

    def __init__(self, writer: "Writer", path: Path, as_read: bytes | None = None) -> None:
        self.path, self._writer, self._as_read = path, writer, as_read
        self._is_stream = bool(_OPEN_STREAM.fullmatch(str(path))) or (
            path.exists() and not path.is_file() and not path.is_dir()
        )
        self._target = path if self._is_stream else Path(os.path.realpath(path))
        self._seen = _state(self._target)
        self._yields = False
        self._part: Part | None = None

    def write(self, content: str | bytes) -> None:
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        with self.stream() as stream:
            stream.write(data)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        if self._is_stream:
            with _failing_as(self.path), self.path.open("ab") as stream:
                yield stream
        else:
            with self._new_part() as part, part.stream() as stream:
                yield stream

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """UTF-8, with the line ends that are written."""
        with self.stream() as stream, io.TextIOWrapper(stream, "utf-8", "backslashreplace", "\n") as text:
            yield text

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A free path at which to make the file or folder. What a kill leaves there, the next run clears up."""
        if self._is_stream:
            yield self.path
        else:
            with self._new_part() as part:
                yield part.named()

    def remove(self) -> None:
        self._discard()
        self._writer._pending[self._target] = self

    @contextmanager
    def _new_part(self) -> Iterator[Part]:
        self._discard()
        with _failing_as(self.path):
            self._part = part = Part(self._target)
            try:
                yield part
                part.flush()
                if len(self._writer._pending) >= _UNNAMED_PARTS:
                    part.named()
            except BaseException:
                self._discard()
                raise
        self._writer._pending[self._target] = self

    def _discard(self) -> None:
        self._writer._pending.pop(self._target, None)
        if self._part:
            self._part.discard()
        self._part = None

    def _require_unchanged(self) -> None:
        if self._as_read is None:
            is_same = _state(self._target) == self._seen
        else:
            is_same = self._target.is_file() and self._target.read_bytes() == self._as_read
        if not is_same:
            raise FileChangedError(f"{self.path}: changed on disk since it was read, so nothing was written")

    def _require_writable(self) -> None:
        target = self._target
        # Replacing a file asks no leave of the file itself, and root may write to any.
        if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise StepsightError(f"{self.path}: read-only, so nothing was written")
        folder = next((parent for parent in target.parents if parent.exists()), target)
        if not folder.is_dir():
            raise StepsightError(f"{self.path}: cannot write: {folder} is not a folder")
        if not os.access(folder, os.W_OK):
            raise StepsightError(f"{self.path}: its folder is read-only, so nothing was written")

    def _commit(self, undo: ExitStack, afterwards: ExitStack, is_last: bool) -> None:
        target = self._target
        if self._yields and target.exists():
            return
        if not target.exists():
            if self._part:
                _make_folders(target.parent, undo)
                new = self._part.named()
                undo.callback(_move_back, target, new)
                new.rename(target)
        elif target.is_dir():
            afterwards.callback((old := Part(target)).discard)
            target.rename(old.named())
            undo.callback(old.named().rename, target)
            if self._part:
                shutil.copymode(old.named(), self._part.named())
                self._part.named().rename(target)
                undo.callback(target.rename, self._part.named())
        else:
            before = None if is_last or target.stat().st_size > _UNDOABLE_BYTES else target.read_bytes()
            self._replace_file()
            if before is not None:
                undo.callback(target.write_bytes, before)

    def _replace_file(self) -> None:
        """Keeps the owner, the permissions and hard links. Where a new file could not, it is rewritten in place."""
        target, new = self._target, self._part and self._part.named()
        can_replace = new and target.stat().st_nlink == 1 and _inherit(target, new)
        self._require_unchanged()  # editors take no lock, so this comes as late as it can
        if not new:
            target.unlink()
        elif can_replace:
            new.replace(target)
        else:
            _overwrite(target, new)


class Writer:
    """Commits when its `with` block ends without an error, and else writes nothing."""

    def __init__(self, *, inputs: Inputs) -> None:
        """`inputs` are what the command reads. A folder protects only itself: the files in it have their kinds."""
        self._inputs: dict[tuple[int, int], Path] = {}
        self._claimed: dict[Path, Output] = {}
        self._pending: dict[Path, Output] = {}
        self.protect(inputs)

    def protect(self, inputs: Inputs) -> None:
        """More inputs, as they come to light."""
        for path in map(Path, filter(None, inputs)):
            if seen := _state(path):
                self._inputs[seen[:2]] = path

    def file(self, path: Path, kind: Kind) -> Output:
        """A file that is new, or takes the place of one of this kind."""
        return self._claim(Output(self, path), kind, is_folder=False)

    def folder(self, path: Path, kind: Kind) -> Output:
        """A folder that is new, or takes the place of one of this kind with all that is in it. Fill its `draft()`."""
        return self._claim(Output(self, path), kind, is_folder=True)

    def edit(self, path: Path, as_read: bytes) -> Output:
        """A file that the command is there to change, even if it is an input. It must still hold what was read."""
        output = Output(self, path, as_read)
        with _failing_as(path):
            output._require_unchanged()
        return self._claim(output, ANYTHING, is_folder=False)

    def add(self, path: Path, content: Callable[[], bytes]) -> bool:
        """A file whose name stands for its content: one that is there, or comes meanwhile, stays. True if it is new."""
        if path.is_file() or Path(os.path.realpath(path)) in self._pending:
            return False
        output = self._claim(Output(self, path), ANYTHING, is_folder=False)
        output._yields = True
        output.write(content())
        return True

    def commit(self) -> None:
        """Puts in place what has been written so far. Outputs from `file` and `folder` can then be written again."""
        # New files come first, so that a page never links to one that is not there yet. The rest go as they were given.
        outputs = sorted(self._pending.values(), key=lambda output: output._seen is not None)
        with ExitStack() as afterwards:
            afterwards.callback(self.discard)
            for output in sorted(outputs, key=lambda output: output._target):
                if not output._yields:
                    with _failing_as(output.path):
                        self._lock_and_check(output, afterwards)
            with ExitStack() as undo:
                for output in outputs:
                    with _failing_as(output.path):
                        output._commit(undo, afterwards, is_last=output is outputs[-1])
                undo.pop_all()
            for output in outputs:
                output._seen = _state(output._target)

    def discard(self) -> None:
        """Forgets what has been written since the last commit."""
        for output in list(self._pending.values()):
            output._discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.discard() if failure else self.commit()

    def _claim(self, output: Output, kind: Kind, is_folder: bool) -> Output:
        path, target = output.path, output._target
        with _failing_as(path):
            allowed(target)
        if output._is_stream:
            return output
        if target in self._claimed:
            raise StepsightError(f"{path}: named for two outputs; give each its own")
        with _failing_as(path):
            if target.exists() and target.is_dir() != is_folder:
                raise StepsightError(f"{path}: {'not a folder' if is_folder else 'a folder; name a file'}")
            self._refuse_input(output)
            if target.exists() and not kind.holds(target):
                why = f"it is not {kind.name}" if kind.name else "it exists"
                raise StepsightError(f"{path}: not overwritten, since {why}; {kind.advice}")
            output._require_writable()
        self._claimed[target] = output
        return output

    def _lock_and_check(self, output: Output, held: ExitStack) -> None:
        output._require_writable()
        if output._target.exists():
            held.enter_context(locked(output._target, "another run is writing it", _SECONDS_TO_WAIT))
        self._refuse_input(output)
        output._require_unchanged()

    def _refuse_input(self, output: Output) -> None:
        if output._as_read is not None or not output._seen:
            return
        if output._seen[:2] in self._inputs:
            raise StepsightError(f"{output.path}: not overwritten, since this command reads it; name another")
        for path in self._inputs.values() if output._target.is_dir() else ():
            if path.resolve().is_relative_to(output._target):
                raise StepsightError(f"{output.path}: not overwritten, since this command reads {path}; name another")


def write(path: Path, content: str | bytes, kind: Kind, *, inputs: Inputs) -> None:
    """One file, at once."""
    with Writer(inputs=inputs) as writer:
        writer.file(path, kind).write(content)


@contextmanager
def working_in(folder: Path, refusal: str) -> Iterator[None]:
    """Makes the folder, and keeps other runs out of it for a long job. One that was made for nothing goes again."""
    with ExitStack() as stack:
        with _failing_as(folder), ExitStack() as made:
            _make_folders(folder, made)
            unmake = made.pop_all()  # not before the lock is ours
            stack.enter_context(locked(folder, refusal))
            stack.enter_context(unmake)
        yield


@contextmanager
def _failing_as(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StepsightError(f"{path}: cannot write: {error.strerror or error}") from error


def _state(path: Path) -> tuple[int, int, int, int] | None:
    """Which file it is, then what tells that it has changed."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino, 0 if stat.S_ISDIR(status.st_mode) else status.st_size, status.st_mtime_ns


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
        missing.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, missing)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _move_back(target: Path, part: Path) -> None:
    if not part.exists():  # else it never moved
        target.rename(part)


def _inherit(old: Path, new: Path) -> bool:
    """Hands on the owner, the permissions and the extended attributes. False if the owner could not be."""
    shutil.copystat(old, new)
    os.utime(new)
    before = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, before.st_uid, before.st_gid)
    after = new.stat()
    return (before.st_uid, before.st_gid) == (after.st_uid, after.st_gid)


def _overwrite(file: Path, new: Path) -> None:
    size = file.stat().st_size
    with new.open("rb") as source:
        try:
            with file.open("ab") as stream:  # it grows first, so that a full disk stops it before anything is lost
                source.seek(size)
                shutil.copyfileobj(source, stream)
        except OSError:
            os.truncate(file, size)
            raise
        with file.open("r+b") as stream:
            source.seek(0)
            shutil.copyfileobj(source, stream)
            stream.truncate()
            stream.flush()
            os.fsync(stream.fileno())

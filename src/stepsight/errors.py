"""The errors that reach users. Each is one line that names the file and the cause."""

from collections.abc import Callable


class StepsightError(Exception):
    """Something that the user can put right: an option, a missing model, a full disk. It ends the run."""


class InputError(StepsightError):
    """One file, guide, question or photo is bad. The rest of a batch can still be done."""


class MissingPhotoError(InputError):
    """No file lies where a photo is said to be."""


class UnreadablePhotoError(InputError):
    """A file is there, but it cannot be opened as a photo."""


class LfsPointerError(UnreadablePhotoError):
    """The file only stands for a photo that Git LFS has not fetched."""


class JudgeError(InputError):
    """The judge gave no answer, so a result is the local model's alone. Another run may get one."""


OnError = Callable[[InputError], None]
"""Told of each bad input in a batch. If it returns, the batch goes on without that input."""


def fail(error: InputError) -> None:
    """The default `OnError`: stop at the first bad input."""
    raise error

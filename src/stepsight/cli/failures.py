"""Whatever goes wrong, one line and never exit status 1, which tells CI that `check` found something."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import typer

from stepsight.cli.console import note
from stepsight.errors import StepsightError

_BROKEN_PIPE = 141  # as a shell reports a program that SIGPIPE ended

# What the light install leaves out, in sets that are needed together: each module, and the package that has it.
LEFT_OUT = (
    {
        "accelerate": "accelerate",
        "faiss": "faiss-cpu",
        "matplotlib": "matplotlib",
        "scipy": "scipy",
        "textblob": "textblob",
        "tokenizers": "tokenizers",
        "torch": "torch",
        "transformers": "transformers",
    },
    {"av": "av"},
    {"openai": "openai"},
)


@contextmanager
def explained() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (typer.Exit, typer.BadParameter):
        raise
    except BrokenPipeError as error:
        with suppress(OSError):  # or Python complains at exit of what it still cannot write
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(_BROKEN_PIPE) from error
    except BaseException as error:  # a library may call `sys.exit(1)`, and one written in Rust may panic
        if isinstance(error, KeyboardInterrupt) or _is_other_exit(error):
            raise
        if os.environ.get("STEPSIGHT_DEBUG"):
            traceback.print_exc()
        note(f"error: {_what_to_install(error) or _cause(error)}")
        raise typer.Exit(2) from error


def _is_other_exit(error: BaseException) -> bool:
    return isinstance(error, SystemExit) and isinstance(error.code, int | None) and error.code != 1


def _what_to_install(error: BaseException) -> str:
    cause = error.__cause__ or error
    if isinstance(cause, ModuleNotFoundError):
        for packages in LEFT_OUT:
            if cause.name in packages:
                missing = " ".join(package for module, package in packages.items() if not find_spec(module))
                return f"this needs {packages[cause.name]}, which the light install leaves out: pip install {missing}"
    return ""


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, StepsightError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "ran out of memory"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    what = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
    return f"unexpected {what} ({Path(frame.filename).name}:{frame.lineno}); STEPSIGHT_DEBUG=1 shows the traceback"

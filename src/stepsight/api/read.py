from collections.abc import Iterator

from stepsight.api.arguments import Paths, each_path
from stepsight.errors import OnError, fail
from stepsight.formats.reading import read_guides
from stepsight.guide import Guide


def read(paths: Paths, *, on_error: OnError = fail) -> Iterator[Guide]:
    """The guides in pages, folders of pages and guides files, as stepsight understands them."""
    return read_guides(each_path(paths), on_error)

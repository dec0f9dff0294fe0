import logging
import os
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from stepsight.api.arguments import ModelLike, Paths, chosen_model, each_path, model_options
from stepsight.errors import StepsightError
from stepsight.features.cache import cache_folder
from stepsight.features.judge.exam import PAPER
from stepsight.formats.confinement import confined_to
from stepsight.models import DEFAULT_MODEL, MODELS

if TYPE_CHECKING:
    from mcp.server.mcpserver import MCPServer


def mcp(
    folders: Paths,
    *,
    model: ModelLike = DEFAULT_MODEL,
    thorough: bool = False,
    exact: bool = False,
    device: str = "auto",
) -> None:
    """Serves the Model Context Protocol on standard input and output, until the client leaves.

    Meanwhile the process works in the first of `folders`, and reads and writes a user's files only under them.
    """
    with opened(folders, chosen_model(model, thorough), exact, device) as server:
        server.run("stdio")


@contextmanager
def opened(folders: Paths, model: ModelLike, exact: bool = False, device: str = "auto") -> Iterator["MCPServer"]:
    if not find_spec("mcp"):
        raise StepsightError("this needs the extra `mcp`, which is not installed: pip install 'mcp>=2.4,<3'")
    from huggingface_hub.constants import HF_HUB_CACHE

    from stepsight.mcp_server.commands import Commands
    from stepsight.mcp_server.desk import Desk
    from stepsight.mcp_server.tools import make_server

    model_options(exact, device)  # a bad one is reported now, and not to the agent
    if not (given := [Path(folder) for folder in each_path(folders)]):
        raise StepsightError("name the folders that the agent may work in")
    for folder in given:
        if not folder.is_dir():
            raise StepsightError(f"{folder}: not a folder")
    roots, own = [folder.resolve() for folder in given], [PAPER.parent, cache_folder(), Path(HF_HUB_CACHE)]
    if isinstance(model, str | os.PathLike) and model not in MODELS and Path(model).is_dir():
        own.append(model := Path(model).resolve())
    logging.getLogger("stepsight").setLevel(logging.INFO)
    with chdir(roots[0]), confined_to([*roots, *own]), closing(Desk()) as desk:
        yield make_server(Commands(roots, model, exact, device), desk)

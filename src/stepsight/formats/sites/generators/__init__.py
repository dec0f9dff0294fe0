"""Where each generator of sites looks for a page's pictures: a module for each."""

import os
from pathlib import Path

from stepsight.formats.sites.disk import Disk
from stepsight.formats.sites.generators.antora import Antora
from stepsight.formats.sites.generators.base import Generator
from stepsight.formats.sites.generators.docfx import DocFx
from stepsight.formats.sites.generators.docsify import Docsify
from stepsight.formats.sites.generators.docusaurus import Docusaurus
from stepsight.formats.sites.generators.hugo import Hugo
from stepsight.formats.sites.generators.jekyll import Jekyll
from stepsight.formats.sites.generators.mdbook import MdBook
from stepsight.formats.sites.generators.mkdocs import MkDocs
from stepsight.formats.sites.generators.obsidian import Obsidian
from stepsight.formats.sites.generators.quarto import Quarto
from stepsight.formats.sites.generators.sphinx import Sphinx
from stepsight.formats.sites.generators.starlight import Starlight
from stepsight.formats.sites.generators.vitepress import VitePress

# Jekyll comes late, since GitHub Pages leaves a _config.yml in repositories that something else builds.
# A vault is often just how the pages of such a site are edited.
GENERATORS = (
    *(MkDocs, Docusaurus, Sphinx, MdBook, Antora, VitePress, Starlight, Hugo, Quarto, DocFx, Docsify),
    *(Jekyll, Obsidian),
)


def generators_in(folder: Path, disk: Disk) -> list[Generator]:
    """Those whose configuration lies in this very folder."""
    found: list[Generator] = []
    for kind in GENERATORS:
        files = (folder / spellings[0] for name, spellings in disk.names(folder).items() if kind.CONFIG.fullmatch(name))
        tried = (kind(file, disk) for file in files if os.path.isfile(file) or os.path.isdir(file))  # noqa: PTH112, PTH113
        if generator := next((generator for generator in tried if generator.is_understood), None):
            found.append(generator)
    return found

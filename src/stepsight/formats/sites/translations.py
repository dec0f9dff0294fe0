"""The same page in other languages, told by the language codes in folders' and files' names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from stepsight.formats.sites.disk import Disk

# Those of ISO 639-1 that documentation is written in, and two that sites use in their place.
_LANGUAGES = """af ar bg bn ca cs cy da de el en eo es et eu fa fi fr gl gu he hi hr hu id it ja ka kn ko lt lv ml mr ms
nb nl nn no pl pt ro ru sk sl sr sv sw ta te th tr uk ur vi zh cn jp"""
_CODE = re.compile(rf"(?:{'|'.join(_LANGUAGES.split())})(?:[-_](?:[a-z]{{2}}|han[st]|\d{{3}}))?", re.I)
_SUFFIXED = re.compile(rf"(.+?)(?:[._-]({_CODE.pattern}))?", re.I | re.S)
_DOCUSAURUS = "docusaurus-plugin-content-docs/current"


def translations(page: Path, top: Path, disk: Disk, default_language: str = "") -> list[Path]:
    """All of them, the page too, the original first. Empty if there is no other."""
    found = {page: ""}
    for language, file in (*_by_suffix(page, disk), *_by_folder(page, top, disk), *_by_docusaurus(page, top, disk)):
        if disk.find(file, top) == file:
            found[file] = found.get(file) or language.lower()
    ranks = ["", default_language.lower(), "en"]

    def rank(file: Path) -> tuple[int, Path]:
        codes = (found[file], found[file][:2])
        return next((n for n, code in enumerate(ranks) if code in codes), len(ranks)), file

    return sorted(found, key=rank) if len(found) > 1 else []


def _by_suffix(page: Path, disk: Disk) -> Iterator[tuple[str, Path]]:
    """README_ja.md, index.fr.md"""
    if own := _SUFFIXED.fullmatch(page.stem):
        versions = disk.index(page.parent, _versions).get((own[1], page.suffix), ())
        yield from ((code, page.parent / name) for code, name in versions)


def _versions(names: list[str]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """By a name without its language, and its suffix."""
    found = defaultdict(list)
    for name in names:
        stem, dot, suffix = name.rpartition(".")
        if parts := _SUFFIXED.fullmatch(stem):
            found[parts[1], dot + suffix].append((parts[2] or "", name))
    return found


def _by_folder(page: Path, top: Path, disk: Disk) -> Iterator[tuple[str, Path]]:
    """docs/fr/a.md, beside docs/en/a.md or docs/a.md"""
    for folder in (folder for folder in page.parents if folder.is_relative_to(top)):
        rest = page.parts[len(folder.parts) :]
        if len(rest) > 1 and _CODE.fullmatch(rest[0]):
            rest = rest[1:]
            yield "", folder.joinpath(*rest)
        yield from ((code, folder.joinpath(code, *rest)) for code in disk.index(folder, _codes))


def _by_docusaurus(page: Path, top: Path, disk: Disk) -> Iterator[tuple[str, Path]]:
    for root in (folder for folder in page.parents if folder.is_relative_to(top) and "i18n" in disk.names(folder)):
        if own := re.fullmatch(rf"(?:docs|i18n/[^/]+/{_DOCUSAURUS})/(.+)", page.relative_to(root).as_posix()):
            yield "", root / "docs" / own[1]
            codes = (code for code, *_ in disk.names(root / "i18n").values())
            yield from ((code, root / "i18n" / code / _DOCUSAURUS / own[1]) for code in codes)


def _codes(names: list[str]) -> list[str]:
    return [name for name in names if len(name) < 8 and _CODE.fullmatch(name)]

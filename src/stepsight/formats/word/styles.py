"""What a paragraph or a run inherits from its styles, and how Word counts the items of its lists."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from stepsight.formats.word.content import Marker
from stepsight.formats.word.package import value, whole_number

_LONGEST_CHAIN = 20  # of styles that are based on each other, which may form a ring
_DEEPEST = 8


class Styles:
    def __init__(self, root: Element) -> None:
        self._by_id = {style.get("styleId"): style for style in root.iterfind("style")}
        self._defaults = root.findall("docDefaults/rPrDefault")
        usual = (s for s in self._by_id.values() if s.get("type") == "paragraph" and s.get("default") in ("1", "true"))
        self._usual = next((style.get("styleId") for style in usual), None)

    def of_paragraph(self, paragraph: Element) -> list[Element]:
        """Where its settings are looked for, in turn."""
        return [paragraph, *self.chain(value(paragraph, "pPr/pStyle") or self._usual)]

    def of_run(self, run: Element) -> list[Element]:
        return [run, *self.chain(value(run, "rPr/rStyle"))]

    def around_runs(self, paragraph: Element, table_style: str | None) -> list[Element]:
        return [*self.of_paragraph(paragraph)[1:], *self.chain(table_style), *self._defaults]

    def chain(self, name: str | None) -> Iterator[Element]:
        for _ in range(_LONGEST_CHAIN):
            if name is None or name not in self._by_id:
                return
            yield self._by_id[name]
            name = value(self._by_id[name], "basedOn")


def setting(holders: Iterable[Element], path: str) -> str | None:
    return next((found for holder in holders if (found := value(holder, path)) is not None), None)


class Numbering:
    """Lists that share a definition share their count, unless one says where it starts."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {entry.get("numId"): entry for entry in root.iterfind("num")}
        self._definitions = {entry.get("abstractNumId"): entry for entry in root.iterfind("abstractNum")}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def count(self, holders: list[Element]) -> tuple[Marker | None, str]:
        """The next paragraph's marker, and its label, such as "Step 2:", if that has only decimal numbers."""
        list_id = setting(holders, "pPr/numPr/numId") or "0"
        if list_id == "0":
            return None, ""
        shared, levels = self._levels(list_id)
        names = {holder.get("styleId", "") for holder in holders[1:]}
        by_style = next((depth for depth, level in levels.items() if value(level, "pStyle") in names), 0)
        depth = min(whole_number(setting(holders, "pPr/numPr/ilvl"), by_style), _DEEPEST)
        level, counts = levels.get(depth), self._counts.setdefault(shared, {})
        if value(level, "numFmt") == "none":
            return None, ""
        if level is None or value(level, "numFmt") == "bullet":
            return Marker(shared, depth, None), ""
        restart = value(self._override(list_id, depth), "startOverride")
        if depth not in counts or (restart and (list_id, depth) not in self._begun):
            counts[depth] = whole_number(restart or value(level, "start"), 1) - 1
        self._begun.add((list_id, depth))
        counts[depth] += 1
        for deeper in range(depth + 1, _DEEPEST + 1):
            counts.pop(deeper, None)
        label = re.sub(r"%(\d)", lambda n: str(counts.get(int(n[1]) - 1, 1)), (value(level, "lvlText") or "")[:100])
        return Marker(shared, depth, counts[depth]), label if value(level, "numFmt") == "decimal" else ""

    def _levels(self, list_id: str) -> tuple[str, dict[int, Element]]:
        shared = value(self._lists.get(list_id), "abstractNumId")
        if style := value(self._definitions.get(shared), "numStyleLink"):
            shared = value(self._lists.get(setting(self._styles.chain(style), "pPr/numPr/numId")), "abstractNumId")
        levels = self._definitions[shared].findall("lvl") if shared in self._definitions else []
        own = self._lists[list_id].findall("lvlOverride/lvl") if list_id in self._lists else []
        return shared or "", {whole_number(e.get("ilvl")): e for e in levels[: _DEEPEST + 1] + own[: _DEEPEST + 1]}

    def _override(self, list_id: str, depth: int) -> Element | None:
        return self._lists[list_id].find(f"lvlOverride[@ilvl='{depth}']") if list_id in self._lists else None

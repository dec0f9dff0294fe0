"""Adds paragraphs between the lines of a page, and leaves every other character alone."""

from collections.abc import Sequence


def is_empty(line: str) -> bool:
    return not line.strip(" \t\r\n>")


def margin(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t>"))


def newline_at(lines: Sequence[str], line: int) -> str:
    return (_ending(lines[line - 1]) if line else "") or _ending(lines[0]) or "\n"


def paragraphs_below(lines: Sequence[str], line: int, paragraphs: Sequence[tuple[str, str]]) -> str:
    """Each has a prefix for its lines. There is an empty line on each side, where the page has none."""
    above, following = lines[line - 1] if line else "", "".join(lines[line : line + 1])
    new = [part for prefix, text in paragraphs for part in (prefix.rstrip(), *_indented(text, prefix))]
    if not is_empty(following):
        new.append(min(margin(following).rstrip(), paragraphs[-1][0].rstrip(), key=len))
    return lines_below(lines, line, new[1:] if is_empty(above) else new)


def lines_below(lines: Sequence[str], line: int, new: Sequence[str]) -> str:
    newline = newline_at(lines, line)
    return newline + newline.join(new) if line and not _ending(lines[line - 1]) else newline.join(new) + newline


def _indented(text: str, prefix: str) -> list[str]:
    return [prefix + line if line else prefix.rstrip() for line in text.split("\n")]


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]

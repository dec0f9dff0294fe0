"""What HTML elements, JSX components, Liquid tags and shortcodes mean to a guide, by their names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from stepsight.formats.pages.wording import PICTURE_FILE

HEADINGS = {f"h{level}": level for level in range(1, 7)}
VOID = frozenset(re.findall(r"\w+", "area base br col embed hr img input link meta param source track wbr"))
INLINE = frozenset(
    re.findall(
        r"\w+",
        "a abbr b bdi big cite code del em font i ins kbd label mark picture q s samp small span strike strong sub sup "
        "time tt u var",
    )
)
BLOCK = frozenset(
    re.findall(
        r"\w+",
        "article blockquote center dd div dl dt figure h1 h2 h3 h4 h5 h6 li ol p section summary table tbody td tfoot "
        "th thead tr ul",
    )
)
IMPLIED_ENDS = {
    "li": (("li",), ("ol", "ul")),
    "dt": (("dt", "dd"), ("dl",)),
    "dd": (("dt", "dd"), ("dl",)),
    "tr": (("tr",), ("table",)),
    "td": (("td", "th"), ("tr", "table")),
    "th": (("td", "th"), ("tr", "table")),
    "a": (("a",), ("div", "li", "td", "p")),
}
"""By opening tag: the elements that it ends, unless one of the second kind lies between."""

_NO_PHOTOS = frozenset({"a", "link", "meta", "source", "video", "iframe", "input", "script", "comment"})
_NO_SOURCES = re.compile(r"data-|style|alt|title|caption|href|link|srcset|icon|poster|on[a-z]|content$")
_MARKDOWN_IMAGE = re.compile(r"!\[([^\]\n]{0,500})\]\(([^)\n]{1,1000})\)")
_OTHER_PAGE = re.compile(r"(?!//)[^:?#]+\.(?:mdx?|html?|rst)(?:#|$)", re.I)
_ICON_CLASS = re.compile(r"emoji|\bicon\b|avatar|\blogo\b")
_ICON_PIXELS = 48


class Role(Enum):
    HIDDEN = auto()
    REMARK = auto()
    CAPTION = auto()
    STEP = auto()
    STEPS = auto()


_ROLES = {
    Role.HIDDEN: r"nav|footer|script|style|template|noscript|svg|button|select|textarea|pre|iframe|video|audio|title"
    r"|highlight|comment|navigation|contentinfo|banner|search|headerlink|hash-link|sr-only|sidebar"
    r"|([\w-]+-)?(breadcrumbs?|toc|pagination)(-desktop|-mobile)?|navbar|menu|comments|screen-reader-text|share"
    r"|complementary|dialog",
    Role.CAPTION: r"(\w+-)?(fig)?caption(-text)?",
    Role.STEP: r"(\w+[-_]+)?(step|instruction|howtostep)",
    Role.STEPS: r"(\w+[-_]+)?(steps|stepper|instructions)",
    Role.REMARK: r"aside|details|admonition|callout|alert|notice|note|tip|hint|info|warning|caution|danger|important",
}


def role_of(tag: str, attributes: Mapping[str, str]) -> Role | None:
    if "hidden" in attributes and attributes.get("role") != "tabpanel":
        return Role.HIDDEN
    if tag in ("html", "body", "main", "article") and "itemtype" not in attributes:  # their classes describe the layout
        return None
    kind = attributes.get("itemtype", "").rpartition("/")[2]
    role = _role_of(f"{tag} {attributes.get('role', '')} {kind} {attributes.get('class', '')}")
    return None if role is Role.STEP and (tag in INLINE or tag in HEADINGS) else role


@lru_cache(maxsize=4096)
def _role_of(names: str) -> Role | None:
    words = names.lower().split()
    return next((role for role, pattern in _ROLES.items() if any(re.fullmatch(pattern, w) for w in words)), None)


@dataclass(frozen=True)
class Shown:
    source: str
    alt: str = ""
    by_name: bool = False
    lines_down: int = 0


def photos_shown(tag: str, attributes: Mapping[str, str]) -> list[Shown]:
    """Any component that is handed a picture's file, or Markdown with images, shows those."""
    if tag in _NO_PHOTOS or not attributes or _is_icon(attributes):
        return []
    alt = attributes.get("alt", "")
    if tag == "img":
        sources = (attributes.get(name) for name in ("data-src", "data-lazy-src", "data-original", "src", ":src"))
        first_of_set = next(iter(attributes.get("srcset", "").split()), "").rstrip(",")
        return [Shown(next(filter(None, sources), first_of_set), alt)]
    shown = []
    for name, value in attributes.items():
        if _NO_SOURCES.match(name) or not PICTURE_FILE.search(value):
            continue
        if listed := list(_MARKDOWN_IMAGE.finditer(value)):
            shown += [Shown(found[2], found[1], False, value.count("\n", 0, found.start())) for found in listed]
        elif len(PICTURE_FILE.findall(value)) > 1:
            parts = re.split(r"[\"'`,;|\n]", value)
            shown += [Shown(part.strip(), alt, True) for part in parts if PICTURE_FILE.search(part)]
        elif not shown or re.search(r"\d$", name):  # a second file is mostly the same photo in another size or theme
            shown.append(Shown(value, alt, True))
    return shown


def leads_to_page(tag: str, attributes: Mapping[str, str]) -> bool:
    """A photo inside such a link is a teaser for another page of the site."""
    return tag == "a" and bool(_OTHER_PAGE.match(attributes.get("href", "")))


def _is_icon(attributes: Mapping[str, str]) -> bool:
    sizes = [attributes.get(side, "").removesuffix("px").strip() for side in ("width", "height")]
    given = [int(size) for size in sizes if size.isdecimal() and len(size) < 6]
    return bool((given and max(given) <= _ICON_PIXELS) or _ICON_CLASS.search(attributes.get("class", "")))

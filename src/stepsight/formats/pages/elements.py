"""What HTML elements, JSX components, Liquid tags and shortcodes mean to a guide, by their names."""

import re
from collections.abc import Mapping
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
_ICON_PIXELS = 48


class Role(Enum):
    HIDDEN = auto()
    REMARK = auto()
    CAPTION = auto()
    STEP = auto()
    STEPS = auto()


_ROLES = {
    Role.HIDDEN: r"nav|footer|script|style|template|noscript|svg|button|select|textarea|pre|iframe|video|audio|title"
    r"|highlight|comment|navigation|contentinfo|banner|search|headerlink|hash-link|breadcrumbs?|toc|sr-only|sidebar",
    Role.CAPTION: r"(\w+-)?(fig)?caption(-text)?",
    Role.STEP: r"(\w+[-_]+)?(step|instruction|howtostep)",
    Role.STEPS: r"(\w+[-_]+)?(steps|stepper|instructions)",
    Role.REMARK: r"aside|details|admonition|callout|alert|notice|note|tip|hint|info|warning|caution|danger|important",
}


def role_of(tag: str, attributes: Mapping[str, str]) -> Role | None:
    if "hidden" in attributes:
        return Role.HIDDEN
    if tag in ("html", "body", "main"):  # their classes describe the layout
        return None
    kind = attributes.get("itemtype", "").rpartition("/")[2]
    role = _role_of(f"{tag} {attributes.get('role', '')} {kind} {attributes.get('class', '')}")
    return None if role is Role.STEP and (tag in INLINE or tag in HEADINGS) else role


@lru_cache(maxsize=4096)
def _role_of(names: str) -> Role | None:
    words = names.lower().split()
    return next((role for role, pattern in _ROLES.items() if any(re.fullmatch(pattern, w) for w in words)), None)


def photo_source(tag: str, attributes: Mapping[str, str]) -> str | None:
    """The photo that an element shows. Any component that is handed a picture's file shows it."""
    if tag in _NO_PHOTOS or not attributes:
        return None
    sizes = [attributes.get(side, "").removesuffix("px") for side in ("width", "height")]
    given = [int(size) for size in sizes if size.isdecimal() and len(size) < 6]
    if (
        (given
        and max(given) <= _ICON_PIXELS)
        or re.search(r"emoji|\bicon\b|avatar|\blogo\b", attributes.get("class", ""))
    ):
        return None
    if tag == "img":
        lazy = (attributes.get(name) for name in ("data-src", "data-lazy-src", "data-original", "src"))
        return next(filter(None, lazy), None) or next(iter(attributes.get("srcset", "").split()), "").rstrip(",")
    named = (
        value for name, value in attributes.items() if not re.match(r"data-|style|alt|title|caption|href|link", name)
    )
    return next((value for value in named if PICTURE_FILE.search(value)), None)

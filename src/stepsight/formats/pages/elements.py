"""What HTML elements, JSX components, Liquid tags and shortcodes mean to a guide, by their names."""

import re
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto
from functools import lru_cache

from stepsight.formats.pages.blocks import Link, Shown
from stepsight.formats.pages.wording import PICTURE_FILE, VIDEO_HOST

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
    "option": (("option",), ("select",)),
    "a": (("a",), ("div", "li", "td", "p")),
}
"""By opening tag: the elements that it ends, unless one of the second kind lies between."""

VARIANT = "variant"
"""The ornament that an entry of a `srcset` is: the same picture in another size, format or theme."""

_CANDIDATE = re.compile(r"[\s,]*+((?:\{[{%][^{}]{0,500}+\}\}?|\S)++)(?:(?<=,)|[^,]*+)")
_NO_PHOTOS = frozenset({"a", "link", "meta", "video", "iframe", "input", "script", "comment"})
_NO_SOURCES = re.compile(r"data-|style|alt|title|caption|href|link|srcset|icon|poster|on[a-z]|content$")
_MARKDOWN_IMAGE = re.compile(r"!\[([^\]\n]{0,500})\]\(([^)\n]{1,1000})\)")
_OTHER_PAGE = re.compile(r"(?!//)[^:?#]+\.(?:mdx?|html?|rst)(?:#|$)", re.I)
_ICON_CLASS = re.compile(r"emoji|\bicon\b|avatar|\blogo\b")
_GALLERY = re.compile(r"galler|carousel|slideshow|slider|album")
_FOLDER_ARGUMENT = re.compile(r"(?:\w+[-_])?(?:dir|directory|folder|album)|path")
_ICON_PIXELS = 48
_SIZE = re.compile(r"[\s{'\"]*+(\d{1,5}(?:\.\d+)?)\s*+(?:px|(r?em))?[\s}'\"]*")
_PIXELS_PER_EM = 16
_TAB = re.compile(r"(?:group-|code-|content-|tabs\.)?tab(?:-?(?:item|panel?)|bed-block)?")
_TAB_LABELS = ("label", "title", "name", "header", "tabname", "value", "0", "1", "aria-label", "id")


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


def photos_shown(tag: str, attributes: Mapping[str, str]) -> list[Shown]:
    """Any component that is handed a picture's file, or Markdown with images, shows those."""
    if tag == "source":
        return _variants(attributes, "")
    if tag in _NO_PHOTOS or not attributes:
        return []
    if tag == "img":
        sources = (attributes.get(name) for name in ("data-src", "data-lazy-src", "data-original", "src", ":src"))
        source = next(filter(None, sources), None) or next(iter(_candidates(attributes)), "")
        return [*_variants(attributes, source), described(source, attributes, Link.HTML)]
    if gallery := _gallery(tag, attributes):
        return [gallery]
    shown = []
    for name, value in attributes.items():
        if _NO_SOURCES.match(name) or not PICTURE_FILE.search(value):
            continue
        if listed := list(_MARKDOWN_IMAGE.finditer(value)):
            shown += [Shown(found[2], found[1], lines_down=value.count("\n", 0, found.start())) for found in listed]
        elif len(PICTURE_FILE.findall(value)) > 1:
            parts = re.split(r"[\"'`,;|\n]", value)
            shown += [described(p.strip(), attributes, Link.NAME) for p in parts if PICTURE_FILE.search(p)]
        elif not shown or re.search(r"\d$", name):  # a second file is mostly the same photo in another size or theme
            shown.append(described(value, attributes, Link.NAME))
    return shown


def _variants(attributes: Mapping[str, str], main: str) -> list[Shown]:
    others = (source for source in dict.fromkeys(_candidates(attributes)) if source != main)
    return [Shown(source, link=Link.HTML, ornament=VARIANT) for source in others]


def _candidates(attributes: Mapping[str, str]) -> list[str]:
    """Of a `srcset`. A comma ends an address only before a space, and a template in it may hold both."""
    listed = attributes.get("data-srcset") or attributes.get("srcset", "")
    if listed.startswith("{") and not listed.startswith("{{"):  # JavaScript
        return [listed]
    return [found[1].rstrip(",") for found in _CANDIDATE.finditer(listed)]


def _gallery(tag: str, attributes: Mapping[str, str]) -> Shown | None:
    """As in `{{< gallery dir="img/build" >}}` or `{% include gallery.html folder="/build" %}`."""
    if not _GALLERY.search(f"{tag} {attributes.get('0', '') if tag.startswith('include') else ''}"):
        return None
    for name, value in attributes.items():
        folder, _, pattern = value.rpartition("/")
        if "*" in pattern and "*" not in folder and "{" not in value:
            return Shown(folder or ".", link=Link.NAME, gallery=pattern)
        if _FOLDER_ARGUMENT.fullmatch(name) and value.strip() and "{" not in value and not PICTURE_FILE.search(value):
            is_variable = re.match(r"(?:page|site|include)\.", value)
            return None if is_variable else Shown(value, link=Link.NAME, gallery="*")
    return None


def leads_to_page(tag: str, attributes: Mapping[str, str]) -> bool:
    """A photo inside such a link is a teaser for another page of the site, or for a video."""
    address = attributes.get("href", "")
    return tag == "a" and bool(_OTHER_PAGE.match(address) or VIDEO_HOST.search(address))


def described(source: str, attributes: Mapping[str, str], link: Link = Link.MARKUP, data: bytes | None = None) -> Shown:
    """A picture with what its attributes, named as in HTML, say of it."""
    title = next(filter(None, map(attributes.get, ("caption", "title"))), "")
    width, height = _pixels("width", attributes), _pixels("height", attributes)
    shown = Shown(source, attributes.get("alt"), link, title, width, height, data=data)
    largest = max(filter(None, (shown.width, shown.height)), default=_ICON_PIXELS + 1)
    is_icon = largest <= _ICON_PIXELS or _ICON_CLASS.search(attributes.get("class", ""))
    return replace(shown, ornament="icon") if is_icon else shown


def _pixels(side: str, attributes: Mapping[str, str]) -> int | None:
    styled = re.search(rf"(?<![\w-]){side}\s*:\s*([^;,}}]+)", attributes.get("style", "")[:1000])
    size = _SIZE.fullmatch(styled[1] if styled else attributes.get(side, ""))
    return round(float(size[1]) * (_PIXELS_PER_EM if size[2] else 1)) if size else None


def tab_label(tag: str, attributes: Mapping[str, str]) -> str | None:
    """None unless the element is one of several tabs."""
    names = f"{tag} {attributes.get('role', '')} {attributes.get('class', '')}".lower()
    if "tab" not in names or not any(map(_TAB.fullmatch, names.split())):
        return None
    return next(filter(None, map(attributes.get, _TAB_LABELS)), "")

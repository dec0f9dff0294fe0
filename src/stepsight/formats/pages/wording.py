"""The words by which guides mark their steps, captions and lists of parts."""
# ruff: noqa: RUF001 - dashes and colons of other scripts are meant

import re

_STEP = r"(?:step|schritt|[ée]tape|paso|passo|stap|steg|krok|etapa|шаг|ステップ|手順|步骤|步驟|단계)"
STEP_LABEL = re.compile(
    rf"\W{{0,4}}{_STEP}\s*#?(\d{{1,4}}|one|two|three|four|five|six|seven|eight|nine|ten)(?![a-z]{{2}})", re.I
)
NUMBER_LABEL = re.compile(r"\W{0,2}(\d{1,3})(?:[.-]\d{1,2}){0,3}(?:\s?[.):、–-](?!\d)|$)")
HEADING_NUMBER = re.compile(r"\W{0,2}(\d{1,3})(?:[.-]\d{1,2}){0,3}(?:[.):、\s]|$)(?![\s\d.()\[\]-]{6})")  # no release
FIGURE_LABEL = re.compile(
    r"\W{0,2}(?:fig(?:ure|ura)?|photo|image|picture|abb(?:ildung)?|図|图)\.?\s*\d[\d.]*\s*(?:[:.–-]|$)", re.I
)
BARE_LINK = re.compile(r"https?://\S+|\[+_?toc_?\]+", re.I)
PICTURE_ENDINGS = "jpe?g|jfif|png|webp|gif|avif|bmp|tiff?|hei[cf]|svg"
PICTURE_FILE = re.compile(rf"\.(?:{PICTURE_ENDINGS})(?=$|[?#\"'`)|\s])", re.I)
ANY_PICTURE = re.compile(rf"\.(?:{PICTURE_ENDINGS})\b|\\includegraphics", re.I)
PICTURE_MARKUP = re.compile(
    rf"(?:^[ \t]*+!\[[^\]\n]{{0,500}}\]\(|<img\s[^<>]{{0,500}}?src=)[^\n)>]{{1,500}}?\.(?:{PICTURE_ENDINGS})\b",
    re.I | re.M,
)
PICTURE_ELEMENT = re.compile(r"<(?:\w+:)?(?:img|image|imagedata|graphic|media)\s", re.I)
SUPPLIES = re.compile(
    r"\W*(?:[\d.-]+\s*)?(?:(?:required|optional|needed|necessary|recommended|printed|kit|list of|bill of)\s+)*"
    r"(?:(?:parts?|tools?|materials?|supplies|ingredients|equipment|components|requirements|prerequisites|contents?"
    r"|bom|list|needed|required|and|&|zutaten|ingrédients|ingredientes|werkzeug|matériel"
    r"|必要な|所需|必备|の確認|清单|内容物|材料|原料|部品|工具)\W*)+"
    r"|\W*(?:what|things) you(?:.ll| will)? need\W*|\W*what.s in the (?:box|kit)\W*|\W*you(?:.ll| will) need\W*",
    re.I,
)
FRAME = re.compile(
    r"\W*(?:intro(?:duction)?|overview|about|(?:table of )?contents|licen[cs]e|credits?|references|see also|comments"
    r"|next steps?|faq|troubleshooting|acknowledge?ments|change ?log|related\b.*|further reading|nutrition\b.*)\W*",
    re.I,
)
STEP_COLUMN = re.compile(rf"\W*(?:{_STEP}s?|instructions?|actions?|directions?|what to do)\W*", re.I)
POINTS_DOWN = re.compile(
    r"[:：]\W{0,3}$|\b(?:below|like (?:this|so)|as follows|following (?:photo|picture|image))\b[^.]{0,30}\W*$", re.I
)
POINTS_UP = re.compile(
    r"\b(?:(?:photo|picture|image|figure|shown|seen|pictured)s? above|above (?:photo|picture|image))", re.I
)
ALTERNATIVE = re.compile(
    r"\W*(?:(?:option|method|variant|alternative|approach|way|methode|méthode|método|方法|方式)\s*(?:\d|[a-e]\b|one|two)"
    r"|alternative(?:ly)?\b|(?:(?:on|for|in|using)\s+)?(?:windows|mac ?os(?: x)?|mac|os x|linux|ios|android)\W*$)",
    re.I,
)
SENTENCE_ENDS = (".", "!", "?", ":", "\n", "。", "！", "？", "：")
VIDEO_HOST = re.compile(r"//[^/]{0,100}(?:youtu\.?be|vimeo\.com)", re.I)
_BADGE = re.compile(rf"//[^/]{{0,100}}(?:shields\.io|badgen\.net)|/badge\.svg|{VIDEO_HOST.pattern}", re.I)
_NO_PICTURE = re.compile(r"\.(?:mp4|webm|mov|mp3|pdf|stl|html?|md)(?:$|[?#])", re.I)
_QUOTED = re.compile(
    r'"([^"\n]{1,80})"|[“„]([^“”\n]{1,80})[”“]|«\s?([^»\n]{1,80}?)\s?»|[「【]([^」】\n]{1,80})[」】]'
    r"|(?<!\w)['‘]([^'‘’\n]{1,80})['’](?!\w)"
)


def is_picture(source: str, alt: str) -> bool:
    """Videos and documents are embedded with the syntax of an image too."""
    is_other = alt.startswith("type:") or (not source.startswith("data:") and _NO_PICTURE.search(source))
    return bool(source.strip()) and not is_other


def is_badge(source: str) -> bool:
    return not source.startswith("data:") and bool(_BADGE.search(source))


def quoted(text: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _QUOTED.finditer(text)]


def is_label(text: str, bold: bool) -> bool:
    """Whether a line serves as a heading: a short one in bold, or a bare "Step 3"."""
    label = STEP_LABEL.match(text)
    if not bold:
        return label is not None and not text[label.end() :].strip(":.) ")
    return len(text) < 100 and "\n" not in text and bool(label or (len(text) < 50 and text[-1].isalnum()))


def announces(text: str) -> bool:
    return text.endswith((":", "："))


def is_supplies(heading: str) -> bool:
    return len(heading) < 60 and bool(SUPPLIES.fullmatch(heading))


def counts_from_one(label: re.Match[str]) -> bool:
    return label[1].lower().lstrip("0") in ("1", "one") and not re.search(r"\d[.-](?!1\b)\d", label[0])

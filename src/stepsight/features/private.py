"""Finds private data among the words of a picture. The words come from OCR, so the patterns allow for its slips."""

import ipaddress
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stepsight.features.ocr.reader import Box, TextLine

EMAIL, ADDRESS, LOCAL_ADDRESS, SECRET = "an e-mail address", "an IP address", "a local IP address", "a key or token"

_EMAIL = re.compile(r"(?<![\w.+-])([\w.+-]+) ?@ ?(?=[\d-]*[a-z]{2})((?:[a-z0-9-]+\.)+[a-z]+)", re.IGNORECASE)
_NOBODY = re.compile(r"(^|\.)(example(\.\w+)?|test|invalid|localhost|png|jpe?g|svg|service)$", re.IGNORECASE)
_IPV4 = re.compile(r"(?<![\d.])(v|version:? ?|build:? ?)?((?:\d{1,3}\. ?){3}\d{1,3})(?!\.?\d)", re.IGNORECASE)
_IPV6 = re.compile(r"(?<![\w:])[0-9a-f]{4}(?::[0-9a-f]{0,4}){3,7}(?![\w:])", re.IGNORECASE)
_EVERYONES = [
    *map(ipaddress.ip_network, ("0.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3")),  # none, this machine, groups and masks
    *map(ipaddress.ip_network, ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32")),  # examples
    *map(ipaddress.ip_network, ("8.8.8.8", "8.8.4.4", "1.1.1.1", "1.0.0.1", "9.9.9.9")),  # public name servers
]
_ISSUED = re.compile(
    r"(?<![A-Za-z])(?:gh[pousr]|github[_ ]pat|glpat|xox[abprs]|hf|npm|pypi|sk|[sr]k[_ ](?:live|test))[-_ ]"
    r"(?=[\w-]{0,60}\d)[\w-]{20,}|A[KS][I1l]A[0-9A-Z]{14,}|A[I1l]za[\w-]{25,}|eyJ[\w-]{20}[\w.-]*|PRIVATE ?KEY-"
)
_NAMES = r"(?:pass(?:word|phrase|wd)|secret|token|bearer|(?<![a-z])key|(?:api|access|private|licen[cs]e)key)"
_ASSIGNED = re.compile(rf"""{_NAMES}["']? ?[:=] ?["']?([^\s"']{{6,}})""", re.IGNORECASE)
_NAMED = re.compile(_NAMES, re.IGNORECASE)
_IN_A_URL = re.compile(r"(?<=://)[^\s:/@]+:[^\s/@*]+(?=@)")
_PLACEHOLDER = re.compile(r"^[<${\[*•.]|x{4}|\*{3}|your|example", re.IGNORECASE)
_HEX = re.compile(r"[0-9a-fOl-]{24,}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9+]{20,}")
_PASSWORD = (
    r"(?:pass ?(?:word|phrase|code|wd)|\bpin code|(?-i:\bPIN\b)|\bpsk|secret"
    r"|(?:network|security|shared|wpa2?|wi-?fi) key"
    r"|passwort|kennwort|mot de passe|contrase[ñn]a|senha|wachtwoord|пароль|密码|密碼|パスワード|비밀번호)"
)
_FIELD_NAME = re.compile(rf"\W*(?:\S+ ){{0,3}}?\S*{_PASSWORD}(?: ?\([^()]*\))?[\s:\uff1a*]*", re.IGNORECASE)
_TOLD = re.compile(rf"""{_PASSWORD}["']?( ?[:=\uff1a] ?| is | )["'“]?([^\s"'”]{{4,}}?)["'”]?[.,;]?(?=\s|$)""", re.I)
_HINT = re.compile(r"\W*(required|optional|none|hidden|show|hide|copy|empty|(min|max)\W.*|pass ?word|\W*)\W*", re.I)
_DOTS = "0oOe•·●.* "  # as OCR reads them
_REMOVED = "(private)"
_RANDOM = 0.42  # of neighbours change between capital, small letter and digit: 0.6 in a key, under 0.4 in CamelCase


@dataclass(frozen=True)
class Private:
    """It does not hold the data itself, so that no report can print it."""

    kind: str
    box: Box
    """Of the whole line."""


def private_data(lines: Sequence[TextLine]) -> list[Private]:
    """Leaves out what is nobody's, such as `me@example.org` and 127.0.0.1."""
    labels = [line for line in lines if _NAMED.search(line.text)]
    passwords = {value for line in lines if _FIELD_NAME.fullmatch(line.text) for value in _values_of(line, lines)}
    found = []
    for line in lines:
        kinds = [kind for kind, _ in _found(line.text, any(_labels(label.box, line.box) for label in labels))]
        found += [Private(kind, line.box) for kind in dict.fromkeys(kinds + [SECRET] * (line in passwords))]
    return found


def sensitive_data(lines: Sequence[TextLine]) -> list[Private]:
    """Without local addresses: `draft --redact` covers those too, but they give nothing away and deserve no finding."""
    return [found for found in private_data(lines) if found.kind != LOCAL_ADDRESS]


def without_private_data(text: str, seen: Iterable[Sequence[TextLine]] = ()) -> str:
    """`seen` are the lines of the pictures that the text tells of: a password is known only by where it stands."""
    private = {words for _, words in _found(text, labelled=bool(_NAMED.search(text)))}
    for lines in seen:
        boxes = {found.box for found in private_data(lines)}
        for line in (line for line in lines if line.box in boxes):
            private |= {words for _, words in _found(line.text, labelled=True)} or {line.text.strip()}
    for words in sorted(private, key=len, reverse=True):
        text = re.sub(re.escape(words), _REMOVED, text, flags=re.IGNORECASE)
    return text


def _values_of(label: TextLine, lines: Sequence[TextLine]) -> Iterator[TextLine]:
    """The nearest line to its right and the nearest below, if they could be a password."""
    left, top, right, bottom = label.box
    beside = [line for line in lines if line.box[0] >= right and top < (line.box[1] + line.box[3]) / 2 < bottom]
    below = [line for line in lines if line.box[1] > (top + bottom) / 2 and line.box[0] < right and left < line.box[2]]
    nearest = sorted(beside, key=lambda line: line.box[0])[:1]
    nearest += [own for own in sorted(below, key=lambda line: line.box[1])[:1] if own.box[1] - top < 4 * (bottom - top)]
    return (line for line in nearest if _could_be_a_password(line.text.strip()))


def _could_be_a_password(text: str) -> bool:
    """Not a word as menus spell it, a hint, or the dots that hide one."""
    if len(text) < 4 or _PLACEHOLDER.search(text) or _HINT.fullmatch(text) or set(text) <= set(_DOTS):
        return False
    if " " in text:  # OCR may part a password, but into no words
        return text.count(" ") == 1 and bool(re.search(r"[A-Za-z]\d|\d[A-Za-z]|^\d+ \d+$", text))
    is_word = re.fullmatch(r"\W*[^\W\d_]+(-[^\W\d_]+)?[:*.…?)]*", text) and (text.istitle() or text.isupper())
    return text.isascii() and not is_word and not text.endswith(":")


def _found(text: str, labelled: bool) -> Iterator[tuple[str, str]]:
    """Each kind, with the words that are of it."""
    yield from ((EMAIL, own[0]) for own in _EMAIL.finditer(text) if own[1] != "git" and not _NOBODY.search(own[2]))
    for spelled in [*(number for version, number in _IPV4.findall(text) if not version), *_IPV6.findall(text)]:
        try:
            address = ipaddress.ip_address(spelled.replace(" ", ""))
        except ValueError:
            continue
        if not any(address in network for network in _EVERYONES):
            yield ADDRESS if address.is_global else LOCAL_ADDRESS, spelled
    secrets = [
        *_ISSUED.findall(text),
        *_IN_A_URL.findall(text),
        *(value for value in _ASSIGNED.findall(text) if _has_digit(value) and not _PLACEHOLDER.search(value)),
        *(own[2] for own in _TOLD.finditer(text) if _is_told(own)),
        *filter(_is_random, _RUN.findall(text)),
        *filter(_is_varied, _HEX.findall(text) if labelled else ()),  # without a label it is a commit or an id
    ]
    yield from ((SECRET, secret) for secret in secrets)


def _is_told(found: re.Match[str]) -> bool:
    """In running text, only what is plainly no word counts."""
    is_whole_value = found[1].strip() not in ("", "is") and found.end() == len(found.string)
    is_no_word = _has_digit(found[2]) and not found[0].lower().startswith("pin ")  # as of a connector
    return _could_be_a_password(found[2]) and (is_whole_value or is_no_word)


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_varied(number: str) -> bool:
    """The dots that hide a password are read as a row of 0, o and e."""
    return len(set(number)) > 6


def _is_random(word: str) -> bool:
    classes = [(letter.isupper(), letter.isdigit()) for letter in word]
    changes = sum(one != other for one, other in pairwise(classes))
    return len(set(classes)) == 3 and not _HEX.fullmatch(word) and changes >= _RANDOM * (len(word) - 1)


def _labels(label: Box, value: Box) -> bool:
    """Whether it is the same line, or stands where a form puts a field's name: to its left, or just above."""
    height = value[3] - value[1]
    beside = label[0] <= value[0] and abs(label[1] - value[1]) < height
    return beside or (0 < value[1] - label[1] < 3.5 * height and label[0] < value[2] and value[0] < label[2])

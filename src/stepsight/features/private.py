"""Finds private data among the words of a picture. The words come from OCR, so the patterns allow for its slips."""

import ipaddress
import re
from collections.abc import Iterator, Sequence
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
    r"(?=[\w-]{0,60}\d)[\w-]{20}|A[KS][I1l]A[0-9A-Z]{14}|A[I1l]za[\w-]{25}|eyJ[\w-]{20}|PRIVATE ?KEY-"
)
_NAMES = r"(?:pass(?:word|phrase|wd)|secret|token|bearer|(?<![a-z])key|(?:api|access|private|licen[cs]e)key)"
_ASSIGNED = re.compile(rf"""{_NAMES}["']? ?[:=] ?["']?([^\s"']{{6,}})""", re.IGNORECASE)
_NAMED = re.compile(_NAMES, re.IGNORECASE)
_IN_A_URL = re.compile(r"://[^\s:/@]+:[^\s/@*]+@")
_PLACEHOLDER = re.compile(r"^[<${\[*•.]|x{4}|\*{3}|your|example", re.IGNORECASE)
_HEX = re.compile(r"[0-9a-fOl-]{24,}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9+]{20,}")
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
    return [
        Private(kind, line.box)
        for line in lines
        for kind in dict.fromkeys(_kinds(line.text, any(_labels(label.box, line.box) for label in labels)))
    ]


def _kinds(text: str, labelled: bool) -> Iterator[str]:
    if any(user != "git" and not _NOBODY.search(domain) for user, domain in _EMAIL.findall(text)):
        yield EMAIL
    for spelled in [*(number for version, number in _IPV4.findall(text) if not version), *_IPV6.findall(text)]:
        try:
            address = ipaddress.ip_address(spelled.replace(" ", ""))
        except ValueError:
            continue
        if not any(address in network for network in _EVERYONES):
            yield ADDRESS if address.is_global else LOCAL_ADDRESS
    if (
        _ISSUED.search(text)
        or _IN_A_URL.search(text)
        or any(_has_digit(value) and not _PLACEHOLDER.search(value) for value in _ASSIGNED.findall(text))
        or any(map(_is_random, _RUN.findall(text)))
        or (labelled and any(map(_is_varied, _HEX.findall(text))))  # without a label it is a commit or an id
    ):
        yield SECRET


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

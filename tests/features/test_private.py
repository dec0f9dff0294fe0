import pytest

from stepsight.features.ocr.reader import TextLine
from stepsight.features.private import ADDRESS, EMAIL, LOCAL_ADDRESS, SECRET, private_data, without_private_data

MADE_UP = "q7Zk2LmP9xW4bT6yR1nC8vH3"


def kinds(*texts):
    lines = [TextLine(text, (0.1, 0.03 * row, 0.5, 0.03 * row + 0.02), 1) for row, text in enumerate(texts)]
    return [found.kind for found in private_data(lines)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Signed in as ada.l+docs@mail.kites.fi", EMAIL),
        ("ada@kites.f", EMAIL),
        ("ADA @KITES.COM", EMAIL),
        ("ssh root 93.184.21.7:22", ADDRESS),
        ("Address93.184. 21.7.", ADDRESS),
        ("2a01:4f8:c17:b8f::2", ADDRESS),
        ("http://192.168.1.20/admin", LOCAL_ADDRESS),
        ("ghp " + "a1b2" * 9, SECRET),
        ("AK1A" + "QWERTY23" * 2, SECRET),
        (MADE_UP, SECRET),
        ('"db_password": "kite4sale"', SECRET),
        ("postgres://ada:kite@db/shop", SECRET),
        ("-----BEGIN RSA PRIVATE KEY-----", SECRET),
    ],
)
def test_private_data_is_found_despite_slips_of_ocr(text, kind):
    assert kinds(text) == [kind]


@pytest.mark.parametrize(
    "text",
    [
        *("me@example.org", "git@github.com:a/b.git", "logo@2x.png", "react@18.2.0", "ada@laptop:~$"),
        *("127.0.0.1:8000", "255.255.255.0", "203.0.113.5", "Version 4.2.1.7", "1.2.3.4.5", "300.1.1.1", "10:02:33"),
        *("Password: required", "token=<YOUR_TOKEN_1>", "Monkey: banana22", "CreateS3BucketWithVersioning2"),
        "commit 4a70357c1d9e8f2b6a5c4d3e2f1a0b9c8d7e6f5a",
    ],
)
def test_what_is_nobodys_is_left(text):
    assert kinds(text) == []


def test_a_long_number_is_a_secret_only_under_such_a_label():
    assert kinds("API key", "3f9a07c1" * 4) == [SECRET]
    assert kinds("Commit", "3f9a07c1" * 4) == kinds("API key", "", "", "3f9a07c1" * 4) == []
    assert kinds("API key", "0o0e" * 8) == []


@pytest.mark.parametrize("label", ["Password", "Wi-Fi password:", "Admin password (required) *", "Kennwort", "PIN"])
@pytest.mark.parametrize("value", ["plumtree2019", "plumtree", "PlumTree", "4711", "plum tree2019"])
def test_a_password_is_known_by_the_label_above_or_beside_it(label, value):
    assert kinds(label, value) == [SECRET]
    row = [TextLine(label, (0.1, 0.1, 0.3, 0.12), 1), TextLine(value, (0.5, 0.101, 0.7, 0.121), 1)]
    assert [found.box for found in private_data(row)] == [row[1].box]


@pytest.mark.parametrize(
    "lines",
    [
        *(("Password", below) for below in ("Cancel", "Confirm:", "At least 8 characters", "••••••", "optional")),
        ("Forgot your password?", "help2go"),
        ("Connect pin GPIO17 to ground",),
        ("The password field is empty",),
    ],
)
def test_the_rest_of_a_form_is_no_password(lines):
    assert kinds(*lines) == []


def test_text_loses_what_is_private_in_it_or_in_its_pictures():
    seen = [TextLine("Password", (0.1, 0.1, 0.3, 0.12), 1), TextLine("plumtree", (0.1, 0.13, 0.3, 0.15), 1)]
    text = "Mail ada@kites.fi, type Plumtree. The password is kite4sale."
    assert without_private_data(text, [seen]) == "Mail (private), type (private). The password is (private)."

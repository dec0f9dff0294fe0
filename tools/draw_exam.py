"""Draws the exam that every judge takes, and writes it with its answers into the package.

python tools/draw_exam.py

The files are kept, since another Pillow draws other bytes: that would orphan every cached and recorded exam.
Each picture can be told from the words alone, so a server that takes few pictures at once is not at a disadvantage.
"""

import io
import json
from dataclasses import dataclass, replace

from PIL import Image, ImageDraw, ImageFont

from stepsight.features.judge.exam import PAPER
from stepsight.formats.writing import ANYTHING, Writer

FONT, SMALL = ImageFont.load_default(17), ImageFont.load_default(14)
INK, EDGE, BLUE = "#20242c", "#8a90a0", "#2563c9"
COLOURS = {"red": "#d62828", "blue": "#1d5fd6", "green": "#1f9d45", "yellow": "#f2c200", "purple": "#8a2be2"}
CORNERS = {"square": (4, 0), "up": (3, 0), "down": (3, 180), "hexagon": (6, 0)}
AFTER = "Every picture of this guide shows the result of its step."


def tray(pieces):
    """From words such as "red-disc . green-up", where a dot is a free slot."""
    picture = Image.new("RGB", (512, 160), "#e9e2d4")
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((8, 24, 504, 136), 12, "#b08d57")
    for slot, piece in enumerate(pieces.split()):
        x = 64 + 96 * slot
        draw.rounded_rectangle((x - 42, 38, x + 42, 122), 6, "#faf7f0")
        colour, _, shape = piece.partition("-")
        if shape == "disc":
            draw.circle((x, 80), 29, COLOURS[colour])
        elif shape:
            draw.regular_polygon((x, 80, 36), *CORNERS[shape], COLOURS[colour])
    return picture


def window(title, rows, buttons=("Cancel", "Save"), framed=None):
    """A row's value is a tick, a field's text, or None for a line of text. `framed` is a row's or a button's words."""
    picture = Image.new("RGB", (448, 104 + 34 * len(rows)), "#f4f5f8")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 448, 34), "#343b4c")
    draw.text((12, 17), title, "white", FONT, "lm")
    for row, (label, value) in enumerate(rows.items()):
        y = 62 + 34 * row
        draw.text((48 if isinstance(value, bool) else 20, y), label, INK, FONT, "lm")
        if isinstance(value, bool):
            draw.rectangle((20, y - 9, 38, y + 9), BLUE if value else "white", EDGE)
            draw.line([(24, y), (28, y + 5), (35, y - 5)], "white", 2)
        elif value:
            draw.rectangle((190, y - 13, 428, y + 13), "white", EDGE)
            draw.text((198, y), value, INK, SMALL, "lm")
        if label == framed:
            draw.rectangle((12, y - 16, 436, y + 16), outline="red", width=2)
    for place, label in enumerate(reversed(buttons)):
        right, y = 428 - 136 * place, picture.height - 28
        draw.rounded_rectangle((right - 120, y - 14, right, y + 14), 4, "white", EDGE)
        draw.text((right - 60, y), label, INK, SMALL, "mm")
        if label == framed:
            draw.rectangle((right - 125, y - 19, right + 5, y + 19), outline="red", width=2)
    return picture


@dataclass(frozen=True)
class Backup:
    encrypts: bool = False
    compresses: bool = True
    reports: bool = False
    days: int = 7
    hour: int = 2
    folders: str = "Documents, Music"

    def drawn(self):
        ticks = {"Encrypt": self.encrypts, "Compress": self.compresses, "Send a report": self.reports}
        fields = {"Keep for": f"{self.days} days", "Start at": f"0{self.hour}:00", "Folders": self.folders}
        return window("Backup", ticks | fields)


def tray_guide():
    """Each step's words and picture, and a picture from another guide."""
    steps = [
        (f"{AFTER} Put the red disc into the leftmost slot, and the blue square into the rightmost.", None),
        ("Put the green triangle into the middle slot, with its tip up.", None),
        ("Put the blue disc between the other disc and the triangle.", "red-disc blue-disc green-up . blue-square"),
        ("Let the two discs change places.", "blue-disc red-disc green-up . blue-square"),
        ("Move the triangle one slot to the right.", "blue-disc red-disc . green-up blue-square"),
        ("Put the red square into the free slot.", None),
        ("Take out the leftmost piece.", ". red-disc red-square green-up blue-square"),
        ("Let the two squares change places.", ". red-disc blue-square green-up red-square"),
        ("Turn the triangle upside down.", ". red-disc blue-square green-down red-square"),
        ("Move the disc into the free slot.", "red-disc . blue-square green-down red-square"),
    ]
    foreign = tray("yellow-hexagon purple-disc . yellow-square purple-hexagon")
    return [(words, pieces and tray(pieces)) for words, pieces in steps], foreign


def backup_guide():
    changes = [
        (f"{AFTER} Open the backup's settings. At first, copies are compressed and kept for a week.", {}, False),
        ("Protect the copies with encryption.", {"encrypts": True}, True),
        ("Keep the copies for twice as long.", {"days": 14}, True),
        ("Add your photos to the folders.", {"folders": "Documents, Music, Photos"}, False),
        ("Stop compressing, since photos gain nothing from it.", {"compresses": False}, True),
        ("Let the backup start at three, an hour later.", {"hour": 3}, True),
        ("Take your music out of the folders.", {"folders": "Documents, Photos"}, True),
        ("Ask for a report.", {"reports": True}, True),
        ("Turn on again what you turned off.", {"compresses": True}, True),
        ("Keep the copies for one more week.", {"days": 21}, False),
    ]
    state, steps = Backup(), []
    for words, change, is_shown in changes:
        state = replace(state, **change)
        steps.append((words, state.drawn() if is_shown else None))
    rows = {"Both sides": True, "Colour": False, "Staple": True, "Copies": "14", "Paper": "A4", "Pages": "2, 3, 7"}
    return steps, window("Print", rows)


def page():
    """Each paragraph, the picture below it, and whether that is wrong."""

    def setup(rows, buttons=("Back", "Next"), framed=None):
        return window("Larkspur setup", rows, buttons, framed)

    port = setup({"Host": "localhost", "Port": "8443", "Spare port": "8434"}, framed="Port")
    return [
        (
            "Select version 4.12 in the list.",
            setup(dict.fromkeys(["Version 4.21", "Version 4.12", "Version 4.2"]), framed="Version 4.12"),
            False,
        ),
        (
            "As the data folder, enter /opt/larkspur/data.",
            setup({"Program folder": "/opt/larkspur/bin", "Data folder": "/opt/larkspur/db"}),
            True,
        ),
        ("Give the project any name, such as demo.", setup({"Project name": "field-notes", "Owner": "admin"}), False),
        ("Set the port to 8443.", port, False),
        (
            "Tick Start at login, and leave Send usage data off.",
            setup({"Start at login": True, "Check for updates": False, "Send usage data": True}),
            True,
        ),
        (
            "Click Test connection.",
            setup({"Host": "localhost", "Timeout": "30 s"}, ("Back", "Check link", "Next"), "Check link"),
            True,
        ),
        ("The next screen lists the three user accounts, each with its role.", port, True),
        (
            "Once all parts are installed, close the setup with the last button.",
            setup(dict.fromkeys(["5 of 5 parts are installed.", "No restart is needed."]), ("Show log", "Finish")),
            False,
        ),
    ]


def main():
    files = {}

    def saved(picture):
        encoded = io.BytesIO()
        picture.quantize(48, dither=Image.Dither.NONE).save(encoded, "PNG", optimize=True)
        return files.setdefault(encoded.getvalue(), f"{len(files) + 1:02}.png")

    guides = [
        {
            "steps": [words for words, _ in steps],
            "pictures": {saved(shown): index for index, (_, shown) in enumerate(steps) if shown} | {saved(other): None},
        }
        for steps, other in (tray_guide(), backup_guide())
    ]
    paragraphs = [{"text": words, "picture": saved(shown), "is_wrong": is_wrong} for words, shown, is_wrong in page()]
    with Writer(inputs=()) as writer:
        writer.file(PAPER, ANYTHING).write(json.dumps({"guides": guides, "page": paragraphs}, indent=1) + "\n")
        for data, name in files.items():
            writer.file(PAPER.with_name(name), ANYTHING).write(data)


if __name__ == "__main__":
    main()

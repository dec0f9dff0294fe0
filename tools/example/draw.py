"""Draws the pictures of the example guide into the package. Needs Chromium: python tools/example/draw.py"""

import io
import shutil
from pathlib import Path

import things as t
from PIL import ExifTags, Image
from playwright.sync_api import sync_playwright
from things import at, box, line, oval, scatter, shape

EXAMPLE = Path(__file__).parents[2] / "src/stepsight/example"
WIDTH, HEIGHT = 640, 480


def kitchen():
    tiles = [
        box(x + y // 56 % 2 * 56 - 56, y, 109, 53, "#e3efe9", 4) for x in range(0, 760, 112) for y in range(0, 200, 56)
    ]
    grain = [line(f"M0 {y}C200 {y - 8} 420 {y + 10} 640 {y}", "#b57f45", 2, 0.45) for y in range(236, 480, 38)]
    return "".join(
        [
            box(0, 0, 640, 210, "#fbfdfb"),
            *tiles,
            box(0, 206, 640, 274, "#d9a669"),
            box(0, 202, 640, 9, "#b57f45"),
            *grain,
        ]
    )


def outdoors():
    clouds = [oval(x, y, 58, 18, "#fff") + oval(x + 8, y - 14, 32, 20, "#fff") for x, y in ((110, 80), (520, 56))]
    return box(0, 0, 640, 480, "#bfe3f7") + "".join(clouds) + shape("M0 320Q180 250 360 310T640 290V480H0Z", "leaf")


def mash():
    lumps = [
        oval(x, y + 12, 20, 10, "#ecd487") + oval(x - 2, y + 9, 17, 8, "#fbefb9") for x, y in scatter(26, 124, 30, 1)
    ]
    slices = [at(x, y, t.banana_slice(), scale=1.2) for x, y in ((-96, 6), (-52, -12), (-44, 24), (92, 12))]
    bowl = t.bowl(*lumps, *slices, at(34, -14, t.fork(), turn=32), filling="#f1dc94")
    return kitchen() + at(370, 220, bowl) + at(140, 340, t.banana(), turn=8) + at(190, 400, t.banana(), turn=-4)


def crack():
    white = oval(-50, 12, 66, 24, "#fffdf2", 0.9) + at(-50, 6, t.yolk())
    falling = shape("M6 -150C0 -100 14 -70 24 10H44C50 -70 66 -100 58 -150Z", "#fffdf0", 0.85) + at(33, -78, t.yolk(31))
    shells = at(-6, -158, t.half_shell(), turn=-58) + at(72, -158, t.half_shell(), turn=58)
    eggs = at(96, 340, t.egg(), scale=1.25) + at(166, 392, t.egg(), turn=14, scale=1.25)
    return kitchen() + at(370, 250, t.bowl(white, falling), shells) + eggs


def whisk():
    swirl = line("M-110 16C-90 -14 90 -16 106 14S-60 48 -66 18S50 0 52 18", "#e6cb82", 4)
    flour = shape("M-128 16Q-76 -52 -26 16Q-76 36 -128 16", "#ffffff")
    dust = "".join(oval(130 + x, 400 + y, 7, 2.5, "#fff", 0.8) for x, y in scatter(30, 70, 16, 2))
    bowl = t.bowl(swirl, flour, at(36, 6, t.whisk(), turn=20))
    return kitchen() + at(98, 250, t.flour_bag(), scale=1.1) + at(566, 232, t.milk_bottle()) + at(340, 270, bowl) + dust


def melt():
    foam = [oval(x, y + 14, 4, 2.5, "#fffbe0") for x, y in scatter(34, 84, 24, 4)]
    pool = shape("M-92 14C-96 -18 -20 -12 10 -14S104 -6 94 18S30 38 -4 42S-88 38 -92 14", "#f3cf4e", 0.92)
    return kitchen() + at(300, 260, t.hob(), t.pan(pool, *foam, at(0, 8, t.butter(), scale=1.6)))


def pour():
    puddle = oval(0, 17, 92, 30, "#e6cb82") + oval(0, 13, 92, 29, t.BATTER) + t.ring(-6, 12, 40, 11, "#e6cb82", 3)
    stream = shape("M2 -140C-26 -130 -14 -50 -20 12H6C0 -50 4 -100 22 -122Z", t.BATTER)
    ladle = at(50, -158, t.ladle(), turn=-28, scale=1.1)
    return kitchen() + at(96, 170, t.bowl(), scale=0.48) + at(310, 290, t.hob(), t.pan(puddle), ladle, stream)


def flip():
    motion = line("M-170 -110Q-176 -180 -116 -212M-196 -124Q-198 -170 -168 -200", "#8aa59a", 4)
    lifted = at(50, -92, t.spatula(), turn=-14, scale=1.2) + at(-24, -140, t.pancake(), turn=-20, scale=1.1)
    return kitchen() + at(300, 290, t.hob(), t.pan(), lifted, motion)


def serve():
    stack = [at(x, -8 - 27 * n, t.pancake(), scale=1.2) for n, x in enumerate((0, 5, -4, 3, -2))]
    syrup = oval(0, -116, 88, 26, "#8f4310", 0.85) + line("M-56 -102V-44M8 -94V-14M62 -104V-62", "#9c4c14", 14)
    slices = [at(x, y, t.banana_slice(), scale=1.2) for x, y in ((-34, -130), (10, -138), (36, -122), (-150, 14))]
    berries = [
        at(x, y, t.blueberry()) for x, y in ((-6, -116), (-62, -116), (66, -128), (148, 16), (124, 36), (-104, 42))
    ]
    fork = at(588, 270, t.fork(), turn=172, scale=0.9)
    return kitchen() + at(310, 340, t.plate(), *stack, syrup, *slices, *berries, scale=1.12) + fork


# In the order in which they were "taken". The names are shuffled, as they play no part in placing.
SCENES = {
    "photos/photo-e.jpg": mash(),
    "photos/photo-b.jpg": crack(),
    "photos/photo-h.jpg": whisk(),
    "photos/photo-d.jpg": outdoors() + box(0, 396, 640, 84, "#b9b4ab") + at(320, 320, t.bicycle(), scale=1.1),
    "photos/photo-a.jpg": melt(),
    "photos/photo-g.jpg": pour(),
    "photos/photo-c.jpg": flip(),
    "photos/photo-f.jpg": serve(),
    "others/cactus.jpg": box(0, 0, 640, 480, "#f6dfd0")
    + box(0, 380, 640, 100, "#fffaf4")
    + at(320, 296, t.cactus(), scale=1.15),
    "others/birdhouse.jpg": outdoors() + at(320, 220, t.birdhouse(), scale=1.15),
}


def svg(scene):
    gradients = "".join(
        f'<linearGradient id="{name}" x2="1" y2=".7">'
        + "".join(f'<stop offset="{n / 2}" stop-color="{colour}"/>' for n, colour in enumerate(colours))
        + "</linearGradient>"
        for name, colours in t.GRADIENTS.items()
    )
    soft = '<filter id="soft" x="-50%" y="-200%" width="200%" height="500%"><feGaussianBlur stdDeviation="7"/></filter>'
    return f'<svg width="{WIDTH}" height="{HEIGHT}"><defs>{gradients}{soft}</defs>{scene}</svg>'


def main():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for minute, (name, scene) in enumerate(SCENES.items()):
            page.set_content(svg(scene))
            exif = Image.Exif()
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:03:02 09:{3 * minute:02}:00"
            drawn = Image.open(io.BytesIO(page.locator("svg").screenshot())).convert("RGB")
            drawn.save(EXAMPLE / name, quality=82, optimize=True, exif=exif)


if __name__ == "__main__":
    main()

"""The objects in the example's pictures, as SVG. Each is drawn around the origin; `at` puts it into a scene."""

import math
import random

GRADIENTS = {
    "bowl": ["#7cc0e8", "#3f8fc9", "#235f94"],
    "steel": ["#f7f9fb", "#bcc5ce", "#7d8894"],
    "peel": ["#ffe873", "#fbd233", "#dfa614"],
    "shell": ["#fde9d0", "#ecc298", "#c9925f"],
    "yolk": ["#ffd54a", "#ffab1a", "#ee8500"],
    "cake": ["#e9ab52", "#cf8430", "#a85c1c"],
    "iron": ["#585d66", "#33373e", "#1b1d21"],
    "paper": ["#fffaf0", "#efe2c8", "#d3c09b"],
    "clay": ["#e89562", "#cc6b3a", "#9c4a24"],
    "leaf": ["#7fc96b", "#4a9f4e", "#2c7239"],
}
BATTER = "#f8e6b0"


def at(x, y, *parts, turn=0, scale=1.0):
    return f'<g transform="translate({x} {y}) rotate({turn}) scale({scale})">{"".join(parts)}</g>'


def paint(fill):
    return f"url(#{fill})" if fill in GRADIENTS else fill


def oval(x, y, rx, ry, fill, opacity=1.0):
    return f'<ellipse cx="{x:.1f}" cy="{y:.1f}" rx="{rx}" ry="{ry}" fill="{paint(fill)}" opacity="{opacity}"/>'


def box(x, y, width, height, fill, corner=0):
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{corner}" fill="{paint(fill)}"/>'


def shape(path, fill, opacity=1.0):
    return f'<path d="{path}" fill="{paint(fill)}" opacity="{opacity}"/>'


def line(path, colour, width, opacity=1.0):
    style = f'stroke="{colour}" stroke-width="{width}" opacity="{opacity}"'
    return f'<path d="{path}" fill="none" {style} stroke-linecap="round" stroke-linejoin="round"/>'


def ring(x, y, rx, ry, colour, width):
    return f'<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def shadow(x, y, rx, ry):
    return f'<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}" fill="#3a2008" opacity=".38" filter="url(#soft)"/>'


def scatter(count, rx, ry, seed):
    """Points spread over an ellipse, from back to front."""
    chance = random.Random(seed)
    polar = [(math.sqrt((n + 0.5) / count), n * 2.4 + chance.random() * 0.6) for n in range(count)]
    return sorted(((round(rx * r * math.cos(a)), round(ry * r * math.sin(a))) for r, a in polar), key=lambda p: p[1])


def bowl(*contents, filling=BATTER):
    """Whatever is in it may rise above the rim; the front wall hides its foot."""
    return "".join([
        shadow(14, 146, 140, 24), oval(0, 138, 72, 16, "#235f94"),
        oval(0, 0, 170, 62, "#ffffff"), oval(0, 2, 160, 55, "#dfe6ea"), oval(0, 14, 146, 44, filling), *contents,
        shape("M-170 0A170 62 0 0 0 170 0C168 92 100 146 0 146S-168 92 -170 0", "bowl"),
        line("M-166 2A166 58 0 0 0 166 2", "#ffffff", 9), line("M-148 62Q0 138 148 62", "#ffffff", 5, 0.75),
        line("M-136 84Q-116 112 -84 124", "#ffffff", 7, 0.3),
    ])  # fmt: skip


def banana():
    return "".join([
        shadow(0, 46, 92, 12), shape("M-112 -22C-70 20 40 30 98 -34L112 -26C96 62 -76 86 -118 -10Z", "peel"),
        line("M-110 -12C-60 48 60 44 104 -28", "#d9a514", 2.5), line("M-80 6C-30 30 30 26 70 2", "#fff6b8", 4, 0.8),
        line("M104 -28L120 -56", "#9a9a2e", 13), oval(121, -58, 7, 5, "#54391a"), oval(-116, -16, 6, 8, "#54391a"),
    ])  # fmt: skip


def banana_slice():
    seeds = (oval(6 * math.cos(n * 1.05), 3.4 * math.sin(n * 1.05), 1.5, 1, "#8b6a3a") for n in range(6))
    return oval(0, 7, 23, 13, "#e3c56c") + oval(0, 0, 23, 13, "#fff4c4") + oval(0, 0, 12, 7, "#f4e2a0") + "".join(seeds)


def fork():
    tines = (line(f"M{x} -8V46", "#98a3ae", 5) for x in (-15, -5, 5, 15))
    body = "M-18 0C-18 -26 -5 -28 -5 -50L-11 -180Q0 -196 11 -180L5 -50C5 -28 18 -26 18 0Z"
    return "".join(tines) + shape(body, "steel") + line(body, "#7d8894", 1.5)


def egg():
    outline = "M0 -42C22 -42 33 -8 33 10S18 40 0 40S-33 28 -33 10S-22 -42 0 -42"
    return shadow(6, 36, 32, 8) + shape(outline, "shell") + oval(-11, -16, 6, 11, "#ffffff", 0.5)


def half_shell():
    return shape("M-40 0L-28 10L-16 -3L-3 11L10 -3L24 10L40 -1C40 -66 -40 -66 -40 0", "shell")


def yolk(height=22):
    return oval(0, 0, 29, height, "yolk") + oval(-9, -height / 2.4, 8, 4, "#ffffff", 0.65)


def whisk():
    wires = (line(f"M0 -120C{w} -40 {w * 1.3} 22 0 22S{-w} -40 0 -120", "#8793a0", 3) for w in (12, 30, 48))
    return "".join(wires) + box(-9, -134, 18, 26, "steel", 4) + box(-12, -226, 24, 100, "#d6453d", 12)


def flour_bag():
    grains = (at(side * 7, y, oval(0, 0, 4, 9, "#d79a2b"), turn=side * 35) for y in (26, 40, 54) for side in (-1, 1))
    label = '<text y="-8" text-anchor="middle" font-family="sans-serif" font-weight="bold" font-size="27" fill="#fff">'
    return "".join([
        shadow(8, 90, 74, 12), shape("M-62 -76H62L70 80Q0 100 -70 80Z", "paper"), oval(0, -76, 62, 15, "#cbb78f"),
        shape("M-54 -74Q0 -132 54 -74Q0 -56 -54 -74", "#ffffff"), shape("M-64 -40H64L66 4H-66Z", "#c4402f"),
        f"{label}FLOUR</text>", line("M0 20V72", "#d79a2b", 3), *grains,
    ])  # fmt: skip


def milk_bottle():
    glass = "M-19 -112H19V-84C19 -60 44 -56 44 -24V80Q44 94 30 94H-30Q-44 94 -44 80V-24C-44 -56 -19 -60 -19 -84Z"
    return "".join([
        shadow(8, 92, 52, 10), shape(glass, "#ffffff"), line(glass, "#a9c4d2", 3), box(-23, -124, 46, 18, "#3f8fc9", 5),
        box(-43, 0, 86, 52, "#3f8fc9"), shape("M0 8C14 26 14 44 0 44S-14 26 0 8", "#ffffff"),
    ])  # fmt: skip


def hob():
    flames = (shape(f"M{x - 9} 92Q{x - 9} 72 {x} 56Q{x + 9} 72 {x + 9} 92Z", "#4aa8ff") for x in range(-96, 97, 24))
    return "".join([
        shadow(0, 160, 270, 16), shape("M-230 10H230L270 128H-270Z", "steel"), box(-270, 126, 540, 34, "#69737e", 6),
        oval(0, 92, 130, 24, "#1b1d21"), *flames, *(oval(x, 143, 13, 12, "#1b1d21") for x in (-200, 200)),
    ])  # fmt: skip


def pan(*contents):
    return "".join([
        line("M150 -2L196 -18", "#8793a0", 16), line("M196 -18L300 -52", "#7a4722", 27),
        oval(294, -50, 5, 4, "#2e1a0b"),
        shape("M-170 0C-160 58 -100 76 0 76S160 58 170 0Z", "iron"), oval(0, 0, 170, 60, "#707781"),
        oval(0, 1, 163, 55, "#1b1d21"), oval(0, 11, 140, 43, "iron"), *contents,
    ])  # fmt: skip


def butter():
    faces = [("M-26 -22L4 -12V14L-26 4Z", "#f2cf55"), ("M4 -12L30 -24V2L4 14Z", "#e3b93a")]
    return "".join(shape(*face) for face in faces) + shape("M-26 -22L2 -33L30 -24L4 -12Z", "#fff09a")


def ladle():
    cup = shape("M-52 0C-50 66 50 66 52 0Z", "steel") + oval(0, 0, 52, 17, "#dfe5ea") + oval(-3, 2, 46, 13, BATTER)
    return line("M50 0C74 -30 130 -34 230 -10", "#98a3ae", 12) + cup


def pancake():
    spots = (oval(x, y, 7, 2.5, "#f2c272", 0.55) for x, y in scatter(14, 84, 26, 3))
    edge = oval(0, 13, 112, 38, "#c8903f") + oval(0, 8, 115, 38, "#f9dfa0")
    return edge + oval(0, 0, 108, 35, "#eebb66") + oval(0, 0, 96, 30, "cake") + "".join(spots)


def spatula():
    slots = (line(f"M-38 {y}H26", "#4b525b", 5) for y in (-15, 0, 15))
    neck = line("M48 0L120 -4", "#98a3ae", 12) + line("M120 -4L230 -10", "#d6453d", 22)
    return neck + shape("M-58 -34L44 -27Q56 0 44 27L-58 34Z", "steel") + "".join(slots)


def plate():
    return (
        shadow(8, 22, 200, 56)
        + oval(0, 7, 200, 64, "#c9d3da")
        + oval(0, 0, 204, 64, "#fff")
        + ring(0, 0, 186, 56, "#3f8fc9", 4)
    )


def blueberry():
    return oval(0, 0, 12, 11, "#34408a") + oval(-4, -4, 4, 3, "#93a2e0") + oval(3, -2, 3, 2, "#1b2050")


def bicycle():
    def wheel(x):
        spokes = (at(x, 0, line("M-88 0H88", "#aab3bc", 1.5), turn=turn) for turn in range(0, 180, 15))
        return "".join(spokes) + ring(x, 0, 88, 88, "#cfd6dc", 6) + ring(x, 0, 96, 96, "#23262b", 12)

    return "".join([
        shadow(0, 102, 240, 9), wheel(-150), wheel(150), line("M-150 -8L-24 -22M-150 8L-24 22", "#4b525b", 3),
        line("M-150 0L-68 -128L-24 0ZM-68 -128H102L-24 0M150 0L94 -150", "#d6453d", 11),
        line("M-68 -128L-77 -156M94 -150L88 -178H124Q150 -170 128 -144", "#4b525b", 8),
        ring(-24, 0, 20, 20, "#7d8894", 7),
        shape("M-116 -170Q-80 -176 -42 -164Q-70 -150 -108 -152Z", "#5a3319"), line("M-24 0L-6 40H14", "#23262b", 7),
    ])  # fmt: skip


def cactus():
    arms = "M0 0V-190M0 -60H-44Q-68 -60 -68 -86V-134M0 -86H42Q66 -86 66 -112V-160"
    spines = (line(f"M{x} {y - 104}l5 -5", "#f4f7d8", 2) for x, y in scatter(22, 15, 96, 5))
    return "".join([
        shadow(10, 116, 76, 12), line(arms, "#3d8f47", 44), line(arms, "#6dbd62", 16), *spines,
        oval(0, -214, 16, 11, "#f06292"),
        shape("M-72 10H72L54 118H-54Z", "clay"), box(-82, -8, 164, 34, "clay", 6),
    ])  # fmt: skip


def birdhouse():
    boards = (line(f"M{x} -60V110", "#b98a4e", 2) for x in (-54, -18, 18, 54))
    return "".join([
        box(-14, 110, 28, 160, "#7a4722"), shape("M-92 -40L0 -132L92 -40V112H-92Z", "#dfb277"), *boards,
        line("M-118 -24L0 -140L118 -24", "#d6453d", 24), oval(0, -8, 30, 30, "#33200e"), oval(0, 52, 8, 8, "#7a4722"),
        box(-108, 106, 216, 16, "#a8733a", 4),
    ])  # fmt: skip

"""Films a guide by simulation, from its own pictures. The seed and the guide's id decide everything."""

import random
from dataclasses import dataclass, field

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from stepsight.formats.media.photos import load_photo

RATE = 4
CAMERA, SCREEN = (384, 288), (1280, 800)
FILMED, IDLE, FOREIGN = 0.8, 0.12, 0.12  # of the steps with pictures; and before each step, and at the end
CHATTER = "so now we just go ahead and okay let me show you this here right there you can see that it is a bit like"


@dataclass
class Truth:
    stretches: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Of each filmed step, by its index."""
    spoilt: list[bool] = field(default_factory=list)
    """For each frame: whether it is blurred, covered or part of a transition."""

    @property
    def length(self):
        return len(self.spoilt) / RATE


def film(guide, others, file, is_screen, seed=0):
    """`others` are pictures of other guides."""
    chance, truth, last = random.Random(f"{seed} {guide.id}"), Truth(), None
    with av.open(str(file), "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "ultrafast", "crf": "25"})
        (stream.width, stream.height), stream.thread_count = SCREEN if is_screen else CAMERA, 1
        for step, picture, seconds in stays(guide, others, chance):
            frames = (on_screen if is_screen else by_hand)(picture, round(seconds * RATE), chance)
            first = next(frames)
            for shown in transition(last, first[0], chance) if last else ():
                container.mux(stream.encode(av.VideoFrame.from_image(shown)))
                truth.spoilt.append(True)
            start = truth.length
            for last, spoilt in (frame for part in ([first], frames) for frame in part):
                container.mux(stream.encode(av.VideoFrame.from_image(last)))
                truth.spoilt.append(spoilt)
            if step is not None:
                truth.stretches[step] = truth.stretches.get(step, (start,))[0], truth.length
        container.mux(stream.encode())
    return truth


def stays(guide, others, chance):
    """Each with its step or None, its picture and its seconds. The empty bench or desktop is the same each time."""

    def seconds():
        return min(max(chance.lognormvariate(1.5, 0.55), 2), 20)

    grain = np.random.default_rng(chance.randrange(1000)).normal(0, 14, (40, 3, 1))
    colour = np.array([chance.randint(60, 200) for _ in range(3)])
    bench = Image.fromarray((colour + grain).clip(0, 255).astype(np.uint8)).resize(SCREEN, Image.Resampling.BICUBIC)
    illustrated = [index for index, step in enumerate(guide.steps) if step.photos]
    filmed = [index for index in illustrated if chance.random() < FILMED] or illustrated
    for index in [*filmed, None]:
        if chance.random() < IDLE:
            yield None, bench, 1.5 * seconds()
        if chance.random() < FOREIGN:
            yield None, load_photo(chance.choice(others).source), seconds()
        for photo in guide.steps[index].photos if index is not None else ():
            yield index, load_photo(photo.source), seconds()


def by_hand(picture, count, chance):
    """A pan and zoom with shake. The focus may come late, and a hand may reach in."""
    picture = ImageOps.fit(picture, (CAMERA[0] * 5 // 4, CAMERA[1] * 5 // 4))
    views = np.array([[chance.uniform(0.78, 0.97), chance.random(), chance.random()] for _ in range(2)])
    shake, unfocused = chance.uniform(0.3, 3), chance.choice([0, 0, count // 4, count // 3])
    reach = chance.randrange(count) if chance.random() < 0.4 else count
    for number, (zoom, *where) in enumerate(np.linspace(*views, count)):
        room = np.array(picture.size) * (1 - zoom)
        corner = (room * where + [chance.gauss(0, shake), chance.gauss(0, shake)]).clip(0, room - 0.01)
        frame = picture.resize(CAMERA, Image.Resampling.BILINEAR, (*corner, *(corner + np.array(picture.size) * zoom)))
        if covered := reach <= number < reach + min(6, count // 3):
            x, y = chance.gauss(190, 25), chance.gauss(150, 20)
            ImageDraw.Draw(frame).line((x, y, x + 130, 330), (205, 155, 125), 80)
            ImageDraw.Draw(frame).ellipse((x - 70, y - 55, x + 60, y + 60), (215, 165, 135))
        if blurred := number < unfocused or chance.random() < 0.08:
            frame = frame.filter(ImageFilter.BoxBlur(chance.uniform(1.5, 4)))
        yield frame, covered or blurred


def on_screen(picture, count, chance):
    """A window in the middle of the screen, and a pointer that wanders and rests."""
    picture = picture.copy()
    picture.thumbnail(SCREEN)
    screen = Image.new("RGB", SCREEN, (232, 234, 238))
    screen.paste(picture, ((SCREEN[0] - picture.width) // 2, (SCREEN[1] - picture.height) // 2))
    for number in range(count):
        if not number or chance.random() < 0.4:
            x, y = chance.uniform(200, 1080), chance.uniform(150, 650)
        frame = screen.copy()
        ImageDraw.Draw(frame).polygon([(x, y), (x, y + 20), (x + 5, y + 15), (x + 13, y + 14)], "black", "white")
        yield frame, False


def transition(one, other, chance):
    """A cut, a dissolve, a fade through black, or a swing or scroll."""
    kind, black = chance.choice(["cut", "dissolve", "black", "swing"]), Image.new("RGB", one.size)
    for share in (0.25, 0.5, 0.75) if kind != "cut" else ():
        if kind == "dissolve":
            yield Image.blend(one, other, share)
        elif kind == "black":
            yield Image.blend(black, one if share < 0.5 else other, abs(2 * share - 1))
        else:
            frame = black.copy()
            frame.paste(one, (0, -round(share * one.height)))
            frame.paste(other, (0, one.height - round(share * one.height)))
            yield frame.filter(ImageFilter.BoxBlur((0, 8)))


def narration(guide, truth, seed=0):
    """SubRip text: 2 words a second, up to 2 seconds early or late. Of those, a fifth are drawn from the step, a
    tenth from any step, and the rest is chatter. How real narrators word a step is not simulated."""
    chance, cues = random.Random(f"{seed} {guide.id}"), []
    words = [f"{step.title} {step.text}".split() or [""] for step in guide.steps]
    for index, (start, end) in truth.stretches.items():
        lag = chance.uniform(-2, 2)
        for since in np.arange(max(start + lag, 0), end + lag - 1, 2):
            pools = chance.choices([words[index], chance.choice(words), CHATTER.split()], [2, 1, 7], k=4)
            stamps = (f"00:{int(time // 60):02}:{time % 60:06.3f}".replace(".", ",") for time in (since, since + 2))
            cues.append(f"{len(cues) + 1}\n{' --> '.join(stamps)}\n{' '.join(chance.choice(p)[:12] for p in pools)}\n")
    return "\n".join(cues)

"""Random pins, saves, edits in an editor, second tabs and restarts, against a plain model of what the user expects."""

import hashlib
import random
import re

import pytest
from camera import scene
from tabs import Tab, start_app
from videos import stays, write_video

from stepsight.formats.media.video_names import tagged_time

STEPS = {"roof": "red", "door": "green", "gate": "blue", "wall": "red", "fence": "white", "shed": "green"}
# Without words of its own, a step that is added as another is deleted would be that one, reworded.
HINTS = {
    "roof": "Tie your ladder well.",
    "door": "Unscrew both handles.",
    "gate": "Oil every hinge afterwards.",
    "wall": "Fill any cracks beforehand.",
    "fence": "Mind those roses.",
    "shed": "Carry all tools outside.",
}
PHOTOS = {"a.jpg": "red", "b.jpg": "red", "c.jpg": "green", "d.jpg": "blue", "e.jpg": "yellow"}
ACTIONS = 40


def step_text(thing):
    return f"Paint the {thing} {STEPS[thing]}\n\nGive it two coats. {HINTS[thing]}\n\n"


class User:
    def __init__(self, folder, seed):
        self.rng, self.guide = random.Random(seed), folder / "house.md"
        self.options = {"assets": folder / "img" if seed % 3 else None, "in_order": seed % 2 == 1}
        self.options["photos"] = [str(folder / "roll")]
        (folder / "roll").mkdir()
        files = {folder / "roll" / name: colour for name, colour in PHOTOS.items()} | {folder / "own.jpg": "green"}
        for number, (file, colour) in enumerate(files.items()):
            scene(colour, number).resize((64, 48)).save(file)
        self.originals = {hashlib.sha256(file.read_bytes()).hexdigest()[:8]: file.name for file in files}
        if seed % 3 == 2:
            self.options["video"] = write_video(folder / "job.mp4", stays(("red", 2), ("green", 2), ("blue", 2)))
        self.write([step_text("roof"), step_text("door") + "![](own.jpg)\n\n", step_text("gate"), step_text("wall")])
        self.buffers, self.history, self.ids = [self.guide.read_text()], [{}], {}
        self.open_tabs()

    def open_tabs(self):
        app = start_app(self.guide, **self.options)
        self.tabs = [Tab(*app), Tab(*app)]
        for photo in self.tabs[0].state["photos"]:
            self.ids.setdefault(photo["id"], photo["name"])

    def write(self, steps):
        self.guide.write_text("# House\n\n" + "".join(f"## {n}. {s.rstrip()}\n\n" for n, s in enumerate(steps, 1)))

    def steps(self):
        return re.split(r"(?m)^## \d+\. ", self.guide.read_text())[1:]

    def on_disk(self):
        """Read without stepsight: each step's photos by their originals' names, and its still by its sample."""
        found = set()
        for step in self.steps():
            for link in re.findall(r"!\[.*?\]\((.*?)\)", step):
                name = link.rpartition("/")[2]
                if (self.guide.parent / link).is_file():
                    time = tagged_time(name)
                    found.add(
                        (thing_of(step), self.originals.get(name[-12:-4], name) if time is None else int(time * 4))
                    )
        return found

    def on_screen(self, state):
        things = {step["id"]: thing_of(step["title"]) for step in state["steps"]}
        photos = [photo for photo in state["photos"] if photo["step"] is not None and not photo["spare"]]
        stills = [still for still in (state["film"] or {}).get("stills", []) if still["sample"] is not None]
        return {(things[photo["step"]], self.ids[photo["id"]]) for photo in photos if photo["hasPixels"]} | {
            (things[still["step"]], still["sample"]) for still in stills
        }

    def act(self):
        """From a tab that may well be stale."""
        tab, rng, pins = self.rng.choice([self.tabs[0], *self.tabs]), self.rng, self.history[-1]
        before, page, step = tab.state, self.guide.read_text(), rng.choice(tab.state["steps"])
        action = rng.choice(["pin", "pin", "pin", "save", "save", "undo", *["pick"] * 2 * bool(before["film"])])
        body = {}
        if action == "pin":
            photo, out = rng.choice(before["photos"])["id"], rng.random() < 0.25
            body = {"picture": photo, "step": None if out else step["id"]}
            pins = pins | {("pin", self.ids[photo]): None if out else thing_of(step["title"])}
        elif action == "pick":
            body = {"step": step["id"], "sample": rng.choice([None, *range(0, 24, 4)])}
            pins = pins | {("pick", thing_of(step["title"])): body["sample"]}
        response = tab.send(action, **body)
        assert response.status_code in (200, 409), response.text
        if response.status_code == 409:
            assert tab.state["revision"] != before["revision"] and self.guide.read_text() == page
        elif action == "save":
            assert tab.state["saved"] and self.on_disk() == self.on_screen(before)
            self.buffers.append(self.guide.read_text())
        elif action == "undo":
            self.history = self.history[:-1] or self.history
        elif pins != self.history[-1]:
            self.history.append(pins)

    def edit(self):
        steps, rng = self.steps(), self.rng
        at, how = rng.randrange(len(steps)), rng.choice(["reorder", "reword", "add", "delete", "older", "older"])
        if how == "older":
            self.guide.write_text(rng.choice(self.buffers))
            return
        absent = sorted(set(STEPS) - set(map(thing_of, steps)))
        if how == "reorder":
            rng.shuffle(steps)
        elif how == "reword":
            steps[at] = steps[at].replace(" coats", rng.choice([" thin coats", " even coats"]))
        elif how == "add" and absent:
            steps.insert(at, step_text(rng.choice(absent)))
        elif len(steps) > 2:
            del steps[at]
        self.write(steps)
        self.buffers.append(self.guide.read_text())

    def restart(self):
        """As after a kill. From then on, the page itself holds the pins that were saved."""
        was_saved, old = self.tabs[0].look().state["saved"], self.tabs[0].state
        self.open_tabs()
        self.expect_every_pin(self.tabs[0].state)
        pins, things = self.history[-1], set(map(thing_of, self.steps()))
        if was_saved:
            pins = {key: value for key, value in pins.items() if self.outlasts_a_save(key, value, things)}
        self.history = [{}, pins] if pins else [{}]
        self.tabs[1].state = old
        assert self.tabs[1].send("save").status_code == 409

    @staticmethod
    def outlasts_a_save(key, value, things):
        if key[0] == "pick":
            return value is not None and key[1] not in things
        return key[1] in PHOTOS if value is None else value not in things

    def expect_every_pin(self, state):
        screen, things, stranded = self.on_screen(state), set(map(thing_of, self.steps())), " ".join(state["stranded"])
        for (kind, what), value in self.history[-1].items():
            if kind == "pin":
                at = [thing for thing, name in screen if name == what]
                assert at == [value] * bool(value) or (what in stranded and not (value in things and what in PHOTOS))
            elif what in things:
                samples = [sample for thing, sample in screen if thing == what and isinstance(sample, int)]
                assert samples == ([] if value is None else [value])
            else:
                assert value is None or what in stranded

    def look(self):
        state = self.tabs[0].look().state
        self.expect_every_pin(state)
        assert not state["saved"] or self.on_disk() == self.on_screen(state)


def thing_of(step):
    return step.split()[2]


@pytest.mark.parametrize("seed", range(6))
def test_what_is_called_saved_is_on_disk_and_no_pin_vanishes_unannounced(tmp_path, seed):
    user = User(tmp_path, seed)
    for _ in range(ACTIONS):
        user.rng.choices([user.act, user.edit, user.restart], [12, 4, 1])[0]()
        if user.rng.random() < 0.7:
            user.look()
    user.look()

"""A chat-completions server on loopback that matches plain-coloured pictures to the steps that name their colours."""

import base64
import io
import json
import re
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import numpy as np
from fakes import COLOURS, ColourModel, colour_photo
from PIL import Image

from stepsight.features.judge.exam import PAPER

EXAM = json.loads(PAPER.read_text())


class FlatModel(ColourModel):
    """Prefers nothing, so that whatever is placed right is the judge's doing."""

    def affinity(self, steps, items, features):
        return np.tile([0.0] * len(steps) + [-2.0], (len(items), 1))

    def choice_scores(self, puzzles, features):
        return [np.zeros(len(puzzle.choices)) for puzzle in puzzles]


def write_guides(file, *guides):
    """Each guide is (the colour that each step names, that of the photo at each step, those of the loose photos)."""

    def photo(colour):
        return colour_photo(file.parent / f"{colour}-photo.png", colour).name

    lines = [
        {
            "id": f"guide-{number}",
            "steps": [
                {"text": f"Paint part {number} {named}.", "images": [photo(colour) for colour in shown[at : at + 1]]}
                for at, named in enumerate(steps)
            ],
            "photos": [photo(colour) for colour in loose],
        }
        for number, (steps, shown, loose) in enumerate(guides)
    ]
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file


def pictures_in(body):
    """By label."""
    parts = body["messages"][1]["content"]
    return {
        before["text"].split()[-1].rstrip(":"): Image.open(
            io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2]))
        )
        for before, part in pairwise(parts)
        if part["type"] == "image_url"
    }


def steps_in(body):
    found = re.findall(r"^Step (\d+): (.*)$", body["messages"][1]["content"][0]["text"], re.MULTILINE)
    return {int(number): json.loads(words) for number, words in found}


def text_of(body):
    return "".join(part.get("text", "") for part in body["messages"][1]["content"])


def colour_of(picture):
    return min(COLOURS, key=lambda name: np.abs(np.asarray(picture).mean((0, 1)) - COLOURS[name]).sum())


def paragraphs_above(body):
    """By each picture's label, the text of the paragraph above it, and the label under which it was sent."""
    found, text = {}, ""
    for words, label, twin in re.findall(
        r"^Paragraph \d+: (.*)|^Picture (\w+):(?: the same picture as (\w+))?", text_of(body), re.M
    ):
        text = json.loads(words) if words else text
        found |= {label: (text, twin or label)} if label else {}
    return found


def verdict(kind="right", contradiction="", reason="", belongs_at=0):
    said = {"reason": reason, "contradiction": contradiction, "kind": kind, "says": "", "shows": ""}
    return said | {"belongs_at": belongs_at, "contradiction_chance": 95 * bool(contradiction)}


def verdicts(body):
    colours = {label: colour_of(picture) for label, picture in pictures_in(body).items()}
    above, answer = paragraphs_above(body), {}
    paragraphs = re.findall(r"^Paragraph (\d+): (.*)", text_of(body), re.M)
    for label, (text, sent) in above.items():
        colour, answer[label] = colours[sent], verdict(reason=f"{colours[sent]} paint")
        if colour not in text:
            meant = next((int(number) for number, words in paragraphs if colour in words), 0)
            is_repeat = sum(other == sent for _, other in above.values()) > 1
            kind = "repeat" if is_repeat else "misplaced" if meant else "foreign"
            answer[label] = verdict(kind, f"The paint is {colour}.", f"{colour} paint", meant)
    return answer


def is_exam(body):
    known = [row["text"] for row in EXAM["page"]] + [guide["steps"][0] for guide in EXAM["guides"]]
    return any(words in text_of(body) for words in known)


@cache
def _exam_pictures():
    return {file.name: np.asarray(Image.open(file).convert("RGB"), int) for file in PAPER.parent.glob("*.png")}


def exam_answers(body):
    """All right."""
    if above := paragraphs_above(body) if "Paragraph" in text_of(body) else {}:
        wrong = {row["text"] for row in EXAM["page"] if row["is_wrong"]}
        return {label: verdict(*["outdated", "No."] * (text in wrong)) for label, (text, _) in above.items()}
    truth, answer = {name: step for guide in EXAM["guides"] for name, step in guide["pictures"].items()}, {}
    for label, picture in pictures_in(body).items():
        alike = {name: _exam_pictures()[name] for name in truth if _exam_pictures()[name].shape[1::-1] == picture.size}
        step = truth[min(alike, key=lambda name: np.abs(alike[name][::2, ::2] - np.asarray(picture)[::2, ::2]).sum())]
        answer[label] = {"reason": "", "contradiction": "", "contradiction_chance": 0}
        answer[label] |= (
            {"steps": [], "unrelated": 99}
            if step is None
            else {"steps": [{"step": step + 1, "chance": 99}], "unrelated": 0}
        )
    return answer


def matches(body):
    """The right answer to any request."""
    if is_exam(body):
        return exam_answers(body)
    if text_of(body).startswith("The page:"):
        return verdicts(body)
    seen = {label: colour_of(picture) for label, picture in pictures_in(body).items()}
    for part in body["messages"][1]["content"]:
        seen |= {
            label: words.lower() for label, words in re.findall(r'^Heading (\w+): "(.*)"', part.get("text", ""), re.M)
        }
    answer = {}
    for label, colour in seen.items():
        steps = [{"step": number, "chance": 95} for number, words in steps_in(body).items() if colour in words][:1]
        answer[label] = {"reason": f"{colour} paint", "steps": steps, "unrelated": 2 if steps else 95}
        answer[label] |= {"contradiction": "", "contradiction_chance": 0}
    return answer


def completion(answer, ending="stop", **message):
    content = answer if isinstance(answer, str | None) else json.dumps(answer)
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": ending}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def rightly(body):
    return 200, completion(matches(body)), {}


def refusing(status, message, **headers):
    """It asks for an early retry, so that no test sits out the back-off."""
    return lambda body: (status, {"error": {"message": message}}, headers or {"Retry-After": "0.001"})


def batch_results(requests_file, reply=rightly):
    rows = [json.loads(line) for line in requests_file.read_text().splitlines()]
    replies = ((row["custom_id"], *reply(row["body"])) for row in rows)
    return [
        json.dumps({"custom_id": name, "response": {"status_code": status, "body": body}, "error": None}) + "\n"
        for name, status, body, _ in replies
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        bodies, answer = (server.exam_bodies, server.exam_reply) if is_exam(body) else (server.bodies, server.reply)
        bodies.append(body)
        server.heads.append((self.path, self.headers))
        status, reply, headers = answer(body)
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set `reply` to a function from a request's body to (status, body, headers). The exam has its own."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.bodies, server.heads, server.reply = [], [], rightly
        server.exam_bodies, server.exam_reply = [], rightly
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.handle_error = lambda *_: None  # a client that has timed out is gone
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

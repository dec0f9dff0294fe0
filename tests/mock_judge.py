"""A chat-completions server on loopback that matches plain-coloured pictures to the steps that name their colours."""

import base64
import io
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import numpy as np
from fakes import COLOURS, ColourModel, colour_photo
from PIL import Image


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
        before["text"].split()[1].rstrip(":"): Image.open(
            io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2]))
        )
        for before, part in pairwise(parts)
        if part["type"] == "image_url"
    }


def steps_in(body):
    found = re.findall(r"^Step (\d+): (.*)$", body["messages"][1]["content"][0]["text"], re.MULTILINE)
    return {int(number): json.loads(words) for number, words in found}


def matches(body):
    seen = {
        label: min(COLOURS, key=lambda name: np.abs(np.asarray(picture).mean((0, 1)) - COLOURS[name]).sum())
        for label, picture in pictures_in(body).items()
    }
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
        self.server.bodies.append(body)
        self.server.heads.append((self.path, self.headers))
        status, reply, headers = self.server.reply(body)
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
    """Set `reply` to a function from a request's body to (status, body, headers)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.bodies, server.heads, server.reply = [], [], rightly
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.handle_error = lambda *_: None  # a client that has timed out is gone
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

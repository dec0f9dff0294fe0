"""Simulates a weaker judge from recorded answers: it is as sure as ever, but takes some pictures for others."""

import json
import random


def write_spoilt(recorded, file, share):
    """With that chance, an item gets the answer that was given for another item of its request."""
    lines = []
    for line in recorded.read_bytes().splitlines():
        result = json.loads(line)
        message, draw = result["response"]["body"]["choices"][0]["message"], random.Random(result["custom_id"])
        answer = json.loads(message["content"])
        others = {label: draw.choice([other for other in answer if other != label] or [label]) for label in answer}
        spoilt = {label: answer[others[label] if draw.random() < share else label] for label in answer}
        message["content"] = json.dumps(spoilt)
        lines.append(json.dumps(result) + "\n")
    file.write_text("".join(lines), encoding="ascii")

"""Turns a requests file into folders that a model answers with no server, and its answers into a results file.

python -m benchmarks.judge.offline unpack REQUESTS.jsonl FOLDER
python -m benchmarks.judge.offline wrap REQUESTS.jsonl FOLDER ANSWERS.jsonl

FOLDER/BATCH/N holds request.txt and the pictures, and gets answer.json. One reader may take a whole batch: no two of
its requests share a picture or most of their steps, so none tells anything about another.
"""

import argparse
import base64
import json
import math
from pathlib import Path

BATCH = 30


def read_requests(file):
    """In the order of their digests, which tells nothing of guide or task."""
    requests = {row["custom_id"]: row["body"] for row in map(json.loads, file.read_bytes().splitlines())}
    return dict(sorted(requests.items()))


def related(first, second):
    (steps, pictures), (other_steps, other_pictures) = first, second
    return bool(pictures & other_pictures) or 2 * len(steps & other_steps) > min(len(steps), len(other_steps))


def folders(requests):
    """Each request's folder, by its digest."""
    shown = {}
    for digest, body in requests.items():
        steps, *parts = body["messages"][1]["content"]
        words = {line.partition(": ")[2] for line in steps["text"].splitlines()[1:]}
        shown[digest] = words, {part["image_url"]["url"] for part in parts if "image_url" in part}
    clashes = {one: {other for other in shown if related(shown[one], shown[other])} for one in shown}
    batches = [set() for _ in range(math.ceil(len(requests) / BATCH))]
    for digest in sorted(clashes, key=lambda one: -len(clashes[one])):
        if not (open_to_it := [batch for batch in batches if len(batch) < BATCH and not batch & clashes[digest]]):
            batches += (open_to_it := [set()])
        min(open_to_it, key=len).add(digest)
    return {
        digest: Path(f"{number:02}", f"{place:02}")
        for number, batch in enumerate(batches, 1)
        for place, digest in enumerate(sorted(batch), 1)
    }


def unpack(requests, root):
    for digest, folder in folders(requests).items():
        (root / folder).mkdir(parents=True)
        system, user = requests[digest]["messages"]
        text = f"{system['content']}\n\n"
        for part in user["content"]:
            if "text" in part:
                text += part["text"]
                continue
            name = f"{text.rpartition(' ')[2].rstrip(':')}.jpg"  # its label
            (root / folder / name).write_bytes(base64.b64decode(part["image_url"]["url"].partition(",")[2]))
            text += f" [file {name}]"
        schema = json.dumps(requests[digest]["response_format"]["json_schema"]["schema"])
        (root / folder / "request.txt").write_text(f"{text}\n\nThe answer's JSON schema:\n{schema}\n", encoding="utf-8")


def wrap(requests, root, answers):
    """Each answer goes in as it was written, whether or not it is well formed."""
    lines = []
    for digest, folder in sorted(folders(requests).items()):
        if not (file := root / folder / "answer.json").exists():
            print(f"{file}: no answer")
            continue
        message = {"role": "assistant", "content": file.read_text(encoding="utf-8")}
        response = {"status_code": 200, "body": {"choices": [{"message": message, "finish_reason": "stop"}]}}
        lines.append(json.dumps({"custom_id": digest, "response": response, "error": None}) + "\n")
    answers.write_text("".join(lines), encoding="ascii")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["unpack", "wrap"])
    parser.add_argument("requests", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("answers", type=Path, nargs="?", default=Path("answers.jsonl"))
    args = parser.parse_args()
    if args.action == "unpack":
        unpack(read_requests(args.requests), args.folder)
    else:
        wrap(read_requests(args.requests), args.folder, args.answers)


if __name__ == "__main__":
    main()

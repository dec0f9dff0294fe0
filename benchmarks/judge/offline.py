"""Turns a requests file into folders that a model answers with no server, and its answers into a results file.

python -m benchmarks.judge.offline unpack REQUESTS.jsonl FOLDER
python -m benchmarks.judge.offline wrap REQUESTS.jsonl FOLDER ANSWERS.jsonl

FOLDER/BATCH/ID holds request.txt and the pictures, and gets answer.json. One reader may take a whole batch: no two of
its requests share a picture or most of their text, so none tells anything about another. `wrap` adds to ANSWERS.jsonl.
"""

import argparse
import base64
import json
import re
from pathlib import Path

PICTURES_A_BATCH = 150


def read_requests(file):
    """In the order of their digests, which tells nothing of guide or task."""
    requests = {row["custom_id"]: row["body"] for row in map(json.loads, file.read_bytes().splitlines())}
    return dict(sorted(requests.items()))


def related(first, second):
    (steps, pictures), (other_steps, other_pictures) = first, second
    return bool(pictures & other_pictures) or 2 * len(steps & other_steps) > min(len(steps), len(other_steps))


def folders(requests, most):
    """Each request's folder, by its digest. A batch holds at most so many pictures."""
    shown = {}
    for digest, body in requests.items():
        parts = body["messages"][1]["content"]
        words = set(re.findall(r"^(?:Step|Paragraph) \d+: (.*)", "".join(p.get("text", "") for p in parts), re.M))
        shown[digest] = words, {hash(part["image_url"]["url"]) for part in parts if "image_url" in part}
    batches = []
    for digest in sorted(shown, key=lambda one: -len(shown[one][1])):
        for batch in batches:
            has_room = sum(len(shown[one][1]) for one in (*batch, digest)) <= most
            if has_room and not any(related(shown[digest], shown[other]) for other in batch):
                batch.append(digest)
                break
        else:
            batches.append([digest])
    return {digest: Path(f"{number:02}", digest[:8]) for number, batch in enumerate(batches, 1) for digest in batch}


def unpack(requests, root, most):
    for digest, folder in folders(requests, most).items():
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
    lines = set(answers.read_text(encoding="ascii").splitlines(keepends=True) if answers.exists() else ())
    for digest in requests:
        if not (file := next(root.glob(f"*/{digest[:8]}/answer.json"), None)):
            print(f"{digest[:8]}: no answer")
            continue
        message = {"role": "assistant", "content": file.read_text(encoding="utf-8")}
        response = {"status_code": 200, "body": {"choices": [{"message": message, "finish_reason": "stop"}]}}
        lines.add(json.dumps({"custom_id": digest, "response": response, "error": None}) + "\n")
    answers.write_text("".join(sorted(lines)), encoding="ascii")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["unpack", "wrap"])
    parser.add_argument("requests", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("answers", type=Path, nargs="?", default=Path("answers.jsonl"))
    parser.add_argument("--pictures", type=int, default=PICTURES_A_BATCH, help="the most in one batch")
    args = parser.parse_args()
    if args.action == "unpack":
        unpack(read_requests(args.requests), args.folder, args.pictures)
    else:
        wrap(read_requests(args.requests), args.folder, args.answers)


if __name__ == "__main__":
    main()

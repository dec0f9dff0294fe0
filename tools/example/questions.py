"""Writes the example's four questions in RecipeQA's format: python tools/example/questions.py"""

import json
import re
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "src/stepsight/example"
STEPS = re.findall(r"## \d\. (.+)\n\n(.+)", (EXAMPLE / "pancakes.md").read_text())
MASH, CRACK, WHISK, MELT, POUR, FLIP, SERVE = (f"photos/photo-{letter}.jpg" for letter in "ebhagcf")


def question(task, items, choices, answer):
    context = [
        {"id": number, "title": None if task == "textual_cloze" else title, "body": text}
        for number, (title, text) in enumerate(STEPS, 1)
    ]
    fields = {"question": items, "choice_list": choices, "answer": answer, "context": context}
    return {"qid": task, "recipe_id": "pancakes", "task": task, **fields}


QUESTIONS = [
    question(
        "textual_cloze",
        ["Mash the bananas", "Crack the eggs", "@placeholder", "Stack and serve"],
        ["Knead the dough", "Melt the butter", "Chop the onions", "Frost the cake"],
        1,
    ),
    question("visual_cloze", [MASH, "@placeholder", MELT, FLIP], [SERVE, "others/cactus.jpg", CRACK, POUR], 2),
    question("visual_coherence", *[[WHISK, POUR, "others/birdhouse.jpg", SERVE]] * 2, 2),
    question(
        "visual_ordering",
        [],
        [
            [CRACK, POUR, FLIP, SERVE],
            [POUR, CRACK, SERVE, FLIP],
            [FLIP, POUR, CRACK, SERVE],
            [CRACK, FLIP, POUR, SERVE],
        ],
        0,
    ),
]

if __name__ == "__main__":
    (EXAMPLE / "questions.json").write_text(json.dumps({"data": QUESTIONS}, indent=1) + "\n")

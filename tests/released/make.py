"""Makes `stored/` and `answers.json` with a release's own code. They are never made again to pass a test.

    git worktree add ../release 4a70357
    PYTHONPATH=../release/src:../release/tests:tests python -m released.make

Training `ordered` downloads ResNet-50; the tests download nothing.
"""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from released import inputs, uses

import stepsight

HERE = Path(__file__).resolve().parent


def store(scratch):
    inputs.write_encoders()
    encoders = {"photo_encoder": uses.RESNET, "text_encoder": uses.BERT}
    guides = inputs.write_training_guides(scratch)
    stepsight.questions(guides, "dataset", val=0.25, test=0.25, per_guide=1, distractors="mixed", **encoders)
    for run in uses.RUNS:
        uses.train(run, f"checkpoints/{run}")
    for run in uses.UNFINISHED:
        with contextlib.suppress(KeyboardInterrupt):
            uses.train(run, f"unfinished/{run}", on_epoch=interrupt)
    for preset in uses.STUDIES:
        uses.study(preset)
    inputs.write_guides_file()
    store_site("own-file", "stepsight.toml", inputs.SETTINGS)
    store_site("pyproject", "pyproject.toml", f"[tool.stepsight]\n{inputs.SETTINGS}")
    for file in [*Path().rglob(".lock"), *Path().rglob("curves.png"), *Path().glob("studies/*/*.png")]:
        file.unlink()  # nothing reads them


def interrupt(epoch):
    raise KeyboardInterrupt


def store_site(name, file, settings):
    """One page is newer than the baseline."""
    folder = Path("sites", name)
    inputs.write_site(folder)
    inputs.write(folder / file, settings)
    (folder / "www/new.md").rename("new.md")
    uses.findings(name, write_baseline=folder / "baseline.json")
    Path("new.md").rename(folder / "www/new.md")


def store_shards():
    results = {job: uses.shard(job) for job in uses.JOBS}
    for file in list(Path().glob(f"shards/*/{uses.shard_stem()}.*")):
        file.rename(file.with_stem("guides"))
    return uses.as_json(results)


def answers():
    return uses.as_json(
        {
            "scores": {run: uses.scores(run) for run in uses.RUNS},
            "evidence": {run: uses.evidence(run) for run in uses.ORDERED},
            "resumed": {run: uses.resumed(run) for run in uses.UNFINISHED},
            "study": {preset: uses.study(preset) for preset in uses.STUDIES},
            "split": {name: uses.split(name) for name in uses.SPLITS},
            "guides": {uses.GUIDES: uses.guides(uses.GUIDES)},
            "findings": {site: uses.findings(site) for site in uses.SITES},
        }
    )


def main():
    if HERE.parents[1] in Path(stepsight.__file__).resolve().parents:
        raise SystemExit("This is the working tree's stepsight: put a release's src first on PYTHONPATH.")
    with tempfile.TemporaryDirectory() as name:
        scratch, stored = Path(name), HERE / "stored"
        os.environ["STEPSIGHT_CACHE"] = str(scratch / "cache")
        (scratch / "stored").mkdir()
        with contextlib.chdir(scratch / "stored"):
            store(scratch)
            shards = store_shards()
            shutil.rmtree(stored, ignore_errors=True)
            shutil.copytree(".", stored)
            said = answers() | {"shard": shards}
    lines = (f"{json.dumps(f'{use} {case}')}: {json.dumps(said[use][case])}" for use in said for case in said[use])
    inputs.write(HERE / "answers.json", "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()

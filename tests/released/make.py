"""Makes a release's `stored` folder and `answers` with its own code. They are never made again to pass a test.

    git worktree add ../release COMMIT
    PYTHONPATH=../release/src:tests python -m released.make COMMIT

The folder of 3702f08 holds only what it adds to that of 4a70357, whose encoders and data set it uses.
Training `ordered` downloads ResNet-50; the tests download nothing.
"""

import contextlib
import json
import os
import shutil
import sys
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


def first_release(scratch):
    store(scratch)
    shards = store_shards()
    return lambda: answers() | {"shard": shards}


def second_release(scratch):
    for run in uses.LATER_RUNS:
        uses.train(run, f"checkpoints/{run}")
    for run in uses.LATER_UNFINISHED:
        with contextlib.suppress(KeyboardInterrupt):
            uses.train(run, f"unfinished/{run}", on_epoch=interrupt)
    uses.study(uses.LATER_STUDY)
    store_site(uses.LATER_SITE, "stepsight.toml", inputs.LATER_SETTINGS)
    inputs.write_pages()
    for page in uses.PAGES:
        uses.written(page)
    cases = {"scores": uses.LATER_RUNS, "evidence": ["ordered-2"], "resumed": uses.LATER_UNFINISHED}
    cases |= {"study": [uses.LATER_STUDY], "findings": [uses.LATER_SITE], "written": uses.PAGES}
    return lambda: uses.as_json({use: {case: getattr(uses, use)(case) for case in cases[use]} for use in cases})


def main(commit):
    if HERE.parents[1] in Path(stepsight.__file__).resolve().parents:
        raise SystemExit("This is the working tree's stepsight: put a release's src first on PYTHONPATH.")
    make, ending = {"4a70357": (first_release, ""), "3702f08": (second_release, "-3702f08")}[commit]
    with tempfile.TemporaryDirectory() as name:
        scratch, stored = Path(name), HERE / f"stored{ending}"
        os.environ["STEPSIGHT_CACHE"] = str(scratch / "cache")
        (scratch / "stored").mkdir()
        if ending:
            shutil.copytree(HERE / "stored", scratch / "stored", dirs_exist_ok=True)
        with contextlib.chdir(scratch / "stored"):
            earlier = set(Path().rglob("*"))
            ask = make(scratch)
            shutil.rmtree(stored, ignore_errors=True)
            for file in filter(is_kept, set(Path().rglob("*")) - earlier):
                (stored / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, stored / file)
            said = ask()
    lines = (f"{json.dumps(f'{use} {case}')}: {json.dumps(said[use][case])}" for use in said for case in said[use])
    inputs.write(HERE / f"answers{ending}.json", "{\n" + ",\n".join(lines) + "\n}\n")


def is_kept(file):
    """Nothing reads locks and plots."""
    return file.is_file() and not any(map(file.match, [".lock", "curves.png", "studies/*/*.png"]))


if __name__ == "__main__":
    main(sys.argv[1])

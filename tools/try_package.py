"""Installs stepsight as its users would, outside the checkout, and runs it.

    try_package.py [wheel] [git] [hook] [full]

`wheel` and `git` make the light install in a new environment, and fail if it is over its size or holds PyTorch.
`hook` runs the pre-commit hook. `full` tries the full wheel, with the
dependencies of the Python that runs this. `git` and `hook` see only what is committed.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import venv
import zipfile
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

REPOSITORY = Path(__file__).resolve().parents[1]
LIGHT_MEGABYTES = 400
ELSEWHERE = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


def run(*command: object, folder: Path, status: int = 0, **variables: str) -> str:
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=ELSEWHERE | variables, capture_output=True, text=True, check=False
    )
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def expect(words: str, output: str) -> None:
    if words not in output:
        sys.exit(f"expected {words!r} in:\n{output}")


def broken_site(folder: Path) -> None:
    (folder / "broken.md").write_text("# Tea\n\n1. Boil the water.\n\n   ![](gone.jpg)\n\n2. Pour it.\n")


def report(environment: Path, cost: str) -> None:
    sizes = (file.lstat() for file in environment.rglob("*"))
    megabytes = sum(max(size.st_size, 512 * getattr(size, "st_blocks", 0)) for size in sizes) / 1e6
    print(f"  {megabytes:.0f} MB on disk, with pip and byte code; {cost}", flush=True)
    if megabytes > LIGHT_MEGABYTES or any(environment.glob("**/site-packages/torch")):
        sys.exit(f"the light install must stay under {LIGHT_MEGABYTES} MB, and free of PyTorch")


def timed(*command: object, folder: Path, **variables: str) -> str:
    start, before = time.monotonic(), os.times()
    run(*command, folder=folder, **variables)
    processor = sum(os.times()[2:4]) - sum(before[2:4])
    return f"installed in {time.monotonic() - start:.0f} s ({processor:.0f} s of processor time)"


def try_light(source: object, folder: Path) -> None:
    venv.create(environment := folder / "environment", with_pip=True)
    scripts = environment / ("Scripts" if sys.platform == "win32" else "bin")
    cost = timed(scripts / "pip", "install", source, folder=folder)
    report(environment, cost)
    run(scripts / "pip", "check", folder=folder)
    stepsight, page = scripts / "stepsight", "example/pancakes.md"
    run(stepsight, "demo", "--copy-to", "example", folder=folder)
    run(stepsight, "demo", folder=folder)
    run(stepsight, "place", page, "example/photos", "--write", "--assets", "example/img", folder=folder)
    expect(".jpg", run(stepsight, "read", page, "--format", "jsonl", folder=folder))
    run(stepsight, "check", page, folder=folder)
    broken_site(folder)
    expect("missing", run(stepsight, "check", "broken.md", "--format", "html", folder=folder, status=1))
    expect("pip install", run(stepsight, "train", "tmeg", "data", "-o", "run", folder=folder, status=2))
    expect("pip install", run(stepsight, "check", page, "--exact", folder=folder, status=2, STEPSIGHT_CACHE="empty"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        judge = ("--judge", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", "--judge-model", "any")
        expect("request", run(stepsight, "check", page, *judge, "--dry-run", folder=folder))
        expect("pip install openai", run(stepsight, "check", page, *judge, folder=folder, status=2))
    try_serve([stepsight, "serve", page, "example/photos", "--no-browser"], folder)


def try_serve(command: list[object], folder: Path) -> None:
    options = {"cwd": folder, "env": ELSEWHERE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(list(map(str, command)), **options) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127\S+", line)))
            with build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(address, timeout=60) as reply:
                expect("<html", reply.read().decode())
        finally:
            server.terminate()


def expect_every_file(built: Path) -> None:
    """Weights, cards, templates and the example too, which no import would miss."""
    tracked = run("git", "ls-files", "-z", folder=REPOSITORY / "src").split("\0")[:-1]
    with zipfile.ZipFile(built) as archive:
        if missing := set(tracked) - set(archive.namelist()):
            sys.exit(f"{built.name} lacks {', '.join(sorted(missing))}")
    print(f"  {built.name}: {built.stat().st_size / 1e6:.0f} MB", flush=True)


def wheel(folder: Path) -> None:
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, REPOSITORY / "light", folder=folder)
    expect_every_file(built := next(folder.glob("*.whl")))
    try_light(built, folder)


def git(folder: Path) -> None:
    try_light(f"git+{REPOSITORY.as_uri()}#subdirectory=light", folder)


def hook(folder: Path) -> None:
    commit = run("git", "rev-parse", "HEAD", folder=REPOSITORY).strip()
    pre_commit = (sys.executable, "-m", "pre_commit")
    (site := folder / "site").mkdir()
    settings = {"repos": [{"repo": str(REPOSITORY), "rev": commit, "hooks": [{"id": "stepsight-no-model"}]}]}
    (site / ".pre-commit-config.yaml").write_text(json.dumps(settings))
    broken_site(site)
    run("git", "init", folder=site)
    run("git", "add", ".", folder=site)
    cost = timed(*pre_commit, "install-hooks", folder=site, PRE_COMMIT_HOME=str(folder / "hooks"))
    report(next(folder.glob("hooks/*/py_env*")), cost)
    expect("gone.jpg", run(*pre_commit, "run", folder=site, status=1, PRE_COMMIT_HOME=str(folder / "hooks")))


def full(folder: Path) -> None:
    run(sys.executable, "-m", "build", "--outdir", folder, REPOSITORY, folder=folder)
    built, target = next(folder.glob("*.whl")), folder / "target"
    expect_every_file(built)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, built, folder=folder)
    where = "import stepsight; print(stepsight.__file__)"
    expect(str(target), run(sys.executable, "-c", where, folder=folder, PYTHONPATH=str(target)))
    run(sys.executable, "-m", "stepsight", "demo", folder=folder, PYTHONPATH=str(target))


def main() -> None:
    trials = {trial.__name__: trial for trial in (wheel, git, hook, full)}
    for name in sys.argv[1:] or trials:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            trials[name](Path(scratch))


if __name__ == "__main__":
    main()

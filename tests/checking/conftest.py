import os
import subprocess
from html import escape
from itertools import count

import pytest
from sites import scene


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A repository with three photos, as the working folder."""
    subprocess.run(["git", "init", "-q", "-b", "main", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    for letter in "abc":
        scene(tmp_path / f"{letter}.jpg", letter, size=(160, 120))
    return tmp_path


@pytest.fixture
def commit(site):
    """Commits everything, a day after the last time."""
    days = count(1)

    def run():
        date = f"2024-01-{next(days):02}T12:00:00Z"
        env = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date, "GIT_CONFIG_GLOBAL": os.devnull}
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for command in (["add", "-A"], [*author, "commit", "-qm", date]):
            subprocess.run(["git", *command], env=env, check=True)

    return run


@pytest.fixture
def drawing(site):
    """Writes an SVG with these labels. Its words are known without reading any pixels."""

    def write(name, *labels):
        texts = "".join(f'<text x="9" y="{20 * row}">{escape(label)}</text>' for row, label in enumerate(labels, 1))
        (site / name).write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{texts}</svg>', encoding="utf-8")

    return write

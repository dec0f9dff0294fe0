"""llama.cpp's server with SmolVLM. The model is too small to be right, so these test only the protocol."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from mock_judge import write_guides

PROGRAM = shutil.which(os.environ.get("LLAMA_SERVER") or "llama-server")
TOOL = Path(__file__).parents[2] / "tools" / "judge_server.py"
KEY = "key-of-the-test"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.network,
    pytest.mark.skipif(not PROGRAM, reason="llama-server is not installed"),
]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    """The options that name it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    folder = tmp_path_factory.mktemp("llama")
    command = [sys.executable, TOOL, "--llama-server", PROGRAM, "--port", port, "--api-key", KEY, "--threads", "1"]
    with (folder / "log").open("wb") as log:
        environment = os.environ | {"STEPSIGHT_CACHE": str(folder)}
        process = subprocess.Popen([*command, "--ctx-size", "2048"], stdout=log, stderr=log, env=environment)
    try:
        while True:
            assert process.poll() is None, (folder / "log").read_text()
            with suppress(OSError), build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health", timeout=5):
                break
            time.sleep(0.3)
        yield "--judge", f"http://127.0.0.1:{port}/v1", "--judge-model", "smolvlm-256m"
    finally:
        process.kill()
        process.wait()


def test_it_answers_in_the_schema_and_the_answer_is_cached(run, llama, monkeypatch):
    monkeypatch.setenv("STEPSIGHT_JUDGE_KEY", KEY)
    guides = write_guides(Path("g.jsonl"), (["red", "green"], [], ["green"]))
    first, second = (run("place", guides, *llama, model="fakes:ColourModel", live=False) for _ in range(2))
    assert (first.exit_code, [row["judged"] for row in first.rows]) == (0, [True]), first.stderr
    assert "1 request sent" in first.stderr and "1 answered from the cache" in second.stderr
    assert second.rows == first.rows


def test_a_wrong_key(run, rolls, llama, monkeypatch):
    monkeypatch.setenv("STEPSIGHT_JUDGE_KEY", "another")
    result = run("place", rolls(), *llama, live=False)
    assert result.exit_code == 2 and "check STEPSIGHT_JUDGE_KEY" in result.errors[0]


def test_a_guide_that_overflows_its_context(run, llama, monkeypatch):
    monkeypatch.setenv("STEPSIGHT_JUDGE_KEY", KEY)
    guides = write_guides(Path("g.jsonl"), (["1 2 3 " * 1000, "green"], [], ["green"]))
    result = run("place", guides, *llama, model="fakes:ColourModel", live=False)
    assert (result.exit_code, result.steps) == (2, [2]) and "a longer context" in result.errors[0]

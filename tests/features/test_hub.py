"""Downloads, by the real hub client, from a stand-in for the hub on the loopback address."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_hub_download

from stepsight.errors import StepsightError
from stepsight.features.hub import PINS, Pin, Pretrained, locate

NAME, OLD, NEW = "maker/model", "a" * 40, "b" * 40
FILES = ("config.json", "model.safetensors", "tokenizer.json", "pytorch_model.bin")


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")[3:] or ["revision", "main"]
        commit = self.server.revisions.get(parts[1])
        if not commit:
            self.send_error(404)
            return
        listing = [{"type": "file", "path": file, "size": 40, "oid": _digest(commit, file)} for file in FILES]
        bodies = {"revision": json.dumps({"id": NAME, "sha": commit}), "tree": json.dumps(listing), "resolve": commit}
        self.send_response(200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", _digest(commit, parts[-1]))
        self.send_header("Content-Length", str(len(bodies[parts[0]])))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(bodies[parts[0]].encode())

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def _digest(commit, file):
    return hashlib.sha1(f"{commit}{file}".encode()).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.revisions, server.requests = {"main": NEW, NEW: NEW, OLD: OLD}, []
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def pinned(monkeypatch):
    monkeypatch.setitem(PINS, NAME, Pin(OLD, ("tokenizer.json",)))


def in_a_new_run():
    return locate.__wrapped__(NAME)


def fetch_as_another_program(*files, revision=None):
    for file in files:
        hf_hub_download(NAME, file, revision=revision)


def test_the_pinned_revision_is_fetched_once_and_no_pickle(hub, pinned, caplog):
    model = in_a_new_run()
    assert {file.name: file.read_text() for file in model.folder.iterdir()} == dict.fromkeys(FILES[:3], OLD)
    hub.requests.clear()
    assert in_a_new_run() == model
    assert not hub.requests
    assert "may differ" not in caplog.text


@pytest.mark.parametrize("others", [{}, {OLD: NEW}], ids=["refuses the revision", "answers with main"])
def test_a_mirror_of_the_main_branch_serves_with_a_warning(hub, pinned, caplog, others):
    hub.revisions = {"main": NEW, NEW: NEW} | others
    model = in_a_new_run()
    assert model.revision == (model.folder / "tokenizer.json").read_text() == NEW
    assert "results may differ" in caplog.text


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_half_filled_cache_is_completed(hub, monkeypatch, is_pinned):
    if is_pinned:
        monkeypatch.setitem(PINS, NAME, Pin(NEW, ("tokenizer.json",)))
    fetch_as_another_program("config.json", "model.safetensors")
    assert (in_a_new_run().folder / "tokenizer.json").is_file()
    hub.requests.clear()
    (in_a_new_run().folder / "tokenizer.json").unlink()
    assert not hub.requests
    assert (in_a_new_run().folder / "tokenizer.json").is_file()


def test_without_the_hub_only_a_whole_copy_serves(hub, pinned, caplog):
    fetch_as_another_program(*FILES[:3])
    hub.revisions = {}
    (tokenizer := in_a_new_run().folder / "tokenizer.json").unlink()
    assert tokenizer.parent.name == NEW
    assert "results may differ" in caplog.text
    with pytest.raises(StepsightError, match="cannot download it"):
        in_a_new_run()


@pytest.mark.network
def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    from stepsight.features.torch_runtime import load

    shutil.copy(locate("sentence-transformers/all-MiniLM-L6-v2").folder / "config.json", tmp_path)
    with pytest.raises(StepsightError, match="tokenizer's files"):
        load("AutoTokenizer", Pretrained("mine", tmp_path, ""))

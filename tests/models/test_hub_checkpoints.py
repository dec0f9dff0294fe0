"""`--model owner/name`, by the real hub client, from a stand-in for the hub on the loopback address."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

from stepsight.errors import StepsightError
from stepsight.models import load_model
from stepsight.models.checkpoint import downloaded_checkpoint

CHECKPOINT = Path(__file__).parents[1] / "released/stored/checkpoints/ordered"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path.rpartition("/")[2]) if self.path.startswith("/maker/model/") else None
        self.send_response(200 if body else 404)
        if not body:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET" and body:
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    downloaded_checkpoint.cache_clear()
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {name: (CHECKPOINT / name).read_bytes() for name in ("config.json", "model.safetensors")}
        server.requests, address = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_it_loads_the_same_weights_as_the_folder(hub):
    np.testing.assert_equal(load_model("maker/model").weights, load_model(CHECKPOINT).weights)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "bert"}, "^maker/model: not a checkpoint"),
        ({"stepsight_checkpoint": 1, "model": "some_module:Model", "settings": {}}, "would import some_module:Model"),
    ],
)
def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub, config, message):
    hub.files["config.json"] = json.dumps(config).encode()
    with pytest.raises(StepsightError, match=message):
        load_model("maker/model")
    assert not any("safetensors" in path for path in hub.requests)


def test_a_name_that_is_not_there(hub):
    with pytest.raises(StepsightError, match="neither a folder nor a checkpoint"):
        load_model("maker/other")


def test_a_slip_in_a_local_path_is_not_sent(hub):
    Path("runs").mkdir()
    with pytest.raises(StepsightError, match="unknown model 'runs/tmge'"):
        load_model("runs/tmge")
    assert hub.requests == []

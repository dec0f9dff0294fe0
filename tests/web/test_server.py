import http.client
import mimetypes
import os
import queue
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from camera import PAGE
from fastapi.testclient import TestClient
from tabs import Tab

from stepsight.errors import StepsightError
from stepsight.web.server import serve as serve_for_ever


@pytest.fixture
def tab(guide):
    return Tab.of(guide)


def requests(tab):
    return [("GET", "/api/state"), ("GET", f"/pictures/{tab.photo('a.jpg')['id']}"), ("POST", "/api/save")]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "example.org"},
        {"Host": "127.0.0.1.example.org"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_origins_and_hosts_are_refused(guide, tab, headers):
    tab.client.params = {"token": tab.token, "revision": tab.state["revision"]}
    assert [tab.client.request(*request, headers=headers).status_code for request in requests(tab)] == [403] * 3
    assert guide.read_text() == PAGE
    assert [tab.client.request(*request).status_code for request in requests(tab)] == [204, 200, 200]


@pytest.mark.parametrize("secret", [{}, {"token": ""}, {"token": "é" * 48}, {"ticket": ""}])
def test_nothing_is_shown_or_saved_without_the_secret(guide, tab, secret):
    tab.client.params = secret | {"revision": tab.state["revision"]}
    for request in [*requests(tab), ("GET", "/"), ("GET", "/index.html"), ("GET", "/frames/0")]:
        response = tab.client.request(*request)
        assert response.status_code == 403 and "whole address" in response.text
    assert guide.read_text() == PAGE


def test_the_browser_is_started_with_an_address_that_works_once(guide, monkeypatch):
    opened, answers = queue.Queue(), []

    def run(server, sockets):
        client, url = TestClient(server.config.app), opened.get(timeout=30)
        answers.extend([url, client.get(url), client.get(url)])

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("uvicorn.Server.run", run)
    serve_for_ever(guide, guide.with_name("roll"), model="fakes:ColourModel")
    url, first, second = answers
    assert (first.status_code, second.status_code) == (200, 403) and first.url.params["token"] not in url


@pytest.mark.parametrize("path", ["/pictures/4", "/pictures/../kite.md", "/../app.py", "/%2e%2e/app.py", "/{}"])
def test_only_the_given_files_are_served(guide, serve, path):
    address = urlsplit(serve())
    connection = http.client.HTTPConnection(address.netloc)  # httpx would tidy the path
    connection.request("GET", f"{path.format(guide)}?{address.query}")
    assert connection.getresponse().status == 404
    connection.close()


def test_a_file_that_the_guide_passes_off_as_a_photo_is_not_served(guide):
    guide.with_name("notes.jpg").write_text("private words")
    guide.write_text(f"{PAGE}\n![](notes.jpg)\n")
    tab = Tab.of(guide)
    response = tab.get(f"/pictures/{tab.photo('notes.jpg')['id']}")
    assert response.status_code == 422 and "private" not in response.text


@pytest.mark.parametrize(
    ("action", "body", "status"),
    [
        ("pin", {"picture": "4"}, 404),
        ("pin", {"step": "3"}, 404),
        ("pin", {"picture": -1}, 422),
        ("pin", {"picture": "0" * 40_000}, 413),
        ("replace", {"old": "4"}, 404),
        ("pick", {"step": "0", "sample": 0}, 404),
        ("retouch", {"crop": [0, 0, 2, 1]}, 422),
    ],
)
def test_a_bad_request_changes_nothing(tab, action, body, status):
    assert tab.send(action, **{"picture": tab.photo("a.jpg")["id"]} | body).status_code == status
    assert not tab.look().state["canUndo"]


@pytest.mark.slow
def test_the_command_listens_on_loopback_only_and_names_unsaved_pins_on_ctrl_c(guide):
    command = [sys.executable, "-m", "stepsight", "serve", guide, guide.with_name("roll"), "--no-browser"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    with subprocess.Popen(
        [*command, "--model", "fakes:ColourModel"],
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx.Client(base_url=url.partition("?")[0], trust_env=False, timeout=60) as client:
                assert "Check these first" in client.get(url).text
                query = dict(httpx.URL(url).params)
                state = client.get("api/state", params=query).json()
                pin = {"picture": state["photos"][0]["id"], "step": state["steps"][0]["id"]}
                client.post("api/pin", params=query | {"revision": state["revision"]}, json=pin)
            assert {found.laddr.ip for found in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
        finally:
            process.send_signal(signal.SIGINT)
        (line,) = process.stderr.read().splitlines()
        assert "corrections not saved: 1. Run the same command" in line and process.wait() == 0


def test_a_port_in_use_gets_one_line(guide):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(StepsightError, match="choose another"):
        serve_for_ever(guide, guide.with_name("roll"), model="fakes:ColourModel", port=taken.getsockname()[1])


@pytest.mark.parametrize("body", [b'{"picture": NaN}', b'{"picture": "", "crop": [NaN, 0, 1, 1]}', b"{"])
def test_what_is_no_number_is_refused(tab, body):
    tab.client.params = {"token": tab.token, "revision": tab.state["revision"]}
    response = tab.client.post("/api/retouch", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422 and isinstance(response.json()["detail"], str)


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(tab, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    assert tab.get("/main.js").headers["content-type"].startswith("text/javascript")

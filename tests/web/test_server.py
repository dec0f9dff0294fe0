import http.client
import mimetypes
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from camera import PAGE, photos_by_step, scene
from videos import stays, write_video

from stepsight.errors import StepsightError
from stepsight.web.server import serve as serve_for_ever


@pytest.fixture
def client(serve):
    with httpx.Client(base_url=serve(), trust_env=False) as client:
        yield client


def steps(response):
    return {photo["name"]: photo["step"] for photo in response.json()["photos"]}


def test_a_pin_moves_the_other_photos(guide, serve, monkeypatch):
    monkeypatch.setattr("stepsight.models.base._COVER", 3.0)  # a model that is sure that each step has a photo
    guide.write_text("1. Paint it red.\n2. Paint it red again.\n")
    scene("red", 1).save(guide.with_name("roll") / "a.jpg")
    with httpx.Client(base_url=serve(), trust_env=False) as client:
        for step in (0, 1):
            moved = steps(client.post("/api/pin", json={"photo": 0, "step": step}))
            assert (moved["a.jpg"], moved["b.jpg"]) == (step, 1 - step)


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
def test_other_origins_and_hosts_are_refused(guide, client, headers):
    requests = [("POST", "/api/save"), ("GET", "/api/state"), ("GET", "/photos/0")]
    assert [client.request(*request, headers=headers).status_code for request in requests] == [403] * 3
    assert guide.read_text() == PAGE
    assert [client.request(*request).status_code for request in requests] == [200] * 3


@pytest.mark.parametrize(
    "path", ["/photos/4", "/photos/-1", "/photos/../kite.md", "/../app.py", "/%2e%2e/app.py", "/{}"]
)
def test_only_the_given_files_are_served(guide, serve, path):
    connection = http.client.HTTPConnection(serve().removeprefix("http://"))  # httpx would tidy the path
    connection.request("GET", path.format(guide))
    assert connection.getresponse().status == 404
    connection.close()


def test_a_file_that_the_guide_passes_off_as_a_photo_is_not_served(guide, serve):
    guide.with_name("notes.jpg").write_text("private words")
    guide.write_text(f"{PAGE}\n![](notes.jpg)\n")
    response = httpx.get(f"{serve()}/photos/4", trust_env=False)
    assert response.status_code == 422 and "private" not in response.text


@pytest.mark.parametrize(
    ("body", "status"),
    [({"photo": 4}, 404), ({"photo": 0, "step": 3}, 404), ({"photo": -1}, 422), ({"photo": "0" * 2000}, 413)],
)
def test_a_bad_pin_changes_nothing(client, body, status):
    assert client.post("/api/pin", json=body).status_code == status
    assert not client.get("/api/state").json()["canUndo"]


def test_a_page_edited_meanwhile_is_not_overwritten_and_pins_survive_reading_it_again(guide, client):
    client.post("/api/pin", json={"photo": 2, "step": 1})
    edited = PAGE.replace("## 1.", "## 0. Buy paint\n\nAny will do.\n\n## 1.")
    guide.write_text(edited)
    assert client.post("/api/save").status_code == 409
    assert guide.read_text() == edited
    assert steps(client.post("/api/reread"))["c.jpg"] == 2
    assert client.post("/api/save").json()["saved"]
    assert photos_by_step(guide) == [[], ["b.jpg"], ["c.jpg", "d.jpg"], ["a.jpg"]]


def test_a_second_save_takes_the_place_of_the_first(guide, serve):
    with httpx.Client(base_url=serve(guide.with_name("img")), trust_env=False) as client:
        client.post("/api/save")
        assert not client.post("/api/pin", json={"photo": 0, "step": 0}).json()["saved"]
        client.post("/api/save")
    linked = photos_by_step(guide)
    assert list(map(len, linked)) == [2, 1, 0]
    assert {file.name for file in guide.with_name("img").iterdir()} == {name for step in linked for name in step}


@pytest.mark.slow
def test_the_command_listens_on_loopback_only_and_stops_on_ctrl_c(guide):
    command = [sys.executable, "-m", "stepsight", "serve", guide, guide.with_name("roll"), "--no-browser"]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen(
        [*command, "--model", "fakes:ColourModel"],
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline())[0]
            assert "Check these first" in httpx.get(url, trust_env=False, timeout=60).text
            assert {found.laddr.ip for found in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_port_in_use_gets_one_line(guide):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(StepsightError, match="choose another"):
        serve_for_ever(guide, guide.with_name("roll"), model="fakes:ColourModel", port=taken.getsockname()[1])


@pytest.mark.parametrize("body", [b'{"photo": NaN}', b'{"photo": 0, "step": Infinity}', b'{"photo": "\\ud800"}', b"{"])
def test_what_is_no_number_is_refused(client, body):
    response = client.post("/api/pin", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422 and isinstance(response.json()["detail"], str)


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(client, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    assert client.get("/main.js").headers["content-type"].startswith("text/javascript")


def test_a_picked_frame_moves_the_other_stills_and_outlasts_a_change_of_the_page(guide, serve):
    guide.write_text(PAGE.replace("green", "red"))
    video = write_video(guide.with_name("job.mp4"), stays(("red", 3), ("red", 3), ("blue", 2)))

    def stills(response):
        return [(still["sample"], still["pinned"]) for still in response.json()["film"]["stills"]]

    with httpx.Client(base_url=serve(guide.with_name("img"), video), trust_env=False) as client:
        assert stills(client.get("/api/state")) == [(10, False), (22, False), (31, False)]
        assert stills(client.post("/api/pick", json={"step": 0, "sample": 14}))[:2] == [(14, True), (None, False)]
        for body in ({"step": 3, "sample": 0}, {"step": 0, "sample": 32}):
            assert client.post("/api/pick", json=body).status_code == 404
        assert client.get("/frames/32").status_code == 404
        guide.write_text(guide.read_text().replace("## 1.", "## 0. Sand it\n\nGently.\n\n## 1."))
        assert stills(client.post("/api/reread"))[1] == (14, True)
        video.unlink()
        assert "no such video" in client.post("/api/save").json()["detail"]

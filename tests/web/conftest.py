import socket
import threading

import pytest
import uvicorn
from camera import project
from fakes import ColourModel

from stepsight.api.footage import watch
from stepsight.api.place import Placing
from stepsight.errors import fail
from stepsight.placing.assets import assets_in
from stepsight.placing.page_edit import PageEdit
from stepsight.web.app import make_app
from stepsight.web.session import Session


@pytest.fixture
def guide(tmp_path):
    return project(tmp_path)[0]


@pytest.fixture
def serve(guide):
    """Starts the real server on the guide as it then is, and returns its address."""
    servers = []

    def start(assets=None, video=None):
        placing = Placing(ColourModel(), "colours")
        session = Session(
            lambda: PageEdit(str(guide), assets_in(assets, False)),
            lambda edit: placing.roll(edit, [] if video else [str(guide.with_name("roll"))], fail),
            lambda edit: placing.film(
                edit.guides, watch([str(video)] if video else [], False, False, placing.model, fail)
            ),
        )
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(make_app(session), log_level="warning", ws="none"))
        servers.append((server, threading.Thread(target=server.run, args=[[listener]])))
        servers[-1][1].start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    yield start
    for server, thread in servers:
        server.should_exit = True
        thread.join()

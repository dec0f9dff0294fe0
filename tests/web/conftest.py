import socket
import threading

import pytest
import uvicorn
from camera import project
from tabs import start_app


@pytest.fixture
def guide(tmp_path):
    return project(tmp_path)[0]


@pytest.fixture
def serve(guide):
    """Starts the real server on the guide as it then is, and returns the address that it would print."""
    servers = []

    def start(**options):
        app, token = start_app(guide, **options)
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
        servers.append((server, threading.Thread(target=server.run, args=[[listener]])))
        servers[-1][1].start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"

    yield start
    for server, thread in servers:
        server.should_exit = True
        thread.join()

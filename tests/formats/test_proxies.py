"""Downloads through a SOCKS proxy on the loopback address, which answers for every server itself."""

import os
import threading
from socketserver import StreamRequestHandler, TCPServer

import pytest

from stepsight.errors import StepsightError
from stepsight.formats.datasets.download import RemoteFile, fetch
from stepsight.formats.sites.remote import Downloads

ADDRESS = "http://127.0.0.1:1"


class Proxy(StreamRequestHandler):
    def handle(self):
        self.rfile.read(3)
        self.wfile.write(self.server.greeting)
        if self.rfile.read(10):
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nproxied")


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with TCPServer(("127.0.0.1", 0), Proxy) as server:
        server.greeting = b"\5\0"
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_data_sets_and_photos_come_through_it(proxy, tmp_path):
    assert fetch(ADDRESS, RemoteFile("a.json"), tmp_path).read_text() == "proxied"
    assert Downloads(tmp_path).fetch(f"{ADDRESS}/a.jpg").read_text() == "proxied"


def test_a_proxy_that_speaks_no_socks(proxy, tmp_path, caplog):
    proxy.greeting = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    proxy.handle_error = lambda *arguments: None
    with pytest.raises(StepsightError, match=r"a\.json: "):
        fetch(ADDRESS, RemoteFile("a.json"), tmp_path)
    assert Downloads(tmp_path).fetch(f"{ADDRESS}/a.jpg") is None
    assert "not examined" in caplog.text


def test_an_unknown_kind_of_proxy_is_named_without_its_password(proxy, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:secret@127.0.0.1:1")
    with pytest.raises(StepsightError, match="ALL_PROXY") as raised:
        fetch(ADDRESS, RemoteFile("a.json"), tmp_path)
    assert "secret" not in str(raised.value)

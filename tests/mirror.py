"""A stand-in for RecipeQA's server, on the loopback address."""

import hashlib
import importlib
import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from stepsight.formats.datasets.download import RemoteFile


def zipped(entries):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return stream.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.takes_ranges else 0
        server.requests.append((name, start))
        if name not in server.files or start >= len(server.files[name]):
            self.send_error(416 if name in server.files else 404)
            return
        body = server.files[name][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *arguments):
        pass


@contextmanager
def mirror(files, monkeypatch):
    """Makes it the official server, and `files` the official files. The next answers break off after `cuts` bytes."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.requests, server.cuts, server.takes_ranges = dict(files), [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        known = [
            RemoteFile(name, len(data), None if name.endswith(".zip") else hashlib.sha256(data).hexdigest())
            for name, data in files.items()
        ]
        module = importlib.import_module("stepsight.api.download")
        monkeypatch.setattr(module, "RECIPEQA_ADDRESS", server.url)
        monkeypatch.setattr(module, "RECIPEQA_FILES", known)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

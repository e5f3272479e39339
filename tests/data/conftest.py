import gzip
import struct
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from rl_tui.engine.data import Callbacks, DataSpec, Folders, load
from rl_tui.engine.data.datasets import download


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path / "data", tmp_path / "cache")


@pytest.fixture
def notices():
    return []


@pytest.fixture
def pool_of(folders, notices):
    def pool(data, **options):
        return load(DataSpec(str(data), **options), folders, Callbacks(notice=notices.append))

    return pool


@pytest.fixture
def saved(tmp_path):
    """Save an array as .npy, or named arrays as .npz."""

    def save(array=None, name="data", **arrays):
        path = tmp_path / f"{name}.{'npz' if arrays else 'npy'}"
        if arrays:
            np.savez(path, **arrays)
        else:
            np.save(path, array)
        return path

    return save


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def images(rng):
    return rng.integers(0, 256, (12, 6, 5), np.uint8)


@pytest.fixture
def idx():
    def encode(array, zipped=False):
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        content = header + array.astype(np.uint8).tobytes()
        return gzip.compress(content, mtime=0) if zipped else content

    return encode


@dataclass
class Site:
    url: str = ""
    files: dict = field(default_factory=dict)
    # For the next requests: a status, "cut", "half" or "wrong".
    faults: list = field(default_factory=list)
    retry_after: str | None = None  # sent with a status
    honours_range: bool = True
    requests: list = field(default_factory=list)
    bytes_sent: int = 0


@pytest.fixture(scope="session")
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site = self.server.site
            site.requests.append(self.path)
            fault = site.faults.pop(0) if site.faults else None
            content = site.files.get(self.path)
            if isinstance(fault, int) or content is None:
                self.send_response(fault if isinstance(fault, int) else 404)
                if site.retry_after:
                    self.send_header("Retry-After", site.retry_after)
                self.end_headers()
                return
            if site.honours_range and "Range" in self.headers:
                start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
                self.send_response(206)
                size, content = len(content), content[start:]
                self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
            else:
                self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            faulty = {"cut": b"", "half": content[: len(content) // 2], "wrong": content[::-1]}
            body = faulty.get(fault, content)
            site.bytes_sent += len(body)
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(autouse=True)
def site(server, private_folders, monkeypatch):
    """Every download goes to this server on the loopback interface."""
    server.site = Site(f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("RL_TUI_MIRROR", server.site.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))
    return server.site

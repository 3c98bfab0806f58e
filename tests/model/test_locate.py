import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from oidocli.errors import OidoError
from oidocli.model.locate import find_checkpoint

NAME = "small.nemo"
REPOSITORY = "maker/small"
CONTENT = b"weights" * 1000


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / NAME).write_bytes(CONTENT)
    return tmp_path / "models"


def test_the_option_wins_over_the_folder(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("OIDO_MODELS", str(folder))
    (tmp_path / "mine.nemo").touch()
    assert find_checkpoint(NAME, None, explicit=tmp_path / "mine.nemo") == tmp_path / "mine.nemo"
    assert find_checkpoint(NAME, None) == folder / NAME
    with pytest.raises(OidoError, match=r"typo\.nemo"):
        find_checkpoint(NAME, None, explicit=tmp_path / "typo.nemo")


def test_the_option_may_name_a_folder(folder):
    assert find_checkpoint(NAME, None, explicit=folder) == folder / NAME


def test_a_mistyped_folder_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("OIDO_MODELS", str(tmp_path / "typo"))
    with pytest.raises(OidoError, match=r"OIDO_MODELS is .*typo"):
        find_checkpoint(NAME, None)


def test_nowhere_to_look():
    with pytest.raises(OidoError, match=r"--model.*OIDO_MODELS"):
        find_checkpoint(NAME, None)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        found = self.path == f"/{REPOSITORY}/resolve/main/{self.server.files[0]}"
        self.send_response(self.server.status if found else 404)
        if not found:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(CONTENT).hexdigest())
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        if not self.path.startswith(f"/api/models/{REPOSITORY}/tree/"):
            self.do_HEAD()
            self.wfile.write(CONTENT)
            return
        entries = [{"type": "file", "path": f, "size": 1, "oid": "0"} for f in self.server.files]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(entries).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.files = [], 200, [NAME]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def find(hub, tmp_path):
    """The path or the message, from a new process: the hub's client reads its settings once."""
    code = (
        "from oidocli.model.locate import OidoError, find_checkpoint\n"
        f"try: print(find_checkpoint({NAME!r}, {REPOSITORY!r}))\n"
        "except OidoError as error: print(error)"
    )

    def find(**settings):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
            **settings,
        }
        return subprocess.check_output(
            [sys.executable, "-c", code], env=environment, text=True
        ).strip()

    return find


def test_downloads_once_and_only_what_the_folder_lacks(hub, find, folder, tmp_path):
    assert find(OIDO_MODELS=str(folder)) == str(folder / NAME)
    assert not hub.requests

    path = find(OIDO_MODELS=str(tmp_path))
    assert Path(path).read_bytes() == CONTENT

    hub.requests.clear()
    assert find() == path
    assert not hub.requests


def test_a_file_of_another_name_is_chosen_by_its_suffix(hub, find):
    hub.files = ["v2/other.nemo", "third.nemo", "README.md"]
    assert "2 that end in .nemo" in find()

    hub.files.remove("third.nemo")
    path = find()
    assert Path(path).read_bytes() == CONTENT
    hub.requests.clear()
    assert find() == path
    assert not hub.requests


@pytest.mark.parametrize(("status", "offline"), [(403, "0"), (404, "0"), (200, "1")])
def test_a_failed_download_names_the_other_ways(hub, find, status, offline):
    hub.status = status
    message = find(HF_HUB_OFFLINE=offline)
    assert message.startswith(f"Cannot download {NAME}")
    assert "--model" in message
    assert "OIDO_MODELS" in message
    assert "\n" not in message

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from model.nemo_files import TRANSDUCER
from support.command import fails, records, succeeds

from oidocli.errors import OidoError
from oidocli.model.locate import find_checkpoint
from oidocli.speech import FOLDER

NAME = "stt_en_conformer_transducer_small.nemo"


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_profile_builds_and_the_virtual_board_agrees_with_the_host(tmp_path, monkeypatch):
    Path(NAME).write_bytes(TRANSDUCER.read_bytes())
    monkeypatch.setenv("OIDO_MODELS", str(tmp_path))
    succeeds("build", "--profile", "transducer", "--no-firmware")
    notice = Path("build", "transducer", "NOTICE").read_text("utf-8")
    assert "NGC Terms of Use" in notice
    assert "https://api.ngc.nvidia.com/" in notice

    clip = FOLDER / "check.flac"
    (host,) = records("transcribe", clip)
    succeeds("flash", "virtual")
    (board,) = records("transcribe", clip, "--port", "virtual")
    assert host["words"]
    for key in ("text", "words", "digest"):
        assert board[key] == host[key]

    Path("words.txt").write_text("dado\n")
    assert "need a CTC model" in fails("transcribe", clip, "--hotwords", "words.txt")
    assert "need a CTC model" in fails(
        "build", "--profile", "transducer", "--commands", "words.txt"
    )
    Path("own.yaml").write_text("extends: transducer\nlanguage_model: {file: words.txt}\n")
    assert "takes no language model" in fails("build", "--profile", "own.yaml")


class Catalogue(BaseHTTPRequestHandler):
    """Redirects to the file, as NGC does."""

    def do_GET(self):
        self.server.requests += 1
        status, body, length = self.server.reply if self.path == "/signed" else (302, b"", 0)
        self.send_response(status)
        self.send_header("Location", "/signed")
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Catalogue) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/{NAME}", 0
        server.reply = 200, TRANSDUCER.read_bytes(), TRANSDUCER.stat().st_size
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_profile_with_an_address_downloads_once(server):
    Path("own.yaml").write_text(f"model:\n  file: {NAME}\n  url: {server.url}\n")
    assert server.url in succeeds("quantize", "--profile", "own.yaml").stderr
    succeeds("pack")
    assert server.requests == 2  # one redirect
    manifest = json.loads(Path("build", "own", "manifest.json").read_bytes())
    assert manifest["checkpoint"]["url"] == server.url


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((403, b"", 0), "answered 403"),
        ((200, b"<html>Sign in", 13), "what arrived is a web page"),
        ((200, TRANSDUCER.read_bytes()[:9000], 99_000), "Cannot download"),
    ],
    ids=["refused", "a page", "cut short"],
)
def test_a_failed_download_is_explained_and_not_kept(server, reply, words):
    good, server.reply = server.reply, reply
    with pytest.raises(OidoError, match=rf"(?s){words}.*{server.url}.*--model"):
        find_checkpoint(NAME, None, url=server.url)
    server.reply = good
    path = find_checkpoint(NAME, None, url=server.url)
    assert path.read_bytes() == TRANSDUCER.read_bytes()
    assert list(path.parent.iterdir()) == [path]

import functools
import hashlib
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from oidocli.bench import librispeech
from oidocli.errors import OidoError


@pytest.fixture
def corpus(tmp_path):
    root = tmp_path / "data" / "LibriSpeech"
    for speaker in range(4):
        chapter = root / "test-clean" / str(speaker) / "7"
        chapter.mkdir(parents=True)
        lines = f"{speaker}-7-0 HELLO {speaker}\r\n\r\n{speaker}-7-1 AGAIN\r\n"
        (chapter / f"{speaker}-7.trans.txt").write_bytes(lines.encode("utf-8-sig"))
        for index in range(2):
            (chapter / f"{speaker}-7-{index}.flac").write_text(f"audio {speaker} {index}")
    (root / "README.TXT").write_text("about")
    return root


@pytest.fixture
def served_archive(corpus, tmp_path, monkeypatch):
    archive = tmp_path / "test-clean.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(corpus, "LibriSpeech")
    known = librispeech.Archive(8, hashlib.sha256(archive.read_bytes()).hexdigest())
    monkeypatch.setitem(librispeech.ARCHIVES, "test-clean", known)

    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(librispeech, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield archive
        server.shutdown()


def test_a_split_is_downloaded_once(served_archive):
    first = librispeech.load_split("test-clean")
    served_archive.unlink()
    assert librispeech.load_split("test-clean") == first
    assert len(first) == 8
    assert (first[2].text, first[2].audio.read_text()) == ("HELLO 1", "audio 1 0")


def test_a_wrong_download_is_refused_and_not_kept(served_archive, oido_home):
    good = served_archive.read_bytes()
    served_archive.write_bytes(good[:-9])
    with pytest.raises(OidoError, match=r"wrong checksum.*--data"):
        librispeech.load_split("test-clean")
    assert {path.suffix for path in (oido_home / "cache" / "librispeech").iterdir()} <= {".lock"}

    served_archive.write_bytes(good)
    assert len(librispeech.load_split("test-clean")) == 8


def test_a_failed_download_names_the_other_way(served_archive):
    served_archive.unlink()
    with pytest.raises(OidoError, match=r"Cannot download test-clean.*--data"):
        librispeech.load_split("test-clean")


def test_data_may_be_the_split_or_either_folder_above_it(corpus):
    for data in (corpus.parent, corpus, corpus / "test-clean"):
        assert len(librispeech.load_split("test-clean", data)) == 8
    assert librispeech.choose_splits(None, corpus / "test-clean") == ["test-clean"]
    with pytest.raises(OidoError, match="no test-other folder"):
        librispeech.load_split("test-other", corpus / "test-clean")


def test_a_limit_spans_the_speakers(corpus):
    chosen = librispeech.load_split("test-clean", corpus, limit=4)
    assert [one.text for one in chosen] == [f"HELLO {speaker}" for speaker in range(4)]
    assert len(librispeech.load_split("test-clean", corpus, limit=99)) == 8


def test_missing_audio_is_an_error_rather_than_a_smaller_set(corpus):
    (corpus / "test-clean" / "2" / "7" / "2-7-1.flac").unlink()
    with pytest.raises(OidoError, match=r"2-7-1\.flac is missing"):
        librispeech.load_split("test-clean", corpus)

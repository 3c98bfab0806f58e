import string

import pytest
from board.wire import flash_with

from oidocli.board.client import connect
from oidocli.board.virtual import write_flash
from oidocli.engine import Engine
from oidocli.errors import OidoError
from oidocli.image.partitions import MODEL_OFFSET
from oidocli.words.lists import compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller


@pytest.fixture
def lists(tmp_path):
    """Several times as long as the board's ring."""
    (path := tmp_path / "list.txt").write_text("\n".join(f"Go to {n}" for n in range(500)))
    speller = Speller(string.ascii_lowercase, "en")
    return compile_words(WordSettings(hotwords=path, commands=path), speller)


def test_long_lists_travel_with_one_job(boot, image, host, clip, lists):
    engine = Engine(image)
    engine.use_words(lists)
    assert len(lists) > 50_000
    with connect(boot().url) as board:
        board.use_words(lists)
        assert board.transcribe(clip) == engine.transcribe(clip) != host.transcribe(clip)
        assert board.transcribe(clip[:0]).command.text is None
        board.use_words(b"")
        assert board.transcribe(clip) == host.transcribe(clip)


def test_half_written_lists_are_reported(boot, image, lists):
    after_image = MODEL_OFFSET + len(image) + -len(image) % 4096
    flash = write_flash(flash_with(image), {after_image: lists[:4096]})
    with pytest.raises(OidoError, match=r"lists of words.*oido flash"), connect(boot(flash).url):
        pass

import pytest

from oidocli.audio import read_audio
from oidocli.bench.librispeech import load_split
from oidocli.engine import Engine
from oidocli.image.reader import read_pieces
from oidocli.words.lists import compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller


@pytest.fixture(scope="session")
def image(default_build):
    return default_build.image


@pytest.fixture
def engine(image):
    return Engine(image)


@pytest.fixture(scope="session")
def speech(librispeech):
    """Hard real speech, as (samples, text)."""
    utterances = load_split("dev-other", librispeech, 40)
    return [(read_audio(one.audio), one.text.lower()) for one in utterances]


@pytest.fixture
def lists(image, tmp_path):
    def compile_lines(**settings):
        for kind in {"hotwords", "commands"} & set(settings):
            (tmp_path / kind).write_text("\n".join(settings[kind]), "utf-8")
            settings[kind] = tmp_path / kind
        return compile_words(WordSettings(**settings), Speller(read_pieces(image), "en"))

    return compile_lines

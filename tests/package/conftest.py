import shutil

import pytest

from oidocli.bench.scoring import score
from oidocli.engine import Engine
from oidocli.speech import CHECK_TEXT, check_clip


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def starter_cache(starter_build, oido_home):
    """Nothing is built, but the steps of `starter` are cached."""
    shutil.copytree(starter_build.home / "cache", oido_home / "cache")


@pytest.fixture(scope="session")
def heard(starter_build):
    """What the engine itself makes of the check clip with `starter`: nearly the right words."""
    transcript = Engine(starter_build.image).transcribe(check_clip())
    assert score([CHECK_TEXT], [transcript.text]).errors <= 2
    return transcript

import shutil

import pytest


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def warm_cache(int8_build, checkpoint, oido_home, monkeypatch):
    """The test checkpoint is found, and its int8 steps are cached."""
    shutil.copytree(int8_build.home / "cache", oido_home / "cache")
    monkeypatch.setenv("OIDO_MODELS", str(checkpoint.parent))


@pytest.fixture
def built(warm_cache, tmp_path):
    """./build/int8, as the last build."""
    from oidocli.pipeline import steps
    from oidocli.pipeline.recipe import Recipe

    return steps.build(Recipe("int8"), firmware=False).folder


@pytest.fixture
def clip():
    from oidocli.speech import FOLDER

    return FOLDER / "check.flac"

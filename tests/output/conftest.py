import hashlib
from functools import cache

import pytest
from support.random_model import random_conformer
from support.small_image import image_of

from oidocli.engine import inspect_image
from oidocli.pipeline.folder import MODEL, Manifest, Origin, destination
from oidocli.profile.names import DEFAULT

STREAM = {"streaming": True, "chunk_frames": 16, "look_ahead_frames": 16}


@cache
def _image(streaming):
    return image_of(random_conformer(), **(STREAM if streaming else {"window_seconds": 2}))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a small random model the build that commands find, and returns its image."""

    def install(*, streaming=True):
        monkeypatch.chdir(tmp_path)
        image, folder = _image(streaming), destination(DEFAULT)
        folder.mkdir(parents=True)
        (folder / MODEL).write_bytes(image)
        identity = len(image), hashlib.sha256(image).hexdigest(), inspect_image(image).image_id
        Manifest("0", "small", "", {}, Origin("random", ""), "bundled", 0, *identity).write(folder)
        return image

    return install

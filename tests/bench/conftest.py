import wave

import numpy as np
import pytest


@pytest.fixture
def record(tmp_path):
    """Writes a short WAV file of seeded noise."""

    def record(name, seed=0, length=1_600):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(np.random.default_rng(seed).integers(-999, 999, length, "<i2"))
        return path

    return record

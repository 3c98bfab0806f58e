import wave

import numpy as np
import pytest

from oidocli.errors import OidoError
from oidocli.pipeline import calibration


def record(path, seconds, level=1000):
    path.parent.mkdir(exist_ok=True)
    samples = np.random.default_rng(len(path.name)).normal(0, level, int(16000 * seconds))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


def test_long_files_are_cut_and_other_files_ignored(tmp_path):
    record(tmp_path / "inner" / "LONG.WAV", 40)
    record(tmp_path / "silent.wav", 5, level=0)
    (tmp_path / "._LONG.WAV").write_text("macOS's metadata")
    (tmp_path / "notes.txt").write_text("no audio")
    assert [round(len(clip) / 16000) for clip in calibration.read_clips(tmp_path)] == [13, 13, 13]


def test_a_large_folder_gives_the_same_bounded_sample_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "MOST_SECONDS", 35)
    for index in range(1, 9):
        record(tmp_path / f"{'a' * index}.wav", 10)
    first, second = (np.concatenate(calibration.read_clips(tmp_path)) for _ in range(2))
    assert len(first) == 35 * 16000
    assert np.array_equal(first, second)


def test_too_little_speech_is_refused(tmp_path):
    with pytest.raises(OidoError, match="is not a folder"):
        calibration.read_clips(tmp_path / "gone")
    with pytest.raises(OidoError, match="no audio files"):
        calibration.read_clips(tmp_path)
    record(tmp_path / "a.wav", 4)
    with pytest.raises(OidoError, match="holds 4 s of sound, and calibration needs 30 s"):
        calibration.read_clips(tmp_path)

"""What the other commands make of a streaming image."""

import pytest
from support.command import records, succeeds
from support.random_model import random_conformer
from support.small_image import integer_model_of, packed, speech

from oidocli.engine import Engine
from oidocli.speech import FOLDER


@pytest.mark.parametrize("samples", [20_479, 20_480, 20_481, 48_000])
def test_the_self_test_gives_the_words_of_all_its_steps(samples):
    stream = {"streaming": True, "chunk_frames": 16, "look_ahead_frames": 0}
    clip = speech()[:samples]
    engine = Engine(packed(integer_model_of(random_conformer(), **stream), clip))
    results = list(engine.results([clip]))
    assert sum(bool(result.text) for result in results) > 1
    assert engine.self_test() == engine.transcribe(clip)
    assert list(engine.results([clip])) == results


def test_inspect_gives_a_streams_steps(install):
    install()
    assert records("inspect")[0]["streaming"] == {
        "chunk_seconds": 0.64,
        "look_ahead_seconds": 0.64,
        "left_seconds": 5.12,
    }
    assert "chunk 0.64 s, look-ahead 0.64 s" in succeeds("inspect").stdout


def test_a_streams_text_is_late_by_its_last_steps_alone(install, xtensa_tools):
    install()
    [speed] = records("bench", "speed", FOLDER / "check.flac")
    assert speed["digests"] == [records("transcribe", FOLDER / "check.flac")[0]["digest"]]
    assert 0 < speed["final_text_seconds"] < speed["rtf"] * speed["audio_seconds"] / 2
    assert speed["paper_rtf"] is None

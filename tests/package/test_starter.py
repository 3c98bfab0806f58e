"""A new user's first commands, with no build, no checkpoint and no hub."""

import shutil
from pathlib import Path

from support.command import fails, records, succeeds

from oidocli.audio import SAMPLE_RATE
from oidocli.corpus.noise import load_sounds
from oidocli.engine import Engine
from oidocli.speech import FOLDER

CLIP = FOLDER / "check.flac"


def test_with_nothing_built_the_starter_transcribes_and_leaves_no_build(starter_cache, heard):
    done = succeeds("transcribe", CLIP)
    assert done.stdout == heard.text + "\n"
    assert "`starter` model. For the accurate one, run `oido build`.\n" in done.stderr
    asked = succeeds("transcribe", CLIP, "--profile", "starter")
    assert (asked.stdout, asked.stderr) == (done.stdout, "Profile starter, on the host.\n")
    assert not list(Path().iterdir())
    assert "Run `oido build`" in fails("flash", "virtual")


def test_the_starter_never_stands_in_for_another_model(starter_cache):
    message = fails("build")
    assert all(way in message for way in ("--model", "OIDO_MODELS", "--profile starter"))
    assert not Path("build").exists()
    assert "has not been built" in fails("transcribe", CLIP, "--profile", "int8-lm")

    Path("mine.yaml").write_text("extends: starter")
    succeeds("build", "--profile", "mine.yaml")
    assert records("transcribe", CLIP)[0]["profile"] == "mine"
    shutil.rmtree("build")
    assert "There is no build" in fails("transcribe", CLIP)


def test_the_starter_finds_no_words_in_noises_that_it_never_heard(starter_build, shared):
    engine = Engine(starter_build.image)
    for noise in load_sounds(shared / "data/noise"):
        assert engine.transcribe(noise[: 30 * SAMPLE_RATE]).text == ""

"""The `spanish` profile, on a small random model in the authors' layout."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from model.nemo_files import tnm_sized_tensors
from support.command import fails, records, succeeds
from support.packed_files import SPANISH_PIECES, random_gru, write_tlm, write_tnm

from oidocli import speech
from oidocli.bench.scoring import score
from oidocli.engine import Engine
from oidocli.errors import OidoError
from oidocli.model.checkpoint import load_checkpoint
from oidocli.pipeline import terms
from oidocli.pipeline.additions import Additions
from oidocli.pipeline.folder import Build
from oidocli.pipeline.recipe import Recipe
from oidocli.quantize.language import Fusion
from oidocli.simulator.chip import SimulatedChip

CLIP = speech.LANGUAGES["es"].folder / "check.flac"
# A random model says few things, so every one of them has an accent.
PIECES = [*(f"{mark}ñ{vowel}" for mark in (" ", "") for vowel in "áéíóúü"), *[" año"] * 27]


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OIDO_MODELS", str(tmp_path))
    statistics = np.full(80, -9.0), np.full(80, 3.0)
    tensors = tnm_sized_tensors(len(PIECES))
    write_tnm(Path("oido_es.tnm"), tensors, PIECES, statistics=statistics, streaming=(32, 128))
    write_tlm(Path("oido_es.tlm"), *random_gru(len(PIECES)), weight=30, bonus=150)


def test_the_profile_builds_and_every_device_gives_the_same_accents(xtensa_tools):
    done = succeeds("build", "--profile", "spanish", "--accept-terms", "--no-firmware")
    assert "No commercial use" in done.stderr
    assert "may not be a model for the language `es`" in done.stderr
    build = Build.find()
    assert build.manifest.language == "es"
    assert speech.known_answer_clip("es").tobytes() in build.read_image()
    weights, clip, language = (build.folder / "NOTICE").read_text("utf-8").split("\n\n")[1:]
    for part, name in ((weights, "oido_es.tnm"), (language, "oido_es.tlm")):
        for fact in (name, "Sánchez", "lokutor-ai/", "CC-BY-NC-SA-4.0", "No commercial use"):
            assert fact in part
    assert "eSpeak" in clip

    (host,) = records("transcribe", CLIP)
    assert "ñ" in host["text"]
    assert set(host["text"]) <= set("".join(PIECES))
    assert [word["text"] for word in host["words"]] == host["text"].split()
    assert succeeds("transcribe", CLIP).stdout.strip() == host["text"]
    succeeds("flash", "virtual")
    (board,) = records("transcribe", CLIP, "--port", "virtual")
    chip = SimulatedChip(build.read_image()).run(speech.check_clip("es")).transcript
    assert (board["text"], board["digest"]) == (host["text"], host["digest"])
    assert (chip.text, chip.digest) == (host["text"], host["digest"])


def test_nothing_is_fetched_or_built_before_the_terms_are_accepted():
    Path("oido_es.tnm").unlink()
    for command in ("build", "quantize", "pack"):
        assert "--accept-terms" in fails(command, "--profile", "spanish")
    assert not Path("build").exists()


@pytest.mark.parametrize("answer", [True, False])
def test_a_terminal_is_asked(monkeypatch, capsys, answer):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(terms.typer, "confirm", lambda *_, **__: answer)
    try:
        terms.require_acceptance(Recipe("spanish").source, accepted=False)
    except OidoError:
        assert not answer
    else:
        assert answer
    assert "No commercial use" in capsys.readouterr().err


def test_a_renamed_copy_keeps_its_language_and_its_terms():
    Path("oido_es.tnm").rename("copia (1).tnm")
    assert "--accept-terms" in fails("build", "--model", "copia (1).tnm")
    assert "--profile spanish" in fails("build", "--model", "copia (1).tnm", "--accept-terms")
    succeeds("quantize", "--profile", "int8", "--model", "copia (1).tnm", "--accept-terms")
    succeeds("pack")
    manifest = json.loads(Path("build", "int8", "manifest.json").read_bytes())
    assert (manifest["language"], manifest["checkpoint"]["licence"]) == ("es", "CC-BY-NC-SA-4.0")


def test_another_tnm_has_no_terms_of_that_model():
    write_tnm(Path("nemo4.tnm"), tnm_sized_tensors(27), SPANISH_PIECES[:27], bits=4)
    succeeds("build", "--profile", "int8", "--model", "nemo4.tnm", "--no-firmware")
    manifest = Build.find().manifest
    assert (manifest.language, manifest.checkpoint.licence) == ("en", None)


def fusion_of(recipe):
    return Additions(recipe).language_model(load_checkpoint(recipe.checkpoint))[1]


def test_the_language_models_own_settings_yield_to_a_profiles():
    assert fusion_of(Recipe("spanish")) == Fusion(beam=4, weight=0.3, prior=0, bonus=1.5)
    Path("own.yaml").write_text("extends: spanish\nlanguage_model: {weight: 0.5, beam: 6}\n")
    assert fusion_of(Recipe("own.yaml")) == Fusion(beam=6, weight=0.5, prior=0, bonus=1.5)


def test_the_language_model_is_looked_for_beside_the_model(monkeypatch):
    monkeypatch.delenv("OIDO_MODELS")
    recipe = Recipe("spanish", Path("oido_es.tnm").rename("mine.tnm"))
    assert fusion_of(recipe).weight == 0.3
    Path("oido_es.tlm").unlink()
    with pytest.raises(OidoError, match=r"(?s)oido_es\.tlm.*mine\.tlm.*language_model: null"):
        fusion_of(recipe)


def test_a_language_model_whose_opening_class_is_no_piece():
    """It favours whichever class it has just read, and the opening one as if it were piece 7."""
    count = len(PIECES)
    embedding = np.eye(count)[[*range(count), 7]]
    zeros = np.zeros((count, count))
    update = np.repeat([0, -20, 0], count)
    layers = [
        (np.vstack([zeros, zeros, 5 * np.eye(count)]), update),
        (np.vstack([zeros] * 3), 0 * update),
        (40 * np.eye(count + 1, count), np.zeros(count + 1)),
    ]
    write_tlm(Path("oido_es.tlm"), embedding, layers, weight=200, bonus=1000)
    succeeds("build", "--profile", "spanish", "--accept-terms", "--no-firmware")
    text = Engine(Build.find().read_image()).transcribe(speech.check_clip("es")).text
    assert text.startswith(PIECES[7])


def test_an_accent_counts_in_the_word_error_rate():
    said = ["¿Cuántos AÑOS tiene el pingüino?"]
    assert score(said, ["cua\u0301ntos an\u0303os tiene el pingüino"]).errors == 0
    assert score(said, ["cuantos anos tiene el pinguino"]).errors == 3


def test_the_bundled_speech_follows_the_language():
    assert 100 < sum(map(len, speech.calibration_clips("es"))) / 16_000 < 140
    assert not np.array_equal(speech.check_clip("es"), speech.check_clip("en"))
    np.testing.assert_equal(speech.check_clip("fr"), speech.check_clip("en"))

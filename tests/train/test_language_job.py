from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("lightning", reason="needs the train extra")

from support.command import succeeds
from support.float_search import FloatLanguage

from oidocli import console
from oidocli.errors import OidoError
from oidocli.language.model import LanguageModel, hash_vocabulary
from oidocli.model.checkpoint import load_checkpoint
from oidocli.train.language import Plan
from oidocli.train.language_job import train_language_model
from oidocli.train.vocabulary import Vocabulary

CHECKPOINT = Path(__file__).parents[1] / "model/data/tiny.nemo"
PLAN = Plan(embedding=8, hidden=24, passes=4)
LINES = ["the cat sat on the mat", "a dog ran in the sun", "she reads at the station"]


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("\n".join(np.random.default_rng(0).choice(LINES, 400)))
    return path


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(text, tmp_path, monkeypatch):
    whole, resumed = tmp_path / "whole.npz", tmp_path / "resumed.npz"
    perplexity = train_language_model(text, CHECKPOINT, whole, PLAN, threads=1)
    assert perplexity < 2

    class Killed(Exception):
        pass

    def die_after_a_round(note):
        if note.startswith("Step"):
            raise Killed

    monkeypatch.setattr(console, "note", die_after_a_round)
    with pytest.raises(Killed):
        train_language_model(text, CHECKPOINT, resumed, PLAN, threads=1)
    notes = []
    monkeypatch.setattr(console, "note", notes.append)
    train_language_model(text, CHECKPOINT, resumed, PLAN, threads=1)
    assert notes[1].startswith("Resuming") and len(notes) == 2  # no round is repeated
    assert not list(tmp_path.glob("*.ckpt"))

    model = LanguageModel.load(resumed)
    assert np.array_equal(model.recurrent.weight, LanguageModel.load(whole).recurrent.weight)
    assert model.vocabulary == hash_vocabulary(load_checkpoint(CHECKPOINT).pieces)
    seen, unseen = Vocabulary.read(CHECKPOINT).encode([LINES[0], "mat the on sat cat the"])
    language = FloatLanguage(model)
    assert language.sentence(seen) > -4 and language.sentence(unseen) < -15
    assert model.lexicon.has_pair("cat", "sat") and not model.lexicon.has_pair("sat", "cat")


def test_the_command_trains_a_model_that_a_build_takes(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = ["--hidden", 24, "--embedding", 8, "--passes", 0.5, "--threads", 1]
    assert "perplexity" in succeeds("train", "lm", text, "--model", CHECKPOINT, *small).stdout
    Path("mine.yaml").write_text("extends: int8-lm\nlanguage_model:\n  file: language-model.npz\n")
    succeeds("build", "--profile", "mine.yaml", "--model", CHECKPOINT, "--no-firmware")
    assert "language-model.npz" in Path("build/mine/NOTICE").read_text()


def test_mistakes_are_named_before_training(text, tmp_path):
    with pytest.raises(OidoError, match="--output"):
        train_language_model(text, CHECKPOINT, text, PLAN)
    with pytest.raises(OidoError, match="--model"):
        train_language_model(text, text, tmp_path / "a.npz", PLAN)
    text.write_text("too short")
    with pytest.raises(OidoError, match="--hotwords"):
        train_language_model(text, CHECKPOINT, tmp_path / "a.npz", PLAN)

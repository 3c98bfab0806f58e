from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("lightning", reason="needs the train extra")

from oidocli import console
from oidocli.enhancer.file import read_enhancer
from oidocli.errors import OidoError
from oidocli.train import enhancer, enhancer_job, trainer
from oidocli.train.enhancer_job import Sources, train_enhancer
from oidocli.train.surroundings import Surroundings

CHECKPOINT = Path(__file__).parents[1] / "model/data/tiny.nemo"


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(enhancer_job, "WIDTH", 32)
    monkeypatch.setattr(enhancer_job, "BLOCKS", 1)
    monkeypatch.setattr(enhancer, "BATCH_SECONDS", 12)


def test_it_learns_and_a_killed_run_ends_as_an_unbroken_one(corpus, monkeypatch):
    sources, hours = Sources(Path(corpus())), 0.2
    monkeypatch.setattr(trainer, "_STEPS_A_ROUND", 40)
    assert train_enhancer(sources, Path("whole.npz"), hours, threads=1) < 0.8

    def die_after_a_round(note):
        if note.startswith("Step"):
            raise InterruptedError

    monkeypatch.setattr(console, "note", die_after_a_round)
    with pytest.raises(InterruptedError):
        train_enhancer(sources, Path("resumed.npz"), hours, threads=1)
    notes = []
    monkeypatch.setattr(console, "note", notes.append)
    train_enhancer(sources, Path("resumed.npz"), hours, threads=1)
    assert notes[0].startswith("Resuming") and not list(Path().glob("*.work"))
    whole, resumed = (read_enhancer(Path(f"{name}.npz")) for name in ("whole", "resumed"))
    assert np.array_equal(whole.addends.weight, resumed.addends.weight)


def test_the_command_trains_one_that_a_build_takes(corpus, oido):
    sounds = f"--noise {corpus('noise', 2)} --rooms {corpus('rooms', 1)}"
    done = oido(f"train enhancer {corpus()} {sounds} --model {CHECKPOINT} --hours 0.01 --threads 1")
    assert done.out.startswith("enhancer.npz: validation error")
    Path("mine.yaml").write_text("extends: int8\nenhancer: enhancer.npz\n")
    oido(f"build --profile mine.yaml --model {CHECKPOINT} --no-firmware")
    assert "the terms of its training audio apply" in Path("build/mine/NOTICE").read_text()


def test_mistakes_are_named_before_training(corpus):
    speech = Path(corpus())
    Path("taken.npz").write_text("mine")
    for folder, output, message in (
        (speech, "taken.npz", "exists already"),
        (speech, "own.oido", "Cannot write an enhancer"),
        (Path("nowhere"), "own.npz", "is not a folder"),
    ):
        with pytest.raises(OidoError, match=message):
            train_enhancer(Sources(folder), Path(output), 0.01)
    (speech / "notes.wav").write_text("not a sound")
    with pytest.raises(OidoError, match=r"notes\.wav"):
        train_enhancer(Sources(speech), Path("own.npz"), 0.01)
    assert Path("taken.npz").read_text() == "mine"


def test_made_up_rooms_start_with_the_direct_sound():
    """Or the mixture would be shifted against its target."""
    random = np.random.default_rng(0)
    surroundings = Surroundings([random.normal(size=9000)], [], [], count=40)
    assert {np.abs(surroundings.room(random)).argmax() for _ in range(200)} == {0}

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.random_model import random_conformer, random_transducer
from support.small_image import score_error, speech

from oidocli.errors import OidoError
from oidocli.model import archive
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import FourBit, Streaming
from oidocli.model.reference import Reference
from oidocli.model.trained_file import Trained, read_trained, write_trained
from oidocli.pipeline.recipe import Recipe

# `tiny()`, compact, as the first version of the format holds it. Never write it again.
VERSION_1 = Path(__file__).parent / "data/version-1.oido"


def tiny():
    return random_conformer(width=16, layers=1, hidden=16, mels=8, channels=4, pieces=260)


def scores(model):
    return Reference(model, threads=1).scores(speech()[:16000])


def test_a_file_of_version_1_loads():
    trained = read_trained(VERSION_1)
    assert (trained.source, trained.tokenizer) == ({"language": "ca"}, b"tokenizer")
    assert trained.model.pieces == tiny().pieces
    assert 0 < score_error(scores(tiny()), scores(trained.model)) < 0.02


@pytest.mark.parametrize("compact", [False, True])
def test_every_part_comes_back(tmp_path, compact):
    random = np.random.default_rng(0)
    bias, steps, columns = (random.random(shape, np.float32) for shape in (300, (300, 2), 16))
    layer = FourBit(bias, random.integers(-100, 100, (300, 16), np.int8), steps, columns, 10)
    transducer = random_transducer(2, width=4, joint=300)
    model = replace(
        tiny(), head=layer, pieces=("ç", " l·l"), streaming=Streaming(16, 32), transducer=transducer
    )
    write_trained(tmp_path / "a.oido", Trained(model, None), compact=compact)
    back = load_checkpoint(tmp_path / "a.oido")
    assert repr(back) == repr(model)
    assert np.array_equal(back.head.weight, layer.weight)
    assert back.head.weight[0, 10] == layer.levels[0, 10] * steps[0, 1] * columns[10]


def test_damage_is_refused_or_harmless(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "a.oido"
    random, expected = np.random.default_rng(0), load_checkpoint(VERSION_1).head.weight
    for end in (0, 3, 500, len(whole) - 30):
        path.write_bytes(whole[:end])
        with pytest.raises(OidoError, match=r"a\.oido is (damaged|empty)"):
            load_checkpoint(path)
    for place in random.integers(len(whole), size=40):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert np.array_equal(load_checkpoint(path).head.weight, expected)
        except OidoError as error:
            assert "damaged" in error.problem


def test_a_later_version_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(archive, "VERSION", 99)
        write_trained(tmp_path / "a.oido", Trained(tiny(), None))
    with pytest.raises(OidoError, match="Upgrade"):
        load_checkpoint(tmp_path / "a.oido")


def test_a_profile_cannot_drop_the_terms_that_a_file_carries(tmp_path):
    source = {"language": "es", "licence": "CC-BY-NC-4.0", "terms": "Not for sale."}
    write_trained(tmp_path / "a.oido", Trained(tiny(), None, source))
    stated = {"model": {"file": "a.oido", "licence": "MIT", "credit": "Acme"}}
    (tmp_path / "mine.yaml").write_text(json.dumps(stated))
    for recipe in (Recipe(model=tmp_path / "a.oido"), Recipe(str(tmp_path / "mine.yaml"))):
        assert recipe.source.model_dump(include=set(source)) == source
    assert recipe.source.credit == "Acme"

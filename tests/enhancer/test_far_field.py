"""The bundled enhancer, in noise and rooms that it was not trained on."""

from dataclasses import replace
from pathlib import Path

import jiwer
import numpy as np
import pytest
from support.command import fails
from support.random_model import random_conformer, with_enhancer

from oidocli.bench.librispeech import load_split
from oidocli.corpus import noise
from oidocli.engine import Engine
from oidocli.enhancer.file import check_suits, read_enhancer, write_enhancer
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.image.reader import read_pieces
from oidocli.language import BUNDLED
from oidocli.native.engine import lib
from oidocli.profile.loading import load_profile
from oidocli.simulator.chip import SimulatedChip
from oidocli.speech import known_answer_clip
from oidocli.words.lists import compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller

STARTER = Path(__file__).parents[2] / "profiles/starter/starter.oido"


@pytest.fixture(scope="module")
def sentences(librispeech):
    """The shortest of dev-clean, which the enhancer never heard, as (samples, text)."""
    spoken = sorted(load_split("dev-clean", librispeech), key=lambda one: len(one.text))
    return [(one.samples(), one.text.lower()) for one in spoken[:30]]


@pytest.fixture(scope="module")
def echoing(sentences, shared):
    [room] = noise.load_sounds(shared / "data/rooms/EmptyApartmentBedroom.flac")
    return [noise.to_samples(noise.reverberate(samples, room)) for samples, _ in sentences]


def test_it_helps_in_a_room_and_does_no_harm_outside(
    default_build, far_field_build, sentences, echoing
):
    clean, truth = map(list, zip(*sentences, strict=True))

    def errors(clips):
        engines = (Engine(build.image) for build in (default_build, far_field_build))
        return [jiwer.wer(truth, [e.transcribe(clip).text for clip in clips]) for e in engines]

    plain, enhanced = errors(echoing)
    assert enhanced < 0.8 * plain
    plain, enhanced = errors(clean)
    assert enhanced < plain + 0.01


def test_commands_are_found_although_the_text_is_wrong(
    far_field_build, sentences, echoing, tmp_path
):
    listed = [text for _, text in sentences[:20]]
    (tmp_path / "list.txt").write_text("\n".join(listed))
    engine, speller = (
        Engine(far_field_build.image),
        Speller(read_pieces(far_field_build.image), "en"),
    )
    engine.use_words(compile_words(WordSettings(commands=tmp_path / "list.txt"), speller))
    heard = [engine.transcribe(clip) for clip in echoing]
    assert sum(one.text == text for one, text in zip(heard, listed, strict=False)) < 8
    found = [one.command.text for one in heard]
    assert sum(map(str.__eq__, listed, map(str, found))) >= 15
    assert all(line in (None, text) for line, (_, text) in zip(found, sentences, strict=True))


def test_the_simulated_chip_gives_the_hosts_result(far_field_build, xtensa_tools):
    image, clip = far_field_build.image, known_answer_clip()
    assert SimulatedChip(image).run(clip).transcript == Engine(image).transcribe(clip)


def test_the_build_credits_it_and_leaves_room_for_the_longest_lists(far_field_build):
    notice = (far_field_build.folder / "NOTICE").read_text()
    assert "model.bin: enhancer" in notice and "ESC-10" in notice
    end = partitions.words_offset(len(far_field_build.image)) + lib.OIDO_WORDS_BYTES
    assert partitions.MODEL_OFFSET + end <= partitions.FLASH_BYTES


def test_a_profile_names_one_or_drops_it(tmp_path):
    def enhancer_of(lines):
        (tmp_path / "mine.yaml").write_text(lines)
        return load_profile(str(tmp_path / "mine.yaml")).enhancer

    assert enhancer_of("extends: int4\nenhancer: general") == enhancer_of("extends: far-field")
    assert enhancer_of("extends: far-field\nenhancer: own.npz") == tmp_path / "own.npz"
    assert enhancer_of("extends: far-field\nenhancer: null") is None
    assert load_profile("far-field").fingerprint != load_profile("int8-lm").fingerprint
    with pytest.raises(OidoError, match="line 2: an enhancer needs whole utterances"):
        enhancer_of("extends: streaming\nenhancer: general")


@pytest.mark.parametrize(
    ("enhancer", "message"),
    [
        ("general", "starter.oido has other mel bands"),
        ("missing.npz", "missing.npz"),
        (STARTER, "not a whole file from `oido train enhancer`"),
        (BUNDLED["english"], "the file that `oido train enhancer` wrote"),
        ("mine.yaml", "the file that `oido train enhancer` wrote"),
    ],
)
def test_a_build_names_what_is_wrong(enhancer, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(f"extends: starter\nenhancer: {enhancer}")
    assert message in fails("build", "--profile", "mine.yaml", "--no-firmware")


def test_its_file_keeps_it_and_it_suits_only_its_own_features(tmp_path):
    model = with_enhancer(random_conformer(), width=64)
    write_enhancer(tmp_path / "own.npz", model.enhancer)
    enhancer = read_enhancer(tmp_path / "own.npz")
    assert np.allclose(enhancer.gates.weight, model.enhancer.gates.weight, atol=0.005)
    check_suits(enhancer, model.features, Path("a.nemo"))
    for changes, message in (
        ({"filters": model.features.filters[::-1]}, "other mel bands"),
        ({"fixed_mean": np.zeros(32), "fixed_deviation": np.ones(32)}, "fixed feature statistics"),
    ):
        with pytest.raises(OidoError, match=message):
            check_suits(enhancer, replace(model.features, **changes), Path("a.nemo"))

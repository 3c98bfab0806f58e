"""A result depends on the image and the clip alone."""

import numpy as np
import pytest
from support.random_model import random_conformer, with_enhancer
from support.small_image import image_of, integer_model_of, packed, speech

from oidocli import engine as engine_module
from oidocli.engine import EXTERNAL_BYTES, INTERNAL_BYTES, Engine, inspect_image
from oidocli.errors import OidoError
from oidocli.simulator.chip import SimulatedChip

# The first three, and the enhancer, each need the most memory in a different module.
SHAPES = {
    "attention": ({"width": 36, "heads": 6, "hidden": 100}, {"window_seconds": 8}),
    "front end": ({"channels": 90, "mels": 8}, {"window_seconds": 2, "front_end_rank": 32}),
    "head": ({"pieces": 3000, "layers": 1, "taps": 63}, {"window_seconds": 3}),
    "four bits": ({"width": 80, "hidden": 100}, {"window_seconds": 2, "weight_bits": 4}),
    "enhancer": ({"width": 20, "mels": 64}, {"window_seconds": 4}),
    "stream": ({"width": 36, "heads": 3}, {"streaming": True}),
    "short steps": (
        {"taps": 63},
        {"streaming": True, "chunk_frames": 16, "look_ahead_frames": 5, "left_frames": 32},
    ),
}


@pytest.fixture(scope="module", params=SHAPES)
def image(request):
    dimensions, settings = SHAPES[request.param]
    model = random_conformer(**dimensions)
    if request.param == "enhancer":
        model = with_enhancer(model, width=96, taps=63)
    return image_of(model, **settings)


@pytest.fixture(scope="module")
def clip(image):
    """Long enough to be split."""
    return np.resize(speech(), max(inspect_image(image).window_samples + 9001, 60000))


@pytest.fixture(scope="module")
def expected(image, clip):
    transcript = Engine(image).transcribe(clip)
    assert transcript.words
    return transcript


def test_pushes_of_any_size(image, clip, expected):
    engine, rng = Engine(image), np.random.default_rng(0)
    for size in (7, 159, 160, 161, 400, engine.describe().window_samples):
        assert engine.transcribe(np.split(clip, range(size, len(clip), size))) == expected, size
    cuts = np.sort(np.r_[0, 0, 1:500, rng.integers(len(clip), size=300), len(clip)])
    assert engine.transcribe(np.split(clip, cuts)) == expected


def test_arenas_of_any_size_and_contents(image, clip, expected, monkeypatch):
    rng, least, aligned = np.random.default_rng(0), inspect_image(image), engine_module.aligned

    def used_before(size):
        memory = aligned(size + 16)[rng.integers(16) :][:size]
        memory[:] = np.frombuffer(rng.bytes(size), np.uint8)
        return memory

    image_memory = engine_module.aligned_image(image)
    monkeypatch.setattr(engine_module, "aligned_image", lambda _image: image_memory)
    monkeypatch.setattr(engine_module, "aligned", used_before)
    spare_internal = [0, 1, 64, *np.geomspace(500, 2 * INTERNAL_BYTES, 17).astype(int).tolist()]
    for index, spare in enumerate(spare_internal):
        internal = least.internal_bytes + spare
        external = least.external_bytes + len(image) * (index % 5) // 3
        engine = Engine(image, internal, external)
        assert engine.transcribe(clip) == expected, (internal, external)
        assert engine.describe().internal_bytes <= internal
        assert engine.describe().external_bytes <= external


def test_one_byte_less_than_the_least_is_refused(image):
    least = inspect_image(image)
    with pytest.raises(OidoError, match="internal RAM"):
        Engine(image, least.internal_bytes - 1, EXTERNAL_BYTES)
    with pytest.raises(OidoError, match="PSRAM"):
        Engine(image, INTERNAL_BYTES, least.external_bytes - 1)


def test_earlier_clips_leave_no_trace(image, clip, expected):
    def interrupted():
        yield clip
        raise KeyboardInterrupt

    engine = Engine(image)
    for earlier in (clip[::-1], clip[:100], np.zeros(5000, np.int16), speech()[8000:13000]):
        engine.transcribe(earlier)
        assert engine.transcribe(clip) == expected
    with pytest.raises(KeyboardInterrupt):
        engine.transcribe(interrupted())
    engine.self_test()
    assert engine.transcribe(clip) == expected


def test_a_change_to_the_audio_changes_the_digest(image, clip, expected):
    other = clip.copy()
    other[10000] ^= 0x4000
    assert Engine(image).transcribe(other).digest != expected.digest


def test_the_simulated_chip_in_the_least_memory(image, clip, expected, program):
    chip = SimulatedChip(image, inspect_image(image).internal_bytes, program)
    assert chip.run(clip).transcript == expected


def test_memory_does_not_grow_with_the_audio(image, clip):
    engine = Engine(image)
    engine.transcribe(clip for _ in range(8))
    used = engine.describe()
    engine.transcribe(clip for _ in range(8))
    assert engine.describe() == used


def test_a_known_answer_longer_than_the_window_passes_the_self_test():
    image = packed(integer_model_of(random_conformer(), window_seconds=2), known_answer=speech())
    assert Engine(image).self_test().digest == Engine(image).transcribe(speech()).digest

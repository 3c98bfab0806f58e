"""The engine's greedy decoding, on a random transducer that NeMo wrote."""

from dataclasses import replace

import numpy as np
import pytest
from model.nemo_files import TRANSDUCER
from support.small_image import changed, image_of, integer_model_of, packed, score_error, speech

from oidocli.engine import Engine, inspect_image
from oidocli.errors import OidoError
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import Linear
from oidocli.model.reference import Reference
from oidocli.quantize.drift import check_drift
from oidocli.simulator.chip import SimulatedChip

FRAMES = 106  # of speech()


@pytest.fixture(scope="module")
def model():
    return load_checkpoint(TRANSDUCER)


@pytest.fixture(scope="module")
def image(model):
    return image_of(model)


def with_transducer(model, **changes):
    return replace(model, transducer=replace(model.transducer, **changes))


def always(model, piece, text):
    """Emits this piece at every decision."""
    output = model.transducer.output
    bias = np.where(np.arange(len(output.bias)) == piece, 50, 0).astype(np.float32)
    pieces = (*model.pieces[:piece], text, *model.pieces[piece + 1 :])
    return replace(with_transducer(model, output=Linear(output.weight / 100, bias)), pieces=pieces)


def emissions(scores, max_symbols):
    """(frame, piece, probability) of each piece that these decisions emit; and the frames used."""
    frame, symbols, emitted = 0, 0, []
    for row in scores:
        if row.argmax() < len(row) - 1:
            emitted.append((frame, row.argmax(), 1 / np.exp(row - row.max()).sum()))
            symbols += 1
        if row.argmax() == len(row) - 1 or symbols == max_symbols:
            frame, symbols = frame + 1, 0
    return emitted, frame


@pytest.mark.parametrize(
    ("keep", "tolerance"), [(0, 0.05), (4, 0.1)], ids=["as written", "with a long memory"]
)
def test_each_decision_follows_the_float_model(model, keep, tolerance):
    lstm = model.transducer.input
    bias = lstm.bias + np.repeat([0, keep, 0, 0], len(lstm.bias) // 4).astype(np.float32)
    model = with_transducer(model, input=Linear(lstm.weight, bias))
    actual = Engine(image_of(model)).scores(speech())
    expected = Reference(model, threads=1).scores(speech(), actual.argmax(1))
    emitted, frames = emissions(actual, 3)
    assert (frames, actual.shape) == (FRAMES, expected.shape)
    assert len(emitted) > 20
    assert score_error(expected, actual) < tolerance


def test_words_have_their_pieces_times_and_least_probability(model):
    pieces = tuple(f" {piece}" if index % 2 else piece for index, piece in enumerate(model.pieces))
    engine = Engine(image_of(replace(model, pieces=pieces)))
    expected = []  # of [text, start, end, confidence]
    spaced = True
    for frame, piece, chance in emissions(engine.scores(speech()), 3)[0]:
        spaced |= pieces[piece].startswith(" ")
        if letters := pieces[piece].strip():
            if spaced:
                expected.append(["", frame * 0.04, 0, 1])
            text, start, _, least = expected[-1]
            expected[-1], spaced = (
                [text + letters, start, (frame + 1) * 0.04, min(least, chance)],
                False,
            )

    words = engine.transcribe(speech()).words
    assert len(words) > 3
    assert [word.text for word in words] == [text for text, *_ in expected]
    found = [(word.start, word.end, word.confidence) for word in words]
    np.testing.assert_allclose(found, [numbers for _, *numbers in expected], atol=0.015)


def test_a_frame_emits_at_most_max_symbols_and_repeats_stay(model):
    text = Engine(image_of(always(model, 5, "ñ"))).transcribe(speech()).text
    assert text == "ñ" * 3 * FRAMES


def test_a_model_caught_in_a_loop_stays_within_its_buffers(model):
    looping = with_transducer(always(model, 5, " y"), max_symbols=30)
    image = image_of(looping, window_seconds=5)
    least = inspect_image(image)
    heard = Engine(image, least.internal_bytes, least.external_bytes).transcribe(speech())
    assert heard == Engine(image).transcribe(speech())
    assert {word.text for word in heard.words} == {"y"}
    assert FRAMES < len(heard.words) < 30 * FRAMES


@pytest.mark.parametrize("settings", [{"window_seconds": 2}, {"streaming": True}], ids=str)
def test_state_runs_on_between_windows_and_not_between_clips(model, settings):
    """With the audio ignored, scores depend on the pieces so far alone, however it is divided."""
    deaf = changed(model, (".head.weight",), lambda weight: weight / 1000)
    deaf = changed(deaf, (".transducer.output.bias",), lambda bias: np.append(bias[:-1], -20))
    engine = Engine(image_of(deaf, **settings))
    actual = engine.scores(speech())
    expected = Reference(deaf, threads=1).scores(speech(), actual.argmax(1))
    assert score_error(expected, actual) < 0.05
    np.testing.assert_equal(engine.scores(speech()), actual)
    spelled = "".join(model.pieces[piece] for piece in actual.argmax(1))
    text = engine.transcribe(speech()).text
    assert text.replace(" ", "") == spelled.replace(" ", "")
    # A word stays open across windows, until it is too long to hold back.
    assert text[:170] == " ".join(spelled.split())[:170]


def test_memory_changes_no_result(image):
    least = inspect_image(image)
    tight = Engine(image, least.internal_bytes, least.external_bytes)
    assert tight.transcribe(speech()) == Engine(image).transcribe(speech())


def test_the_digest_and_the_drift_check_cover_the_prediction_network(model, image):
    assert check_drift(model, image, speech()) < 0.01
    other = image_of(changed(model, (".transducer.recurrent.weight",), lambda weight: -3 * weight))
    assert Engine(other).transcribe(speech()).digest != Engine(image).transcribe(speech()).digest
    with pytest.raises(OidoError, match="drifted"):
        check_drift(model, other, speech())


def test_the_simulated_chip_gives_the_hosts_result(xtensa_tools, image):
    assert SimulatedChip(image).run(speech()).transcript == Engine(image).transcribe(speech())


@pytest.mark.parametrize(
    "change",
    [{"max_symbols": 0}, {"max_symbols": 101}, {"lstm_width": 64}, {"joint_width": 0}, {"beam": 2}],
    ids=str,
)
def test_an_image_whose_shape_is_wrong_is_refused(model, change):
    integers = integer_model_of(model)
    with pytest.raises(OidoError, match="rules"):
        packed(replace(integers, shape=integers.shape | change))

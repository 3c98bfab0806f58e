"""The float language model -> the tensors at the front of the image."""

from dataclasses import dataclass

import numpy as np

from oidocli.errors import OidoError
from oidocli.image import tensors
from oidocli.image.tensors import IntegerModel, padded_length
from oidocli.language.model import LanguageModel
from oidocli.model.conformer import Floats, Linear
from oidocli.native.engine import lib
from oidocli.quantize import products
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.products import Encoding

_SAMPLED_UTTERANCES = 256
_SAMPLED_PIECES = 32


@dataclass(frozen=True)
class Fusion:
    """A piece's reward is weight * log P(piece | history) - prior * log P(piece) + bonus.

    The acoustic model has learnt for itself which pieces are common; `prior` takes that out again.
    """

    beam: int
    weight: float
    prior: float
    bonus: float


def add_language_model(
    model: IntegerModel, language: LanguageModel, fusion: Fusion
) -> IntegerModel:
    hidden, (classes, width) = language.hidden, language.embedding.shape
    if max(hidden, width) > lib.OIDO_MAX_LANGUAGE_WIDTH:
        raise OidoError(
            f"The language model is {max(hidden, width)} values wide, and the engine takes "
            f"{lib.OIDO_MAX_LANGUAGE_WIDTH}.",
            "Train a smaller one.",
        )
    inputs, states, frequencies = _sample(language)
    embedding, embedding_units = _embedding(language.embedding)
    state_units = np.full(hidden, 2.0**lib.OIDO_STATE_BITS)
    embedded = Encoding(
        _statistics(embedding[inputs] / embedding_units), np.zeros(width), embedding_units
    )
    state = Encoding(_statistics(states), np.zeros(hidden), state_units)
    gates, gate_unit = [products.places(3 * hidden, 3)], 2.0**lib.OIDO_GRU_GATE_BITS

    # Softmax ignores what all classes share, but the weights' precision would pay for it.
    weight, bias = (part - part.mean(0) for part in (language.output.weight, language.output.bias))
    spare = -classes % tensors.LANES
    output = Linear(
        np.pad(weight, [(0, spare), (0, 0)]), np.pad(bias, (0, spare), constant_values=-1e6)
    )
    offsets = fusion.bonus - fusion.prior * np.log(frequencies)
    front = (
        tensors.table(embedding),
        tensors.vector(offsets * lib.OIDO_SCORE_UNIT),
        *products.linear(language.input, embedded, gate_unit, gates),
        *products.linear(language.recurrent, state, gate_unit, gates),
        *products.linear(output, state, lib.OIDO_SCORE_UNIT, [products.places(classes + spare)]),
    )
    shape = {
        "beam": fusion.beam,
        "language_embedding": padded_length(width),
        "language_hidden": padded_length(hidden),
        "language_weight": round(fusion.weight * 2**lib.OIDO_WEIGHT_BITS),
    }
    return IntegerModel(model.shape | shape, front + model.tensors)


def _embedding(values: Floats) -> tuple[tensors.Integers, Reals]:
    """Rows that can go straight into a product, and each column's units."""
    units = 127 / np.maximum(np.abs(values).max(0), 1e-9)
    longest = np.linalg.norm(values * units, axis=1).max()
    units = units * min(0.97 * lib.OIDO_NORM_LIMIT / max(longest, 1e-9), 1)
    return np.rint(values * units).astype(np.int8), units


def _sample(model: LanguageModel) -> tuple[tensors.Integers, Reals, Reals]:
    """The model's own talk stands in for text: its pieces, its states, and their frequencies."""
    random = np.random.default_rng(0)
    pieces = np.full(_SAMPLED_UTTERANCES, model.classes - 1)
    state = np.zeros((_SAMPLED_UTTERANCES, model.hidden), np.float32)
    all_pieces, states, frequencies = [], [], np.full(model.classes, 1e-6)
    for _ in range(_SAMPLED_PIECES):
        state, logits = model.step(state, pieces)
        all_pieces.append(pieces)
        states.append(state)
        chances = np.exp(logits - logits.max(1, keepdims=True))
        chances /= chances.sum(1, keepdims=True)
        frequencies += chances.mean(0) / _SAMPLED_PIECES
        pieces = (chances.cumsum(1)[:, :-1] < random.random((len(chances), 1))).sum(1)
    return np.concatenate(all_pieces), np.concatenate(states), frequencies


def _statistics(rows: Reals) -> Statistics:
    covariance = np.atleast_2d(np.cov(rows, rowvar=False))
    return Statistics(rows.mean(0), rows.std(0), rows.min(0), rows.max(0), covariance)

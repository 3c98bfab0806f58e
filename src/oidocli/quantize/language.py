"""The float language model -> the tensors at the front of the image."""

from dataclasses import dataclass

import numpy as np

from oidocli.errors import OidoError
from oidocli.image import tensors
from oidocli.image.tensors import IntegerModel, Tensor, padded_length
from oidocli.language.lexicon import Lexicon
from oidocli.language.model import LanguageModel
from oidocli.model.conformer import Linear
from oidocli.native.engine import lib
from oidocli.quantize import products
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.recurrent import embedding_table, gate_matrix, state_encoding

_GATES = 3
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
    output_bits: int = 8  # of the output layer's weights, which bear 4 best
    recurrent_bits: int = 8
    word_weight: float = 0  # times log P(an unlisted word), for each word that the lexicon lacks
    pair_penalty: float = 0  # for each pair of words that it lacks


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
    inputs, states, frequencies = sample(language)
    # The table's last row opens a clip. The model's last class does, which may also be a piece.
    pieces = model.shape["classes"] - 1
    table, embedded = embedding_table(language.embedding[[*range(pieces), classes - 1]], inputs)
    state = state_encoding(Statistics.of(states))
    output = Linear(language.output.weight[:pieces], language.output.bias[:pieces])
    offsets = fusion.bonus - fusion.prior * np.log(frequencies[:pieces])
    front = (
        table,
        tensors.vector(offsets * lib.OIDO_SCORE_UNIT),
        *_lexicon_tensors(language.lexicon, fusion),
        gate_matrix(language.input, embedded, _GATES),
        gate_matrix(language.recurrent, state, _GATES, fusion.recurrent_bits),
        products.class_scores(products.centred(output), state, fusion.output_bits),
    )
    shape = {
        "beam": fusion.beam,
        "language_embedding": padded_length(width),
        "language_hidden": padded_length(hidden),
        "language_weight": round(fusion.weight * 2**lib.OIDO_WEIGHT_BITS),
    }
    return IntegerModel(model.shape | shape, front + model.tensors)


def _lexicon_tensors(lexicon: Lexicon | None, fusion: Fusion) -> tuple[Tensor, Tensor]:
    if lexicon is None or fusion.word_weight == fusion.pair_penalty == 0:
        lexicon = Lexicon(np.zeros(0, np.uint8), unlisted=1)
    penalties = np.array([-fusion.word_weight * np.log(lexicon.unlisted), fusion.pair_penalty])
    return tensors.vector(penalties * lib.OIDO_SCORE_UNIT), tensors.table(lexicon.filter[None])


def sample(model: LanguageModel) -> tuple[tensors.Integers, Reals, Reals]:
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

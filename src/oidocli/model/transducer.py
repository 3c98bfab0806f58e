"""Greedy decoding of a transducer in float. Its steps are too small to gain from ONNX Runtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from oidocli.model.conformer import Floats, Linear, Transducer


@dataclass(frozen=True)
class Decision:
    """One use of the joint network, which either emits a piece or moves on a frame."""

    state: Floats  # (width,): the LSTM's output
    prediction: Floats  # (joint,)
    hidden: Floats  # (joint,)
    scores: Floats  # (classes,), blank last
    choice: int


def decode(
    model: Transducer, frames: Floats, choices: Sequence[int] | None = None
) -> Iterator[Decision]:
    """`frames` are (T, joint). With `choices`, it takes those classes in place of its own best."""
    blank = len(model.embedding)
    zeros = np.zeros_like(model.embedding[0])
    state, cell = _step(model, zeros, zeros, zeros)
    prediction = _apply(model.prediction, state)
    frame = symbols = 0
    for number in count() if choices is None else range(len(choices)):
        if frame == len(frames):
            return
        hidden = np.maximum(frames[frame] + prediction, 0)
        scores = _apply(model.output, hidden)
        choice = int(scores.argmax() if choices is None else choices[number])
        yield Decision(state, prediction, hidden, scores, choice)
        if choice != blank:
            state, cell = _step(model, model.embedding[choice], state, cell)
            prediction = _apply(model.prediction, state)
            symbols += 1
        if choice == blank or symbols == model.max_symbols:
            frame, symbols = frame + 1, 0


def _step(model: Transducer, embedded: Floats, state: Floats, cell: Floats) -> list[Floats]:
    gates = (_apply(model.input, embedded) + _apply(model.recurrent, state)).reshape(4, -1)
    admit, keep, _, show = 0.5 + 0.5 * np.tanh(gates / 2)
    cell = keep * cell + admit * np.tanh(gates[2])
    return [show * np.tanh(cell), cell]


def _apply(layer: Linear, x: Floats) -> Floats:
    # Not BLAS, which would wake its threads for each of these.
    outputs: Floats = np.einsum("oi,i->o", layer.weight, x) + layer.bias
    return outputs

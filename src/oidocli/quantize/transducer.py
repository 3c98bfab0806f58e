"""A transducer's LSTM and joint -> the tensors at the front of the image."""

import numpy as np

from oidocli.image.tensors import Tensor
from oidocli.model.conformer import Transducer
from oidocli.quantize import products
from oidocli.quantize.calibration import Reals, Statistics
from oidocli.quantize.products import Encoding, fill_int16, places, smoothing
from oidocli.quantize.recurrent import embedding_table, gate_matrix, state_encoding

_GATES = 4


def quantize_transducer(
    model: Transducer, seen: dict[str, Statistics]
) -> tuple[list[Tensor], Reals]:
    """Also returns the units in which the head must give the joint each frame."""
    rows = np.pad(model.embedding, [(0, 1), (0, 0)])  # the blank's zeros open a clip
    table, embedded = embedding_table(rows, np.arange(len(rows)))
    state = state_encoding(seen["lstm.output"])

    output, hidden = products.centred(model.output), seen["joint.hidden"]
    peaks = np.max([seen[f"joint.{name}"].peak() for name in ("frame", "prediction", "hidden")], 0)
    units = fill_int16(smoothing(hidden.rms(), output.weight), peaks)
    return [
        table,
        gate_matrix(model.input, embedded, _GATES),
        gate_matrix(model.recurrent, state, _GATES),
        *products.linear(model.prediction, state, units, [places(len(units))]),
        products.class_scores(output, Encoding(hidden, np.zeros(len(units)), units)),
    ], units

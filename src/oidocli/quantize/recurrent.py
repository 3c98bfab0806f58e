"""What the language model's GRU and the transducer's LSTM have in common."""

import numpy as np

from oidocli.image import tensors
from oidocli.image.tensors import Integers, Tensor
from oidocli.model.conformer import Floats, Linear
from oidocli.native.engine import lib
from oidocli.quantize import products
from oidocli.quantize.calibration import Statistics
from oidocli.quantize.products import Encoding


def embedding_table(values: Floats, typical: Integers) -> tuple[Tensor, Encoding]:
    """Rows that can go straight into a product. `typical` is a sample of the rows' numbers."""
    units = 127 / np.maximum(np.abs(values).max(0), 1e-9)
    longest = np.linalg.norm(values * units, axis=1).max()
    units = units * min(0.97 * lib.OIDO_NORM_LIMIT / max(longest, 1e-9), 1)
    rows = np.rint(values * units).astype(np.int8)
    statistics = Statistics.of(rows[typical] / units)
    return tensors.table(rows), Encoding(statistics, np.zeros(len(units)), units)


def state_encoding(states: Statistics) -> Encoding:
    width = len(states.mean)
    return Encoding(states, np.zeros(width), np.full(width, 2.0**lib.OIDO_STATE_BITS))


def gate_matrix(layer: Linear, inputs: Encoding, gates: int, bits: int = 8) -> Tensor:
    rows = products.places(len(layer.bias), gates)
    return products.linear(layer, inputs, 2.0**lib.OIDO_GRU_GATE_BITS, [rows], bits)[0]

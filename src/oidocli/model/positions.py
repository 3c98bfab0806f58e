"""The encoding of relative positions, shared by the reference and the quantizer."""

import numpy as np
from numpy.typing import ArrayLike

from oidocli.model.conformer import Floats


def sinusoids(positions: ArrayLike, width: int) -> Floats:
    """(len(positions), width) for positions of query minus key; sines are in the even columns."""
    angles = np.outer(np.asarray(positions), 10_000.0 ** (-np.arange(0, width, 2) / width))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, width).astype(np.float32)

"""Rounding weights so that their errors cancel on real inputs (GPTQ; Frantar et al., 2022)."""

import numpy as np
from numpy.typing import NDArray

from oidocli.image.tensors import FOUR_BIT_LEVELS
from oidocli.quantize.calibration import Reals

_DAMPING = 0.02  # of the mean variance: calibration speech is short, and is not the user's
_LEVELS = FOUR_BIT_LEVELS.astype(np.float64)
_BOUNDARIES = (_LEVELS[1:] + _LEVELS[:-1]) / 2
_BLOCK = 64  # columns whose errors are passed on in one matrix product


def nearest(values: Reals, bits: int) -> Reals:
    """The nearest weight that the engine can hold."""
    if bits == 8:
        whole: Reals = np.rint(values).clip(-127, 127)
        return whole
    return _LEVELS[np.searchsorted(_BOUNDARIES, values)]


def round_weights(weights: Reals, steps: Reals, covariance: Reals, bits: int) -> NDArray[np.int8]:
    """Integers that, times `steps`, act like `weights`; both are (outputs, inputs).

    Columns are rounded in turn, the liveliest input first. Each is first moved by the amount that
    best undoes the errors made so far, which a triangular factor of the covariance gives.
    """
    variances = covariance.diagonal()
    order = np.argsort(-variances, kind="stable")
    damped = covariance[np.ix_(order[::-1], order[::-1])]
    damped[np.diag_indices_from(damped)] += _DAMPING * variances.mean() + 1e-12
    upper = np.linalg.cholesky(damped)[::-1, ::-1]
    feedback = np.ascontiguousarray((upper / upper.diagonal()).T)  # (column, earlier column)

    exact, steps = weights.T[order], steps.T[order]
    rounded, errors = np.empty_like(exact), np.empty_like(exact)
    for start in range(0, len(exact), _BLOCK):
        block = slice(start, start + _BLOCK)
        targets = exact[block] + feedback[block, :start] @ errors[:start]
        for column, target in enumerate(targets, start):
            target += feedback[column, start:column] @ errors[start:column]
            rounded[column] = nearest(target / steps[column], bits)
            errors[column] = exact[column] - rounded[column] * steps[column]
    return rounded[np.argsort(order)].T.astype(np.int8)

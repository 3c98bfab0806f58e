"""factor.h against floats. A factor has 15 bits, so one rounding costs at most 2^-14."""

import numpy as np

from oidocli.native.engine import lib

STEP = 2.0**-14
MANTISSAS = range(16384, 32768)


def assert_near(factors, exact, *, below=STEP, above=0.0):
    mantissas, shifts = np.array([(factor.mantissa, factor.shift) for factor in factors]).T
    assert mantissas.min() >= 16384
    assert mantissas.max() <= 32767
    errors = mantissas * 2.0**-shifts / np.array(exact, np.float64) - 1
    assert errors.min() >= -below
    assert errors.max() <= above


def integers(bits):
    """Around each power of two, and between them."""
    rng = np.random.default_rng(0)
    near = {2**power + offset for power in range(bits + 1) for offset in (-1, 0, 1)}
    between = {int(2**power) for power in rng.uniform(0, bits, 2000)}
    return sorted(value for value in near | between if 0 < value < 2**bits)


def test_integers_become_factors():
    assert_near(map(lib.oido_factor_of, integers(32)), integers(32))
    assert_near(map(lib.oido_factor_of_wide, integers(60)), integers(60))
    assert_near([lib.oido_factor_of(0), lib.oido_factor_of_wide(0)], [1, 1], below=0)


def test_shifts_are_exact():
    shifted = [lib.oido_factor_shifted((20000, 3), left) for left in range(-40, 40)]
    assert_near(shifted, 2500 * 2.0 ** np.arange(-40, 40), below=0)


def test_products():
    rng = np.random.default_rng(0)
    # A quantized row's step is a little more than a mantissa can be.
    firsts = [16384, 23170, 23171, 32767, 32767 + 255, *rng.integers(16384, 32768, 100).tolist()]
    pairs = [(first, second) for first in firsts for second in firsts if second < 32768]
    products = [lib.oido_factor_times((first, 20), (second, -3)) for first, second in pairs]
    assert_near(products, [first * second * 2.0**-17 for first, second in pairs])


def test_every_inverse():
    inverses = [lib.oido_factor_inverse((mantissa, 7)) for mantissa in MANTISSAS]
    assert_near(inverses, [128 / mantissa for mantissa in MANTISSAS])


def test_every_root():
    for shift in (-3, 0, 1, 30):
        roots = [lib.oido_factor_root((mantissa, shift)) for mantissa in MANTISSAS]
        # Newton's steps come from above, so a root alone may round up.
        assert_near(roots, np.sqrt(np.array(MANTISSAS) * 2.0**-shift), above=STEP)

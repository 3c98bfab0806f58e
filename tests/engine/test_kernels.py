"""Every kernel of every set gives the portable kernel's bits, and touches nothing else."""

import re

import numpy as np
import pytest
from engine.kernel_cases import CASES, LANES, Draw, mel_energies_of, product_of, random_features
from engine.kernel_harness import PORTABLE, Buffer, run

from oidocli.native.engine import ffi, lib
from oidocli.paths import bundled

SEEDS = range(96)  # each shift three times


def test_every_kernel_has_a_case():
    header = bundled("firmware") / "components" / "oido" / "src" / "kernels.h"
    listed = set(re.findall(r"\bDO\((\w+)\)", header.read_text(encoding="utf-8")))
    assert listed == {name for name, _ in ffi.typeof("oido_kernels").fields}
    assert listed == set(CASES), "give each kernel a case in kernel_cases.py"


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_portable_bits(kernels, name):
    for seed in SEEDS:
        arguments = CASES[name](Draw(seed))
        # The guards differ between the two runs, so nothing that is read past an input can count.
        expected, expected_values = run(PORTABLE, name, arguments, seed + len(SEEDS))
        returned, values = run(kernels, name, arguments, seed)
        assert returned == expected, f"seed {seed}"
        assert np.array_equal(values, expected_values), f"seed {seed}"


def sat16(values):
    return np.clip(values, -32768, 32767)


def test_the_product_is_the_integer_one():
    for seed in SEEDS:
        arguments = CASES["product"](Draw(seed))
        fields = arguments[0].fields
        inputs, weights, gains, multipliers, addends = (
            fields[name].values.astype(np.int64)
            for name in ("inputs", "weights", "gains", "multipliers", "addends")
        )
        mantissas, shifts = multipliers.T[:, :, None, None]
        sums = np.einsum("rt,gtl->rgl", inputs, weights) + 8 >> 4
        scaled = sat16(sums * (gains * mantissas >> 15) >> shifts).reshape(len(inputs), -1)
        expected = sat16(scaled + addends[:, : scaled.shape[1]])
        assert np.array_equal(run(PORTABLE, "product", arguments)[1], expected.ravel())


def test_every_value_of_a_lane_is_read_out(kernels):
    """All that the lanes' limit allows, with any low bits, and the sums at the limit itself."""
    results = np.arange(-32767, 32768)
    sums = 16 * results + np.random.default_rng(0).integers(-8, 8, len(results))
    sums = np.clip([*sums, -(2**20), *[2**20] * LANES], -lib.OIDO_LANE_LIMIT, lib.OIDO_LANE_LIMIT)
    # 47 inputs of 127 make the multiples of 127, and an input of 1 makes the rest.
    whole, rest = np.divmod(np.abs(sums), 127)
    parts = np.clip(whole[:, None] - 127 * np.arange(47), 0, 127)
    weights = np.sign(sums)[:, None] * np.column_stack([parts, rest])
    arguments = product_of(
        Buffer([[127] * 47 + [1]], np.int8),
        Buffer(weights.reshape(-1, LANES, 48).swapaxes(1, 2), np.int8),
        Buffer([[16384] * LANES]),
        Buffer([[16384, 13]]),  # with the gain, a scale of exactly 1
        Buffer(np.zeros((1, len(sums)))),
        Buffer(np.zeros((1, len(sums))), written=True),
    )
    expected = [*results, -32767, *[32767] * LANES]
    assert run(kernels, "product", arguments)[1].tolist() == expected


def test_every_byte_is_unpacked_to_its_two_weights(kernels):
    packed = np.arange(256).reshape(-1, 1, LANES)
    arguments = [Buffer(np.zeros(512), np.int8, written=True), Buffer(packed, np.uint8), 256]
    levels = np.array([-80, -64, -48, -36, -28, -20, -12, -4, 4, 12, 20, 28, 36, 48, 64, 80])
    expected = levels[np.hstack([packed % 16, packed // 16])]
    assert np.array_equal(run(kernels, "unpack", arguments)[1], expected.ravel())


def test_mel_energies_are_those_of_numpys_transform():
    for seed in range(16):
        draw = Draw(seed)
        features, samples = random_features(draw), draw.array(lib.OIDO_WINDOW_SAMPLES)
        bits = run(PORTABLE, "mel_energies", mel_energies_of(features, samples))[1]
        power = np.abs(np.fft.rfft(samples / 32768 * features.window, lib.OIDO_FFT_POINTS)) ** 2
        expected = features.filters @ power + features.log_guard
        actual = bits.astype(np.int32).view(np.float32)
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-9 * power.max())

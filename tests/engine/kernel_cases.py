"""For each kernel, random arguments within its contract in kernels.h, leaning to the extremes."""

import numpy as np
from engine.kernel_harness import Buffer, Structure

from oidocli.image import tensors
from oidocli.model.conformer import Features
from oidocli.native.engine import ffi, lib

LANES = lib.OIDO_LANES
LOWEST, HIGHEST = -32768, 32767
CASES = {}


class Draw:
    def __init__(self, seed):
        self.seed = seed
        self.rng = np.random.default_rng(seed)

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def number(self, low=LOWEST, high=HIGHEST):
        return self.one_of(low, high, *map(int, self.rng.integers(low, high + 1, 3)))

    def in_turn(self, low, high):
        """Successive seeds give every value."""
        return low + self.seed % (high - low + 1)

    def length(self, most=1024):
        return LANES * min(self.one_of(1, 2, 3, 11, self.number(1, most // LANES)), most // LANES)

    def array(self, *shape, low=LOWEST, high=HIGHEST):
        uniform = self.rng.integers(low, high + 1, shape)
        edges = self.rng.choice(np.clip([low, low + 1, -1, 0, 1, high - 1, high], low, high), shape)
        small = np.clip(uniform >> self.rng.integers(1, 12), low, high)
        spike = np.clip(uniform >> 8, low, high)
        spike.flat[self.rng.integers(spike.size)] = self.one_of(low, high)
        constant = np.full(shape, self.one_of(low, high))
        return self.one_of(uniform, uniform, uniform, small, small, edges, spike, constant)

    def output(self, *shape, dtype=np.int16, written=True, spare=False):
        garbage = self.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape)
        return Buffer(garbage, dtype, written=written, spare=spare)

    def output_or(self, *inputs):
        """A new output, or one of the inputs."""
        chosen = self.one_of(self.output(*inputs[0].values.shape), *inputs)
        chosen.written = np.ones(chosen.values.shape, bool)
        return chosen


def case(function):
    CASES[function.__name__] = function
    return function


def product_of(inputs, weights, gains, multipliers, addends, outputs):
    """From buffers of (rows, terms), (groups, terms, 16), (groups or 1, 16), (rows, 2),
    (rows or 1, groups * 16 or more) and (rows, groups * 16 or more)."""

    def stride(buffer):
        return buffer.values.strides[0] if len(buffer.values) > 1 else 0

    groups, terms, _ = weights.values.shape
    fields = {
        "inputs": inputs,
        "multipliers": multipliers,
        "weights": weights,
        "gains": gains,
        "addends": addends,
        "outputs": outputs,
        "rows": len(inputs.values),
        "groups": groups,
        "terms": terms,
        "output_stride": outputs.values.strides[0],
        "addend_stride": stride(addends),
        "weight_group_stride": stride(weights),
        "gain_group_stride": stride(gains),
        "addend_group_stride": 2 * LANES,
    }
    return [Structure("oido_product", fields)]


def within_lanes(inputs, weights):
    """Shrinks each row of inputs until no partial sum passes the lanes' limit."""
    for row in inputs:
        while (most := np.abs(np.cumsum(row[:, None] * weights, 1)).max()) > lib.OIDO_LANE_LIMIT:
            row[:] = np.trunc(row * (lib.OIDO_LANE_LIMIT / most))
    return inputs


@case
def product(draw):
    rows, groups = draw.one_of(1, 2, 3, 4, 5, 7, 8, 9, 17, 97), draw.number(1, 4)
    terms = draw.length(64 if rows > 17 else 3 * lib.OIDO_MAX_WIDTH)
    weights = draw.array(groups, terms, LANES, low=-128, high=127)
    inputs = draw.array(rows, terms, low=-127, high=127)
    shifts = (draw.in_turn(0, 31) + np.arange(rows)) % 32
    multipliers = np.column_stack([draw.array(rows, low=0), shifts])
    width = groups * LANES + draw.one_of(0, 8, 48)
    used = np.arange(width) < groups * LANES
    outputs = Buffer(draw.array(rows, width), written=used)
    addends = draw.one_of(outputs, Buffer(draw.array(draw.one_of(1, rows), groups * LANES)))
    return product_of(
        Buffer(within_lanes(inputs, weights), np.int8),
        Buffer(weights, np.int8),
        Buffer(draw.array(draw.one_of(1, groups), LANES, low=0)),
        Buffer(multipliers, skew=4 * draw.number(0, 3)),
        addends,
        outputs,
    )


@case
def unpack(draw):
    count = 2 * draw.length()
    packed = Buffer(draw.array(count, low=0, high=255), np.uint8)
    return [draw.output(2 * count, dtype=np.int8), packed, count]


def gating_of(values, gates, gains, outputs, gate_bits, shift):
    rows, width = values.values.shape
    buffers = {"values": values, "gates": gates, "gains": gains, "outputs": outputs}
    numbers = {"rows": rows, "width": width, "gate_bits": gate_bits, "shift": shift}
    return [Structure("oido_gating", buffers | numbers)]


@case
def gate(draw):
    shape = draw.number(1, 5), draw.length()
    values = Buffer(draw.array(*shape))
    gates = draw.one_of(values, Buffer(draw.array(*shape)))
    gains = Buffer(draw.array(shape[1], low=0, high=lib.OIDO_MAX_GATE_GAIN))
    bits = draw.number(0, lib.OIDO_MAX_GATE_BITS)
    return gating_of(values, gates, gains, draw.output_or(values, gates), bits, draw.in_turn(0, 31))


@case
def depthwise(draw):
    rows, width, taps = draw.number(1, 7), draw.length(176), draw.one_of(3, 5, 9, 31, 63, 255)
    fields = {
        "inputs": Buffer(draw.array(rows + taps, width)),  # with the row that it may read
        "weights": Buffer(draw.array(width // 8, taps + 1, 8)),
        "outputs": draw.output(rows, width),
    }
    numbers = {"rows": rows, "width": width, "taps": taps, "shift": draw.in_turn(0, 31)}
    return [Structure("oido_depthwise", fields | numbers)]


@case
def convolve_patches(draw):
    rows, channels = draw.number(1, 33), draw.length(176)
    patches = Buffer(draw.array(rows, LANES))
    weights = Buffer(draw.array(channels // 8, lib.OIDO_PATCH_TERMS, 8))
    return [draw.output(rows, channels), patches, weights, rows, channels, draw.in_turn(0, 31)]


@case
def highest(draw):
    length = draw.length()
    return [Buffer(draw.array(length, high=draw.one_of(HIGHEST, -1))), length]


@case
def peak(draw):
    return highest(draw)


@case
def moments(draw):
    length = draw.length(lib.OIDO_MOMENTS_LIMIT)
    is_field = np.arange(4) < 3  # the last word is the structure's padding
    result = draw.output(4, dtype=np.int32, written=is_field, spare=~is_field)
    result.skew = 4 * draw.in_turn(0, 3)
    return [Buffer(draw.array(length)), length, result]


@case
def normalize(draw):
    length = draw.length()
    values = Buffer(draw.array(length))
    affine = np.stack([draw.array(length // 8, 8, low=LOWEST + 1), draw.array(length // 8, 8)], 1)
    multiplier = Buffer([draw.number(low=0), draw.in_turn(0, 31)])
    return [draw.output_or(values), values, Buffer(affine), length, draw.number(), multiplier]


@case
def add_scaled(draw):
    length = draw.length()
    values = Buffer(draw.array(length), written=True)
    addends = draw.one_of(values, Buffer(draw.array(length)))
    return [values, addends, length, draw.number(low=-HIGHEST), draw.in_turn(15, 31)]


@case
def rectify(draw):
    length = draw.length()
    return [Buffer(draw.array(length), written=True), length, draw.one_of(2, draw.number())]


@case
def narrow(draw):
    length, mantissa, shift = draw.length(1536), draw.number(low=1), draw.in_turn(0, 31)
    most = (32639 << shift) // mantissa
    values = draw.array(length, low=max(-most, LOWEST), high=min(most, HIGHEST))
    return [draw.output(length, dtype=np.int8), Buffer(values), length, mantissa, shift]


@case
def high_bytes(draw):
    length, stride = draw.length(), LANES * draw.number(1, 9)
    outputs = draw.output(length // LANES, stride, dtype=np.int8, written=np.arange(stride) < LANES)
    return [outputs, stride, Buffer(draw.array(length)), length]


@case
def exponentiate(draw):
    length, top = draw.length(lib.OIDO_MAX_CLASSES), draw.number()
    low = max(top - draw.one_of(100, 1500, 65535), LOWEST)
    return [Buffer(draw.array(length, low=low, high=top), written=True), length, top]


@case
def narrow_weights(draw):
    length = draw.length()
    values = Buffer(draw.array(length, low=0))
    outputs = draw.one_of(values, draw.output(length, dtype=np.int8))
    if outputs is values:
        values.written = np.arange(length) < length // 2
    return [outputs, values, length, draw.number(0, 32512)]


@case
def spread(draw):
    length, reach = draw.length(lib.OIDO_MAX_FRAMES), draw.length(lib.OIDO_MAX_REACH)
    table = Buffer(draw.rng.integers(LOWEST, HIGHEST, 2 * (reach + lib.OIDO_FAR_ENTRIES)))
    groups_before = draw.one_of(0, reach // LANES, draw.number(0, lib.OIDO_MAX_FRAMES // LANES))
    return [draw.output(length), length, table, -LANES * groups_before - draw.in_turn(0, 15), reach]


def mel_energies_of(features, samples):
    mels, floats = len(features.filters), ffi.sizeof("oido_spectrum_scratch") // 4
    is_energy = np.arange(floats) < mels
    # Floats travel as their bits. The scratch starts full of NaNs, which spoil whatever reads one.
    scratch = Buffer(np.full(floats, -1), np.int32, written=is_energy, spare=~is_energy)
    spectrum = np.frombuffer(tensors.spectrum(features).data, np.int32)
    samples = np.asarray(samples, np.float32).view(np.int32)
    return [scratch, Buffer(samples, np.int32), Buffer(spectrum, np.int32), mels]


def random_features(draw):
    """Bands of any place and width, the empty one and the whole spectrum among them."""
    bins = np.arange(257)
    edges = [sorted([draw.number(0, 257), draw.number(0, 257)]) for _ in range(128)]
    filters = [draw.rng.random(257) * (low <= bins) * (bins < high) for low, high in edges]
    window = draw.one_of(np.hanning(400), np.ones(400)).astype(np.float32)
    mels = 2 * draw.one_of(1, 2, 3, draw.number(1, lib.OIDO_MAX_MELS // 2))
    return Features(window, np.float32(filters[:mels]), 0.97, draw.one_of(2**-24, 1e-30, 1.0))


@case
def mel_energies(draw):
    samples = draw.array(lib.OIDO_WINDOW_SAMPLES) * draw.one_of(1, 1.97, 0.03, 0)
    return mel_energies_of(random_features(draw), samples)

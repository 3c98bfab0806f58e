"""Runs one kernel call on any set of kernels, in the manner of FFmpeg's checkasm."""

from dataclasses import dataclass

import numpy as np

from oidocli.native import simulator
from oidocli.native.engine import ffi, lib

GUARD_BYTES = lib.OIDO_OVERREAD


class Buffer:
    """An argument in memory. `written` marks the elements that the kernel must set, and `spare`
    those that it may. It starts `skew` bytes after a multiple of 16. Pass the same buffer twice to
    work in place."""

    def __init__(self, values, dtype=np.int16, *, written=False, spare=False, skew=0):
        self.skew = skew
        self.values = np.ascontiguousarray(values, dtype)
        assert (self.values == values).all()
        self.written = np.broadcast_to(written, self.values.shape)
        self.spare = np.broadcast_to(spare, self.values.shape)


@dataclass
class Structure:
    """A structure of pointers and int32s, passed by pointer. Fields left out are 0."""

    name: str
    fields: dict


class HostKernels:
    def __init__(self, table):
        self.table = table

    def call(self, name, memory, offsets, arguments):
        block = np.empty(len(memory) + 16, np.uint8)
        block = block[-block.ctypes.data % 16 :][: len(memory)]
        block[:] = memory

        def value(item):
            if isinstance(item, Structure):
                return ffi.new(f"{item.name} *", {k: value(v) for k, v in item.fields.items()})
            if isinstance(item, Buffer):
                return ffi.cast("void *", block.ctypes.data + offsets[item])
            return int(item)

        return getattr(self.table, name)(*map(value, arguments)), block


class ChipKernels:
    """Buffers lie at the very end of PSRAM, so that reading too far past the last is a fault."""

    def __init__(self, machine):
        self.machine = machine
        self.structure = machine.allocate(256)

    def call(self, name, memory, offsets, arguments):
        base = simulator.lib.SIM_PSRAM + simulator.lib.SIM_PSRAM_BYTES - len(memory)
        self.machine.write(base, memory)

        def value(item):
            if isinstance(item, Structure):
                words = [value(item.fields.get(key, 0)) for key, _ in ffi.typeof(item.name).fields]
                self.machine.write(self.structure, np.array(words, np.int64).astype("<u4"))
                return self.structure
            return base + offsets[item] if isinstance(item, Buffer) else int(item)

        returned = self.machine.call(f"oido_pie_{name}", *map(value, arguments))
        is_void = ffi.typeof(getattr(PORTABLE.table, name)).result.kind == "void"
        return None if is_void else returned, self.machine.read(base, len(memory))


PORTABLE = HostKernels(lib.oido_host_kernels(0))


def run(kernels, name, arguments, seed=0):
    """Returns the kernel's result and its written elements, having checked that it changed nothing
    else. The seed orders the buffers in memory, and fills the guards between them."""
    rng = np.random.default_rng(seed)
    buffers = list(dict.fromkeys(_buffers(arguments)))
    offsets, size = {}, GUARD_BYTES
    for index in rng.permutation(len(buffers)):
        offsets[buffers[index]] = size = size + buffers[index].skew
        size = -(-(size + buffers[index].values.nbytes) // 16) * 16 + GUARD_BYTES

    def view(memory, buffer):
        part = memory[offsets[buffer] :][: buffer.values.nbytes]
        return part.view(buffer.values.dtype).reshape(buffer.values.shape)

    before = np.frombuffer(rng.bytes(size), np.uint8).copy()
    for buffer in buffers:
        view(before, buffer)[:] = buffer.values
    returned, after = kernels.call(name, before, offsets, arguments)

    written = [view(after, buffer)[buffer.written].astype(np.int64) for buffer in buffers]
    for buffer in buffers:
        free = buffer.written | buffer.spare
        view(after, buffer)[free] = buffer.values[free]
    assert np.array_equal(before, after), f"{name} wrote outside its outputs (seed {seed})"
    return returned, np.concatenate(written)


def _buffers(arguments):
    for item in arguments:
        if isinstance(item, Structure):
            yield from _buffers(item.fields.values())
        elif isinstance(item, Buffer):
            yield item

"""What each vector instruction means, stated from its mnemonic with exact integers.

This shares nothing with the simulator: registers are strings of bits, and lanes are cut from them.
"""

import re
from dataclasses import dataclass

import numpy as np


class Refused(Exception):
    """The simulator must stop here."""


def cut(value, bits, total=128, signed=True):
    lanes = np.array([value >> at & (1 << bits) - 1 for at in range(0, total, bits)], object)
    return lanes - (lanes >> bits - 1 << bits) if signed else lanes


def glue(lanes, bits):
    return sum(int(lane) % (1 << bits) << bits * n for n, lane in enumerate(lanes))


def clamp(lanes, bits):
    return np.clip(lanes, -(1 << bits - 1), (1 << bits - 1) - 1)


def fitting(lanes, bits, signed=True):
    if list(cut(glue(lanes, bits), bits, bits * len(lanes), signed)) != list(lanes):
        raise Refused
    return glue(lanes, bits)


def field(value, at, bits):
    return value >> at & (1 << bits) - 1


def with_field(value, at, bits, new):
    return value ^ (field(value, at, bits) ^ new % (1 << bits)) << at


@dataclass
class Chip:
    registers: dict  # "q0", "a3", "f1", "accx", "qacc", "sar", "sar_byte" -> unsigned bits
    memory: bytearray
    memory_base: int

    def execute(self, text):
        name, _, operands = text.partition(" ")
        operands = [
            int(o) if o[-1].isdigit() and o[0] not in "aqf" else o
            for o in operands.split(", ")
            if o
        ]
        self.old = dict(self.registers)  # every source is read before any result is written
        name = name.removeprefix("ee.")
        fused = re.fullmatch(
            r"(v(?:s?mulas|adds|subs|max|min|mul)\..*|cmul.*)\.(ld|st|ldbc)\.(ip|xp|incp)(\.qup)?",
            name,
        )
        if fused:
            name, verb, form, unaligned = fused.groups()
            size = int(re.search(r"\d+", name)[0]) // 8 if verb == "ldbc" else 16
            vector, pointer, *operands = operands
            step = size if form == "incp" else operands.pop(0)
            if verb == "st":
                self.store(pointer, step, 16, self.old[vector])
            else:
                value = self.load(pointer, step, size, rounds=unaligned and verb == "ld")
                self.registers[vector] = glue([value] * (16 // size), 8 * size)
            if unaligned:
                *operands, low, high = operands
                self.registers[low] = self.window(low, high)
        if not self.transfer(name, operands):
            self.compute(name, operands)

    def offset(self, pointer, step, size, rounds=False, plus=0):
        address = self.old[pointer] + plus
        self.registers[pointer] = (self.old[pointer] + self.old.get(step, step)) % 2**32
        if address % size and not rounds:
            raise Refused
        return address - address % size - self.memory_base

    def load(self, pointer, step, size, **options):
        at = self.offset(pointer, step, size, **options)
        return int.from_bytes(self.memory[at : at + size], "little")

    def store(self, pointer, step, size, value, **options):
        at = self.offset(pointer, step, size, **options)
        self.memory[at : at + size] = value.to_bytes(size, "little")

    def window(self, low, high):
        return field(self.old[high] << 128 | self.old[low], 8 * self.old["sar_byte"], 128)

    def shift(self):
        if self.old["sar"] > 31:
            raise Refused
        return self.old["sar"]

    def transfer(self, name, operands):
        old, new = self.old, self.registers
        match re.sub(r"\.[ix]p$", "", name).split("."), operands:
            case ["vld", "128"], [q, a, step]:
                new[q] = self.load(a, step, 16)
            case ["vst", "128"], [q, a, step]:
                self.store(a, step, 16, old[q])
            case ["vld", half, "64"], [q, a, step]:
                new[q] = with_field(old[q], 64 * (half == "h"), 64, self.load(a, step, 8))
            case ["vst", half, "64"], [q, a, step]:
                self.store(a, step, 8, field(old[q], 64 * (half == "h"), 64))
            case ["vldbc", bits], [q, a, *step]:
                value = self.load(a, step[0] if step else 0, int(bits) // 8)
                new[q] = glue([value] * (128 // int(bits)), int(bits))
            case ["vldhbc", *_], [first, second, a]:
                doubled = np.repeat(cut(self.load(a, 16, 16), 16), 2)
                new[first], new[second] = glue(doubled[:8], 16), glue(doubled[8:], 16)
            case ["ld", "qr"], [q, a, offset]:
                new[q] = self.load(a, 0, 16, plus=offset)
            case ["st", "qr"], [q, a, offset]:
                self.store(a, 0, 16, old[q], plus=offset)
            case ["mv", "qr"], [d, s]:
                new[d] = old[s]
            case ["ldxq" | "stxq" as verb, _], [q, indices, a, lane, which]:
                index = cut(old[indices], 16)[which]
                if index < 0:
                    raise Refused
                if verb == "ldxq":
                    new[q] = with_field(old[q], 32 * lane, 32, self.load(a, 0, 4, plus=4 * index))
                else:
                    self.store(a, 0, 4, field(old[q], 32 * lane, 32), plus=4 * index)
            case ["ldf", bits], [*floats, a, step]:
                words = cut(self.load(a, step, int(bits) // 8), 32, int(bits), signed=False)
                new.update(zip(reversed(floats), words, strict=True))
            case ["stf", bits], [*floats, a, step]:
                self.store(a, step, int(bits) // 8, glue([old[f] for f in reversed(floats)], 32))
            case ["ld", "128", "usar"], [q, a, step]:
                new[q], new["sar_byte"] = self.load(a, step, 16, rounds=True), old[a] % 16
            case ["src", "q", *moves], [d, low, high]:
                new[low] = old[high] if moves else old[low]
                new[d] = self.window(low, high)
            case ["src", "q", "ld"], [q, a, step, low, high]:
                new[q], new[low] = self.load(a, step, 16, rounds=True), self.window(low, high)
            case ["srcq", *_], [low, high, a]:
                self.store(a, 16, 16, self.window(low, high))
            case [verb, "2q"], [high, low, count, *step]:
                if step:
                    new[count], count = (old[count] + old[step[0]]) % 2**32, old[count]
                if count > 15:
                    raise Refused
                pair, bits = old[high] << 128 | old[low], 8 * (count + 1)
                pair = pair << bits if verb.startswith("sl") else pair >> bits
                new[low], new[high] = field(pair, 0, 128), field(pair, 128, 128)
            case ["ldqa", kind, _], [a, step]:
                bits = int(kind[1:])
                new["qacc"] = glue(
                    cut(self.load(a, step, 16), bits, 128, kind[0] == "s"), bits * 5 // 2
                )
            case [verb, "qacc_l" | "qacc_h" as half, part, bits], [a, step]:
                at, bits = 160 * (half == "qacc_h") + 128 * (part == "h"), int(bits)
                if verb == "ld":
                    new["qacc"] = with_field(old["qacc"], at, bits, self.load(a, step, bits // 8))
                else:
                    self.store(a, step, bits // 8, field(old["qacc"], at, bits))
            case ["ld", "accx"], [a, step]:
                new["accx"] = self.load(a, step, 8) % 2**40
            case ["st", "accx"], [a, step]:
                self.store(a, step, 8, old["accx"])
            case ["movi", "32", "q"], [q, a, lane]:
                new[q] = with_field(old[q], 32 * lane, 32, old[a])
            case ["movi", "32", "a"], [q, a, lane]:
                new[a] = field(old[q], 32 * lane, 32)
            case ["rur" | "wur" as verb, register], [a]:
                whole, at, bits = "sar_byte", 0, 4
                if register != whole:
                    whole, at = register[:4], 32 * int(register[-1]) + 160 * ("_h_" in register)
                    bits = 8 if register == "accx_1" else 32
                if verb == "rur":
                    new[a] = field(old[whole], at, bits)
                else:
                    new[whole] = with_field(old[whole], at, bits, old[a])
            case _:
                return False
        return True

    def compute(self, name, operands):
        old, new = self.old, self.registers
        kind = re.search(r"\.([su]?)(8|16|32)\b", name)
        signed, bits = (kind[1] != "u", int(kind[2])) if kind else (False, 32)
        wide = bits * 5 // 2

        def lanes(q):
            return cut(old[q], bits, 128, signed)

        match name.split("."), operands:
            case ["zero", what], _:
                new[operands[0] if operands else what] = 0
            case ["mov", _, "qacc"], [q]:
                new["qacc"] = glue(lanes(q), wide)
            case ["vmulas", _, "accx"], [x, y]:
                total = cut(old["accx"], 40, 40, signed) + lanes(x) @ lanes(y)
                new["accx"] = fitting(total, 40, signed)
            case ["vmulas" | "vsmulas", _, "qacc"], [x, y, *lane]:
                products = lanes(x) * (lanes(y)[lane[0]] if lane else lanes(y))
                new["qacc"] = fitting(cut(old["qacc"], wide, 320, signed) + products, wide, signed)
            case ["srs" | "srcmb", *_], [_, _, 1]:
                raise Refused
            case ["srs", _], [d, a, 0]:
                total = cut(old["accx"], 40, 40) >> old[a] % 64
                new["accx"], new[d] = glue(total, 40), glue(clamp(total, 32), 32)
            case ["srcmb", *_], [q, a, 0]:
                sums = cut(old["qacc"], wide, 320) >> old[a] % (4 * bits)
                new["qacc"], new[q] = glue(sums, wide), glue(clamp(sums, bits), bits)
            case ["vmul", _], [d, x, y]:
                new[d] = fitting(lanes(x) * lanes(y) >> self.shift(), bits, signed)
            case ["vsl", _], [d, x]:
                new[d] = fitting(lanes(x) << self.shift(), 32)
            case ["vsr", _], [d, x]:
                new[d] = glue(lanes(x) >> self.shift(), 32)
            case ["vrelu" | "vprelu" as verb, _], [d, *_, slope, a]:
                x = lanes(d if verb == "vrelu" else operands[1])
                slope = lanes(slope)[0] if verb == "vrelu" else lanes(slope)
                if verb == "vrelu" and slope < 0:
                    raise Refused
                new[d] = fitting(np.where(x > 0, x, x * slope >> old[a] % (4 * bits)), bits)
            case ["vzip", _], [x, y]:
                both = np.stack([lanes(x), lanes(y)], axis=1).reshape(2, -1)
                new[x], new[y] = (glue(half, bits) for half in both)
            case ["vunzip", _], [x, y]:
                both = np.concatenate([lanes(x), lanes(y)])
                new[x], new[y] = glue(both[::2], bits), glue(both[1::2], bits)
            case ["cmul", _], [d, x, y, mode]:
                if d in (x, y):
                    raise Refused
                x, y = (lanes(q).astype(float).view(complex) for q in (x, y))
                products = ((x.conj() if mode & 2 else x) * y).view(float).astype(np.int64)
                half = field(glue(products >> self.shift(), 16), 64 * (mode & 1), 64)
                new[d] = with_field(old[d], 64 * (mode & 1), 64, half)
            case ["fft", "r2bf", _], [first, second, x, y, mode]:
                left, right = ([0, 1, 4, 5], [2, 3, 6, 7]) if mode else ([0, 1, 2, 3], [4, 5, 6, 7])
                for d, v in ((first, lanes(x)), (second, lanes(y))):
                    new[d] = glue([*(v[left] + v[right]), *(v[left] - v[right])], 16)
            case ["notq"], [d, x]:
                new[d] = glue(~lanes(x), bits)
            case ["vcmp", test, _], [d, x, y]:
                holds = {"eq": np.equal, "lt": np.less, "gt": np.greater}[test](lanes(x), lanes(y))
                new[d] = glue(np.where(holds, -1, 0), bits)
            case ["vadds" | "vsubs" as verb, _], [d, x, y]:
                new[d] = glue(
                    clamp(lanes(x) + lanes(y) * (1 if verb == "vadds" else -1), bits), bits
                )
            case [verb, *_], [d, x, y]:
                operation = {
                    "vmax": np.maximum,
                    "vmin": np.minimum,
                    "andq": np.bitwise_and,
                    "orq": np.bitwise_or,
                    "xorq": np.bitwise_xor,
                }[verb]
                new[d] = glue(operation(lanes(x), lanes(y)), bits)
            case _:
                raise NotImplementedError(name)

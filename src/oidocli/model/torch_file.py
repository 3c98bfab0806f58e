"""Reads the tensors that `torch.save` wrote, without torch.

The file is a zip of raw storages and a pickle that describes them. The pickle is never loaded: its
opcodes are parsed as data, and only those that a plain state dict uses have a meaning here.
"""

import io
import math
import pickletools
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from oidocli.model.conformer import Floats
from oidocli.model.refusal import Refusal, damaged, quote

MAX_PICKLE_BYTES = 4 << 20
MAX_VALUES = 256 << 20

_ITEM_TYPES = {
    "torch FloatStorage": "<f4",
    "torch HalfStorage": "<f2",
    "torch BFloat16Storage": "<u2",
    "torch DoubleStorage": "<f8",
    "torch LongStorage": "<i8",
}
_DICTIONARY = "collections OrderedDict"
_TENSOR = "torch._utils _rebuild_tensor_v2"
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINUNICODE"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_TUPLE_LENGTHS = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}

# What zipfile, NumPy and the parser below raise when the bytes are not what they expect.
_MALFORMED = (
    zipfile.BadZipFile,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class _View:
    item_type: str
    storage: str
    offset: int  # in items, as the strides are
    shape: list[int]
    strides: list[int]


def read_tensors(data: bytes) -> dict[str, Floats]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read_archive(archive, len(data))
    except _MALFORMED as error:
        raise damaged("its weights do not read as a state dict of PyTorch 1.6 or later") from error


def _read_archive(archive: zipfile.ZipFile, size: int) -> dict[str, Floats]:
    members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
    if any(member.compress_type != zipfile.ZIP_STORED for member in members.values()):
        raise ValueError("PyTorch does not compress")
    if sum(member.compress_size for member in members.values()) > size:
        raise ValueError("members overlap")
    if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
        raise Refusal("has big-endian weights", "Save it again on a little-endian computer.")
    if members["data.pkl"].file_size > MAX_PICKLE_BYTES:
        raise ValueError("too long for a list of tensors")

    views: dict[str, _View] = _parse_pickle(archive.read(members["data.pkl"]))
    if sum(math.prod(view.shape) for view in views.values()) > MAX_VALUES:
        raise Refusal(f"has over {MAX_VALUES >> 20} M weights", "Use a Small Conformer-CTC model.")
    storages = {
        key: archive.read(members[f"data/{key}"]) for key in {v.storage for v in views.values()}
    }
    return {name: _materialise(view, storages[view.storage]) for name, view in views.items()}


def _materialise(view: _View, storage: bytes) -> Floats:
    item = np.dtype(view.item_type)
    strides = [stride * item.itemsize for stride in view.strides]
    last = view.offset + sum((n - 1) * s for n, s in zip(view.shape, view.strides, strict=True))
    if (last + 1) * item.itemsize > len(storage):
        raise ValueError("a tensor reaches outside its storage")
    values = np.ndarray(view.shape, item, storage, view.offset * item.itemsize, strides)
    if view.item_type == "<u2":  # bfloat16 is the upper half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32, order="C")


def _parse_pickle(data: bytes) -> Any:
    """Tuples become lists, which cannot be keys: nothing nested is ever hashed."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def pop_from(start: int) -> list[Any]:
        items = stack[start:]
        del stack[start:]
        return items

    for opcode, argument, _ in pickletools.genops(data):
        match opcode.name:
            case "PROTO" | "STOP" | "BINPERSID":
                pass
            case name if name in _LITERALS:
                stack.append(argument)
            case name if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case name if name in _TUPLE_LENGTHS:
                stack.append(pop_from(len(stack) - _TUPLE_LENGTHS[name]))
            case "MARK":
                marks.append(len(stack))
            case "TUPLE":
                stack.append(pop_from(marks.pop()))
            case "EMPTY_DICT":
                stack.append({})
            case "SETITEM" | "SETITEMS":
                items = pop_from(marks.pop() if opcode.name == "SETITEMS" else len(stack) - 2)
                stack[-1].update(zip(items[::2], items[1::2], strict=True))
            case "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "GLOBAL" if argument in (_DICTIONARY, _TENSOR, *_ITEM_TYPES):
                stack.append(argument)
            case "REDUCE":
                stack.append(_describe_call(*pop_from(len(stack) - 2)))
            case "BUILD":
                stack.pop()  # the state dict's module versions
            case name:
                raise Refusal(
                    f"holds more than tensors in its weights ({quote(argument or name)}), "
                    "and oido runs no pickled code",
                    "Use a .nemo file written by NeMo's save_to(), from a source that you trust.",
                )
    return stack.pop()


def _describe_call(function: str, arguments: list[Any]) -> dict[str, Any] | _View:
    if function == _DICTIONARY and not arguments:
        return {}
    if function != _TENSOR:
        raise ValueError("not a tensor")
    (_, storage_type, key, _, _), offset, shape, strides = arguments[:4]
    if max(len(shape), len(strides)) > 8:
        raise ValueError("too many dimensions")
    if not all(type(count) is int and count >= 0 for count in (offset, *shape, *strides)):
        raise ValueError("a size is not a count")
    return _View(_ITEM_TYPES[storage_type], key, offset, shape, strides)

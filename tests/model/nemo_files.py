"""Takes NeMo's own files apart and saves them again in other ways."""

import io
import pickle
import sys
import tarfile
import types
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unittest import mock

import numpy as np
from ruamel.yaml import YAML

from oidocli.model.torch_file import read_tensors

DATA = Path(__file__).parent / "data"
TINY = DATA / "tiny.nemo"
TRANSDUCER = DATA / "transducer.nemo"


class Parts:
    def __init__(self, path=TINY):
        with tarfile.open(path) as archive:
            self.files = {
                PurePosixPath(member.name).name: archive.extractfile(member).read()
                for member in archive
                if member.isfile()
            }
        self.config = YAML(typ="safe").load(self.files.pop("model_config.yaml"))
        self.tensors = read_tensors(self.files.pop("model_weights.ckpt"))
        self.tokenizer = (
            self.config.get("tokenizer", {}).get("model_path", "").removeprefix("nemo:")
        )

    def save(self, path, *, mode="w", prefix="./"):
        """An entry in `files` wins over `config` and `tensors`; None leaves the member out."""
        config, yaml = io.BytesIO(), YAML(typ="safe")
        yaml.default_flow_style = False
        yaml.dump(self.config, config)
        files = {
            "model_config.yaml": config.getvalue(),
            "model_weights.ckpt": torch_save(self.tensors),
            **self.files,
        }
        with tarfile.open(path, mode) as archive:
            for name, data in files.items():
                if data is not None:
                    member = tarfile.TarInfo(prefix + name)
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))
        return path


def tnm_sized_tensors(pieces):
    """tiny.nemo's state dict, cut or repeated to sizes that `.tnm` can hold in 4 bits."""
    sizes = {72: 48, 144: 96, 40: 12, 640: 240, 64: 80, 61: pieces + 1}
    tensors = {}
    for name, tensor in Parts().tensors.items():
        shape = (2, 24) if "pos_bias" in name else [sizes.get(size, size) for size in tensor.shape]
        places = (np.arange(new) % old for new, old in zip(shape, tensor.shape, strict=True))
        tensors[name] = tensor[np.ix_(*places)]
    return tensors


@dataclass
class View:
    storage: np.ndarray  # flat; uint16 stands for bfloat16
    offset: int
    shape: tuple
    strides: tuple


_STORAGES = {
    dtype: type(f"{name}Storage", (), {"__module__": "torch"})
    for dtype, name in [("f2", "Half"), ("f4", "Float"), ("f8", "Double"), ("u2", "BFloat16")]
}
_REBUILD = type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"})
_TORCH = types.SimpleNamespace(**{kind.__name__: kind for kind in [*_STORAGES.values(), _REBUILD]})


def torch_save(tensors):
    """Python's own pickler, driven as torch.save drives it. Values are arrays or views."""
    storages = {}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            if not isinstance(value, np.ndarray):
                return None
            storages[key := str(id(value))] = value
            return ("storage", _STORAGES[value.dtype.str[1:]], key, "cuda:0", value.size)

        def reducer_override(self, value):
            if not isinstance(value, View):
                return NotImplemented
            layout = (value.storage, value.offset, value.shape, value.strides)
            return _REBUILD, (*layout, False, OrderedDict())

    def as_view(value):
        if not isinstance(value, np.ndarray):
            return value
        strides = tuple(stride // value.itemsize for stride in value.copy().strides)
        return View(value.flatten(), 0, value.shape, strides)

    pickled, zipped = io.BytesIO(), io.BytesIO()
    with mock.patch.dict(sys.modules, {"torch": _TORCH, "torch._utils": _TORCH}):
        Pickler(pickled, 2).dump(OrderedDict((k, as_view(v)) for k, v in tensors.items()))
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("archive/data.pkl", pickled.getvalue())
        for key, storage in storages.items():
            archive.writestr(f"archive/data/{key}", storage.tobytes())
    return zipped.getvalue()

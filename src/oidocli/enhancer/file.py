"""The file that `oido train enhancer` writes, and the models that it suits."""

from pathlib import Path

import numpy as np

from oidocli.errors import OidoError
from oidocli.model.archive import opened, rebuild, write_archive
from oidocli.model.conformer import Enhancer, Features


def write_enhancer(path: Path, enhancer: Enhancer) -> None:
    write_archive(path, {"enhancer": enhancer}, {}, compact=True)


def read_enhancer(path: Path) -> Enhancer:
    with opened(path, "oido train enhancer", "`enhancer:`") as (arrays, about):
        enhancer: Enhancer = rebuild(about["enhancer"], arrays)
        return enhancer


def check_suits(enhancer: Enhancer, features: Features, checkpoint: Path) -> None:
    without = "Set `enhancer: null` in the profile."
    if features.fixed_mean is not None:
        raise OidoError(
            f"{checkpoint.name} has fixed feature statistics, and an enhancer needs each "
            "utterance's own.",
            without,
        )
    own, wanted = enhancer.filters, features.filters
    if own.shape != wanted.shape or np.abs(own - wanted).max() > 0.01 * own.max():
        raise OidoError(
            f"{checkpoint.name} has other mel bands than the enhancer was trained on.",
            f"{without} Or run `oido train enhancer SPEECH --model {checkpoint}`, and name its "
            "output there.",
        )

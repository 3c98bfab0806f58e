"""Where a model's 4-bit layers lie, for training that rounds them itself."""

from dataclasses import dataclass

from oidocli.image.tensors import padded_length
from oidocli.model.conformer import Conformer
from oidocli.quantize.attention import moved_by_inputs
from oidocli.quantize.calibration import Reals, Statistics, under
from oidocli.quantize.products import smoothing
from oidocli.quantize.subsampling import projection_encoding


@dataclass(frozen=True)
class Layout:
    """As in `FourBit`."""

    columns: Reals
    span: int


def layouts(model: Conformer, seen: dict[str, Statistics]) -> dict[str, Layout]:
    """By each layer's path in the model. Layers that share an input share its scales."""
    front = model.subsampling
    units = projection_encoding(front, seen["subsampling.second"]).units
    found = {"subsampling.projection": Layout(units / units.mean(), len(front.second.bias))}
    for index, block in enumerate(model.blocks):
        scales = {}
        for name in ("first_feed_forward", "second_feed_forward"):
            module, own = getattr(block, name), under(seen, f"blocks.{index}.{name}.")
            scales[f"{name}.up"] = smoothing(own["normed"].deviation, module.up.weight)
            scales[f"{name}.down"] = smoothing(own["hidden"].rms(), module.down.weight)

        module, own = block.attention, under(seen, f"blocks.{index}.attention.")
        shared = smoothing(own["normed"].deviation, moved_by_inputs(module, own))
        scales |= {f"attention.{name}": shared for name in ("query", "key", "value")}
        scales["attention.output"] = smoothing(own["context"].deviation, module.output.weight)

        module, own = block.convolution, under(seen, f"blocks.{index}.convolution.")
        scales["convolution.expand"] = smoothing(own["normed"].deviation, module.expand.weight)
        scales["convolution.project"] = smoothing(own["hidden"].rms(), module.project.weight)
        for name, columns in scales.items():
            found[f"blocks.{index}.{name}"] = Layout(columns, padded_length(model.width))
    return found

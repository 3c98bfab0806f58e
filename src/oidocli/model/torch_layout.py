"""From the order in which NeMo keeps the front end's weights, to the float model's."""

import math

from oidocli.model.conformer import Floats, Linear, Subsampling


def arrange_subsampling(
    first: Linear, second: Linear, projection: Linear, *, x_scaling: bool
) -> Subsampling:
    """The columns of `second` and `projection` come with the channel outermost."""
    scale = math.sqrt(len(projection.bias)) if x_scaling else 1.0

    def channels_last(weight: Floats) -> Floats:
        return weight.reshape(len(weight), len(first.bias), -1).swapaxes(1, 2).reshape(weight.shape)

    return Subsampling(
        first,
        Linear(channels_last(second.weight), second.bias),
        Linear(channels_last(projection.weight) * scale, projection.bias * scale),
    )

"""Refuses a model that cannot fit the board's flash, before time is spent on quantizing it."""

from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.model.conformer import Conformer


def check_weights_fit(model: Conformer, bits: int, name: str) -> None:
    """Counts only the weights of the blocks' products. The packed image is checked again."""
    weights = 0
    for block in model.blocks:
        attention, convolution = block.attention, block.convolution
        layers = [attention.query, attention.key, attention.value, attention.output]
        layers += [convolution.expand, convolution.project]
        for feed_forward in (block.first_feed_forward, block.second_feed_forward):
            layers += [feed_forward.up, feed_forward.down]
        weights += sum(layer.weight.size for layer in layers) * bits // 8

    room = partitions.FLASH_BYTES - partitions.MODEL_OFFSET
    if weights > room:
        raise OidoError(
            f"{name} is too large: its blocks alone need {weights / 1e6:.1f} MB of flash, and a "
            f"16 MB board has {room / 1e6:.1f} MB for the whole model.",
            "Use a model of at most about 14 M parameters, such as Conformer-CTC Small (13 M).",
        )

"""Float model -> integer tensors. docs/arithmetic.md explains the scales."""

from oidocli.image.tensors import IntegerModel
from oidocli.quantize.encoder import quantize
from oidocli.quantize.settings import Settings

__all__ = ["IntegerModel", "Settings", "quantize"]

"""Float model -> integer tensors. docs/arithmetic.md explains the scales."""

from oidocli.image.tensors import IntegerModel
from oidocli.profile.quantizing import Settings
from oidocli.quantize.encoder import quantize

__all__ = ["IntegerModel", "Settings", "quantize"]

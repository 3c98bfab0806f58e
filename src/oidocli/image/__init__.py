"""The model image and the partition table."""

from oidocli.image.writer import pack

__all__ = ["pack"]

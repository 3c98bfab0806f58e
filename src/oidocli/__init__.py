"""Open-vocabulary speech recognition for the ESP32-S3. Only the names here are public."""

from oidocli.api import Recognizer, build
from oidocli.errors import OidoError
from oidocli.transcript import Command, Transcript, Word

__all__ = ["Command", "OidoError", "Recognizer", "Transcript", "Word", "build"]

"""Builds what a release wheel carries ready-made, into ./prebuilt or the folder given.

It needs an ESP-IDF, or its Docker image, and the simulator's compiler.
"""

import shutil
import sys
from pathlib import Path

from oidocli import prebuilt
from oidocli.board.firmware import build_firmware
from oidocli.simulator.chip import engine_program

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "prebuilt")
build_firmware(prebuilt.place("firmware", folder))
shutil.copyfile(engine_program(), prebuilt.place("engine.elf", folder))

"""Enough of an ESP-IDF installation to test how it is found, called and cached."""

import struct
import sys
from pathlib import Path

IDF_PY = """
import json, os, pathlib, shutil, sys
here = pathlib.Path(__file__).parent
project, build = (pathlib.Path(sys.argv[sys.argv.index(flag) + 1]) for flag in ("-C", "-B"))
with open(here / "calls", "a") as calls:
    print(*sys.argv[1:], file=calls)
if (here / "broken").exists() or not (project / "examples/light/main/light.c").exists():
    sys.exit("ninja: build stopped")
(build / "bootloader").mkdir(parents=True, exist_ok=True)
(build / "bootloader" / "bootloader.bin").write_bytes(b"boot" * 5000)
shutil.copy(here / "application", build / "oido.bin")
(build / "flasher_args.json").write_text(json.dumps({
    "bootloader": {"offset": "0x0", "file": "bootloader/bootloader.bin"},
    "app": {"offset": "0x10000", "file": "oido.bin"}}))
"""


def application(project):
    """An image with esp_app_desc_t where ESP-IDF puts it."""
    description = struct.pack("<II8x32s32s", 0xABCD5432, 0, b"1.0", project.encode())
    return bytes(32) + description + b"code" * 50000


def install(folder, monkeypatch, version=(5, 5, 1)):
    tools = folder / "tools"
    (tools / "cmake").mkdir(parents=True, exist_ok=True)
    parts = zip(("MAJOR", "MINOR", "PATCH"), version, strict=True)
    (tools / "cmake" / "version.cmake").write_text(
        "".join(f"set(IDF_VERSION_{name} {number})\n" for name, number in parts)
    )
    (tools / "idf.py").write_text(IDF_PY)
    (tools / "application").write_bytes(application("oido"))
    monkeypatch.setenv("IDF_PATH", str(folder))
    monkeypatch.setenv("IDF_PYTHON_ENV_PATH", str(Path(sys.executable).parents[1]))
    return tools

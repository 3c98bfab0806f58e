"""The portable engine under AddressSanitizer and UBSan: see sanitized/run_images.c."""

import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

from oidocli.paths import bundled

ENGINE = bundled("firmware") / "components" / "oido"
FLAGS = ["-std=c11", "-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


class Outcome(NamedTuple):
    status: int
    digest: str
    saturations: int


class SanitizedEngine:
    def __init__(self, compiler, folder):
        text = re.sub(r"#.*", "", (ENGINE / "sources.cmake").read_text(encoding="utf-8"))
        lists = {name: words.split() for name, words in re.findall(r"set\((\w+)([^)]*)\)", text)}
        sources = [name for name in lists["OIDO_SOURCES"] if name.startswith("src/")]
        includes = [f"-I{name}" for name in lists["OIDO_INCLUDE_DIRS"]]
        driver = Path(__file__).parent / "sanitized" / "run_images.c"
        self.program = folder / "run_images"
        command = [compiler, *FLAGS, *lists["OIDO_C_FLAGS"], *includes, *sources, driver]
        subprocess.run([*command, "-o", self.program], cwd=ENGINE, check=True)

    def run(self, images, lists=None):
        """From images by name, their outcomes by name. None may crash or hang the engine.

        `lists` gives any of them lists of words."""
        lists = dict.fromkeys(images, b"") | (lists or {})
        records = (
            struct.pack("<III", len(image), len(image) * (index % 3) // 2, len(lists[name]))
            + image
            + lists[name]
            for index, (name, image) in enumerate(images.items())
        )
        done = subprocess.run(
            [self.program], input=b"".join(records), capture_output=True, timeout=300
        )
        lines = [line.split() for line in done.stdout.decode().splitlines()]
        stopped_at = list(images)[len(lines) :][:1]
        assert (done.returncode, stopped_at) == (0, []), f"{stopped_at}: {done.stderr.decode()}"
        return {
            name: Outcome(int(status), digest, int(saturations))
            for name, (status, digest, saturations) in zip(images, lines, strict=True)
        }

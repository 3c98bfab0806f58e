"""Builds C and assembly for the simulator with clang, llvm-mc and the GNU linker for the lx106.

Unlike Espressif's compiler, these come as Debian packages. Results are cached by content.
"""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from oidocli.errors import OidoError
from oidocli.paths import cache_dir
from oidocli.simulator.isa.macros import prelude

TARGET = Path(__file__).parent / "target"
FEATURES = (
    *("windowed", "density", "loop", "mul16", "mul32", "mul32high", "div32", "nsa", "minmax"),
    *("sext", "clamps", "fp", "bool", "exception"),
)

_C_FLAGS = ("-O2", "-ffreestanding", "-ffp-contract=off", "-fno-math-errno", "-funsigned-char")
_RUNTIME = (TARGET / "copy.S", TARGET / "runtime.c")
_INSTALL = (
    "Install LLVM 22 and the Xtensa linker; on Debian or Ubuntu: "
    "sudo apt install clang-22 llvm-22 binutils-xtensa-lx106"
)


@dataclass(frozen=True)
class Tools:
    compiler: str
    assembler: str
    linker: str


def find_tools() -> Tools:
    """Raises OidoError, with what to install, if a tool is missing."""
    names = ("clang-22", "llvm-mc-22", "xtensa-lx106-elf-ld")
    paths = [shutil.which(name) or "" for name in names]
    if missing := [name for name, path in zip(names, paths, strict=True) if not path]:
        problem = f"The simulator needs an Xtensa toolchain, and lacks {', '.join(missing)}."
        raise OidoError(problem, _INSTALL)
    return Tools(*paths)


def build(
    sources: Sequence[Path],
    *,
    include_dirs: Sequence[Path] = (),
    flags: Sequence[str] = (),
    code_in: Literal["iram", "flash"] = "iram",
    features: Sequence[str] = FEATURES,
) -> Path:
    """Compiles .c and .S files, adds memcpy and the like, and returns the linked ELF file."""
    tools = find_tools()
    options = [
        *("--target=xtensa", "-DOIDO_ESP32S3", *_C_FLAGS, *flags),
        *(f"-I{folder}" for folder in include_dirs),
        *(
            part
            for name in features
            for part in ("-Xclang", "-target-feature", "-Xclang", f"+{name}")
        ),
    ]
    with ThreadPoolExecutor() as pool:
        compile_one = partial(_compile, tools, options, features)
        objects = [str(path) for path in pool.map(compile_one, (*sources, *_RUNTIME))]
    script = TARGET / f"{code_in}.ld"

    def link(output: Path) -> None:
        options = ("--no-relax", "-z", "noexecstack", "-T", str(script))
        _run([tools.linker, *options, "-o", str(output), *objects])

    return _cached([_identity(tools.linker), script.read_bytes(), *objects], ".elf", link)


def _compile(tools: Tools, options: Sequence[str], features: Sequence[str], source: Path) -> Path:
    # The preprocessed text stands for the source and every header that it includes.
    text = _run([tools.compiler, *options, "-E", str(source)])
    is_assembly = source.suffix == ".S"
    if is_assembly:
        text = prelude().encode() + text

    def assemble(output: Path) -> None:
        # Through llvm-mc, because clang's own object files misplace literals.
        to_assembly = [tools.compiler, *options, "-S", "-o", "-", str(source)]
        attributes = "-mattr=" + ",".join(f"+{name}" for name in features)
        command = [
            tools.assembler,
            "-triple=xtensa",
            attributes,
            "-filetype=obj",
            "-o",
            str(output),
        ]
        _run(command, text if is_assembly else _run(to_assembly))

    versions = (_identity(tools.compiler), _identity(tools.assembler))
    return _cached([*versions, *options, text], ".o", assemble)


def _identity(tool: str) -> str:
    status = Path(tool).stat()
    return f"{tool} {status.st_size} {status.st_mtime_ns}"


def _cached(key: Iterable[str | bytes], suffix: str, make: Callable[[Path], None]) -> Path:
    folder = cache_dir() / "xtensa"
    folder.mkdir(exist_ok=True)
    path = folder / (hashlib.sha256(repr(list(key)).encode()).hexdigest()[:32] + suffix)
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            make(Path(scratch) / path.name)
            (Path(scratch) / path.name).replace(path)
    return path


def _run(command: Sequence[str], text: bytes = b"") -> bytes:
    done = subprocess.run(command, input=text, capture_output=True, check=False)
    if done.returncode:
        raise OidoError(
            f"{Path(command[0]).name} failed:\n{done.stderr.decode(errors='replace')}",
            "Mend the source that it names.",
        )
    return done.stdout

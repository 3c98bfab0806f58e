"""What the commands say about builds and images."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from oidocli import console
from oidocli.pipeline.folder import Build, read_image


def print_built(build: Build) -> None:
    size = console.megabytes(build.manifest.model_bytes)
    firmware = "and the firmware" if build.has_firmware else "and no firmware"
    console.result(f"Built {build.manifest.profile} in {build.folder}: a {size} model {firmware}.")


def print_inspection(target: Path | Build, *, as_json: bool) -> None:
    """Of a build, or of a model image on its own."""
    from oidocli.engine import SAMPLE_RATE, inspect_image
    from oidocli.image.reader import read_stream

    image = target.read_image() if isinstance(target, Build) else read_image(target)
    info, stream = inspect_image(image), read_stream(image)
    record: dict[str, Any] = asdict(info) | {"streaming": stream and asdict(stream)}
    window = ["longest window", f"{info.window_samples / SAMPLE_RATE:.1f} s"]
    if stream:
        window = [
            "streaming",
            f"chunk {stream.chunk_seconds:g} s, look-ahead {stream.look_ahead_seconds:g} s, "
            f"left context {stream.left_seconds:g} s",
        ]
    rows = [
        ["profile", info.profile],
        ["image", f"{console.megabytes(info.image_bytes)}, id {info.image_id:08x}, intact"],
        window,
        ["least internal RAM", console.kibibytes(info.internal_bytes)],
        ["least PSRAM", console.kibibytes(info.external_bytes)],
    ]
    if isinstance(target, Build):
        manifest = target.manifest
        record |= asdict(manifest) | {"folder": str(target.folder), "firmware": target.has_firmware}
        rows += [
            ["folder", str(target.folder)],
            ["checkpoint", manifest.checkpoint.file],
            ["language", manifest.language or "not stated"],
            ["licence", manifest.checkpoint.licence or "not stated"],
            ["calibration", "bundled speech" if manifest.calibration == "bundled" else "your own"],
            ["drift from float", f"{manifest.drift:g}"],
            ["firmware", "yes" if target.has_firmware else "no"],
        ]
    if as_json:
        console.result_json(record)
    else:
        console.result("\n".join(f"{name:20}{value}" for name, value in rows))

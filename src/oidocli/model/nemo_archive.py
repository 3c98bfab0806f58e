"""The members of a `.nemo` tar archive, read into memory; nothing is unpacked to disk."""

import gzip
import io
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from oidocli.model.refusal import Refusal, explain_other_format

CONFIG = "model_config.yaml"
WEIGHTS = "model_weights.ckpt"

MAX_BYTES = 1 << 30  # unpacked; Conformer-CTC Large, nine times what a board holds, takes half
MAX_MEMBERS = 1_000

_NEXT_STEP = "Give the .nemo file of a Conformer model, or a .tnm file."


def read_members(path: Path) -> dict[str, bytes]:
    """Every regular file, by base name."""
    try:
        with tarfile.open(fileobj=io.BytesIO(_read_tar(path)), mode="r:") as archive:
            members = _read_files(archive)
    except (tarfile.TarError, EOFError, ValueError, zlib.error, gzip.BadGzipFile) as error:
        raise Refusal("is cut short or damaged", "Download or copy it again.") from error
    for name in (CONFIG, WEIGHTS):
        if name not in members:
            raise Refusal(f"is cut short or is not a .nemo file: it has no {name}", _NEXT_STEP)
    return members


def _read_tar(path: Path) -> bytes:
    """NeMo 1.x compressed its archives with gzip."""
    if path.stat().st_size > MAX_BYTES:
        raise _too_large()
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise _too_large()
    if data[257:262] != b"ustar":
        raise explain_other_format(data) or Refusal("is not a .nemo file", _NEXT_STEP)
    return data


def _read_files(archive: tarfile.TarFile) -> dict[str, bytes]:
    members = {}
    total = 0
    for count, member in enumerate(archive, start=1):
        total += member.size
        if total > MAX_BYTES or count > MAX_MEMBERS:
            raise _too_large()
        if member.isfile() and (file := archive.extractfile(member)):
            members[PurePosixPath(member.name).name] = file.read()
    return members


def _too_large() -> Refusal:
    return Refusal(
        f"holds more than {MAX_BYTES >> 20} MiB or {MAX_MEMBERS} files",
        "Use a Small Conformer-CTC model: about 13 M weights, in a file of about 50 MB.",
    )

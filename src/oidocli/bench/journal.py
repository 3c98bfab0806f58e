"""Keeps each transcript as it is made, so that an interrupted bench goes on where it stopped."""

import hashlib
import json
import threading
from collections.abc import Callable
from contextlib import suppress

from oidocli.audio import Samples
from oidocli.paths import cache_dir

_KEPT_JOURNALS = 64  # the least recently used go first


class Journal:
    """One system's transcripts, by a hash of the samples. `key` hashes all else that they need."""

    def __init__(self, key: str, transcribe: Callable[[Samples], str], *, fresh: bool) -> None:
        folder = cache_dir() / "transcripts"
        folder.mkdir(exist_ok=True)
        self.reused = 0
        self._transcribe = transcribe
        self._lock = threading.Lock()
        self._path = folder / f"{key[:24]}.jsonl"
        if fresh:
            self.discard()
        self._path.touch()
        self._earlier: dict[str, str] = {}
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError):  # a line that a power cut left unfinished
                self._earlier.update(json.loads(line))
        for old in sorted(folder.iterdir(), key=lambda one: -one.stat().st_mtime)[_KEPT_JOURNALS:]:
            old.unlink(missing_ok=True)

    def text(self, samples: Samples) -> str:
        heard = hashlib.sha256(samples.tobytes()).hexdigest()[:24]
        if heard in self._earlier:
            with self._lock:
                self.reused += 1
            return self._earlier[heard]
        text = self._transcribe(samples)
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({heard: text}))
        return text

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

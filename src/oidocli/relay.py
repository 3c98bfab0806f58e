"""Hands an iterator's items from one thread to another, a bounded number ahead."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event
from typing import Generic, TypeVar

Item = TypeVar("Item")

WAIT_SECONDS = 0.02


class Relay(Generic[Item]):
    def __init__(self, source: Iterable[Item], ahead: int) -> None:
        self._source = source
        self._queue: Queue[tuple[Item] | Exception | None] = Queue(ahead)  # None is the end
        self._closed = Event()

    def pump(self) -> None:
        """Runs the source on the calling thread, until it ends or the relay is closed."""
        try:
            for item in self._source:
                self._put((item,))
                if self._closed.is_set():
                    return
            self._put(None)
        except Exception as error:
            self._put(error)

    def items(self, while_waiting: Iterable[Item] = ()) -> Iterator[Item]:
        """What the source yields or raises, with `while_waiting` whenever it is slow."""
        while True:
            try:
                entry = self._queue.get(timeout=WAIT_SECONDS)
            except Empty:
                yield from while_waiting
                continue
            if entry is None:
                return
            if isinstance(entry, Exception):
                raise entry
            yield entry[0]

    def close(self) -> None:
        self._closed.set()

    def _put(self, entry: tuple[Item] | Exception | None) -> None:
        while not self._closed.is_set():
            with suppress(Full):
                return self._queue.put(entry, timeout=WAIT_SECONDS)

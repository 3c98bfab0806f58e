"""A recording as the virtual board's microphone."""

import time
from collections.abc import Iterable

import numpy as np

from oidocli.board.live import Session
from oidocli.board.virtual import VirtualBoard
from oidocli.engine import SAMPLE_RATE, Samples

MOST_AT_ONCE = SAMPLE_RATE
SILENCE = np.zeros(SAMPLE_RATE // 10, np.int16)


class FileMicrophone:
    """It waits for a slow computer, where a real one would not. Silence follows the recording."""

    def __init__(self, board: VirtualBoard, blocks: Iterable[Samples], *, fast: bool) -> None:
        self._board, self._blocks, self._fast = board, iter(blocks), fast
        self._block = SILENCE[:0]
        self._began = time.monotonic()
        self._played = 0
        self._length: int | None = None

    def play(self) -> None:
        """Gives the board what is due."""
        due = min(MOST_AT_ONCE, self._board.room)
        if not self._fast:
            due = min(due, int((time.monotonic() - self._began) * SAMPLE_RATE) - self._played)
        while due > 0:
            if len(self._block) == 0:
                self._block = next(self._blocks, SILENCE)
                if self._block is SILENCE and self._length is None:
                    self._length = self._played
            piece, self._block = self._block[:due], self._block[due:]
            self._board.hear(piece)
            self._played += len(piece)
            due = 0 if self._length is not None else due - len(piece)

    def is_done(self, session: Session) -> bool:
        """Ask after a poll: whether all that is left undone is the silence."""
        unfinished = session.taken - session.done
        return self._length is not None and unfinished <= self._played - self._length

"""Many utterances in a row. For the long run over a bad link:

OIDO_UTTERANCES=1000 .venv/bin/pytest tests/board/test_endurance.py -k bad_link -s
"""

import os
import random
from collections import Counter

from board.wire import Faults, flash_with
from support.random_model import random_conformer
from support.small_image import image_of

from oidocli.board import link
from oidocli.board.client import connect
from oidocli.board.virtual import VirtualBoard
from oidocli.errors import OidoError
from oidocli.native.application import ffi, lib

UTTERANCES = int(os.environ.get("OIDO_UTTERANCES", "40"))
CAUSES = [lib.RESET_NORMAL, lib.RESET_BROWNOUT, lib.RESET_CRASH]


def test_over_a_bad_link_each_transcript_is_the_hosts_or_a_clear_error(
    wire, host, image, clip, monkeypatch
):
    monkeypatch.setattr(link, "REPLY_SECONDS", 0.02)
    rng, flash, outcomes = random.Random(0), flash_with(image), Counter()
    upstream, wire.to_host = Faults(1, 8000), Faults(2, 600)
    boards, resets = [], []  # a reset is a board that takes over after so many more bytes

    def to_board(data):
        if resets:
            resets[0] -= len(data)
            if resets[0] < 0:
                resets.clear()
                wire.board = boards[-1]
        return upstream(data)

    wire.to_board = to_board
    with connect(wire.url) as board:
        for number in range(UTTERANCES):
            start = rng.randrange(len(clip) // 2)
            audio = clip[start : start + rng.randrange(2000, 24000)]
            is_reset = number % 8 == 3
            if is_reset:
                boards.append(VirtualBoard(flash, reset_cause=rng.choice(CAUSES)))
                resets.append(rng.randrange(audio.nbytes))
            try:
                assert board.transcribe(audio) == host.transcribe(audio), number
                outcomes["equal"] += 1
            except OidoError as error:
                assert is_reset and "in mid-clip" in error.problem, number
                outcomes["a reset, named"] += 1
            assert not resets
            while len(boards) > 1:
                boards.pop(0).close()
    boards.pop().close()
    print(f"\n{dict(outcomes)}; faults on the line: {upstream.count + wire.to_host.count}")
    assert outcomes["a reset, named"] > UTTERANCES / 16 and upstream.count > UTTERANCES


def test_memory_stays_and_the_watchdog_is_fed_clip_after_clip(boot, clip):
    feeds = []
    feed = ffi.callback("void(void)", lambda: feeds.append(1))
    image = image_of(random_conformer(layers=1), window_seconds=2)
    with connect(boot(flash_with(image), feed_watchdog=feed).url) as board:
        longest, short = clip[: board.image.window_samples], clip[8000:8500]
        first = {len(audio): board.measure(audio) for audio in (longest, short)}
        for audio in [longest] * 20 + [short] * 200:
            feeds.clear()
            assert board.measure(audio) == first[len(audio)]
            assert feeds

"""Subtitles, as FFmpeg's own parsers read them."""

import io
import random
from itertools import pairwise

import av
import pytest

from oidocli.output import cues
from oidocli.output.cues import make_cues
from oidocli.output.subtitles import subtitle_text
from oidocli.transcript import Word

FORMATS = {"srt": "srt", "vtt": "webvtt"}


def parsed(words, kind):
    """Each cue's start, end and shown text."""
    data = "".join(subtitle_text(make_cues(words), kind)).encode()
    with av.open(io.BytesIO(data)) as container:  # found by its content
        assert container.format.name == FORMATS[kind]
        return [
            (
                float(packet.pts * packet.time_base),
                float((packet.pts + packet.duration) * packet.time_base),
                packet.decode()[0].ass.decode().split(",", 8)[8],
            )
            for packet in container.demux()
            if packet.size
        ]


def talk(seed):
    chance, now = random.Random(seed), 3590.0  # across the hour
    for _ in range(300):
        now += chance.choice([0, 0, 0.04, 0.08, 0.12, 0.3, 0.6] * 3 + [2])
        end = now + chance.choice([0.04, 0.2, 0.5])
        text = "".join(chance.choices("abcñé'", k=chance.randint(1, 3 + 4 * seed)))
        yield Word(text, round(now, 3), round(end, 3), 1)
        now = end


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("seed", range(4))
def test_every_word_is_shown_while_it_is_said_in_cues_that_can_be_read(kind, seed):
    words = list(talk(seed))
    shown = parsed(words, kind)
    assert all(first[1] <= second[0] for first, second in pairwise(shown))
    for start, end, text in shown:
        lines = text.split("\\N")
        assert len(lines) <= cues.MOST_LINES
        assert max(map(len, lines)) <= cues.LINE_CHARACTERS
        assert 0 < end - start <= cues.MOST_SECONDS + 1e-6
        spelt = " ".join(lines).split()
        said, words = words[: len(spelt)], words[len(spelt) :]
        assert [word.text for word in said] == spelt
        assert start == said[0].start
        assert said[-1].end <= end
        assert all(b.start - a.end < cues.PAUSE_SECONDS for a, b in pairwise(said))
    assert words == []


def test_a_full_cue_is_cut_at_its_longest_pause_and_its_lines_are_even():
    words = [Word("word", n / 4 + (n > 9) / 2, n / 4 + (n > 9) / 2 + 0.2, 1) for n in range(18)]
    first, second = make_cues(words)
    assert first.lines == ["word word word word word"] * 2
    assert (second.start, len(second.lines)) == (3, 1)


def test_a_short_word_stays_long_enough_to_be_read():
    assert parsed([Word("no", 2, 2.04, 1)], "srt") == [(2, 3, "no")]


@pytest.mark.parametrize("kind", FORMATS)
def test_text_is_not_taken_for_markup(kind):
    texts = ["<b>bold</b>", "<unk>", "r&d", "-->", "a\n\nb", "{\\an8}", "\x1b[2J"]
    [(_, _, shown)] = parsed([Word(text, 0, 1, 1) for text in texts], kind)
    assert "\x1b" not in shown
    for obeyed in ("{\\b1}", "{\\an8}"):
        assert obeyed not in shown
    for kept in ("bold", "unk", "r&d", "--", "an8"):
        assert kept in shown
    assert kind == "srt" or "<b>bold</b> <unk> r&d -->" in shown


def test_silence_gives_a_valid_file():
    assert parsed([], "vtt") == []
    assert "".join(subtitle_text([], "srt")) == ""

import re
import zlib
from pathlib import Path

import jiwer
import numpy as np
import pytest

from oidocli.bench.librispeech import load_split
from oidocli.engine import Engine
from oidocli.errors import OidoError
from oidocli.image.reader import read_pieces
from oidocli.native.engine import ffi
from oidocli.simulator.chip import SimulatedChip
from oidocli.speech import CHECK_TEXT, check_clip, known_answer_clip
from oidocli.words.lists import compile_words
from oidocli.words.settings import WordSettings
from oidocli.words.spelling import Speller

HOME_COMMANDS = Path(__file__).parents[2] / "tools" / "home_commands.txt"
COMMANDS = ["Good morning!", "Good evening", "Good", "Good morning to you", "Lights on"]


@pytest.mark.parametrize("build", ["int8_build", "default_build"])
def test_hot_words_appear_when_spoken_and_only_then(build, request, speech, lists):
    engine = Engine(request.getfixturevalue(build).image)
    clips, truth = map(list, zip(*speech[:24], strict=True))
    plain = [engine.transcribe(clip) for clip in clips]
    missed = [
        (index, word)
        for index, text in enumerate(truth)
        for word in text.split()
        if len(word) > 5 and word not in plain[index].text.split()
    ]
    unspoken = ["kubernetes", "siobhan", "espressif", "new york", "zigbee", "quinoa"]
    engine.use_words(lists(hotwords=[word for _, word in missed] + unspoken))
    helped = [engine.transcribe(clip) for clip in clips]

    found = sum(word in helped[index].text.split() for index, word in missed)
    assert len(missed) >= 6 and found > len(missed) / 3
    assert not any(word in one.text for word in unspoken for one in helped)
    errors = [jiwer.wer(truth, [one.text for one in heard]) for heard in (helped, plain)]
    assert errors[0] < errors[1]
    assert [one.digest for one in helped] == [one.digest for one in plain]


@pytest.mark.parametrize(
    ("settings", "favoured"),
    [
        ({"hotwords": ["Burbage"]}, True),
        ({"hotwords": ["James", "James Burbage", "James Burbage Theatre"]}, True),
        ({"hotwords": ["Burbage"], "hotword_strength": 0}, False),
        ({"hotwords": ["Burbages", "Burbage Theatre", "urbage"]}, False),
        ({"hotwords": []}, False),
    ],
)
def test_only_a_whole_phrase_is_favoured(engine, lists, speech, settings, favoured):
    [samples] = [samples for samples, text in speech if text.startswith("james burbage gazed")]
    engine.use_words(lists(**settings))
    assert engine.transcribe(samples).text.startswith("james burbage gazed") == favoured


def test_a_command_is_the_whole_clip(engine, lists):
    assert engine.transcribe(known_answer_clip()).command is None
    engine.use_words(lists(commands=[*COMMANDS, "the old bridge", "the children walked"]))
    heard = engine.transcribe(known_answer_clip())
    assert (heard.text, heard.command.text) == ("good morning", "Good morning!")
    other = engine.transcribe(check_clip())
    assert (other.text, other.command.text) == (CHECK_TEXT, None)
    assert other.command.score < 0.3 < 0.6 < heard.command.score
    for nothing in (np.zeros(0, np.int16), np.zeros(32000, np.int16)):
        assert engine.transcribe(nothing).command.text is None


@pytest.mark.parametrize(
    ("settings", "match"),
    [
        ({"commands": []}, None),
        ({"commands": COMMANDS[1:]}, None),
        ({"commands": COMMANDS, "command_threshold": 0.99}, None),
        ({"commands": COMMANDS, "leading_phrase": "computer"}, None),
        ({"commands": COMMANDS, "leading_phrase": "a"}, None),
        ({"commands": ["Morning", "Night"], "leading_phrase": "Good,"}, "Morning"),
        ({"commands": ["Good morning", "good, morning"]}, "Good morning"),
        ({"commands": [f"good morning {n}" for n in range(400)] + COMMANDS}, "Good morning!"),
    ],
)
def test_lists_and_their_settings(engine, lists, settings, match):
    engine.use_words(lists(**settings))
    assert engine.transcribe(known_answer_clip()).command.text == match


@pytest.mark.parametrize(
    ("said", "listed"),
    [
        ("a great rascal put in north", "a great rascal put out north"),
        ("he was the only one who saw them", "he was the only two who saw them"),
        (
            "then i caught sight of him quite a ways off",
            "then i caught sight of him quite a ways on",
        ),
    ],
)
def test_a_phrase_is_not_taken_for_its_unlisted_twin(engine, lists, librispeech, said, listed):
    spoken = load_split("dev-clean", librispeech) + load_split("dev-other", librispeech)
    samples = next(one for one in spoken if one.text.lower() == said).samples()
    for lines, match in (([listed], None), ([listed, said], said)):
        engine.use_words(lists(commands=lines))
        assert engine.transcribe(samples).command.text == match


def test_a_common_word_can_be_a_command(engine, lists):
    """No sound could be much likelier from it than from any speech."""
    said = np.pad(known_answer_clip()[:4800], 4000)
    engine.use_words(lists(commands=["Good", "Stop", "Go"]))
    heard = engine.transcribe(said)
    assert (heard.text, heard.command.text) == ("good", "Good")


def test_a_rarer_command_does_not_displace_the_one_that_is_heard(int8_build, lists, speech):
    """As "fifteen" did "fifty". With no language model, the text is the scores' own best."""
    engine = Engine(int8_build.image)
    for samples, _ in sorted(speech, key=lambda one: len(one[0]))[:12]:
        text = engine.transcribe(samples).text
        ends = [found.end() for found in re.finditer(r"\w\b", text)]
        rarer = [text[:end] + more + text[end:] for end in ends for more in ("s", "e", "n", "ed")]
        engine.use_words(lists(commands=[text, *rarer], command_threshold=0))
        assert engine.transcribe(samples).command.text == text


@pytest.mark.parametrize("build", ["starter_build", "int8_build"])
def test_scraps_of_other_speech_are_no_command(build, request, speech):
    """With a small vocabulary too, in which every phrase has more pieces and looks rarer."""
    image = request.getfixturevalue(build).image
    engine, settings = Engine(image), WordSettings(commands=HOME_COMMANDS)
    engine.use_words(compile_words(settings, Speller(read_pieces(image), "en")))
    scraps = np.concatenate([samples for samples, _ in speech])[: 300 * 10_000].reshape(300, -1)
    assert sum(bool(engine.transcribe(np.pad(one, 4000)).command.text) for one in scraps) <= 1


def test_a_damaged_list_is_refused_or_harmless(engine, lists):
    whole, random = lists(commands=COMMANDS), np.random.default_rng(0)
    with pytest.raises(OidoError, match="damaged"):
        engine.use_words(whole[:-4])
    with pytest.raises(OidoError, match="damaged"):
        engine.use_words(whole[:-2] + b"x\0")

    start, refused = ffi.offsetof("oido_phrases", "kind"), 0
    for _ in range(60):
        data = bytearray(whole)
        data[random.integers(start, len(data))] = random.integers(256)
        ffi.from_buffer("oido_phrases *", data).checksum = zlib.crc32(data[start:])
        try:
            engine.use_words(bytes(data))
            assert engine.transcribe(known_answer_clip()).text == "good morning"
        except OidoError:
            refused += 1
    assert 10 < refused < 55


def test_the_simulated_chip_hears_the_same(engine, image, lists, speech, xtensa_tools):
    samples, text = min(speech, key=lambda one: abs(len(one[0]) - 50_000))
    command = engine.transcribe(samples).text
    words = lists(commands=[*COMMANDS, command], hotwords=["zigbee", *text.split()[1::2]])
    engine.use_words(words)
    heard = engine.transcribe(samples)
    assert heard.command.text == command
    assert SimulatedChip(image, words=words).run(samples).transcript == heard

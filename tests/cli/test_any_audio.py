"""One sentence as people really record it, on this computer and through the virtual board."""

from pathlib import Path

import numpy as np
from support.audio_files import encoded, wav
from support.command import records, succeeds

from oidocli.speech import CHECK_TEXT, check_clip

SPEECH = check_clip()
TIME = np.arange(5 * 16000) / 16000
WINDOW = 36 * 16000


def pcm(samples):
    return wav(np.rint(samples).clip(-32768, 32767).astype(np.int16))


def saved(*form, **options):
    return encoded(SPEECH / 32768, *form, **options)


def the_sentence():
    return {
        "8 kHz.wav": saved("wav", "pcm_s16le", 8000),
        "44 kHz stereo.wav": saved("wav", "pcm_s16le", 44100, "stereo"),
        "48 kHz 24-bit.WAV": saved("wav", "pcm_s24le", 48000),
        "8-bit.wav": saved("wav", "pcm_u8"),
        "32-bit.wav": saved("wav", "pcm_s32le"),
        "float.wav": saved("wav", "pcm_f32le"),
        "mu-law.wav": saved("wav", "pcm_mulaw", 8000),
        "rf64.wav": saved("wav", "pcm_s16le", rf64="always"),
        "piped.wav": wav(SPEECH, size=0xFFFF_FFFF),
        "oído.flac": saved("flac", "flac"),
        "a.mp3": saved("mp3", "libmp3lame", 44100),
        "a.ogg": saved("ogg", "libopus", 48000),
        "a.m4a": saved("ipod", "aac", 44100),
        "really m4a.wav": saved("ipod", "aac", 44100),
        "left.wav": pcm(np.outer(SPEECH, [1, 0])),
        "right.wav": pcm(np.outer(SPEECH, [0, 1])),
        "-20 dB.wav": pcm(SPEECH / 10),
        "-40 dB.wav": pcm(SPEECH / 100),
        "clipped.wav": pcm(SPEECH * (20000 / SPEECH.std())),
        "offset.wav": pcm(SPEECH / 2 + 8000),
        "click.wav": pcm(np.r_[np.zeros(100), 32767, np.zeros(2000), SPEECH]),
    }


def no_speech():
    return {
        f"{count} samples.wav": wav(SPEECH[:count]) for count in (0, 1, 159, 160, 400, 1600)
    } | {
        "zeros.wav": pcm(0 * TIME),
        "one bit.wav": pcm(np.random.default_rng(0).integers(-1, 2, len(TIME))),
        "hum.wav": pcm(8000 * np.sin(2 * np.pi * 50 * TIME)),
        "offset.wav": pcm(0 * TIME + 5000),
    }


def full_windows():
    both_ends = (np.r_[SPEECH, np.zeros(WINDOW + n - 2 * len(SPEECH)), SPEECH] for n in (-1, 0, 1))
    return {f"{len(samples)}.wav": pcm(samples) for samples in both_ends}


def test_every_recording_gives_its_words_on_both_devices(built):
    expected = {}
    for times, files in enumerate([no_speech(), the_sentence(), full_windows()]):
        Path("audio", str(times)).mkdir(parents=True)
        for name, data in files.items():
            (path := Path("audio", str(times), name)).write_bytes(data)
            expected[str(path)] = " ".join([CHECK_TEXT] * times)

    on_host = records("transcribe", "audio")
    assert {record["file"]: record["text"] for record in on_host} == expected
    succeeds("flash", "virtual")
    on_board = records("transcribe", "audio", "--port", "virtual")
    assert [record | {"device": "host"} for record in on_board] == on_host

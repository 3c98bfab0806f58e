import subprocess
import sys
import tracemalloc
import wave

import numpy as np
import pytest
from support.audio_files import encoded, wav

from oidocli.audio import read_audio, stream_audio
from oidocli.errors import OidoError

SECONDS = 3


def tones(rate, seconds=SECONDS):
    """A sweep under a slow swell, so that a shift in time shows."""
    t = np.arange(int(rate * seconds)) / rate
    return 0.3 * np.sin(2 * np.pi * (200 + 150 * t) * t) * (1.2 + np.sin(5 * t)) / 2


CLEAN = np.rint(tones(16000) * 32768).astype(np.int16)


def encode(container_format, codec, rate=16000, layout="mono", **options):
    return encoded(tones(rate), container_format, codec, rate, layout, at=rate, **options)


@pytest.fixture
def read(tmp_path):
    def read(data, name="clip.wav"):
        (tmp_path / name).write_bytes(data)
        return read_audio(tmp_path / name)

    return read


def decibels_above_error(samples, expected=CLEAN):
    error = samples[: len(expected)].astype(float) - expected
    return 10 * np.log10(np.sum(expected.astype(float) ** 2) / max(np.sum(error**2), 1))


@pytest.mark.parametrize(
    ("form", "least_decibels"),
    [
        (("wav", "pcm_s16le", 8000), 40),
        (("wav", "pcm_s16le", 44100, "stereo"), 40),
        (("wav", "pcm_s24le", 48000, "7.1"), 40),
        (("wav", "pcm_s32le", 96000), 40),
        (("wav", "pcm_f32le", 22050), 40),
        (("wav", "pcm_f64le"), 70),
        (("wav", "pcm_u8"), 25),
        (("wav", "pcm_mulaw", 8000), 30),
        (("wav", "pcm_alaw", 8000), 30),
        (("w64", "pcm_s16le"), 70),
        (("aiff", "pcm_s16be"), 70),
        (("au", "pcm_s16be"), 70),
        (("caf", "pcm_s16le"), 70),
        (("flac", "flac", 44100, "stereo"), 40),
        (("mp3", "libmp3lame", 44100, "stereo"), 20),
        (("ogg", "libopus", 48000), 20),
        (("webm", "libopus", 48000), 20),
        (("ipod", "aac", 44100, "stereo"), 20),
        (("ipod", "alac", 48000, "7.1(wide)"), 40),
    ],
    ids=str,
)
def test_every_format_gives_the_same_sound_whatever_its_suffix(read, form, least_decibels):
    data = encode(*form)
    samples = read(data)
    assert samples.dtype == np.int16
    assert 0 <= len(samples) - len(CLEAN) < 800
    assert decibels_above_error(samples) > least_decibels
    assert np.array_equal(read(data, "año 1.mp3"), samples)


def test_a_plain_file_is_read_exactly(read):
    samples = np.random.default_rng(0).integers(-32768, 32768, 40_001).astype(np.int16)
    assert np.array_equal(read(wav(samples)), samples)


@pytest.mark.parametrize("length", [0, 1, 159, 160, 400, 1600])
def test_very_short_files(read, length):
    assert np.array_equal(read(wav(CLEAN[:length])), CLEAN[:length])


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF])
def test_sizes_that_a_pipe_could_not_fill_in(read, size):
    assert np.array_equal(read(wav(CLEAN, size=size)), CLEAN)


def test_a_wrong_outer_size_does_not_matter(read):
    assert np.array_equal(read(b"RIFF\0\0\0\1" + wav(CLEAN)[8:]), CLEAN)


@pytest.mark.parametrize("kind", ["streamed wav", "m4a"])
def test_standard_input(read, kind):
    data = encode("ipod", "aac") if kind == "m4a" else wav(CLEAN, size=0xFFFF_FFFF)
    code = "import sys, oidocli.audio as a; sys.stdout.buffer.write(a.read_audio('-').tobytes())"
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, check=True)
    assert done.stdout == read(data).tobytes()


def piped(data, tmp_path, monkeypatch):
    (tmp_path / "pipe").write_bytes(data)
    with (tmp_path / "pipe").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        return read_audio("-")


@pytest.mark.parametrize(
    "codec", ["pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_mulaw", "adpcm_ima_wav"]
)
def test_a_wav_stream_gives_the_files_samples(read, tmp_path, monkeypatch, codec):
    data = encode("wav", codec, 44100, "stereo") + b"LIST\x80\0\0\0" + b"tags" * 32
    assert np.array_equal(piped(data, tmp_path, monkeypatch), read(data))


def test_a_padded_or_unsized_wav_stream_gives_the_files_samples(read, tmp_path, monkeypatch):
    for data in (wav(CLEAN.astype("<i4") << 8, bits=24), wav(CLEAN, size=0), wav(CLEAN[:0])):
        assert np.array_equal(piped(data, tmp_path, monkeypatch), read(data))


@pytest.mark.parametrize("length", [0, 11, 30, 44, 20_001])
def test_a_cut_wav_stream_is_refused(tmp_path, monkeypatch, length):
    with pytest.raises(OidoError, match=r"Standard input .*(empty|cut short)"):
        piped(wav(CLEAN)[:length], tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("gains", "level"), [((1, 0), 0.5), ((0, 1), 0.5), ((1, -1), 1), ((1,) * 16, 1)]
)
def test_silent_or_opposed_channels_do_not_lose_the_sound(read, gains, level):
    samples = read(wav(np.outer(CLEAN, gains).astype(np.int16)))
    assert np.abs(samples - CLEAN * level).max() <= 0.5


@pytest.mark.parametrize("layout", ["high", "low", "low with sign"])
def test_24_bits_in_four_bytes(read, layout):
    values = (CLEAN.astype(np.int32) << 8) + np.arange(len(CLEAN), dtype=np.int32) % 100
    words = {"high": values << 8, "low": values & 0xFF_FFFF, "low with sign": values}[layout]
    assert np.array_equal(read(wav(np.stack([words, words], axis=1), bits=24)), CLEAN)


def test_floats_past_full_scale_clip_and_do_not_wrap(read):
    samples = read(wav(np.tile(np.float32([1.5, -1.5, 1, -1]), 100)))
    assert samples[:4].tolist() == [32767, -32768, 32767, -32768]


@pytest.mark.parametrize("form", [("mp3", "libmp3lame"), ("flac", "flac")], ids=str)
def test_a_tag_at_the_end_is_not_damage(read, form):
    data = encode(*form)
    tagged = read(data + b"TAG" + "Título".encode("latin-1").ljust(125, b"\0"))
    assert np.array_equal(tagged, read(data))


def test_mp3_without_a_length_header(read):
    assert 0 <= len(read(encode("mp3", "libmp3lame", write_xing="0"))) - len(CLEAN) < 2400


def test_joined_recordings_of_different_formats(read):
    joined = read(encode("mp3", "libmp3lame", 44100, "stereo") + encode("mp3", "libmp3lame", 48000))
    assert len(joined) == pytest.approx(2 * len(CLEAN), abs=2400)


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (("wav", "pcm_s16le"), {}),
        (("wav", "pcm_s16le"), {"rf64": "always"}),
        (("aiff", "pcm_s16be"), {}),
        (("flac", "flac"), {}),
        (("mp3", "libmp3lame"), {}),
        (("ipod", "aac"), {}),
        (("ogg", "libopus"), {}),
    ],
    ids=str,
)
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.85])
def test_a_file_that_was_cut_short(read, form, options, kept):
    data = encode(*form, **options)
    with pytest.raises(OidoError, match=r"clip\.wav .*cut short"):
        read(data[: int(len(data) * kept)])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"turn on the light\n" * 100, "is not audio"),
        (b"\x89PNG\r\n\x1a\n" + bytes(1000), "is not audio"),
        (b"RIFX" + wav(CLEAN)[4:], "big-endian"),
        (wav(CLEAN.astype(np.float32)), "far outside -1 to 1"),
        (wav(np.full(1000, np.nan, np.float32)), "NaN"),
        (wav(CLEAN, rate=16), "sample rate of 16 Hz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("name", ["clip.wav", "clip.mp3", "clip.flac", "clip.m4a"])
def test_unusable_files_name_the_cause(read, data, message, name):
    with pytest.raises(OidoError, match=message):
        read(data, name)


@pytest.mark.parametrize("name", ["missing.wav", "."])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(OidoError, match="Cannot read"):
        read_audio(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile other.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(read, tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    assert len(read(encode("mp3", "libmp3lame"), "other.mp3"))
    with pytest.raises(OidoError, match="is not audio"):
        read(text.encode(), name)


def test_random_damage_gives_samples_or_a_message(read):
    rng = np.random.default_rng(0)
    forms = [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"), ("ipod", "aac")]
    refused = 0
    for original in [encode(*form) for form in [*forms, ("ogg", "libopus")]]:
        for _ in range(40):
            data = np.frombuffer(original, np.uint8).copy()
            data[rng.integers(-600, 60, 4) if rng.random() < 0.5 else rng.integers(60)] ^= 0xA5
            try:
                assert read(data.tobytes()).dtype == np.int16
            except OidoError:
                refused += 1
    assert 0 < refused < 200


def test_memory_does_not_grow_with_length(tmp_path):
    with wave.open(str(tmp_path / "long.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.tile(CLEAN, 200).tobytes())
    tracemalloc.start()
    try:
        lengths = [len(block) for block in stream_audio(tmp_path / "long.wav")]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert lengths == [1600] * 2000 * SECONDS
    assert peak < 2 << 20


def test_files_that_other_programs_wrote(shared):
    folder = shared / "data" / "audio-formats"
    original = read_audio(folder / "speech" / "speech_rf64.wav")
    assert len(original) == 52_400
    for path in (folder / "speech").glob("speech*"):
        assert decibels_above_error(read_audio(path), original) > 8, path.name

    refused = set()
    for path in [*folder.glob("hound/*.wav"), *folder.glob("scipy/*.wav")]:
        try:
            read_audio(path)
        except OidoError:
            refused.add(path.name)
    odd = ("-be", "36bit", "45bit", "53bit")
    assert refused == {p.name for p in folder.glob("scipy/*") if any(o in p.name for o in odd)}

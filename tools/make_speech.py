"""Writes the synthetic speech in src/oidocli/speech/. Every random choice is seeded.

pip install piper-tts scipy
apt install espeak-ng
python tools/make_speech.py [en] [es]
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import av
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy import signal

from oidocli.audio import SAMPLE_RATE, read_audio
from oidocli.corpus.noise import (
    babble,
    coloured_noise,
    gain,
    reverberate,
    synthetic_room,
    tilt,
    unit,
)
from oidocli.speech import LANGUAGES

SEED = 1
OPUS_BITS_PER_SECOND = 40_000
SENTENCES = {
    "en": Path(__file__).with_name("speech_sentences.txt"),
    "es": Path(__file__).with_name("speech_sentences_es.txt"),
}

# Each voice's file, and the range of resampling that moves its pitch and formants.
VOICES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": (0.82, 1.1),
    "en/en_US/john/medium/en_US-john-medium": (0.9, 1.15),
    "en/en_GB/cori/high/en_GB-cori-high": (0.82, 1.1),
}
SPANISH_VOICES = ("es", "es-419+f3", "es-419+m3", "es+f2")  # eSpeak NG's
# Five conditions and three or four voices, taken in turn, give every pairing.
CONDITIONS = ("clean", "noise", "room", "clean", "babble")


def load_voice(name):
    hf_hub_download("rhasspy/piper-voices", f"{name}.onnx.json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", f"{name}.onnx"))


def speak(voice, text, *, pace=1.0, pitch=1.0):
    """Unit RMS, at 16 kHz."""
    config = SynthesisConfig(length_scale=pitch / pace)
    pause = np.zeros(voice.config.sample_rate // 4)
    parts = [
        p for chunk in voice.synthesize(text, config) for p in (chunk.audio_float_array, pause)
    ]
    rate = round(voice.config.sample_rate * pitch / 50) * 50
    return unit(signal.resample_poly(np.concatenate(parts[:-1]), SAMPLE_RATE, rate))


def speak_by_rule(voice, text, *, pace=1.0, pitch=1.0):
    """As `speak`, with eSpeak NG."""
    with tempfile.TemporaryDirectory() as folder:
        path, words_a_minute = Path(folder, "speech.wav"), round(155 * pace / pitch)
        command = ["espeak-ng", "-z", "-v", voice, "-s", str(words_a_minute), "-w", path, text]
        subprocess.run(command, check=True)
        return unit(signal.resample_poly(read_audio(path).astype(float), 100, round(100 * pitch)))


def machine_noise(rng, length):
    """Noise that swells and fades, over mains hum."""
    time = np.arange(length) / SAMPLE_RATE
    swell = 1 + rng.uniform(0, 0.6) * np.sin(2 * np.pi * rng.uniform(0.2, 3) * time)
    mains = rng.choice([50, 60])
    hum = sum(rng.uniform(0, 0.5) / k * np.sin(2 * np.pi * mains * k * time) for k in range(1, 8))
    return unit(coloured_noise(rng, length) * swell + hum)


def record(rng, speech, condition, talkers):
    """What a microphone would give: silence either side, colour, a noise floor and a level."""
    x = np.pad(speech, (rng.uniform(0.1, 0.8, 2) * SAMPLE_RATE).astype(int))
    if condition in ("room", "babble"):
        x = reverberate(x, synthetic_room(rng))
    x = tilt(x, rng.uniform(-2.5, 2.5))
    if condition == "noise":
        x = x + machine_noise(rng, len(x)) * gain(-rng.uniform(5, 20))
    if condition == "babble":
        x = x + babble(rng, talkers, len(x)) * gain(-rng.uniform(10, 22))
    x = x + coloured_noise(rng, len(x)) * gain(-rng.uniform(28, 50))
    return x * gain(rng.uniform(-36, -18))


def studio(rng, speech, margin_seconds):
    x = np.pad(speech, int(margin_seconds * SAMPLE_RATE))
    return (x + coloured_noise(rng, len(x)) * gain(-40)) * gain(-24)


def write(path, x):
    samples = np.clip(np.rint(x * 32768), -32768, 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    with av.open(str(path), "w", container_options={"fflags": "+bitexact"}) as container:
        codec = "libopus" if path.suffix == ".opus" else "flac"
        stream = container.add_stream(codec, rate=SAMPLE_RATE, layout="mono")
        stream.bit_rate = OPUS_BITS_PER_SECOND
        container.mux(stream.encode(frame) + stream.encode(None))


def write_clips(rng, language, voices, checker, greeter):
    """`voices` are pairs of a function like `speak` and its range of pitches."""
    clips, spoken = LANGUAGES[language], []
    for index, text in enumerate(SENTENCES[language].read_text(encoding="utf-8").splitlines()):
        voice, pitches = voices[index % len(voices)]
        spoken.append(voice(text, pace=rng.uniform(0.8, 1.15), pitch=rng.uniform(*pitches)))
    (clips.folder / "calibration").mkdir(parents=True, exist_ok=True)
    for index, speech in enumerate(spoken):
        condition = CONDITIONS[index % len(CONDITIONS)]
        others = spoken[:index] + spoken[index + 1 :]
        path = clips.folder / "calibration" / f"{index:02}-{condition}.opus"
        write(path, record(rng, speech, condition, others))

    write(clips.folder / "check.flac", studio(rng, checker(f"{clips.check_text}."), 0.2))
    greeting = greeter(f"{clips.known_answer_text}.")
    write(clips.folder / "known_answer.flac", studio(rng, greeting, 0.05))


def english(rng):
    onnxruntime.set_seed(SEED)  # the voices draw noise inside their graphs
    voices = [(partial(speak, load_voice(name)), pitches) for name, pitches in VOICES.items()]
    (american, _), _, (british, _) = voices
    write_clips(rng, "en", voices, british, american)


def spanish(rng):
    voices = [(partial(speak_by_rule, name), (0.9, 1.12)) for name in SPANISH_VOICES]
    write_clips(rng, "es", voices, voices[0][0], voices[0][0])


def main():
    for language, make in (("en", english), ("es", spanish)):
        if language in sys.argv or not sys.argv[1:]:
            make(np.random.default_rng(SEED))


if __name__ == "__main__":
    main()

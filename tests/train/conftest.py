"""A language whose letters are tones, which a tiny model learns in a second or two."""

import json
import wave
from pathlib import Path

import numpy as np
import pytest

from oidocli.cli import app

WORDS = ["caça", "col·la", "la", "cal", "oca"]
LETTERS = "aocçl·"


def spoken(text, random):
    parts = [np.zeros(2400)]
    for letter in text:
        time = np.arange(1600) / 16000
        pitch = 0 if letter == " " else 400 * 1.5 ** LETTERS.index(letter)
        parts.append(np.sin(2 * np.pi * pitch * time) * np.hanning(len(time)))
    x = np.concatenate([*parts, np.zeros(2400)])
    return (8000 * x + random.normal(0, 30, len(x))).astype("<i2")


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Makes a folder of clips with a manifest, in an empty current folder."""
    monkeypatch.chdir(tmp_path)

    def make(name="speech", clips=12, seed=0, texts=None):
        random, rows = np.random.default_rng(seed), []
        Path(name).mkdir(exist_ok=True)
        for number in range(len(texts) if texts else clips):
            text = texts[number] if texts else " ".join(random.choice(WORDS, 2))
            with wave.open(f"{name}/{number}.wav", "wb") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                file.writeframes(spoken(text, random).tobytes())
            rows.append(json.dumps({"audio_filepath": f"{number}.wav", "text": text.upper()}))
        Path(name, "manifest.jsonl").write_text("\n".join(rows) + "\n")
        return name

    return make


@pytest.fixture
def oido(capsys):
    """Runs a command in this process, since importing PyTorch takes longer than these runs."""

    def run(command):
        capsys.readouterr()
        app(command.split(), standalone_mode=False)
        return capsys.readouterr()

    return run

"""Writes Whisper tiny's transcripts of a folder's clips, for `oido bench ... --transcripts`.

pip install ctranslate2 transformers torch
python tools/whisper_transcripts.py FOLDER whisper-tiny.jsonl

Greedy, English, no timestamps, int8 on one thread. A second run adds the clips still missing.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from ctranslate2 import StorageView
from ctranslate2.converters import TransformersConverter
from ctranslate2.models import Whisper
from transformers import WhisperProcessor

from oidocli.audio import SAMPLE_RATE, read_audio

MODEL = "openai/whisper-tiny"
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
BATCH = 16
WINDOW = 30 * SAMPLE_RATE
PAUSE = SAMPLE_RATE // 5


def windows(samples):
    """Whisper hears 30 s at once, so a longer clip is cut at its quietest moment after 20 s."""
    while len(samples) > WINDOW:
        start = WINDOW * 2 // 3
        quietest = samples[start:WINDOW].reshape(-1, PAUSE).std(axis=1).argmin()
        head, samples = np.split(samples, [start + quietest * PAUSE + PAUSE // 2])
        yield head
    yield samples


def encode(model, processor, audio):
    """One clip at a time, since a batch's attention does not fit the processor's cache."""
    features = processor(audio, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
    return np.array(model.encode(StorageView.from_array(np.ascontiguousarray(features))))


def transcribe(model, processor, clips):
    parts = [(clip, part) for clip in clips for part in windows(read_audio(clip) / 32768)]
    encoded = np.concatenate([encode(model, processor, part) for _, part in parts])
    results = model.generate(StorageView.from_array(encoded), [PROMPT] * len(parts), beam_size=1)
    texts = dict.fromkeys(clips, "")
    for (clip, _), result in zip(parts, results, strict=True):
        texts[clip] += processor.decode(result.sequences_ids[0], skip_special_tokens=True)
    return texts


def main(folder, output):
    output.touch()
    done = {json.loads(line)["audio_filepath"] for line in output.read_text("utf-8").splitlines()}
    clips = sorted(path for path in folder.rglob("*") if path.suffix in (".flac", ".wav"))
    clips = [path for path in clips if str(path) not in done]
    processor = WhisperProcessor.from_pretrained(MODEL)
    with tempfile.TemporaryDirectory() as converted, output.open("a", encoding="utf-8") as file:
        TransformersConverter(MODEL).convert(converted, force=True)
        model = Whisper(converted, compute_type="int8", intra_threads=1)
        for start in range(0, len(clips), BATCH):
            for clip, text in transcribe(model, processor, clips[start : start + BATCH]).items():
                record = {"audio_filepath": str(clip), "text": text.strip()}
                print(json.dumps(record), file=file, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))

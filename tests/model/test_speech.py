import jiwer
import numpy as np

from oidocli import speech
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.reference import Reference


def test_calibration_is_four_minutes_and_the_same_every_time():
    clips = speech.calibration_clips()
    seconds = [len(clip) / 16_000 for clip in clips]
    assert 220 < sum(seconds) < 260
    assert 2 < min(seconds) < 3
    assert 12 < max(seconds) < 16
    np.testing.assert_equal(clips, speech.calibration_clips())


def test_the_published_model_understands_the_clips(checkpoint, request):
    reference = Reference(load_checkpoint(checkpoint), threads=1)
    assert reference.transcribe(speech.check_clip()) == speech.CHECK_TEXT
    assert reference.transcribe(speech.known_answer_clip()) == speech.KNOWN_ANSWER_TEXT

    script = request.config.rootpath / "tools" / "speech_sentences.txt"
    sentences = script.read_text(encoding="utf-8").lower().splitlines()
    heard = [reference.transcribe(clip) for clip in speech.calibration_clips()]
    assert jiwer.wer(*map(jiwer.RemovePunctuation(), (sentences, heard))) < 0.15

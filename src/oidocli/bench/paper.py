"""Figures from Varela Sánchez and Martín-Coello Juárez, "Oído" (2026), for the same model."""

INT8_WER = {"test-clean": 3.70, "test-other": 8.23}
FLOAT_WER = {"test-clean": 3.68, "test-other": 8.11}

INSTRUCTIONS_PER_AUDIO_SECOND = 220e6
CYCLES_PER_AUDIO_SECOND = 461e6
REAL_TIME_FACTOR = 1.97
FINAL_TEXT_SECONDS = 6.9  # after a command of FINAL_TEXT_CLIP_SECONDS
FINAL_TEXT_CLIP_SECONDS = 3.7

"""The quantizer's settings and their defaults, apart from it so that a cached build is quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """What a profile can choose. docs/profiles.md describes each."""

    front_end_rank: int | None = None
    position_reach: int = 48  # frames each way that have a position score of their own
    window_seconds: int = 36  # LibriSpeech's longest utterance is 35 s
    weight_bits: int = 8  # of the blocks' matrices: 8 or 4
    streaming: bool = False
    # In 40 ms frames. None is what the checkpoint was trained with, or else what suits any.
    chunk_frames: int | None = None
    look_ahead_frames: int | None = None
    left_frames: int | None = None

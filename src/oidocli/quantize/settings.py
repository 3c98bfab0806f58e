from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """What a profile can choose. docs/profiles.md describes each."""

    front_end_rank: int | None = None
    position_reach: int = 48  # frames each way that have a position score of their own
    window_seconds: int = 36  # LibriSpeech's longest utterance is 35 s

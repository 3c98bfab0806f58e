"""The keys of a profile. Each description completes the sentence "KEY must be ..."."""

from pydantic import BaseModel, ConfigDict, Field

from oidocli.profile.names import APPLICATION_KIB
from oidocli.profile.quantizing import Settings


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSource(Section):
    file: str = Field(min_length=1, description="the name or path of a .nemo or .tnm file")
    repository: str | None = Field(
        None,
        pattern=r"^[\w.-]+/[\w.-]+$",
        description="a Hugging Face repository, as owner/name",
    )
    url: str | None = Field(None, pattern=r"^https?://\S+$", description="the file's https address")
    language: str | None = Field(
        None, pattern=r"^[a-z]{2,3}$", description="a language's code, such as en or es"
    )
    credit: str | None = Field(None, max_length=100, description="text of at most 100 characters")
    licence: str | None = Field(None, max_length=100, description="text of at most 100 characters")
    terms: str | None = Field(None, max_length=1000, description="text of at most 1,000 characters")

    @property
    def is_downloaded(self) -> bool:
        return bool(self.repository or self.url)


class LanguageModelChoice(Section):
    """All but `file` are the fields of oidocli.quantize.language.Fusion."""

    file: str = Field(
        "english",
        min_length=1,
        description="`english`, `published`, or the path of a .npz or .tlm file",
    )
    beam: int = Field(8, ge=2, le=16, description="a whole number from 2 to 16")
    weight: float = Field(0.33, ge=0, le=2, description="a number from 0 to 2")
    prior: float = Field(0.39, ge=0, le=2, description="a number from 0 to 2")
    bonus: float = Field(-0.85, ge=-10, le=10, description="a number from -10 to 10")
    output_bits: int = Field(8, ge=4, le=8, multiple_of=4, description="8 or 4")
    recurrent_bits: int = Field(8, ge=4, le=8, multiple_of=4, description="8 or 4")
    word_weight: float = Field(0.5, ge=0, le=2, description="a number from 0 to 2")
    # A word owes it until its last piece, so it must stay well inside the search's margin.
    pair_penalty: float = Field(1.0, ge=0, le=4, description="a number from 0 to 4")


class Quantization(Section):
    """The values that a profile may give to each of the Settings."""

    front_end_rank: int | None = Field(
        Settings.front_end_rank,
        ge=16,
        multiple_of=16,
        description="a multiple of 16 (16, 32, 48, ...), or null to keep every channel",
    )
    position_reach: int = Field(
        Settings.position_reach,
        ge=16,
        le=512,
        multiple_of=16,
        description="a multiple of 16, from 16 to 512 frames",
    )
    window_seconds: int = Field(
        Settings.window_seconds, ge=2, le=40, description="a whole number from 2 to 40"
    )
    weight_bits: int = Field(Settings.weight_bits, ge=4, le=8, multiple_of=4, description="8 or 4")
    streaming: bool = Field(Settings.streaming, description="true or false")
    chunk_frames: int | None = Field(
        Settings.chunk_frames,
        ge=16,
        le=128,
        multiple_of=16,
        description="a multiple of 16, from 16 to 128 frames",
    )
    look_ahead_frames: int | None = Field(
        Settings.look_ahead_frames, ge=0, le=128, description="a whole number from 0 to 128 frames"
    )
    left_frames: int | None = Field(
        Settings.left_frames,
        ge=0,
        le=768,
        multiple_of=16,
        description="a multiple of 16, from 0 to 768 frames",
    )


class Figures(Section):
    """For people to read: they change no build, and `extends` does not pass them on."""

    size_bytes: int | None = Field(default=None, gt=0, description="a whole number of bytes")
    wer_test_clean: float | None = Field(default=None, ge=0, description="a number, in per cent")
    wer_test_other: float | None = Field(default=None, ge=0, description="a number, in per cent")
    rtf: float | None = Field(default=None, gt=0, description="a number over 0")
    note: str | None = Field(
        default=None, max_length=200, description="text of at most 200 characters"
    )


class PaperFigures(Figures):
    instructions_per_audio_second: float | None = Field(
        default=None, gt=0, description="a number over 0"
    )
    cycles_per_audio_second: float | None = Field(default=None, gt=0, description="a number over 0")
    final_text: str | None = Field(
        default=None, max_length=40, description="text of at most 40 characters"
    )


class ProfileFile(Section):
    description: str | None = Field(None, description="text")
    extends: str | None = Field(None, description="a profile's name, or the path of a .yaml file")
    model: ModelSource | None = Field(None, description="a section with at least `file`")
    quantize: Quantization | None = Field(None, description="a section of `key: value` lines")
    language_model: LanguageModelChoice | None = Field(
        None, description="a section of `key: value` lines, or null for none"
    )
    enhancer: str | None = Field(
        None, min_length=1, description="`general`, the path of a .npz file, or null for none"
    )
    hotwords: str | None = Field(None, min_length=1, description="the path of a text file")
    hotword_strength: float | None = Field(None, ge=0, le=4, description="a number from 0 to 4")
    commands: str | None = Field(None, min_length=1, description="the path of a text file")
    command_threshold: float | None = Field(None, ge=0, le=1, description="a number from 0 to 1")
    leading_phrase: str | None = Field(None, description="text, such as `computer`")
    target: str | None = Field(None, description="a board file's name, such as `devkitc-n16r8`")
    pins: str | None = Field(None, max_length=200, description="text, such as `sck=5,ws=4,sd=6`")
    wait_ms: int | None = Field(None, ge=300, le=3000, description="a whole number, 300 to 3000")
    gain_db: int | None = Field(
        None, ge=0, le=36, multiple_of=6, description="a multiple of 6, from 0 to 36"
    )
    actions: dict[str, str] | None = Field(
        None, description="a section of lines such as `turn on the light: on 7`"
    )
    active_low: list[int] | None = Field(None, description="a list of pins, such as `[7, 15]`")
    application_kib: int = Field(
        APPLICATION_KIB,
        ge=APPLICATION_KIB,
        le=15360,
        multiple_of=64,
        description="a multiple of 64, from 448 to 15360",
    )
    measured: Figures | None = Field(None, description="a section of `key: value` lines")
    paper: PaperFigures | None = Field(None, description="a section of `key: value` lines")

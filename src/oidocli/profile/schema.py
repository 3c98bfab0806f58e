"""The keys of a profile. Each description completes the sentence "KEY must be ..."."""

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSource(Section):
    file: str = Field(min_length=1, description="the name or path of a .nemo file")
    repository: str | None = Field(
        None,
        pattern=r"^[\w.-]+/[\w.-]+$",
        description="a Hugging Face repository, as owner/name",
    )
    credit: str | None = Field(None, max_length=100, description="text of at most 100 characters")
    licence: str | None = Field(None, max_length=100, description="text of at most 100 characters")


class Quantization(Section):
    """The fields of oidocli.quantize.Settings, which is too slow to import for a cached build."""

    front_end_rank: int | None = Field(
        None,
        ge=16,
        multiple_of=16,
        description="a multiple of 16 (16, 32, 48, ...), or null to keep every channel",
    )
    position_reach: int = Field(
        128, ge=8, le=512, multiple_of=8, description="a multiple of 8, from 8 to 512 frames"
    )
    window_seconds: int = Field(36, ge=2, le=40, description="a whole number from 2 to 40")


class ProfileFile(Section):
    description: str | None = Field(None, description="text")
    extends: str | None = Field(None, description="a profile's name, or the path of a .yaml file")
    model: ModelSource | None = Field(None, description="a section with at least `file`")
    quantize: Quantization | None = Field(None, description="a section of `key: value` lines")

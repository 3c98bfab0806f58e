"""Each bundled profile's measured figures and the paper's, which stand in its YAML file."""

from dataclasses import dataclass

from oidocli import console
from oidocli.profile.loading import Profile, load_profile
from oidocli.profile.names import DEFAULT, bundled_names
from oidocli.profile.schema import Figures, PaperFigures


def bundled_profiles() -> list[Profile]:
    return [load_profile(name) for name in sorted(bundled_names(), key=DEFAULT.__ne__)]


def paper_figures(name: str) -> PaperFigures:
    """All None for a profile that the paper has nothing like."""
    return (load_profile(name).paper if name in bundled_names() else None) or PaperFigures()


@dataclass(frozen=True)
class Cells:
    """Figures as a table shows them."""

    size: str
    wer: str
    rtf: str

    @classmethod
    def of(cls, figures: Figures | None, *, size_digits: int = 2) -> "Cells":
        figures = figures or Figures()
        size = figures.size_bytes and f"{figures.size_bytes / 1e6:.{size_digits}f} MB"
        wers = figures.wer_test_clean, figures.wer_test_other
        wer = "-" if wers == (None, None) else " / ".join(map(two_decimals, wers))
        return cls(
            size or "-", wer, "-" if figures.rtf is None else f"{figures.rtf:.3f}".removesuffix("0")
        )


def two_decimals(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def print_profiles(*, as_json: bool) -> None:
    profiles = bundled_profiles()
    if as_json:
        for profile in profiles:
            console.result_json(
                {"profile": profile.name, "description": profile.description}
                | {"language": profile.model.language, "licence": profile.model.licence}
                | (profile.measured or Figures()).model_dump()
                | {"paper": profile.paper and profile.paper.model_dump()}
            )
        return

    rows = []
    for profile in profiles:
        ours = Cells.of(profile.measured)
        rows.append([profile.name, ours.size, ours.wer, ours.rtf, profile.model.licence or "-"])
    header = ["profile", "size", "WER %", "simulated RTF", "licence"]
    console.result_table(header, rows, align="lrrrl")
    console.result(
        "\nWER: word errors on LibriSpeech test-clean / test-other.\n"
        "RTF: seconds of one 240 MHz core for each second of audio.\n"
    )
    for profile in profiles:
        note = profile.measured and profile.measured.note
        console.result(f"{profile.name}: {profile.description}.{f' {note}' if note else ''}")

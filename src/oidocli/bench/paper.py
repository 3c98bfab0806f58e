"""From Varela Sánchez and Martín-Coello Juárez, "Oído" (2026). A profile holds its own figures."""

from oidocli.profile.figures import paper_figures
from oidocli.profile.loading import load_profile
from oidocli.profile.names import DEFAULT, bundled_names

_FLOAT_WER = {"test-clean": 3.68, "test-other": 8.11}  # of the default profile's checkpoint


def word_error_rates(profile: str, *, is_float: bool) -> dict[str, float | None]:
    """By split."""
    if is_float:
        known = profile in bundled_names()
        same = known and load_profile(profile).model == load_profile(DEFAULT).model
        return dict(_FLOAT_WER) if same else {}
    figures = paper_figures(profile)
    return {"test-clean": figures.wer_test_clean, "test-other": figures.wer_test_other}

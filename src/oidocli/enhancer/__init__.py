"""The enhancer that ships, which takes noise and echo out of the features."""

from pathlib import Path

# By their names in a profile. CREDITS.md says what they were trained on.
ENHANCERS = {"general": Path(__file__).with_name("general.npz")}
WIDTH, BLOCKS = 144, 6  # what fits beside `int8-lm` in 16 MB
HOURS = 400  # of mixtures that one is trained on, unless the user says
ENHANCER_CREDIT = (
    "LibriSpeech (Panayotov et al., 2015; CC BY 4.0), Common Voice (CC0) "
    "and ESC-10 (Piczak, 2015; CC BY 3.0)"
)

"""The float language model: a GRU over the acoustic model's pieces, and a lexicon."""

from pathlib import Path

# The models that ship, by their names in a profile. CREDITS.md says what they were trained on.
BUNDLED = {"english": Path(__file__).with_name("english.npz")}
PUBLISHED = "published"  # names the .tlm file that comes with the acoustic model
LEXICON_KB = 540  # what `int8-lm` and `int4-lm` have room for
EMBEDDING, HIDDEN, PASSES = 96, 448, 2.3  # how one is trained, unless the user says
BUNDLED_CREDIT = (
    "public-domain English novels, and the text of LibriTTS (Zen et al., 2019; CC BY 4.0)"
)

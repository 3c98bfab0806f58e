"""Says each line of home_commands.txt in three synthetic voices, for measure_commands.py.

pip install piper-tts scipy
python tools/speak_commands.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from make_speech import SEED, VOICES, load_voice, speak, studio, write

COMMANDS = Path(__file__).with_name("home_commands.txt")

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    onnxruntime.set_seed(SEED)
    rng = np.random.default_rng(SEED)
    for name in VOICES:
        voice = load_voice(name)
        for number, line in enumerate(COMMANDS.read_text("utf-8").splitlines()):
            speech = speak(voice, f"{line}.", pace=rng.uniform(0.85, 1.1))
            write(folder / f"{number}_{Path(name).name}.flac", studio(rng, speech, 0.3))

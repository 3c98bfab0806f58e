"""Speaks sentences of a text in eSpeak NG's voices, as a corpus for `oido train model`.

python tools/speak_text.py TEXT FOLDER --voices es es-419 --sentences 2000
"""

import argparse
import json
import random
import subprocess
from pathlib import Path

VARIANTS = [*(f"m{n}" for n in range(1, 8)), *(f"f{n}" for n in range(1, 6)), "klatt", "klatt2"]
LETTERS = range(25, 90)  # in a sentence


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="one sentence a line")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--voices", nargs="+", required=True)
    parser.add_argument("--sentences", type=int, default=2000)
    options = parser.parse_args()

    draw = random.Random(0)
    lines = [line for line in options.text.read_text("utf-8").splitlines() if len(line) in LETTERS]
    options.folder.mkdir(parents=True)
    with (options.folder / "manifest.jsonl").open("w", encoding="utf-8") as manifest:
        for number, line in enumerate(draw.sample(lines, min(options.sentences, len(lines)))):
            voice = f"{draw.choice(options.voices)}+{draw.choice(VARIANTS)}"
            pace, pitch = draw.randint(140, 200), draw.randint(25, 75)
            path = options.folder / f"{number}.wav"
            command = ["espeak-ng", "-v", voice, "-s", str(pace), "-p", str(pitch), "-w", path]
            subprocess.run(command, input=line.encode(), check=True)
            print(json.dumps({"audio_filepath": path.name, "text": line}), file=manifest)


if __name__ == "__main__":
    main()

import json
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("lightning", reason="needs the train extra")

from support.command import succeeds
from typer import BadParameter

from oidocli import console
from oidocli.corpus import read_corpus
from oidocli.errors import OidoError
from oidocli.language.model import LanguageModel, hash_vocabulary
from oidocli.model.conformer import FourBit
from oidocli.model.trained_file import read_trained
from oidocli.profile.loading import load_profile

TRAIN = "train model speech --threads 1 --batch-seconds 5"
NEW = f"{TRAIN} --scratch --width 32 --blocks 1 --pieces 8 --language ca"
NEMO = Path(__file__).parents[1] / "model/data/tiny.nemo"


def head(path):
    return read_trained(Path(path)).model.head.weight


def test_another_language_from_training_to_commands_and_scoring(corpus, oido):
    corpus(clips=40)
    done = oido(f"{NEW} --passes 12 --rate 2 --augmentation 0 --int4 --output ca.oido")
    assert "Held out for validation: 2 of 40 rows" in done.err
    assert [row.audio.name for row in read_corpus(Path("ca.held-out.jsonl"))] == ["0.wav", "39.wav"]
    assert not Path("ca.oido.work").exists()
    command = done.out.splitlines()[-1]
    assert command == "oido build --model ca.oido --profile int4"

    Path("commands.txt").write_text("Caça col·la\nCaca colla\nla oca\n", "utf-8")
    oido(f"{command[5:]} --no-firmware --calibrate speech --commands commands.txt")
    assert json.loads(oido("inspect --json").out)["language"] == "ca"
    corpus("test", seed=1, texts=["caça col·la", "oca caça"])
    heard = json.loads(oido("transcribe test/0.wav --json").out)
    assert (heard["text"], heard["command"]) == ("caça col·la", "Caça col·la")
    assert json.loads(oido("bench manifest test --json").out)["wer"] == 0

    worse = oido(f"{TRAIN} --model ca.oido --passes 0.3 --rate 12000 --output worse.oido")
    assert "worse than before" in worse.err and "(it was 0.0 %)" in worse.out


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(corpus, oido):
    corpus()
    command = f"{NEW} --passes 6 --save-every 7"
    arguments = [sys.executable, "-m", "oidocli", *command.split()]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as run:
        assert any(line.startswith("Step") for line in run.stderr)
        run.kill()
    assert not Path("model.oido").exists()
    resumed = oido(command).err
    assert "Resuming" in resumed and "Step 7 " not in resumed
    oido(f"{command} --output whole.oido")
    assert np.array_equal(head("model.oido"), head("whole.oido"))


def test_a_run_resumes_only_if_nothing_changed(corpus, oido, monkeypatch):
    corpus(clips=4)
    corpus("noise", clips=1)

    def resumes(more=""):
        def stop(note):
            notes.append(note)
            if note.startswith("Step"):
                raise OidoError("Stopped.", "")

        notes = []
        monkeypatch.setattr(console, "note", stop)
        with pytest.raises(OidoError, match="Stopped"):
            oido(f"{NEW} --save-every 1 --noise noise {more}")
        return any(note.startswith("Resuming") for note in notes)

    assert [resumes(), resumes(), resumes("--streaming"), resumes("--rooms noise")] == [0, 1, 0, 0]
    corpus("noise", clips=1, seed=1)
    assert not resumes()
    Path("speech/1.wav").write_bytes(Path("speech/2.wav").read_bytes())
    assert not resumes()
    assert len(list(Path("model.oido.work").glob("*.pcm"))) == 2


def test_two_processes_share_every_recipe_at_once(corpus):
    corpus()
    recipes = "--streaming --transducer --int4 --passes 2 --save-every 2 --devices 2"
    done = succeeds(*f"{NEW} {recipes}".split())
    assert done.stderr.count("Step 2 of") == 2  # in float and at 4 bits, by one process only
    _, command = done.stdout.splitlines()
    model, profile = read_trained(Path("model.oido")).model, load_profile(command.split()[-1])
    assert (
        model.streaming and model.transducer and isinstance(model.blocks[0].attention.key, FourBit)
    )
    assert profile.quantize.streaming and profile.quantize.weight_bits == 4
    assert profile.language_model is None


def test_bad_rows_are_all_named_before_training(corpus, oido):
    manifest = Path(corpus(), "manifest.jsonl")
    rows = list(map(json.loads, manifest.read_text().splitlines()))
    rows[1]["text"], rows[2]["text"] = "la 12", "caça " * 30
    Path("speech/3.wav").write_text("not audio")
    with wave.open("speech/4.wav", "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 16000 * 41))
    manifest.write_text("\n".join(map(json.dumps, rows)))
    faults = {2: "in words", 3: "too long", 4: "not audio", 5: "41.0 s"}
    with pytest.raises(OidoError, match="--skip-bad-rows") as error:
        oido(NEW)
    for line, (number, fault) in zip(
        error.value.problem.splitlines()[1:], faults.items(), strict=True
    ):
        assert f"manifest.jsonl, line {number}: " in line and fault in line

    Path("speech/5.wav").unlink()
    notes = oido(f"{NEW} --passes 0.1 --skip-bad-rows").err
    assert all(f"line {number}: " in notes for number in range(2, 7))
    assert "Training on 6 clips" in notes and "almost no word right" in notes


def test_a_new_language_gets_its_language_model_and_keeps_the_terms(corpus, oido):
    corpus(clips=4)
    Path("text.txt").write_text("la caça col·la oca cal\n" * 100, "utf-8")
    Path("nc.yaml").write_text(
        f"model:\n  file: {NEMO}\n  credit: Acme\n  licence: CC-BY-NC-4.0\n  terms: Not for sale.\n"
    )
    command = f"{TRAIN} --profile nc.yaml --new-vocabulary --pieces 8 --text text.txt --passes 1"
    with pytest.raises(OidoError, match="--accept-terms"):
        oido(command)
    with pytest.raises(OidoError, match="--language"):
        oido(f"{command} --accept-terms")
    done = oido(f"{command} --accept-terms --language ca --output ca.oido")
    assert done.out.endswith("oido build --model ca.oido\n")
    pieces = read_trained(Path("ca.oido")).model.pieces
    assert LanguageModel.load(Path("ca.npz")).vocabulary == hash_vocabulary(pieces)

    oido(f"{TRAIN} --model ca.oido --accept-terms --passes 1 --freeze-encoder --output next.oido")
    assert Path("next.npz").read_bytes() == Path("ca.npz").read_bytes()
    first, second = (read_trained(Path(name)) for name in ("ca.oido", "next.oido"))
    assert np.array_equal(first.model.blocks[0].norm.gain, second.model.blocks[0].norm.gain)
    assert not np.array_equal(first.model.head.weight, second.model.head.weight)
    assert second.source == {
        "language": "ca",
        "credit": "trained further from a model by Acme",
        "licence": "CC-BY-NC-4.0",
        "terms": "Not for sale.",
    }
    with pytest.raises(OidoError, match="--accept-terms"):
        oido("build --model next.oido --no-firmware")


def test_nothing_is_overwritten_and_divergence_is_no_result(corpus, oido):
    corpus(clips=4)
    oido(f"{NEW} --passes 0.1")
    before = Path("model.oido").read_bytes()
    with pytest.raises(OidoError, match="exists already"):
        oido(f"{TRAIN} --model model.oido")
    with pytest.raises(OidoError, match="diverged"):
        oido(f"{TRAIN} --model model.oido --rate 1e30 --output other.oido")
    assert Path("model.oido").read_bytes() == before and not Path("other.oido").exists()


def test_no_recording_is_both_trained_and_validated_on(corpus, oido):
    corpus(clips=4)
    assert "Training on 6 clips" in oido(f"{NEW} speech --passes 0.1").err
    with pytest.raises(OidoError, match="No speech is left"):
        oido(f"{NEW} --validation speech --output other.oido")


@pytest.mark.parametrize(
    "flags",
    [
        "--scratch --model a.oido",
        "--width 32",
        "--scratch --width 40",
        "--passes 0",
        "--language 1",
    ],
)
def test_flags_that_make_no_sense_are_refused(flags, oido):
    with pytest.raises(BadParameter, match=flags.split()[-2]):
        oido(f"{TRAIN} {flags}")

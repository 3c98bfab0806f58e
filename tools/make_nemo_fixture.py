"""Has NeMo itself write the small random models in tests/model/data/, and its outputs for them.

pip install "nemo_toolkit[asr]"
python tools/make_nemo_fixture.py [tiny] [options] [transducer]
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
import sentencepiece
import soundfile
import torch
from nemo.collections.asr.models import EncDecCTCModel, EncDecCTCModelBPE, EncDecRNNTModel
from omegaconf import OmegaConf

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "model" / "data"
SPEECH = ROOT / "src" / "oidocli" / "speech" / "check.flac"
MODULES = "nemo.collections.asr.modules"

BLANK_BIAS = 7

START = 8_000
# One and two frames, each remainder of the frame count by four, and either side of a hop.
LENGTHS = (160, 320, 1_600, 4_159, 4_160, 4_320, 4_480, 40_000)


def config(preprocessor, encoder, decoder):
    return {
        "sample_rate": 16000,
        "preprocessor": {
            "_target_": f"{MODULES}.AudioToMelSpectrogramPreprocessor",
            **preprocessor,
        },
        "encoder": {
            "_target_": f"{MODULES}.ConformerEncoder",
            "feat_in": preprocessor["features"],
            **encoder,
        },
        "decoder": {
            "_target_": f"{MODULES}.ConvASRDecoder",
            "feat_in": encoder["d_model"],
            **decoder,
        },
    }


def tiny():
    """The published model's options, with other dimensions."""
    Path("tokenizer").mkdir()
    sentences = (ROOT / "tools" / "speech_sentences.txt").read_text(encoding="utf-8")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences.lower().splitlines()),
        model_prefix="tokenizer/tokenizer",
        vocab_size=60,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
    )
    Path("tokenizer/vocab.txt").write_bytes(Path("tokenizer/tokenizer.vocab").read_bytes())
    settings = config(
        {"features": 64, "window_size": 0.025, "n_fft": 512, "pad_to": 0},
        {
            "d_model": 72,
            "n_heads": 3,
            "n_layers": 2,
            "conv_kernel_size": 9,
            "subsampling_conv_channels": 40,
            "ff_expansion_factor": 2,
        },
        {"num_classes": -1, "vocabulary": []},
    )
    tokenizer = {"dir": "tokenizer", "type": "bpe"}
    return EncDecCTCModelBPE(OmegaConf.create({**settings, "tokenizer": tokenizer}))


def options():
    """Every option that oido honours, away from the published model's value."""
    characters = list(" abcdefghijklmnopqrstuvwxyz'")
    settings = config(
        {
            "features": 20,
            "window_size": 0.02,
            "window": "hamming",
            "lowfreq": 100,
            "highfreq": 7000,
            "preemph": None,
            "log_zero_guard_value": "eps",
            "pad_to": 16,
        },
        {
            "d_model": 16,
            "n_heads": 2,
            "n_layers": 2,
            "conv_kernel_size": 5,
            "conv_context_size": [2, 2],
            "att_context_size": [-1, -1],
            "xscaling": False,
            "untie_biases": False,
            "use_bias": False,
        },
        {"num_classes": len(characters), "vocabulary": characters},
    )
    return EncDecCTCModel(OmegaConf.create({**settings, "labels": characters}))


def transducer():
    """NVIDIA's layout, with sizes that fill no vector, and the letters of Spanish."""
    characters = list(" abcdefghijklmnopqrstuvwxyzáéíóúüñ")
    settings = config(
        {"features": 20, "pad_to": 0},
        {"d_model": 24, "n_heads": 2, "n_layers": 1, "conv_kernel_size": 5},
        {},
    )
    settings |= {
        "labels": characters,
        "model_defaults": {"enc_hidden": 24, "pred_hidden": 40},
        "decoder": {
            "_target_": f"{MODULES}.RNNTDecoder",
            "prednet": {"pred_hidden": 40, "pred_rnn_layers": 1},
        },
        "joint": {
            "_target_": f"{MODULES}.RNNTJoint",
            "jointnet": {"joint_hidden": 56, "activation": "relu", "dropout": 0.1},
        },
        "decoding": {
            "strategy": "greedy",
            "greedy": {"max_symbols": 3, "preserve_alignments": True},
        },
    }
    return EncDecRNNTModel(OmegaConf.create(settings))


def randomise(model):
    """NeMo starts gains at one and offsets, u and v at zero, which would hide mistakes."""
    for name, tensor in model.state_dict().items():
        if name.startswith("preprocessor") or not tensor.is_floating_point():
            continue
        if name.endswith("running_var") or ("norm" in name and name.endswith("weight")):
            tensor.uniform_(0.5, 1.5)
        elif name.endswith("embed.weight"):
            tensor[:-1].normal_(0, 2)  # training leaves the blank's row at zero
        elif name.endswith(("weight", "weight_ih_l0", "weight_hh_l0")):
            tensor.normal_(0, tensor[0].numel() ** -0.5)
        else:
            tensor.normal_(0, 0.5 if "pos_bias" in name else 0.1)


def run(model, samples):
    outputs = {"start": START, "lengths": LENGTHS}
    for length in LENGTHS:
        signal = torch.from_numpy(samples[None, START : START + length] / 32768).float()
        scores, frames, _ = model(input_signal=signal, input_signal_length=torch.tensor([length]))
        outputs[f"log_probabilities_{length}"] = scores[0, : frames[0]].numpy()
    outputs["text"] = model.decoding.ctc_decoder_predictions_tensor(scores, frames)[0].text
    return outputs


def run_transducer(model, samples):
    """Sharpens the joint and favours the blank, so that a frame emits none, some or the most."""
    model.joint.pred.weight *= 3
    model.joint.joint_net[-1].weight *= 4
    model.joint.joint_net[-1].bias[-1] += BLANK_BIAS
    signal = torch.from_numpy(samples[None] / 32768).float()
    encoded, frames = model(input_signal=signal, input_signal_length=torch.tensor([len(samples)]))
    (best,) = model.decoding.rnnt_decoder_predictions_tensor(
        encoded, frames, return_hypotheses=True
    )
    decisions = [(frame, one) for frame, row in enumerate(best.alignments) for one, _ in row]
    return {
        "frames": np.array([frame for frame, _ in decisions]),
        "log_probabilities": np.array([scores.numpy() for _, scores in decisions]),
        "text": best.text,
    }


def main():
    samples, _ = soundfile.read(SPEECH, dtype="int16")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), torch.no_grad():
        for make, use in ((tiny, run), (options, run), (transducer, run_transducer)):
            if sys.argv[1:] and make.__name__ not in sys.argv:
                continue
            torch.manual_seed(0)
            model = make().eval()
            randomise(model)
            np.savez_compressed(DATA / f"{make.__name__}.npz", **use(model, samples))
            model.save_to(str(DATA / f"{make.__name__}.nemo"))


if __name__ == "__main__":
    main()

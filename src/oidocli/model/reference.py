"""The float model on ONNX Runtime: what the integer engine is calibrated on and compared with."""

from itertools import groupby

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from oidocli.model.conformer import Conformer, Floats
from oidocli.model.onnx_graph import HOP, build_graph
from oidocli.model.positions import sinusoids


class Reference:
    """Takes one utterance at a time, as int16 samples at 16 kHz.

    `threads=None` uses every core. `taps=True` makes `activations` give every layer's values.
    """

    def __init__(self, model: Conformer, *, threads: int | None = None, taps: bool = False) -> None:
        self._pieces = model.pieces
        self._width = model.width
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        # Idle workers would otherwise spin, and slow whatever the caller does between clips.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            build_graph(model, taps=taps).SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def scores(self, samples: NDArray[np.int16]) -> Floats:
        """Logits (frames, classes), one frame every 40 ms, blank last."""
        if len(samples) < HOP:
            return np.zeros((0, len(self._pieces) + 1), np.float32)
        return self._run(["scores"], samples)["scores"]

    def transcribe(self, samples: NDArray[np.int16]) -> str:
        """Greedy CTC decoding."""
        best = (index for index, _ in groupby(self.scores(samples).argmax(axis=1)))
        text = "".join(self._pieces[index] for index in best if index < len(self._pieces))
        return " ".join(text.split())

    def activations(self, samples: NDArray[np.int16]) -> dict[str, Floats]:
        """Every tapped value by name, time first; needs at least 160 samples."""
        return self._run([output.name for output in self._session.get_outputs()], samples)

    def _run(self, names: list[str], samples: NDArray[np.int16]) -> dict[str, Floats]:
        frames = -(-(len(samples) // HOP) // 4)
        inputs = {
            "samples": samples.astype(np.float32) / 32768,
            "sinusoids": sinusoids(np.arange(frames - 1, -frames, -1), self._width),
        }
        return dict(zip(names, self._session.run(names, inputs), strict=True))

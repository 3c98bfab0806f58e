"""The float model on ONNX Runtime: what the integer engine is calibrated on and compared with."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from oidocli.model.conformer import Conformer, Floats, Streaming
from oidocli.model.onnx_graph import HOP, build_graph
from oidocli.model.positions import sinusoids
from oidocli.model.transducer import decode


def spell(classes: Sequence[int], pieces: Sequence[str], *, is_ctc: bool) -> str:
    """The text of each frame's or decision's best class, blank last. In CTC a run counts once."""
    if is_ctc:
        classes = [index for index, _ in groupby(classes)]
    text = "".join(pieces[index] for index in classes if index < len(pieces))
    return " ".join(text.split())


class Reference:
    """Takes one utterance at a time, as int16 samples at 16 kHz.

    `threads=None` uses every core. `taps=True` makes `activations` give every layer's values.
    Context is unlimited, unless `streaming` is given.
    """

    def __init__(
        self,
        model: Conformer,
        *,
        threads: int | None = None,
        taps: bool = False,
        streaming: Streaming | None = None,
    ) -> None:
        self._transducer = model.transducer
        self._pieces = model.pieces
        self._width = model.width
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        # Idle workers would otherwise spin, and slow whatever the caller does between clips.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        graph = build_graph(model, taps=taps, streaming=streaming)
        self._session = onnxruntime.InferenceSession(
            graph.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def scores(self, samples: NDArray[np.int16], choices: Sequence[int] | None = None) -> Floats:
        """Logits (frames, classes), one frame every 40 ms, blank last.

        A transducer has a row for each decision instead, along its own best classes or `choices`.
        """
        if len(samples) < HOP:
            return np.zeros((0, len(self._pieces) + 1), np.float32)
        scores = self._run(["scores"], samples)["scores"]
        if self._transducer:
            return np.array([one.scores for one in decode(self._transducer, scores, choices)])
        return scores

    def transcribe(self, samples: NDArray[np.int16]) -> str:
        """Greedy decoding."""
        best = self.scores(samples).argmax(axis=1).tolist()
        return spell(best, self._pieces, is_ctc=not self._transducer)

    def activations(self, samples: NDArray[np.int16]) -> dict[str, Floats]:
        """Every tapped value by name, time first; needs at least 160 samples."""
        values = self._run([output.name for output in self._session.get_outputs()], samples)
        if self._transducer:
            values["joint.frame"] = values.pop("scores")
            decisions = list(decode(self._transducer, values["joint.frame"]))
            values["lstm.output"] = np.array([one.state for one in decisions])
            values["joint.prediction"] = np.array([one.prediction for one in decisions])
            values["joint.hidden"] = np.array([one.hidden for one in decisions])
        return values

    def _run(self, names: list[str], samples: NDArray[np.int16]) -> dict[str, Floats]:
        frames = -(-(len(samples) // HOP) // 4)
        inputs = {
            "samples": samples.astype(np.float32) / 32768,
            "sinusoids": sinusoids(np.arange(frames - 1, -frames, -1), self._width),
        }
        return dict(zip(names, self._session.run(names, inputs), strict=True))

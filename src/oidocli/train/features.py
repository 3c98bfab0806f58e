"""Log-mel features in PyTorch, at any pace and with any length of vocal tract."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from oidocli.model.conformer import Features, Streaming
from oidocli.model.onnx_graph import DEVIATION_GUARD, HOP, TRANSFORM

HOPS_A_FRAME = 4
FRAME_SAMPLES = HOP * HOPS_A_FRAME
# Frequencies are scaled by one of these, as a shorter or longer vocal tract would. The first is 1.
WARPS = (1.0, 0.88, 0.91, 0.94, 0.97, 1.03, 1.06, 1.09, 1.12)


class LogMel(nn.Module):
    def __init__(self, features: Features, streaming: Streaming | None) -> None:
        super().__init__()
        self._features, self._streaming = features, streaming
        bins = np.arange(features.filters.shape[1])
        warped = [[np.interp(bins * w, bins, row) for row in features.filters] for w in WARPS]
        self.filters = nn.Buffer(torch.tensor(np.array(warped, np.float32)), persistent=False)
        self.window = nn.Buffer(torch.tensor(features.window), persistent=False)

    def forward(self, samples: Tensor, hops: int | None = None, warp: int = 0) -> Tensor:
        """(hops, mels), normalised, from samples within +-1.

        Given `hops`, it spreads that many over the clip, which changes pace and not pitch.
        """
        hop = len(samples) / hops if hops else HOP
        starts = (torch.arange(hops or len(samples) // HOP, device=samples.device) * hop).long()
        x = samples - self._features.preemphasis * functional.pad(samples, (1, -1))
        length = len(self.window)
        windows = functional.pad(x, (length // 2, length // 2)).unfold(0, length, 1)
        spectrum = torch.fft.rfft(windows.index_select(0, starts).mul_(self.window), TRANSFORM)
        power = spectrum.real.square().addcmul_(spectrum.imag, spectrum.imag)
        return self._normalise((power @ self.filters[warp].T + self._features.log_guard).log())

    def _normalise(self, x: Tensor) -> Tensor:
        if self._features.fixed_mean is not None:
            fixed = self._features.fixed_mean, self._features.fixed_deviation
            mean, deviation = map(x.new_tensor, fixed)
            return (x - mean) / deviation
        # Each hop is normalised by those up to its chunk's end, as the engine does in a stream.
        span = self._streaming.chunk * HOPS_A_FRAME if self._streaming else len(x)
        parts = []
        for start in range(0, len(x), span):
            heard = x[: start + span] - x[0]  # exact zeros where a band is constant
            centred = heard - heard.mean(0)
            deviation = (centred.square().sum(0) / max(len(heard) - 1, 1)).sqrt()
            parts.append(centred[start:] / (deviation + DEVIATION_GUARD))
        return torch.cat(parts)

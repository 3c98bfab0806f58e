"""A transducer's LSTM and joint in PyTorch, and its loss (Graves, 2012)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from oidocli.model import conformer
from oidocli.train.network import Linear, array, parameter

_MOST_SCORES = 1 << 21  # at once: a clip has frames x pieces x classes of them


class Transducer(nn.Module):
    def __init__(self, model: conformer.Transducer) -> None:
        super().__init__()
        self.embedding = parameter(model.embedding)
        self.lstm = nn.LSTM(model.embedding.shape[1], model.embedding.shape[1], batch_first=True)
        for side, layer in (("ih", model.input), ("hh", model.recurrent)):
            setattr(self.lstm, f"weight_{side}_l0", parameter(layer.weight))
            setattr(self.lstm, f"bias_{side}_l0", parameter(layer.bias))
        self.prediction, self.output = Linear(model.prediction), Linear(model.output)

    def exported(self, like: conformer.Transducer) -> conformer.Transducer:
        def side(name: str) -> conformer.Linear:
            parts = (getattr(self.lstm, f"{part}_{name}_l0") for part in ("weight", "bias"))
            return conformer.Linear(*map(array, parts))

        return replace(
            like,
            embedding=array(self.embedding),
            input=side("ih"),
            recurrent=side("hh"),
            prediction=self.prediction.exported(like.prediction),
            output=self.output.exported(like.output),
        )

    def forward(self, frames: Tensor, texts: Sequence[Sequence[int]]) -> Tensor:
        """The loss of each clip, from the head's outputs, (clips, frames, joint)."""
        tokens = [torch.tensor([*text, 0], device=frames.device) for text in texts]  # 0 is filler
        embedded = functional.embedding(pad_sequence(tokens, batch_first=True), self.embedding)
        with torch.autocast(frames.device.type, enabled=False):
            states, _ = self.lstm(functional.pad(embedded, (0, 0, 1, -1)))
        choices = [
            self._choices(own, predictions[: len(following)], following)
            for own, predictions, following in zip(
                frames, self.prediction(states), tokens, strict=True
            )
        ]
        blanks, pieces = pad_sequence(choices, batch_first=True).unbind(-1)
        return -log_likelihood(blanks, pieces, [len(text) for text in texts])

    def _choices(self, frames: Tensor, predictions: Tensor, following: Tensor) -> Tensor:
        """(pieces + 1, frames, 2): the log-probabilities of the blank, and of the next piece."""
        blank = len(self.embedding)
        classes = torch.stack([torch.full_like(following, blank), following], -1)[:, None]

        def some(frames: Tensor) -> Tensor:
            scores: Tensor = self.output((predictions[:, None] + frames).relu_())
            wanted = classes.expand(-1, len(frames), -1)
            return scores.log_softmax(-1, dtype=torch.float32).gather(-1, wanted)

        at_once = max(_MOST_SCORES // (len(following) * blank), 16)
        if at_once >= len(frames):
            return some(frames)
        parts = torch.split(frames, at_once)
        return torch.cat([checkpoint(some, part, use_reentrant=False) for part in parts], 1)


def log_likelihood(blanks: Tensor, pieces: Tensor, lengths: Sequence[int]) -> Tensor:
    """Sums every alignment. Both are (clips, pieces emitted so far, frames).

    Between two pieces a path takes only blanks, so each row of the lattice is one cumulative sum.
    """
    waited = functional.pad(blanks.double().cumsum(-1), (1, 0))  # from the first frame to each
    crossings = waited[:, :-1, :-1] + pieces[:, :-1] - waited[:, 1:, :-1]
    rows = [torch.zeros_like(waited[:, 0, :-1])]  # of reaching each frame, less `waited`
    for crossing in crossings.unbind(1):
        rows.append((rows[-1] + crossing).logcumsumexp(-1))
    totals = torch.stack(rows, 1)[..., -1] + waited[..., -1]
    return totals[range(len(lengths)), lengths].float()

"""A GRU and a softmax loss with their gradients written out.

On a CPU, PyTorch's own layers spend most of their time outside the matrix products. These run the
products in `dtype`, keep everything else in float32, and work on slices that stay in the cache.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function


class Recurrence(Function):
    """Maps tokens (steps, rows) to states (steps, rows, hidden), by PyTorch's GRU equations.

    `table` (classes, 3 * hidden) is each token's input to the reset, update and new gates, with
    every bias but `new_bias`, the one inside the reset gate. A row's state is cleared before each
    token that `starts` marks. `state` (rows, hidden) is read, and left holding the last state.
    """

    @staticmethod
    def forward(
        ctx: Any,
        table: Tensor,
        weight: Tensor,
        new_bias: Tensor,
        tokens: Tensor,
        starts: Tensor,
        state: Tensor,
        dtype: torch.dtype,
    ) -> Tensor:
        hidden = state.shape[1]
        weight, table = weight.to(dtype), table.to(dtype)
        before = state.new_empty((*tokens.shape, hidden), dtype=dtype)
        after = torch.empty_like(before)
        ctx.cleared = [marks.nonzero()[:, 0] for marks in starts]
        ctx.steps = []
        for step, cleared in enumerate(ctx.cleared):
            state.index_fill_(0, cleared, 0)
            product = before[step].copy_(state) @ weight.T
            given = table.index_select(0, tokens[step])
            gates = (given[:, : 2 * hidden] + product[:, : 2 * hidden]).float().sigmoid_()
            reset, update = gates.chunk(2, dim=1)
            gated = product[:, 2 * hidden :].float().add_(new_bias).mul_(reset)
            # tanh x = 2 sigmoid(2x) - 1, which is several times faster.
            new = given[:, 2 * hidden :].float().add_(gated).mul_(2).sigmoid_().mul_(2).sub_(1)
            kept = state.sub_(new).mul_(update).clone()
            after[step] = state.add_(new)
            ctx.steps.append((gates, gated, new, kept))
        ctx.save_for_backward(weight, before, tokens)
        ctx.classes = len(table)
        return after

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (d_after,) = gradients
        weight, before, tokens = ctx.saved_tensors
        _, rows, hidden = before.shape
        d_table = torch.zeros(ctx.classes, 3 * hidden, device=weight.device)
        d_weight = torch.zeros_like(d_table[:1]).T.repeat(1, hidden)
        d_bias = torch.zeros_like(d_weight[0])
        d_state = d_bias.repeat(rows, 1)
        d_given = d_table[:1].repeat(rows, 1)
        d_reset, d_update, d_new = d_given.chunk(3, dim=1)
        for step in reversed(range(len(tokens))):
            gates, gated, new, kept = ctx.steps.pop()
            reset, update = gates.chunk(2, dim=1)
            d_state += d_after[step]
            through_new = d_state.addcmul(d_state, update, value=-1)
            torch.mul(through_new, kept, out=d_update)
            torch.ops.aten.tanh_backward(through_new, new, grad_input=d_new)
            d_inner = d_new * reset
            torch.sub(d_new, d_inner, out=d_reset).mul_(gated)
            d_table.index_add_(0, tokens[step], d_given)
            d_bias += d_inner.sum(0)
            d_product = d_given.to(weight.dtype, copy=True)
            d_product[:, 2 * hidden :] = d_inner
            d_weight += d_product.T @ before[step]
            d_state.sub_(through_new).add_(d_product @ weight)
            d_state.index_fill_(0, ctx.cleared[step], 0)
        return d_table, d_weight, d_bias, None, None, None, None


class SoftmaxLoss(Function):
    """The mean cross-entropy of a linear layer, for states (tokens, hidden) and their targets."""

    SLICE = 512

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        d_states = torch.empty_like(states)
        d_weight, d_bias = torch.zeros_like(weight), torch.zeros_like(bias)
        weight = weight.to(states.dtype)
        loss = bias.new_zeros(())
        slices = (
            torch.split(whole, SoftmaxLoss.SLICE) for whole in (states, d_states, targets[:, None])
        )
        for state, d_state, target in zip(*slices, strict=True):
            chances = (state @ weight.T).float().add_(bias).softmax(1)
            right = chances.gather(1, target)
            loss -= right.clamp_min(1e-30).log().sum()
            d_logits = chances.scatter_(1, target, right - 1).to(states.dtype)
            d_bias += chances.sum(0)
            d_weight += d_logits.T @ state
            torch.mm(d_logits, weight, out=d_state)
        ctx.save_for_backward(d_states, d_weight, d_bias)
        return loss / len(targets)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        scale = float(gradients[0]) / len(ctx.saved_tensors[0])
        return *(gradient.mul_(scale) for gradient in ctx.saved_tensors), None

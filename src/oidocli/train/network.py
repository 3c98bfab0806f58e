"""The float model in PyTorch. Each module has the fields of the dataclass that it is made from.

The clips of a batch have one length, so nothing is padded or masked.
"""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from oidocli.model import conformer
from oidocli.model.conformer import Floats, Streaming
from oidocli.model.positions import sinusoids

Part = TypeVar("Part")


def parameter(values: Floats) -> nn.Parameter:
    return nn.Parameter(torch.tensor(np.ascontiguousarray(values)))


def array(values: Tensor) -> Floats:
    return values.detach().float().cpu().numpy().copy()


def export(module: Any, like: Part) -> Part:
    """`like`, with the values that `module` holds under the same names."""
    result: Any = like
    if isinstance(module, Tensor):
        result = array(module)
    elif hasattr(module, "exported"):
        result = module.exported(like)
    elif isinstance(module, nn.ModuleList) and isinstance(like, tuple):
        result = tuple(map(export, module, like))
    elif isinstance(module, nn.Module) and is_dataclass(like) and not isinstance(like, type):
        names = [field.name for field in fields(like)]
        result = replace(
            like, **{n: export(getattr(module, n, None), getattr(like, n)) for n in names}
        )
    return result  # type: ignore[no-any-return]


class Linear(nn.Module):
    def __init__(self, layer: conformer.Linear) -> None:
        super().__init__()
        self.weight, self.bias = parameter(layer.weight), parameter(layer.bias)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)

    def exported(self, _like: object) -> conformer.Linear:
        return conformer.Linear(array(self.weight), array(self.bias))


class Norm(nn.Module):
    def __init__(self, norm: conformer.Norm) -> None:
        super().__init__()
        self.gain, self.offset = parameter(norm.gain), parameter(norm.offset)

    def forward(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, self.gain.shape, self.gain, self.offset)


class Subsampling(nn.Module):
    def __init__(self, layers: conformer.Subsampling) -> None:
        super().__init__()
        self.first, self.second = Linear(layers.first), Linear(layers.second)
        self.projection = Linear(layers.projection)

    def forward(self, features: Tensor) -> Tensor:
        """(clips, 4 * frames, mels) to (clips, frames, width)."""
        projected: Tensor = self.projection(self.convolve(features))
        return projected

    def convolve(self, features: Tensor) -> Tensor:
        # With one input channel, a product over patches is quicker than a convolution.
        patches = functional.pad(features, (1, 1, 1, 1)).unfold(1, 3, 2).unfold(2, 3, 2)
        x = self.first(patches.flatten(3)).relu().permute(0, 3, 1, 2)
        kernel = torch.unflatten(self.second.weight, 1, (3, 3, -1)).permute(0, 3, 1, 2)
        x = functional.conv2d(x, kernel, self.second.bias, stride=2, padding=1).relu()
        return x.permute(0, 2, 3, 1).flatten(2)


class FeedForward(nn.Module):
    def __init__(self, module: conformer.FeedForward) -> None:
        super().__init__()
        self.norm, self.up, self.down = Norm(module.norm), Linear(module.up), Linear(module.down)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.down(functional.silu(self.up(self.norm(x))))
        return output


class Attention(nn.Module):
    def __init__(self, module: conformer.Attention) -> None:
        super().__init__()
        self.norm = Norm(module.norm)
        self.query, self.key = Linear(module.query), Linear(module.key)
        self.value, self.output = Linear(module.value), Linear(module.output)
        self.content_bias = parameter(module.content_bias)
        # A model without a position term learns order from its convolutions, and trains faster.
        self.is_positional = bool(module.position.any())
        if self.is_positional:
            self.position = parameter(module.position)
            self.position_bias = parameter(module.position_bias)

    def forward(self, x: Tensor, streaming: Streaming | None) -> Tensor:
        x = self.norm(x)
        query, key, value = (self._by_head(f(x)) for f in (self.query, self.key, self.value))
        # Written out: on a processor, this is twice as quick as scaled_dot_product_attention.
        scores = _scaled(query, self.content_bias) @ key.mT
        if self.is_positional:
            scores = scores + self._by_position(query)
        if streaming:
            scores = scores.masked_fill(~_visible(x, streaming), -torch.inf)
        context = scores.softmax(-1) @ value
        output: Tensor = self.output(context.transpose(1, 2).flatten(2))
        return output

    def _by_head(self, x: Tensor) -> Tensor:
        """(..., frames, width) to (..., heads, frames, size)."""
        return torch.unflatten(x, -1, (len(self.content_bias), -1)).transpose(-3, -2)

    def _by_position(self, query: Tensor) -> Tensor:
        """(clips, heads, queries, keys). Query i finds key j in column frames - 1 - i + j."""
        frames = query.shape[2]
        waves = torch.from_numpy(
            sinusoids(np.arange(frames - 1, -frames - 1, -1), len(self.position))
        )
        table = self._by_head(functional.linear(waves.to(query.device), self.position))
        scores = _scaled(query, self.position_bias) @ table.mT
        shifted = torch.unflatten(scores.flatten(2)[..., frames - 1 : -1], 2, (frames, -1))
        return shifted[..., :frames]


def _scaled(query: Tensor, bias: Tensor) -> Tensor:
    scale: float = query.shape[-1] ** -0.5
    return (query + bias[:, None].to(query.dtype)) * scale


def _visible(x: Tensor, streaming: Streaming) -> Tensor:
    """(queries, keys)"""
    chunks = torch.arange(x.shape[1], device=x.device) // streaming.chunk
    behind = chunks[:, None] - chunks
    return (behind >= 0) & (behind <= -(-streaming.left_context // streaming.chunk))


class Convolution(nn.Module):
    def __init__(self, module: conformer.Convolution) -> None:
        super().__init__()
        self.norm, self.expand = Norm(module.norm), Linear(module.expand)
        self.depthwise, self.project = Linear(module.depthwise), Linear(module.project)

    def forward(self, x: Tensor, streaming: Streaming | None) -> Tensor:
        x = functional.glu(self.expand(self.norm(x)))
        x = self._by_chunk(x, streaming.chunk) if streaming else self._filter(x)
        output: Tensor = self.project(functional.silu(x))
        return output

    def _filter(self, x: Tensor) -> Tensor:
        width, taps = self.depthwise.weight.shape
        # As an image with its channels last, which is the layout of the fast depthwise kernels.
        image, kernel = x[:, :, None].permute(0, 3, 1, 2), self.depthwise.weight[:, None, :, None]
        image = functional.conv2d(image, kernel, self.depthwise.bias, 1, (taps // 2, 0), 1, width)
        return image[..., 0].mT

    def _by_chunk(self, x: Tensor, chunk: int) -> Tensor:
        """Each chunk is filtered with the frames before it, and with zeros after it."""
        clips, frames, width = x.shape
        past = self.depthwise.weight.shape[1] // 2
        stretches = functional.pad(x, (0, 0, past, -frames % chunk)).unfold(1, past + chunk, chunk)
        filtered = self._filter(stretches.mT.flatten(0, 1))[:, past:]
        return filtered.reshape(clips, -1, width)[:, :frames]


class Block(nn.Module):
    def __init__(self, block: conformer.Block) -> None:
        super().__init__()
        self.first_feed_forward = FeedForward(block.first_feed_forward)
        self.attention = Attention(block.attention)
        self.convolution = Convolution(block.convolution)
        self.second_feed_forward = FeedForward(block.second_feed_forward)
        self.norm = Norm(block.norm)

    def forward(self, x: Tensor, kept: Tensor, streaming: Streaming | None) -> Tensor:
        x = x.addcmul(0.5 * kept[0], self.first_feed_forward(x))
        x = x.addcmul(kept[1], self.attention(x, streaming))
        x = x.addcmul(kept[2], self.convolution(x, streaming))
        x = x.addcmul(0.5 * kept[3], self.second_feed_forward(x))
        output: Tensor = self.norm(x)
        return output


class Network(nn.Module):
    def __init__(self, model: conformer.Conformer, dropout: float = 0) -> None:
        super().__init__()
        self.subsampling = Subsampling(model.subsampling)
        self.blocks = nn.ModuleList(map(Block, model.blocks))
        self.head = Linear(model.head)
        self._streaming, self._dropout = model.streaming, dropout

    def forward(self, features: Tensor) -> list[Tensor]:
        """Every block's output, (clips, frames, width). The head is the caller's to apply."""
        x = self.subsampling(features)
        outputs = []
        for block in self.blocks:
            # One draw serves all of a clip's frames: on a processor, draws cost more than products.
            kept = functional.dropout(
                x.new_ones(4, len(x), 1, x.shape[2]), self._dropout, self.training
            )
            x = block(x, kept, self._streaming)
            outputs.append(x)
        return outputs


class EnhancerBlock(nn.Module):
    def __init__(self, block: conformer.EnhancerBlock) -> None:
        super().__init__()
        self.convolution = Convolution(block.convolution)
        self.feed_forward = FeedForward(block.feed_forward)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.convolution(x, None)
        output: Tensor = x + 0.5 * self.feed_forward(x)
        return output


class Enhancer(nn.Module):
    def __init__(self, enhancer: conformer.Enhancer) -> None:
        super().__init__()
        self.input, self.norm = Linear(enhancer.input), Norm(enhancer.norm)
        self.blocks = nn.ModuleList(map(EnhancerBlock, enhancer.blocks))
        self.gates, self.addends = Linear(enhancer.gates), Linear(enhancer.addends)

    def forward(self, features: Tensor) -> Tensor:
        """The estimate. Both are (clips, 4 * frames, mels)."""
        rows = features.reshape(len(features), -1, self.input.weight.shape[1])
        x = self.input(rows).float()
        for block in self.blocks:
            x = block(x)
        x = self.norm(x)
        estimate: Tensor = 2 * self.gates(x).float().sigmoid() * rows + self.addends(x)
        return estimate.reshape(features.shape)

"""The temporal convolution by Winograd's algorithm, as three matrix products."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from edgegcn.export.cpu_graph.builder import Activations, Value
from edgegcn.export.cpu_graph.winograd import transforms

_TILES = range(4, 21)
_PASS_COST = 30
"""How many multiplications take as long as writing a value to memory and reading it back."""
_PAYS_BELOW = 0.75
"""Of the direct convolution's cost. A runtime fuses less into the fast one, and cannot run it at a lower precision."""


class Tile(NamedTuple):
    cost: int
    """In multiplications, for each joint and output channel."""
    frames: int


def pays(y: Activations, taps: int, stride: int) -> bool:
    """Whether `convolve` should be faster than a direct convolution of `y`."""
    frames = math.ceil(y.frames / stride)
    direct = frames * taps * y.channels
    return y.joints > 1 and taps > 1 and _cheapest_tile(frames, y.channels, taps, stride).cost < _PAYS_BELOW * direct


def _cheapest_tile(frames: int, channels: int, taps: int, stride: int) -> Tile:
    """For this many output frames."""

    def cost(tile: int) -> int:
        products, window = transforms(tile, math.ceil(taps / stride)).frames.shape
        tiles = math.ceil(frames / tile)
        # Fetching and packing the weights takes about as long as using them on one more tile.
        multiplying = (tiles + 1) * stride * channels
        transforming = tiles * (stride * (window + _PASS_COST) + tile + _PASS_COST)
        trimming = frames * _PASS_COST if frames % tile else 0
        return products * (multiplying + transforming) + trimming

    return min(Tile(cost(tile), tile) for tile in _TILES)


def convolve(y: Activations, weight: Tensor, bias: Tensor, stride: int) -> Value:
    """The zero-padded convolution of `y` over frames by `weight` [stream, output, input, tap], plus `bias`.

    With a stride, the frames of each step stand side by side as channels, under that many times fewer taps.
    """
    streams, outputs, inputs, taps = weight.shape
    steps = functional.pad(weight, (0, -taps % stride)).unflatten(3, (-1, stride)).permute(3, 0, 1, 2, 4)
    frames, emit = math.ceil(y.frames / stride), y.value.emit
    tile = _cheapest_tile(frames, inputs, taps, stride).frames
    by = transforms(tile, len(steps))
    (products, window), tiles = by.frames.shape, math.ceil(frames / tile)
    columns = tiles * y.joints

    # The frame that each [place in the window, phase of the stride, tile] reads. Outside the clip, it is a zero frame.
    read = (torch.arange(window)[:, None, None] + torch.arange(tiles) * tile) * stride + torch.arange(stride)[:, None]
    read = read - taps // 2
    read = read.where((read >= 0) & (read < y.frames), y.frames)
    padded = y.value.apply("Pad", [0, 0, 0, 0, 0, 0, 1, 0]).rows(streams * inputs * (y.frames + 1), y.joints)
    # A runtime computes these two at load. Stored, they would triple the file.
    indices = emit("Add", read[:, None], torch.arange(streams * inputs)[:, None, None] * (y.frames + 1))
    kernel = emit("MatMul", by.taps, steps.flatten(1)).apply("Reshape", [products, streams, outputs, -1])

    windows = padded.take(1, indices).rows(window, streams * inputs * stride * columns)
    evaluated = emit("MatMul", by.frames, windows).rows(products, streams, inputs * stride, columns)
    z = emit("MatMul", by.output, (kernel @ evaluated).rows(products, streams * outputs * columns))
    z = z.rows(tile, streams * outputs * tiles, y.joints).permute(0, 2, 1, 3)
    z = z.rows(streams * outputs, tiles * tile, y.joints)
    return (z if tiles * tile == frames else z.narrow(2, 0, frames)) + bias.reshape(-1, 1, 1)

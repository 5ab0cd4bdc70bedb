"""Running launches directly, without a bundle. A device is anything with `launch(call, grid, values)`."""

import torch
from torch.nn import functional

from edgegcn.export.fused_plan import variant_of
from edgegcn.export.launches import program_calls
from edgegcn.export.launches.call import Buffer
from edgegcn.export.lower import lower
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.kernels.compiler import compile_kernel
from edgegcn.kernels.tiles import KERNELS, Tiles
from tests.support import emulator


class Emulator:
    """Compiles each launch for `sm` and runs its PTX, after `alter` if that is given. `counts` has each one's work."""

    def __init__(self, sm, alter=lambda ptx: ptx):
        self.sm, self.counts, self._alter = sm, [], alter

    def launch(self, call, grid, values):
        binary, memory = compile_kernel(variant_of(call), self.sm), emulator.GlobalMemory()
        arguments = [memory.map(value.numpy()) if isinstance(value, torch.Tensor) else value for value in values]
        arguments += [0] * (binary.parameters - len(arguments))
        kernel = emulator.parse(self._alter(binary.ptx))
        self.counts.append(emulator.launch(kernel, grid, binary.shared_bytes, arguments, memory))

    def logits(self, model, fitted):
        """A whole model, with this architecture's own tiles."""
        calls, classes = program_calls(lower(model), ARCHITECTURES[self.sm].tiles), len(model.config.labels)
        runs = [run_calls(self, calls, {"keypoints": torch.from_numpy(clip)}, 1, len(clip), classes) for clip in fitted]
        return torch.cat([run["logits"] for run in runs]).numpy()


class RealGpu:
    def launch(self, call, grid, values):
        moved = [value.cuda() if isinstance(value, torch.Tensor) else value for value in values]
        call.kernel[grid](*moved, **call.constants, num_warps=call.warps, num_stages=call.stages)
        for value, result in zip(values, moved, strict=True):
            if isinstance(value, torch.Tensor):
                value.copy_(result)


def run_calls(device, calls, given, clips, persons, classes=0):
    """Returns every buffer, keyed as `given` is. Those that are not given start as NaN."""
    tensors = {"logits": torch.full((clips, max(classes, 1)), torch.nan)} | given
    for call in calls:
        for argument in call.arguments:
            if isinstance(argument, Buffer) and argument not in tensors:
                tensors[argument] = torch.full((clips * persons, *argument.shape), torch.nan, dtype=argument.dtype)
        values = [
            argument if isinstance(argument, torch.Tensor) else (tensors | {"persons": persons})[argument]
            for argument in call.arguments
        ]
        device.launch(call, (*call.grid[:2], call.grid[2] * clips * (persons if call.per == "person" else 1)), values)
    return tensors


def to_kernel(x):
    """An op's activations [R, S, C, T, V] as a kernel's buffer and its contents."""
    packed = functional.pad(x.permute(0, 1, 3, 4, 2), (0, -x.shape[2] % 16)).half().contiguous()
    return Buffer(tuple(packed.shape[1:])), packed


def from_kernel(packed, channels):
    assert not packed[..., channels:].any(), "padding channels must stay zero"
    return packed[..., :channels].permute(0, 1, 4, 2, 3).float()


def only(tile):
    """A table that gives every layer this tile."""
    return Tiles(dict.fromkeys(KERNELS, (tile,)), {}, {})

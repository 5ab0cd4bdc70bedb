"""Counting the arithmetic and the memory traffic of a program."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from edgegcn.export.program import Program
from edgegcn.runtime.work import WORK, Work


class _FlopCounter(TorchFunctionMode):
    """Two for each multiply-add of the products and convolutions. PyTorch's own counter takes a second to import."""

    flops = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if func in (Tensor.matmul, Tensor.__matmul__):
            self.flops += 2 * result.numel() * args[0].shape[-1]
        elif func in (functional.conv1d, functional.conv2d):
            self.flops += 2 * result.numel() * args[1][0].numel()
        return result


@torch.no_grad()
def program_work(program: Program) -> Work:
    """The ops in FP32, found by running one person through them."""
    moved: list[int] = []

    def count(_op: object, inputs: tuple[object, ...], output: Tensor) -> None:
        moved.extend(value.nbytes for value in (*inputs, output) if isinstance(value, Tensor))

    hooks = [op.register_forward_hook(count) for op in (program.features, *program.ops, program.head)]
    try:
        with _FlopCounter() as counter:
            program(program.example(1)[:, :1])
    finally:
        for hook in hooks:
            hook.remove()
    return Work(counter.flops, sum(moved), sum(constant.nbytes for constant in program.buffers()))


def write_work(work: Work, folder: Path) -> None:
    (folder / WORK).write_text(json.dumps(asdict(work)), encoding="utf-8")

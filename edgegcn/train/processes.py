"""The processes that share a run: one, or those that `torchrun` started."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

from edgegcn.errors import InputError

Value = TypeVar("Value")

_PATIENCE = timedelta(hours=1)
"""The others wait while the leader validates and saves."""


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def is_leader(self) -> bool:
        """The leader alone reads and writes the run's folder, so machines need no shared disk."""
        return self.rank == 0

    def broadcast(self, value: Value) -> Value:
        """The leader's `value`, in every process."""
        values = [value]
        if self.count > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def mean(self, values: Tensor) -> Tensor:
        share = values / self.count
        if self.count > 1:
            distributed.all_reduce(share)
        return share

    def sharing_gradients(self, module: nn.Module) -> nn.Module:
        return nn.parallel.DistributedDataParallel(module) if self.count > 1 else module


@contextlib.contextmanager
def join() -> Iterator[Processes]:
    """Each process takes a GPU of its own, if there are any."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if device.index >= (gpus := torch.cuda.device_count()):
            raise InputError(f"this machine has {gpus} GPUs: start at most one process for each")
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Processes(device)
        return
    distributed.init_process_group(distributed.get_default_backend_for_device(device), timeout=_PATIENCE)
    try:
        yield Processes(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()

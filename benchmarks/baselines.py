"""What we are compared with on a GPU: python -m benchmarks.baselines CONTENDER PRESET BATCH...

Each contender starts with fitted clips on the GPU, and is a call that ends when the GPU has finished.
"""

import argparse
import copy
import json
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.targets import Row
from benchmarks.workloads import raw_clips, seeded_model
from edgegcn.bench.timing import time_call
from edgegcn.export.lower import lower
from edgegcn.models.config import ModelConfig
from edgegcn.models.network import Model

Call = Callable[[], object]
_INPUT_CHANNELS = 32


def eager(model: Model, keypoints: Tensor) -> Call:
    """The trained model as it stands."""
    model, keypoints = copy.deepcopy(model).cuda(), keypoints.cuda()
    return lambda: model(keypoints).cpu()


def compiled(model: Model, keypoints: Tensor) -> Call:
    """The lowered model in FP16, under `torch.compile`, in a CUDA graph."""
    program, keypoints = torch.compile(lower(model).with_half_trunk().cuda(), dynamic=False), keypoints.cuda()
    return _graphed(lambda: program(keypoints))


def library(model: Model, keypoints: Tensor) -> Call:
    """The adaptive blocks on PyTorch's library kernels, as fast as we could make them.

    Folded batch norms, channels last, FP16, `torch.compile`, a CUDA stream a network, and one CUDA graph.
    Copies, features and the head are left out, which favours this baseline.
    """
    config, rows = model.config, keypoints.shape[:2].numel()
    shape = (rows, len(config.layout), config.frames, _INPUT_CHANNELS)
    networks = [torch.compile(library_network(config).cuda().half(), dynamic=False) for _ in config.streams]
    inputs = [torch.randn(shape, device="cuda").half() for _ in networks]
    queues = [torch.cuda.Stream() for _ in networks]

    def run() -> None:
        main = torch.cuda.current_stream()
        for network, x, queue in zip(networks, inputs, queues, strict=True):
            queue.wait_stream(main)
            with torch.cuda.stream(queue):
                network(x)
        for queue in queues:
            main.wait_stream(queue)

    return _graphed(run)


def library_network(config: ModelConfig) -> nn.Sequential:
    shapes = zip((_INPUT_CHANNELS, *config.widths), config.widths, config.strides, strict=False)
    return nn.Sequential(*(_LibraryBlock(*shape, config, index == 0) for index, shape in enumerate(shapes)))


class _LibraryBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, config: ModelConfig, first: bool) -> None:
        super().__init__()
        self.first, self.stride = first, stride
        joints, taps = len(config.layout), config.temporal_kernel
        self.embed = nn.Linear(inputs, 6 * outputs // 4)
        self.fixed = nn.Parameter(torch.rand(3, 1, joints, joints) / joints)
        self.mix = nn.Linear(3 * inputs, outputs)
        self.down = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs, bias=False)
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs, bias=False)
        self.temporal = nn.Conv2d(outputs, outputs, (1, taps), (1, stride), (0, taps // 2))
        self.temporal.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        n, v, t, c = x.shape
        embedded = self.embed(x).view(n, v, t, 6, -1).permute(3, 0, 1, 2, 4).reshape(6, n, v, -1)
        embedded = embedded * embedded.shape[-1] ** -0.5
        graph = (embedded[:3] @ embedded[3:].transpose(-1, -2)).softmax(-2) + self.fixed
        z = graph.permute(1, 0, 3, 2).reshape(n, 3 * v, v) @ x.view(n, v, t * c)
        z = z.view(n, 3, v, t, c).permute(0, 2, 3, 1, 4).reshape(n, v, t, 3 * c)
        y = (self.mix(z) + self.down(x)).relu()
        y = self.temporal(y.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        if not self.first:
            y = y + self.skip(x[:, :, :: self.stride])
        return y.relu().contiguous()


def _graphed(run: Call) -> Call:
    for _ in range(3):
        run()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()

    def replay(keep_alive: Call = run) -> None:  # The graph reads memory that `run` owns.
        graph.replay()
        torch.cuda.synchronize()

    return replay


@torch.no_grad()
def main() -> None:
    contenders = {"library": library, "compile": compiled, "eager": eager}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contender", choices=contenders)
    parser.add_argument("preset")
    parser.add_argument("batches", type=int, nargs="+")
    arguments = parser.parse_args()
    model = seeded_model(arguments.preset)
    config = model.config
    if arguments.contender == "library" and (config.graph != "adaptive" or config.joint_width):
        return
    torch.backends.cudnn.benchmark = True
    for batch in arguments.batches:
        torch.compiler.reset()  # Past its limit of recompilations, it would fall back to eager in silence.
        keypoints = torch.from_numpy(np.stack(raw_clips(config, batch, config.persons, config.frames)))
        timing = time_call(contenders[arguments.contender](model, keypoints), batch, 1.0)
        print(json.dumps(asdict(Row(arguments.preset, config.persons, batch, arguments.contender, timing.p50_ms))))


if __name__ == "__main__":
    main()

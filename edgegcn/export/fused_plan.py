"""The fused target: compile the launches, place their buffers and weights, and write the plan."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from edgegcn.export import plan
from edgegcn.export.launches.call import Argument, Buffer, Call
from edgegcn.kernels.compiler import Binary, Variant, compile_kernel
from edgegcn.runtime.work import Work

_ALIGNMENT = 256
_POINTERS = {torch.float16: "*fp16", torch.float32: "*fp32", torch.int32: "*i32"}
_NAMED_TYPES = {"keypoints": "*fp32", "logits": "*fp32", "persons": "i32"}


def write_plan(calls: list[Call], sm: int, bundle: Path, folder: str) -> str:
    """Compile for `sm` and write under `folder`. Returns the plan's path within the bundle."""
    variants = list(dict.fromkeys(map(variant_of, calls)))
    binaries = dict(zip(variants, compile_all(variants, sm), strict=True))
    return write_compiled_plan(calls, binaries, bundle, f"{folder}/sm_{sm}")


def write_compiled_plan(
    calls: list[Call], binaries: Mapping[Variant, Binary], bundle: Path, own: str, kept: Sequence[Buffer] = ()
) -> str:
    """Write a plan in the folder `own`, and return its path. Plans in neighbouring folders share their weights.

    `kept` become the first scratch buffers, which nothing else reuses.
    """
    (bundle / own).mkdir(parents=True)
    variants, kernels = list(binaries), []
    for index, (variant, binary) in enumerate(binaries.items()):
        stem = f"{own}/{index:02}-{binary.name}"
        (bundle / f"{stem}.cubin").write_bytes(binary.cubin)
        (bundle / f"{stem}.ptx").write_text(binary.ptx, encoding="utf-8")
        kernels.append(
            plan.Kernel(
                binary.name,
                f"{stem}.cubin",
                f"{stem}.ptx",
                binary.threads,
                binary.shared_bytes,
                variant.types,
                dict(variant.constants),
            )
        )
    homes, scratch = _place_buffers(calls, kept)
    weights, offsets = bytearray(), dict[int, int]()

    def place(argument: Argument) -> plan.Argument:
        if isinstance(argument, Buffer):
            return plan.Argument("scratch", homes[argument])
        if isinstance(argument, Tensor):
            if id(argument) not in offsets:  # Once, however many launches a tile splits its op into.
                weights.extend(bytes(-len(weights) % _ALIGNMENT))
                offsets[id(argument)] = len(weights)
                weights.extend(argument.numpy().tobytes())
            return plan.Argument("weights", offsets[id(argument)])
        return plan.Argument(argument)

    launches = []
    for call in calls:
        index = variants.index(variant_of(call))
        unused = [plan.Argument("null")] * (binaries[variants[index]].parameters - len(call.arguments))
        launches.append(plan.Launch(index, call.grid, call.per, (*map(place, call.arguments), *unused)))
    written = plan.Plan(f"{own.rpartition('/')[0]}/weights.bin", tuple(scratch), tuple(kernels), tuple(launches))
    shared = bundle / written.weights
    assert not shared.exists() or shared.read_bytes() == weights, "the weights must not depend on the tiles"
    shared.write_bytes(weights)
    (bundle / own / "plan.json").write_text(json.dumps(asdict(written)), encoding="utf-8")
    return f"{own}/plan.json"


def launch_work(work: Work, calls: list[Call]) -> Work:
    """The same arithmetic, with the bytes that these launches move, padding and partial sums included."""
    buffers = [{argument for argument in call.arguments if isinstance(argument, Buffer)} for call in calls]
    weights = {argument for call in calls for argument in call.arguments if isinstance(argument, Tensor)}
    return replace(
        work,
        activation_bytes=sum(buffer.bytes for used in buffers for buffer in used),
        weight_bytes=sum(weight.nbytes for weight in weights),
    )


def variant_of(call: Call) -> Variant:
    types = tuple(
        _NAMED_TYPES[argument] if isinstance(argument, str) else _POINTERS[argument.dtype]
        for argument in call.arguments
    )
    return Variant(call.kernel, types, tuple(call.constants.items()), call.warps, call.stages)


def compile_all(variants: list[Variant], sm: int) -> list[Binary]:
    # One at a time: Triton parses source as it compiles, and Python 3.11's parser fails under threads.
    progress = tqdm(variants, f"compiling for sm_{sm}", leave=False, unit="kernel", disable=None)
    return [compile_kernel(variant, sm) for variant in progress]


def _place_buffers(calls: list[Call], kept: Sequence[Buffer]) -> tuple[dict[Buffer, int], list[int]]:
    """Give each buffer a scratch slot, reusing the closest in size of those that nothing reads any more."""
    buffers = [[argument for argument in call.arguments if isinstance(argument, Buffer)] for call in calls]
    last_use = {buffer: index for index, used in enumerate(buffers) for buffer in used}
    last_use |= dict.fromkeys(kept, len(calls))
    homes, sizes = {buffer: home for home, buffer in enumerate(kept)}, [buffer.bytes for buffer in kept]
    for index, used in enumerate(buffers):
        for buffer in used:
            if buffer not in homes:
                taken = {home for other, home in homes.items() if last_use[other] >= index}
                free = [home for home in range(len(sizes)) if home not in taken]
                if not free:
                    free, sizes = [len(sizes)], [*sizes, 0]
                home = homes[buffer] = min(free, key=lambda home: abs(sizes[home] - buffer.bytes))
                sizes[home] = max(sizes[home], buffer.bytes)
    return homes, sizes

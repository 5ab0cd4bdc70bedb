"""Compiling a kernel for any architecture, on a machine with no GPU."""

import contextlib
import importlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from edgegcn.errors import BackendError
from edgegcn.kernels.architectures import ARCHITECTURES

_ORIN = 87
_MOST_REGISTERS = 255
"""For a thread, in a block of up to 8 warps."""


@dataclass(frozen=True)
class Variant:
    """A kernel with everything fixed that its machine code depends on."""

    kernel: triton.JITFunction
    types: tuple[str, ...]
    constants: tuple[tuple[str, int], ...]
    warps: int
    stages: int

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds the kernel by its name."""
        where = self.kernel.fn.__module__, self.kernel.fn.__name__
        return _find_variant, (*where, self.types, self.constants, self.warps, self.stages)


def _find_variant(module: str, name: str, *rest: Any) -> Variant:
    return Variant(getattr(importlib.import_module(module), name), *rest)


@dataclass(frozen=True)
class Binary:
    name: str
    cubin: bytes
    ptx: str
    threads: int
    shared_bytes: int
    parameters: int
    """Triton appends scratch pointers to the kernel's own. How many depends on its version."""


def compile_kernel(variant: Variant, sm: int) -> Binary:
    """On Orin, whose memory is slow, a kernel that spills is given more registers, and then more threads."""
    if sm == 110 and triton.__version__.startswith("3.6."):
        raise BackendError("Triton 3.6 cannot assemble for sm_110 (Jetson Thor): upgrade Triton")
    with triton.knobs.compilation.scope(), _writable_cache():
        triton.knobs.compilation.disable_line_info = True  # It would carry this machine's paths into the bundle.
        plain = _compile(variant, sm, num_warps=variant.warps)
        if sm == _ORIN and _spills(plain):
            for warps in [4, 8] if variant.warps < 8 else [8]:
                roomier = _compile(variant, sm, num_warps=warps, maxnreg=_MOST_REGISTERS)
                if not _spills(roomier):
                    return roomier
        return plain


@contextlib.contextmanager
def _writable_cache() -> Iterator[None]:
    """Triton cannot compile without one, and keeps it in the home folder."""
    cache = triton.knobs.cache
    with contextlib.suppress(OSError):
        Path(cache.dir).mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        if not os.access(cache.dir, os.W_OK, effective_ids=True):
            stack.enter_context(cache.scope())
            cache.dir = stack.enter_context(tempfile.TemporaryDirectory())
        yield


def try_compiling(variant: Variant, sm: int) -> Binary | str:
    """The binary, or why there is none. A candidate that Triton cannot compile is no reason to stop tuning."""
    try:
        return compile_kernel(variant, sm)
    except (BackendError, triton.TritonError, RuntimeError) as error:
        return str(error) or type(error).__name__


def _compile(variant: Variant, sm: int, **options: int) -> Binary:
    """Compile with as many pipeline stages as fit the architecture's shared memory."""
    constants = dict(variant.constants)
    names = variant.kernel.arg_names
    signature = dict(zip(names, variant.types, strict=False)) | dict.fromkeys(constants, "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index, kind in enumerate(variant.types) if kind[0] == "*"}
    source = ASTSource(variant.kernel, {name: signature[name] for name in names}, constants, aligned)
    options["ptx_version"] = ARCHITECTURES[sm].ptx_version
    for stages in range(variant.stages, 0, -1):
        compiled = triton.compile(
            source, GPUTarget("cuda", sm, 32), options | {"num_stages": stages, "enable_fp_fusion": True}
        )
        metadata, ptx = compiled.metadata, compiled.asm["ptx"]
        if metadata.global_scratch_size:
            raise BackendError(f"{metadata.name} needs scratch memory from Triton, which a plan does not provide")
        if metadata.shared <= ARCHITECTURES[sm].shared_bytes:
            parameters = len(set(re.findall(rf"\b{metadata.name}_param_(\d+)\b", ptx)))
            threads = 32 * metadata.num_warps
            return Binary(metadata.name, compiled.asm["cubin"], ptx, threads, metadata.shared, parameters)
    raise BackendError(f"{metadata.name} needs {metadata.shared} bytes of shared memory, more than sm_{sm} has")


def _spills(binary: Binary) -> bool:
    with tempfile.NamedTemporaryFile(suffix=".cubin", buffering=0) as file:
        file.write(binary.cubin)
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True)
    return " STACK:0 " not in usage

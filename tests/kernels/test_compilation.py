"""The kernels compile with no GPU, and what is compiled for Orin suits JetPack 6."""

import functools
import re
import struct
import subprocess
from importlib import metadata
from pathlib import Path

import pytest
import triton

from edgegcn.export import launches
from edgegcn.export.candidates import write_candidates
from edgegcn.export.fused_plan import compile_all, variant_of
from edgegcn.export.launches import program_calls
from edgegcn.export.lower import lower
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.kernels.compiler import compile_kernel
from edgegcn.kernels.tiles import Tile
from edgegcn.models.config import ATTENTION, PAPER_STREAMS, PRESETS, from_preset
from edgegcn.models.network import Model
from edgegcn.skeleton.layout import built_in
from tests.support import emulator
from tests.support.launching import only
from tests.support.samples import tiny_model

# Every kernel, every kind of shortcut and the widest tiles, with as few variants as that takes.
SHAPES = {
    "wide": {"widths": (128, 256, 256), "frames": 12, "preprocess": "2s-agcn", "streams": PAPER_STREAMS},
    "every part": {
        **{"graph": "masked", "structural_order": 4, "actional_width": 128, "attention": ATTENTION},
        **{"temporal_extension": True, "temporal": "multi-scale", "widths": (256,), "frames": 70},
        **{"layout": "coco-17", "dimensions": 2, "preprocess": "pyskl", "streams": ("joint",)},
    },
    "lite": {"joint_width": 16, "widths": (64, 64), "strides": (2, 2), "frames": 32, "temporal_kernel": 5},
    "33 joints": {
        "layout": "mediapipe-33",
        "widths": (64,),
        "frames": 20,
        "dimensions": 2,
        "confidence": True,
        "streams": ("bone-acceleration", "distance"),
    },
}
# NVIDIA's "Technical Specifications per Compute Capability", less the kilobyte that the driver keeps.
SHARED_KILOBYTES = {80: 163, 86: 99, 87: 163, 89: 99, 90: 227}


@functools.cache
def binaries(shape, sm):
    calls = program_calls(lower(tiny_model(**SHAPES[shape])), ARCHITECTURES[sm].tiles)
    return compile_all(list(dict.fromkeys(map(variant_of, calls))), sm)


def test_the_shapes_cover_every_kernel():
    """A kernel is a function that a launch names, so the test reads the launches' sources."""
    sources = Path(launches.__file__).parent.glob("*.py")
    launched = {name for source in sources for name in re.findall(r"\bCall\(\s*(?:\w+\.)?(\w+),", source.read_text())}
    assert {binary.name for shape in SHAPES for binary in binaries(shape, 87)} == launched


@pytest.mark.parametrize(
    "sm", [pytest.param(sm, marks=[] if sm == 87 else pytest.mark.slow) for sm in SHARED_KILOBYTES]
)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_kernel_compiles_and_fits_shared_memory(shape, sm):
    for binary in binaries(shape, sm):
        assert binary.cubin.startswith(b"\x7fELF")
        assert f".target sm_{sm}" in binary.ptx
        assert binary.shared_bytes <= SHARED_KILOBYTES[sm] * 1024
        assert not re.search(r"\b(atom|red)\.", binary.ptx), "atomics would make the sums' order vary"
        assert ".py" not in binary.ptx and b".py" not in binary.cubin


@pytest.mark.parametrize("shape", SHAPES)
def test_orin_kernels_are_what_cuda_12_6_would_make(shape, tmp_path):
    try:
        toolkit = metadata.distribution("nvidia-cuda-nvcc-cu12")
    except metadata.PackageNotFoundError:
        pytest.skip("needs CUDA 12.6's assembler, from the dev extra")
    assert toolkit.version.startswith("12.6.")
    for binary in binaries(shape, 87):
        (tmp_path / "kernel.ptx").write_text(binary.ptx)
        assembler = [toolkit.locate_file("nvidia/cuda_nvcc/bin/ptxas"), "-v", "-arch=sm_87", "kernel.ptx", "-o", "own"]
        log = subprocess.run(assembler, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
        assert " 0 bytes spill stores" in log, binary.name
        own = (tmp_path / "own").read_bytes()
        # The same ELF class, ABI version and architecture flags, from the same major toolkit.
        assert binary.cubin[:16] == own[:16] and binary.cubin[48:52] == own[48:52]
        assert struct.unpack_from("<I", binary.cubin, 20)[0] // 10 == 12


@pytest.mark.parametrize(("sm", "cuda"), [(90, 126), (100, 128), (103, 129), (110, 130), (120, 128), (121, 129)])
def test_the_first_driver_for_an_architecture_compiles_its_ptx(sm, cuda):
    newest_ptx = {126: 85, 128: 87, 129: 88, 130: 90}[cuda]  # From the release notes in NVIDIA's PTX manual.
    if sm == 110 and triton.__version__.startswith("3.6."):
        pytest.skip("Triton 3.6 cannot assemble for sm_110")
    call = program_calls(lower(tiny_model(widths=(64,), streams=("joint",))), ARCHITECTURES[sm].tiles)[-3]
    kernel = emulator.parse(compile_kernel(variant_of(call), sm).ptx)
    assert (kernel.name, kernel.target) == ("temporal_conv", f"sm_{sm}a") and kernel.version <= newest_ptx


def preset_program(preset, layout="ntu-25", **settings):
    settings |= {} if built_in(layout).spine else {"preprocess": "gravity"}  # `paper` aligns the spine.
    labels = [str(label) for label in range(60)]
    return lower(Model(from_preset(preset, layout=built_in(layout), labels=labels, **settings)).eval())


def inspect_for_orin(variant, folder, *tool):
    (folder / "kernel.cubin").write_bytes(compile_kernel(variant, 87).cubin)
    return subprocess.check_output([*tool, folder / "kernel.cubin"], text=True)


@functools.cache
def stack_bytes_on_orin(variant, folder):
    usage = inspect_for_orin(variant, folder, triton.knobs.nvidia.cuobjdump.path, "-res-usage")
    return int(re.search(r"STACK:(\d+)", usage)[1])


WIDTHS = [("ntu-25", None)] + [
    (name, frames) for name in ("coco-17", "mediapipe-33", "nvidia-34") for frames in (50, 100)
]


@pytest.mark.parametrize(
    ("preset", "layout", "frames"),
    [
        pytest.param(preset, *width, marks=[] if (preset, *width) == ("lite", "ntu-25", None) else pytest.mark.slow)
        for preset in PRESETS
        for width in WIDTHS
    ],
)
def test_no_preset_spills_on_orin(preset, layout, frames, tmp_path_factory):
    program = preset_program(preset, layout, **{"frames": frames} if frames else {})
    variants = map(variant_of, program_calls(program, ARCHITECTURES[87].tiles))
    assert not [variant for variant in variants if stack_bytes_on_orin(variant, tmp_path_factory.getbasetemp())]


def test_a_kernel_that_would_spill_on_orin_is_given_room(tmp_path):
    tiles = only(Tile(128, 32, 256))  # Its sums alone take 256 registers a thread.
    call = program_calls(lower(tiny_model(widths=(256,), streams=("joint",))), tiles)[-3]
    assert (call.kernel.__name__, call.warps) == ("temporal_conv", 4)
    assert compile_kernel(variant_of(call), 87).threads == 256
    code = inspect_for_orin(variant_of(call), tmp_path, triton.knobs.nvidia.nvdisasm.path, "-c")
    assert "HMMA" in code and not re.search(r"\b(STL|LDL)\b", code)


@pytest.mark.slow
@pytest.mark.parametrize("sm", [87, 90])
@pytest.mark.parametrize("preset", ["paper", "edge", "lite"])
def test_every_candidate_compiles(preset, sm, tmp_path):
    for layer in write_candidates(preset_program(preset), ARCHITECTURES[sm].tiles, sm, tmp_path).layers:
        assert len(layer.candidates) > 2 and all(candidate.plan for candidate in layer.candidates)

"""The emulator catches the faults that it is there to catch, and counts work rightly."""

import re

import pytest
import torch

from edgegcn.export import ops
from edgegcn.export.launches import op_calls, program_calls
from edgegcn.export.lower import lower
from edgegcn.kernels.tiles import Tile
from tests.support.emulator import Fault
from tests.support.launching import Emulator, from_kernel, only, run_calls, to_kernel
from tests.support.samples import raw_clip, tiny_model

CHANNELS, FRAMES, JOINTS, TAPS = 64, 8, 16, 5


def convolve(device, frames_given=FRAMES):
    """The result of a convolution that fills its one tile exactly, and the right result."""
    torch.manual_seed(0)
    weight, x = torch.randn(1, 1, CHANNELS, CHANNELS, TAPS) / 20, torch.randn(1, 1, CHANNELS, FRAMES, JOINTS)
    op = ops.TemporalConv(
        weight=weight, bias=torch.zeros(1, CHANNELS), stride=1, dilations=(1,), shortcut=None, shortcut_stride=1
    )
    buffer, packed = to_kernel(x)
    calls, out = op_calls(op, only(Tile(FRAMES * JOINTS, CHANNELS, CHANNELS)), buffer)
    found = run_calls(device, calls, {buffer: packed[:, :, :frames_given].contiguous()}, 1, 1)[out]
    return from_kernel(found, CHANNELS), op(x)


def replacing(pattern, replacement=""):
    def alter(ptx):
        altered, count = re.subn(pattern, replacement, ptx)
        assert count
        return altered

    return alter


@pytest.mark.parametrize("sm", [87, 90])
def test_an_unaltered_kernel_is_right_and_its_work_is_counted(sm):
    device = Emulator(sm)
    torch.testing.assert_close(*convolve(device), atol=0.01, rtol=0)
    (counts,), rows = device.counts, FRAMES * JOINTS
    assert counts.tensor_flops == 2 * rows * CHANNELS * CHANNELS * TAPS
    inputs = rows * TAPS - JOINTS * 2 * (2 + 1)  # The taps that fall outside the clip read nothing.
    least = 2 * CHANNELS * (inputs + TAPS * CHANNELS + rows)
    assert least <= counts.requested_bytes < 1.2 * least  # Several threads read each bias.


@pytest.mark.parametrize("sm", [87, 90])
def test_removed_barriers_are_caught(sm):
    with pytest.raises(Fault, match="a race in shared memory"):
        convolve(Emulator(sm, replacing(r"bar\.sync\s+0;")))


def test_a_removed_wait_for_the_tensor_cores_is_caught():
    with pytest.raises(Fault, match="a write after another warp's read"):
        convolve(Emulator(90, replacing(r"wgmma\.wait_group\S*\s+\d;")))


def test_a_removed_wait_for_a_copy_spoils_the_result():
    found, _ = convolve(Emulator(87, replacing(r"cp\.async\.wait_group\s+\d;")))
    assert found.isnan().all()


def test_a_removed_barrier_between_the_layers_of_lite_is_caught():
    model = tiny_model(joint_width=8, widths=(64,), frames=16, streams=("joint",))
    keypoints = torch.from_numpy(raw_clip(model.config, 1, 16))
    # Only the barriers that follow a store to global memory, and whatever others stand before the next load from it.
    between = re.compile(r"st\.global(?:(?!ld\.global|cp\.async\.c[ag]).)*", re.DOTALL)

    def alter(ptx):
        return between.sub(lambda part: re.sub(r"bar\.sync\s+0;", "", part[0]), ptx) if "frame_chain" in ptx else ptx

    with pytest.raises(Fault, match="a race in global memory"):
        run_calls(
            Emulator(87, alter), program_calls(lower(model), only(Tile(64, 64, 64))), {"keypoints": keypoints}, 1, 1, 5
        )


def test_a_global_access_out_of_bounds_is_caught():
    with pytest.raises(Fault, match="a global access out of bounds, in temporal_conv"):
        convolve(Emulator(87), frames_given=FRAMES - 1)


@pytest.mark.parametrize(("offset", "fault"), [(4096, "out of bounds"), (8, "misaligned")])
def test_a_stray_shared_access_is_caught(offset, fault):
    with pytest.raises(Fault, match=fault):
        convolve(Emulator(87, replacing(r"global_smem;", f"global_smem+{offset};")))


def test_an_unknown_instruction_is_not_skipped():
    with pytest.raises(NotImplementedError, match=r"unknown instruction, in temporal_conv at `trap"):
        convolve(Emulator(87, replacing(r"ret;", "trap; ret;")))

"""Each kernel against its op, element by element, on sizes that divide no tile."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from edgegcn.export import ops
from edgegcn.export.launches import op_calls, program_calls
from edgegcn.export.launches.call import Buffer
from edgegcn.export.launches.ends import head_calls
from edgegcn.export.lower import lower
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.kernels.tiles import Tile
from edgegcn.models.config import STREAMS
from edgegcn.skeleton.layout import Layout
from tests.support.launching import Emulator, RealGpu, from_kernel, only, run_calls, to_kernel
from tests.support.samples import raw_clip, tiny_model

CHAIN_64 = Layout("chain", {f"j{i}": f"j{max(i - 1, 0)}" for i in range(64)}, "j3")
ORIN, HOPPER = ARCHITECTURES[87].tiles, ARCHITECTURES[90].tiles
ROWS, STREAM_COUNT = 2, 2


@pytest.fixture(params=[87, pytest.param(90, marks=pytest.mark.slow), pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    torch.manual_seed(0)
    return RealGpu() if request.param == "gpu" else Emulator(request.param)


def noise(*shape, scale=1.0):
    """Exact in FP16, so that only the kernel's own rounding is measured."""
    return (torch.randn(shape) * scale).half().float()


def assert_close(found, expected, tolerance=4e-3):
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=tolerance)


def run_features(device, op, keypoints):
    calls, out = op_calls(op, ORIN)
    found = run_calls(device, calls, {"keypoints": keypoints}, *keypoints.shape[:2])[out]
    assert_close(from_kernel(found, op.scale.shape[2]), op(keypoints), 1e-3)


@pytest.mark.parametrize(
    ("layout", "dimensions", "preprocess", "frames", "persons"),
    [
        ("ntu-25", 3, "gravity", 19, 2),
        ("ntu-25", 3, "2s-agcn", 5, 2),
        ("ntu-25", 3, "pyskl", 3, 2),
        ("ntu-25", 3, "none", 3, 1),
        ("ntu-25", 3, "extent", 43, 2),
        ("coco-17", 2, "extent", 3, 1),
        ("coco-17", 2, "gravity", 5, 1),
        ("mediapipe-33", 3, "gravity", 3, 2),
        (CHAIN_64, 2, "none", 2, 1),
    ],
)
def test_features(device, layout, dimensions, preprocess, frames, persons):
    model = tiny_model(layout, dimensions=dimensions, preprocess=preprocess, frames=frames, streams=tuple(STREAMS))
    clips = [raw_clip(model.config, persons, frames, seed, gaps=seed == 1) for seed in (0, 1)]
    run_features(device, lower(model).features, torch.from_numpy(np.stack(clips)))


@pytest.mark.parametrize(("dimensions", "preprocess"), [(2, "gravity"), (3, "extent"), (3, "2s-agcn"), (2, "none")])
def test_features_with_confidence(device, dimensions, preprocess):
    model = tiny_model(dimensions=dimensions, confidence=True, preprocess=preprocess, frames=4, streams=tuple(STREAMS))
    run_features(device, lower(model).features, torch.from_numpy(raw_clip(model.config, 2, 4, gaps=True))[None])


@pytest.mark.parametrize("preprocess", ["gravity", "extent", "2s-agcn"])
def test_features_when_the_main_person_starts_late_or_has_one_joint(device, preprocess):
    model = tiny_model(preprocess=preprocess, streams=("joint", "bone-velocity"))
    late, lone = (raw_clip(model.config, 2, 7, seed) for seed in (0, 1))
    late[0, :3] = 0
    lone[0, :, 1:] = 0
    run_features(device, lower(model).features, torch.from_numpy(np.stack([late, lone])))


def test_features_of_an_extent_that_is_flat_a_point_or_nothing(device):
    model = tiny_model(preprocess="extent", frames=3, streams=("joint", "bone"))
    flat, point, nobody = (raw_clip(model.config, 2, 3, seed) for seed in range(3))
    flat[0, ..., 2], point[0], nobody[0] = 2, 1, 0
    run_features(device, lower(model).features, torch.from_numpy(np.stack([flat, point, nobody])))


@pytest.mark.parametrize(("image_size", "unit"), [((640, 480), 100), (None, 100), (None, 1)])
@pytest.mark.parametrize("persons", [1, 2])
def test_features_of_pixels(device, image_size, unit, persons):
    model = tiny_model("coco-17", dimensions=2, preprocess="pyskl", image_size=image_size, frames=3, streams=("joint",))
    op = lower(model).features
    op.scale.clamp_(max=5)
    clips = [unit * raw_clip(model.config, persons, 3, seed, gaps=True) for seed in (0, 1)]
    run_features(device, op, torch.from_numpy(np.stack(clips)))


def test_features_of_a_clip_long_enough_for_several_steps_a_block(device):
    model = tiny_model("coco-17", dimensions=2, frames=263, persons=1, streams=("joint-acceleration",), widths=(4,))
    run_features(device, lower(model).features, torch.from_numpy(raw_clip(model.config, 1, 263))[None])


def similarity_op(joints, channels, embedding, scale, activation="softmax"):
    weights = {
        f"{side}_{part}": noise(STREAM_COUNT, 3, embedding, *shape, scale=scale)
        for side in ("source", "destination")
        for part, shape in (("weight", [channels]), ("bias", []))
    }
    graph = (STREAM_COUNT, 3, joints, joints)
    return ops.Similarity(
        **weights, fixed=noise(*graph, scale=0.2), scale=1 + noise(*graph, scale=0.2), activation=activation
    )


def run_op(device, op, tiles, *inputs):
    given = dict(inputs)
    calls, out = op_calls(op, tiles, *given)
    return run_calls(device, calls, given, len(inputs[0][1]), 1)[out]


def assert_makes_graphs(device, op, x, tiles):
    found, joints = run_op(device, op, tiles, to_kernel(x)), x.shape[-1]
    assert not found[..., joints:, :].any() and not found[..., joints:].any()
    assert_close(found[..., :joints, :joints].mT.float(), op(x))


@pytest.mark.parametrize(
    ("joints", "frames", "channels", "embedding", "tiles"),
    [
        (17, 5, 3, 5, ORIN),
        (25, 7, 40, 70, ORIN),
        (33, 3, 20, 8, HOPPER),
        (64, 2, 64, 16, ORIN),
        (9, 1, 128, 64, HOPPER),
        (25, 9, 40, 20, only(Tile(128, 16, 16, subsets=3))),
        (34, 5, 20, 8, only(Tile(128, 64, 64, subsets=3, steps=8))),
        (17, 11, 16, 8, only(Tile(64, 64, 64, steps=4))),
    ],
)
def test_similarity(device, joints, frames, channels, embedding, tiles):
    op = similarity_op(joints, channels, embedding, scale=2 * channels**-0.5)
    assert_makes_graphs(device, op, noise(ROWS, STREAM_COUNT, channels, frames, joints), tiles)


def test_similarity_with_tanh(device):
    op = similarity_op(25, 20, 5, scale=0.5, activation="tanh")
    assert_makes_graphs(device, op, noise(ROWS, STREAM_COUNT, 20, 3, 25), ORIN)


@pytest.mark.parametrize(
    ("layout", "frames", "width"), [("coco-17", 53, 20), ("ntu-25", 3, 128), ("mediapipe-33", 2, 8)]
)
def test_links(device, layout, frames, width):
    op = lower(tiny_model(layout, graph="masked", actional_width=width, frames=frames)).ops[0]
    op.type_weight *= 3
    joints = int(layout[-2:])
    assert_makes_graphs(device, op, noise(1, STREAM_COUNT, joints, frames, joints), ORIN)


@pytest.mark.parametrize(("joints", "frames", "channels"), [(17, 67, 20), (25, 5, 128), (33, 3, 40), (18, 1, 8)])
def test_gates(device, joints, frames, channels):
    shapes = {"joint": (channels, joints - 1 + joints % 2), "frame": (channels, 9)}
    shapes |= {"squeeze": (channels // 2, channels), "excite": (channels, channels // 2)}
    weights = {f"{name}_weight": noise(STREAM_COUNT, *shape, scale=0.2) for name, shape in shapes.items()}
    biases = {
        f"{name}_bias": noise(STREAM_COUNT, *shape[: name in ("squeeze", "excite")]) for name, shape in shapes.items()
    }
    op, y = ops.Gates(**weights, **biases), noise(ROWS, STREAM_COUNT, channels, frames, joints)
    assert_close(from_kernel(run_op(device, op, ORIN, to_kernel(y)), channels), op(y))


def test_similarity_whose_sum_overflows_fp16(device):
    op = similarity_op(25, 16, 16, scale=0.02)
    op.source_bias += 8
    op.destination_bias += 8
    assert torch.finfo(torch.float16).max < 16 * 67 * 8 * 8
    assert_makes_graphs(device, op, noise(1, STREAM_COUNT, 16, 67, 25), ORIN)


@pytest.mark.parametrize(
    ("joints", "frames", "inputs", "outputs", "tiles", "variant"),
    [
        (17, 3, 3, 20, ORIN, {}),
        (25, 5, 40, 40, ORIN, {}),
        (33, 2, 70, 24, HOPPER, {}),
        (64, 1, 16, 16, ORIN, {}),
        (25, 3, 128, 256, HOPPER, {}),
        (17, 3, 20, 24, ORIN, {"fixed": 3, "own": 0, "joint_bias": True, "residual": False}),
        (33, 2, 20, 24, ORIN, {"fixed": 9, "own": 2, "joint_bias": True}),
        (25, 5, 80, 80, ORIN, {"fixed": 3, "own": 0, "delay": 1, "relu": False}),
        (25, 5, 70, 40, only(Tile(128, 32, 16, joints=32)), {}),
        (34, 5, 32, 32, only(Tile(128, 16, 64, joints=32)), {"fixed": 3, "own": 0, "delay": 1, "relu": False}),
        (17, 5, 20, 24, only(Tile(64, 32, 64, joints=16)), {"fixed": 4, "own": 2, "joint_bias": True}),
        (9, 3, 16, 16, only(Tile(128, 32, 64, joints=32)), {}),
    ],
)
def test_graph_conv(device, joints, frames, inputs, outputs, tiles, variant):
    fixed, own = variant.get("fixed", 0), variant.get("own", 3)
    op = ops.GraphConv(
        fixed=noise(STREAM_COUNT, fixed, joints, joints, scale=0.1) if fixed else None,
        weight=noise(STREAM_COUNT, outputs, fixed + own, inputs, scale=inputs**-0.5),
        bias=noise(STREAM_COUNT, outputs, joints if "joint_bias" in variant else 1),
        shortcut=None if inputs == outputs else noise(STREAM_COUNT, outputs, inputs, scale=inputs**-0.5),
        **{name: variant.get(name, usual) for name, usual in {"residual": True, "delay": 0, "relu": True}.items()},
    )
    x, graphs = (
        noise(ROWS, STREAM_COUNT, inputs, frames, joints),
        noise(ROWS, STREAM_COUNT, own, joints, joints, scale=0.1),
    )
    spare = max(16, 1 << (joints - 1).bit_length()) - joints
    packed = functional.pad(graphs.mT, (0, spare, 0, spare)).half().contiguous()
    found = run_op(device, op, tiles, to_kernel(x), *[(Buffer(tuple(packed.shape[1:])), packed)] * bool(own))
    assert_close(from_kernel(found, outputs), op(x, graphs if own else None))


def temporal_op(inputs, outputs, taps, stride=1, dilations=(1,), shortcut_inputs=None, shortcut_stride=1):
    width = len(dilations) * outputs
    return ops.TemporalConv(
        weight=noise(STREAM_COUNT, len(dilations), outputs, inputs, taps, scale=(inputs * taps) ** -0.5),
        bias=noise(STREAM_COUNT, width),
        stride=stride,
        dilations=dilations,
        shortcut=noise(STREAM_COUNT, width, shortcut_inputs, scale=0.1) if shortcut_inputs else None,
        shortcut_stride=shortcut_stride,
    )


@pytest.mark.parametrize(
    ("joints", "y_shape", "x_shape", "tiles", "op"),
    [
        (17, (20, 9), None, ORIN, (20, 20, 9)),
        (25, (40, 7), (40, 7), ORIN, (40, 40, 9)),
        (25, (24, 11), (70, 11), ORIN, (24, 24, 5, 2, (1,), 70, 2)),
        (33, (128, 4), (16, 4), ORIN, (128, 128, 3, 2, (1,), 16, 2)),
        (64, (16, 1), (16, 1), HOPPER, (16, 16, 9)),
        (17, (256, 3), (128, 3), HOPPER, (256, 256, 3, 2, (1,), 128, 2)),
        (25, (96, 4), (20, 7), ORIN, (96, 40, 1, 1, (1,), 20, 2)),
        (17, (144, 9), None, ORIN, (48, 48, 3, 2, (4, ops.MAX_POOL, 2))),
        (33, (32, 5), None, ORIN, (16, 16, 3, 1, (ops.MAX_POOL, 3))),
        (25, (40, 7), (40, 7), only(Tile(64, 16, 16, phases=2)), (40, 40, 9)),
        (17, (32, 13), (70, 13), only(Tile(32, 32, 64, phases=4)), (32, 24, 5, 2, (1,), 70, 2)),
        (33, (32, 5), None, only(Tile(64, 64, 64, phases=2)), (16, 16, 3, 1, (ops.MAX_POOL, 3))),
    ],
)
def test_temporal_conv(device, joints, y_shape, x_shape, tiles, op):
    op = temporal_op(*op)
    inputs = [noise(ROWS, STREAM_COUNT, *shape, joints) for shape in (y_shape, x_shape) if shape]
    found = run_op(device, op, tiles, *map(to_kernel, inputs))
    assert_close(from_kernel(found, op.bias.shape[1]), op(*inputs), 2e-3)


def test_relu_does_not_hide_nan(device):
    op = temporal_op(16, 16, 1)
    buffer, packed = to_kernel(torch.full((1, STREAM_COUNT, 16, 2, 17), torch.nan))
    calls, out = op_calls(op, ORIN, buffer)
    found = run_calls(device, calls, {buffer: packed, out: torch.zeros_like(packed)}, 1, 1)[out]
    assert found.isnan().all()


@pytest.mark.parametrize(
    ("joints", "frames", "channels", "classes", "persons"),
    [(17, 3, 20, 2, 1), (25, 23, 192, 19, 3), (33, 5, 64, 60, 2)],
)
def test_head(device, joints, frames, channels, classes, persons):
    op = ops.Head(weight=noise(STREAM_COUNT, channels, classes), bias=noise(3, classes))
    x = noise(2 * persons, STREAM_COUNT, channels, frames, joints)
    buffer, packed = to_kernel(x)
    found = run_calls(device, head_calls(op, buffer), {buffer: packed}, 2, persons, classes)["logits"]
    assert_close(found, op(x, persons), 1e-5)


@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        ("coco-17", {"dimensions": 2, "confidence": True, "frames": 37, "widths": (20,) * 3, "strides": (2, 2, 1)}),
        ("mediapipe-33", {"streams": ("bone-acceleration", "joint"), "preprocess": "extent", "temporal_kernel": 3}),
        ("ntu-25", {"joint_width": 20, "widths": (144,), "strides": (1,), "frames": 2, "streams": ("bone",)}),
    ],
)
def test_the_kernels_of_lite(device, layout, settings):
    model = tiny_model(layout, classes=70, **{"joint_width": 8, "widths": (16, 16), "strides": (1, 2)} | settings)
    program, frames = lower(model), model.config.frames
    keypoints = torch.from_numpy(np.stack([raw_clip(model.config, 2, frames, seed, seed == 1) for seed in (0, 1)]))
    found = run_calls(device, program_calls(program, ORIN), {"keypoints": keypoints}, 2, 2, 70)["logits"]
    assert_close(found, program(keypoints), 0.01)

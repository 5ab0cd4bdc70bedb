"""The graph convolution. The twin of `ops.GraphConv`."""

import triton
import triton.language as tl

from edgegcn.kernels.epilogue import add_shortcut, relu
from edgegcn.kernels.features import NARROW

SLAB = tl.constexpr(16)
"""The fewest joints that a matrix product takes."""


@triton.jit
def graph_conv(
    x: tl.tensor,
    fixed: tl.tensor,  # FP16 [STREAMS, FIXED_SUBSETS, JOINT_TILE, JOINT_TILE], destination by source
    own: tl.tensor,  # FP16 [person, STREAMS, OWN_SUBSETS, JOINT_TILE, JOINT_TILE]
    weight: tl.tensor,  # FP16 [STREAMS, FIXED_SUBSETS + OWN_SUBSETS, CHANNELS, OUTPUTS]
    shortcut: tl.tensor,
    bias: tl.tensor,  # FP32 [STREAMS, BIAS_JOINTS, OUTPUTS]
    y: tl.tensor,
    STREAMS: tl.constexpr,
    FIXED_SUBSETS: tl.constexpr,
    OWN_SUBSETS: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    NARROW_STREAMS: tl.constexpr,  # A bit for each stream whose channels are all zero from the 17th on.
    OUTPUTS: tl.constexpr,
    DELAY: tl.constexpr,
    SHORTCUT: tl.constexpr,
    BIAS_JOINTS: tl.constexpr,
    RELU: tl.constexpr,
    FRAME_TILE: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    DESTINATION_TILE: tl.constexpr,  # 0 to project first
    INPUT_TILE: tl.constexpr,
    OUTPUT_TILE: tl.constexpr,
) -> None:
    """Project and aggregate, in either order. What lies between the two never reaches memory."""
    AREA: tl.constexpr = JOINT_TILE * JOINT_TILE
    SUBSETS: tl.constexpr = FIXED_SUBSETS + OWN_SUBSETS
    pair = tl.program_id(2)
    stream = pair % STREAMS
    x += pair.to(tl.int64) * (FRAMES * JOINTS * CHANNELS)
    y += pair.to(tl.int64) * (FRAMES * JOINTS * OUTPUTS)
    graphs = (fixed + stream * (FIXED_SUBSETS * AREA), own + pair.to(tl.int64) * (OWN_SUBSETS * AREA))
    first_frame = tl.program_id(1) * FRAME_TILE
    column = tl.program_id(0) % (OUTPUTS // OUTPUT_TILE) * OUTPUT_TILE + tl.arange(0, OUTPUT_TILE)[None, :]
    columns = weight + stream * (SUBSETS * CHANNELS * OUTPUTS) + column
    if DESTINATION_TILE > 0:
        first_joint = tl.program_id(0) // (OUTPUTS // OUTPUT_TILE) * DESTINATION_TILE
        rows = tl.arange(0, DESTINATION_TILE * FRAME_TILE)[:, None]
        joint = first_joint + rows // (SLAB * FRAME_TILE) * SLAB + rows % SLAB
        frame = first_frame + rows // SLAB % FRAME_TILE
    else:
        # Joint-major rows, so that [rows, outputs] reshapes to [joint, frames * outputs].
        rows = tl.arange(0, JOINT_TILE * FRAME_TILE)[:, None]
        joint, frame = rows // FRAME_TILE, first_frame + rows % FRAME_TILE
    inside = (joint < JOINTS) & (frame < FRAMES)
    x_rows = x + (frame * JOINTS + joint) * CHANNELS
    shortcut += stream * (CHANNELS * OUTPUTS)
    total = tl.zeros((rows.shape[0], OUTPUT_TILE), tl.float32)
    # With narrow streams the products are compiled twice, and a block runs the copy that suits its stream.
    for narrow in tl.static_range(2 if NARROW_STREAMS else 1):
        if NARROW_STREAMS == 0 or (NARROW_STREAMS >> stream) % 2 == narrow:
            if DESTINATION_TILE > 0:
                total = _aggregate_then_project(
                    x, first_frame - DELAY + tl.arange(0, FRAME_TILE), first_joint + tl.arange(0, DESTINATION_TILE),
                    graphs, columns, FIXED_SUBSETS, SUBSETS, FRAMES, JOINTS, CHANNELS, OUTPUTS, JOINT_TILE,
                    NARROW if narrow else CHANNELS, NARROW if narrow else INPUT_TILE,
                )  # fmt: skip
            else:
                total = _project_then_aggregate(
                    x, frame - DELAY, joint,
                    graphs, columns, FIXED_SUBSETS, SUBSETS, FRAMES, JOINTS, CHANNELS, OUTPUTS, JOINT_TILE,
                    NARROW if narrow else CHANNELS, NARROW if narrow else INPUT_TILE,
                )  # fmt: skip
            total = add_shortcut(
                total, x_rows, inside, shortcut, column, SHORTCUT, OUTPUTS,
                NARROW if narrow else CHANNELS, NARROW if narrow else INPUT_TILE,
            )  # fmt: skip
    if BIAS_JOINTS == 1:
        total += tl.load(bias + stream * OUTPUTS + column)
    else:
        total += tl.load(bias + (stream * JOINTS + joint) * OUTPUTS + column, joint < JOINTS, 0.0)
    if RELU:
        total = relu(total)
    tl.store(y + (frame * JOINTS + joint) * OUTPUTS + column, total.to(tl.float16), inside)


@triton.jit
def _aggregate_then_project(
    x: tl.tensor,
    frames: tl.tensor,
    destinations: tl.tensor,
    graphs: tl.tuple,
    columns: tl.tensor,
    FIXED_SUBSETS: tl.constexpr,
    SUBSETS: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    USED_CHANNELS: tl.constexpr,
    INPUT_TILE: tl.constexpr,
) -> tl.tensor:
    """One read of x serves three subsets, and joints are padded only to a whole slab.

    A warp aggregates a frame. Rows are ordered (slab, frame, joint), which on Hopper leaves that warp's result in
    the very registers from which the projection takes it.
    """
    FRAME_TILE: tl.constexpr = frames.shape[0]
    SLABS: tl.constexpr = destinations.shape[0] // SLAB
    TOGETHER: tl.constexpr = 3 if SUBSETS % 3 == 0 else 1
    frame, side = frames[:, None, None], tl.arange(0, SLAB)
    edge = tl.zeros_like(frame) + destinations[None, :, None] * JOINT_TILE + side[None, None, :]
    total = tl.zeros((SLABS * FRAME_TILE * SLAB, columns.shape[1]), tl.float32)
    for first in range(0, SUBSETS, TOGETHER):
        for start in range(0, USED_CHANNELS, INPUT_TILE):
            channel = start + tl.arange(0, INPUT_TILE)
            for index in tl.static_range(TOGETHER):
                subset = first + index
                if subset < FIXED_SUBSETS:
                    graph = graphs[0] + subset * (JOINT_TILE * JOINT_TILE)
                else:
                    graph = graphs[1] + (subset - FIXED_SUBSETS) * (JOINT_TILE * JOINT_TILE)
                gathered = tl.zeros((FRAME_TILE, SLABS * SLAB, INPUT_TILE), tl.float32)
                for slab in tl.static_range(0, JOINTS, SLAB):
                    joint = slab + side[None, :, None]
                    exists = (frame >= 0) & (frame < FRAMES) & (joint < JOINTS)
                    sources = tl.load(x + (frame * JOINTS + joint) * CHANNELS + channel[None, None, :], exists, 0.0)
                    gathered = tl.dot(tl.load(graph + edge + slab), sources, gathered)
                slabs = tl.permute(
                    tl.reshape(gathered.to(tl.float16), (FRAME_TILE, SLABS, SLAB, INPUT_TILE)), 1, 0, 2, 3
                )
                weights = tl.load(columns + (subset * CHANNELS + channel[:, None]) * OUTPUTS)
                total = tl.dot(tl.reshape(slabs, (total.shape[0], INPUT_TILE)), weights, total)
    return total


@triton.jit
def _project_then_aggregate(
    x: tl.tensor,
    frame: tl.tensor,
    joint: tl.tensor,
    graphs: tl.tuple,
    columns: tl.tensor,
    FIXED_SUBSETS: tl.constexpr,
    SUBSETS: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    CHANNELS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    USED_CHANNELS: tl.constexpr,
    INPUT_TILE: tl.constexpr,
) -> tl.tensor:
    AREA: tl.constexpr = JOINT_TILE * JOINT_TILE
    MATRIX: tl.constexpr = CHANNELS * OUTPUTS
    source = (x + (frame * JOINTS + joint) * CHANNELS, (frame >= 0) & (frame < FRAMES) & (joint < JOINTS))
    mixed = tl.zeros((JOINT_TILE, frame.shape[0] // JOINT_TILE * columns.shape[1]), tl.float32)
    for subset in range(FIXED_SUBSETS):
        graph = graphs[0] + subset * AREA
        mixed = _add_subset(mixed, source, columns + subset * MATRIX, graph, USED_CHANNELS, OUTPUTS, INPUT_TILE)
    for index in tl.static_range(SUBSETS - FIXED_SUBSETS):
        own_columns = columns + (FIXED_SUBSETS + index) * MATRIX
        mixed = _add_subset(mixed, source, own_columns, graphs[1] + index * AREA, USED_CHANNELS, OUTPUTS, INPUT_TILE)
    return tl.reshape(mixed, (frame.shape[0], columns.shape[1]))


@triton.jit
def _add_subset(
    mixed: tl.tensor,
    source: tl.tuple,  # Pointers to the rows of x, and which of them exist.
    columns: tl.tensor,  # Pointers to the first row of the subset's weights.
    graph: tl.tensor,
    CHANNELS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    INPUT_TILE: tl.constexpr,
) -> tl.tensor:
    rows, exist = source
    projected = tl.zeros((rows.shape[0], columns.shape[1]), tl.float32)
    for start in range(0, CHANNELS, INPUT_TILE):
        channel = start + tl.arange(0, INPUT_TILE)
        weights = tl.load(columns + channel[:, None] * OUTPUTS)
        projected = tl.dot(tl.load(rows + channel[None, :], exist, 0.0), weights, projected)
    side = tl.arange(0, mixed.shape[0])
    edges = tl.load(graph + side[:, None] * mixed.shape[0] + side[None, :])
    return tl.dot(edges, tl.reshape(projected.to(tl.float16), mixed.shape), mixed)

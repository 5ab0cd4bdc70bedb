"""Keypoints to the joints' activations after a frame's graph convolutions: `ops.Features` and most of
`ops.FrameVectors` in one launch. No feature, and nothing between the layers, reaches memory.

Activations are a tuple of slabs of 16 joints, each [frame * joint, WIDTH], so 33 joints are padded to 48 and not 64.
"""

import triton
import triton.language as tl

from edgegcn.kernels.epilogue import relu
from edgegcn.kernels.features import distances, is_distance, vectors
from edgegcn.kernels.graph_conv import SLAB
from edgegcn.kernels.normalisation import measure_clip


@triton.jit
def frame_graphs(
    keypoints: tl.tensor,
    parents: tl.tensor,
    scale: tl.tensor,  # FP32 [person slot, STREAMS, JOINTS, CHANNELS]
    shift: tl.tensor,
    embedding: tl.tensor,  # FP16 [STREAMS, CHANNELS, WIDTH]
    graphs: tl.tensor,  # FP16 [STREAMS, LAYERS, JOINT_TILE, JOINT_TILE], source by destination
    weight: tl.tensor,  # FP16 [STREAMS, LAYERS, own | others, WIDTH, WIDTH], input by output
    bias: tl.tensor,  # FP32 [STREAMS, 1 + LAYERS, WIDTH], the embedding's first
    out: tl.tensor,  # FP16 [person, STREAMS, FRAMES, JOINTS, WIDTH]
    persons: tl.tensor,
    STREAMS: tl.constexpr,
    STREAM_CODES: tl.constexpr,
    CHANNELS: tl.constexpr,
    WIDTH: tl.constexpr,
    LAYERS: tl.constexpr,
    FRAME_TILE: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
    SPINE_FROM: tl.constexpr,
    SPINE_TO: tl.constexpr,
    SHOULDERS_FROM: tl.constexpr,
    SHOULDERS_TO: tl.constexpr,
    IMAGE_WIDTH: tl.constexpr,
    IMAGE_HEIGHT: tl.constexpr,
    MAX_ASPECT: tl.constexpr,
    SLOTS: tl.constexpr,
    JOINT_TILE: tl.constexpr,
) -> None:
    """A block takes a few frames of one stream."""
    stream, row = tl.program_id(1), tl.program_id(2)
    clip = measure_clip(
        keypoints, parents, row, persons, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE,
        SPINE_FROM, SPINE_TO, SHOULDERS_FROM, SHOULDERS_TO, IMAGE_WIDTH, IMAGE_HEIGHT, MAX_ASPECT, SLOTS, JOINT_TILE,
    )  # fmt: skip
    rows, column = tl.arange(0, FRAME_TILE * SLAB)[:, None], tl.arange(0, WIDTH)[None, :]
    frames = tl.program_id(0) * FRAME_TILE + tl.arange(0, FRAME_TILE)
    at = (row % persons * STREAMS + stream) * (JOINTS * CHANNELS)
    bias += stream * ((1 + LAYERS) * WIDTH) + column
    columns = embedding + stream * (CHANNELS * WIDTH) + column
    slabs = ()  # type: tuple
    for first in tl.static_range(0, JOINTS, SLAB):
        embedded = _embed(
            clip, STREAM_CODES >> 4 * stream, frames, first + tl.arange(0, SLAB), parents, (scale + at, shift + at),
            columns, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE, CHANNELS,
        )  # fmt: skip
        slabs += (relu(embedded + tl.load(bias)).to(tl.float16),)
    for layer in tl.static_range(LAYERS):
        index = stream * LAYERS + layer
        graph, matrices = graphs + index * (JOINT_TILE * JOINT_TILE), weight + index * (2 * WIDTH * WIDTH)
        slabs = _convolve(slabs, graph, matrices, tl.load(bias + (1 + layer) * WIDTH), JOINT_TILE)
    out += (row.to(tl.int64) * STREAMS + stream) * (FRAMES * JOINTS * WIDTH)
    for slab in tl.static_range(len(slabs)):
        frame, joint = tl.program_id(0) * FRAME_TILE + rows // SLAB, slab * SLAB + rows % SLAB
        tl.store(out + (frame * JOINTS + joint) * WIDTH + column, slabs[slab], (frame < FRAMES) & (joint < JOINTS))


@triton.jit
def _embed(
    clip: tl.tuple,
    code: tl.tensor,
    frames: tl.tensor,
    joints: tl.tensor,
    parents: tl.tensor,
    input_norm: tl.tuple,  # The stream's scale and shift.
    columns: tl.tensor,  # Pointers to the first row of its embedding.
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
    CHANNELS: tl.constexpr,
) -> tl.tensor:
    """Only the distances are a matrix product. Three or four channels would be mostly padding in one."""
    ROWS: tl.constexpr = frames.shape[0] * SLAB
    WIDTH: tl.constexpr = columns.shape[1]
    frame, joint = frames[:, None, None], joints[None, :, None]
    scale, shift, exists = input_norm[0] + joint * CHANNELS, input_norm[1] + joint * CHANNELS, joint < JOINTS
    total = tl.zeros((ROWS, WIDTH), tl.float32)
    if is_distance(code):
        for first in range(0, CHANNELS, SLAB):
            others = first + tl.arange(0, SLAB)
            other = others[None, None, :]
            values = distances(clip, frame, joint, other, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
            values = values * tl.load(scale + other, exists, 0.0) + tl.load(shift + other, exists, 0.0)
            weights = tl.load(columns + others[:, None] * WIDTH)
            total = tl.dot(tl.reshape(values.to(tl.float16), (ROWS, SLAB)), weights, total)
    else:
        vector = vectors(
            clip,
            code,
            frame,
            joint,
            tl.load(parents + joint),
            FRAMES,
            JOINTS,
            DIMENSIONS,
            VALUES,
            NORMALISATION,
            CENTRE,
        )
        for channel in tl.static_range(VALUES):
            value = vector[channel] if channel < DIMENSIONS else vector[3]
            value = value * tl.load(scale + channel, exists, 0.0) + tl.load(shift + channel, exists, 0.0)
            total += tl.reshape(value, (ROWS, 1)) * tl.load(columns + channel * WIDTH).to(tl.float32)
    return total


@triton.jit
def _convolve(
    slabs: tl.tuple, graph: tl.tensor, weight: tl.tensor, bias: tl.tensor, JOINT_TILE: tl.constexpr
) -> tl.tuple:
    """One graph convolution. Gathering is a product too, in which a row is one channel of one frame."""
    ROWS: tl.constexpr = slabs[0].shape[0]
    WIDTH: tl.constexpr = slabs[0].shape[1]
    side, channel = tl.arange(0, SLAB), tl.arange(0, WIDTH)
    matrix = weight + channel[:, None] * WIDTH + channel[None, :]
    own, others = tl.load(matrix), tl.load(matrix + WIDTH * WIDTH)
    convolved = slabs[:0]
    for destination in tl.static_range(len(slabs)):
        gathered = tl.zeros((ROWS // SLAB * WIDTH, SLAB), tl.float32)
        for source in tl.static_range(len(slabs)):
            edges = graph + (source * SLAB + side[:, None]) * JOINT_TILE + destination * SLAB + side[None, :]
            gathered = tl.dot(_transpose_frames(slabs[source], SLAB), tl.load(edges), gathered)
        total = tl.dot(_transpose_frames(gathered.to(tl.float16), WIDTH), others, tl.dot(slabs[destination], own))
        convolved += (relu(total + bias).to(tl.float16),)
    return convolved


@triton.jit
def _transpose_frames(x: tl.tensor, ROWS_A_FRAME: tl.constexpr) -> tl.tensor:
    """[frame * a, b] to [frame * b, a]."""
    FRAMES: tl.constexpr = x.shape[0] // ROWS_A_FRAME
    by_frame = tl.permute(tl.reshape(x, (FRAMES, ROWS_A_FRAME, x.shape[1])), 0, 2, 1)
    return tl.reshape(by_frame, (FRAMES * x.shape[1], ROWS_A_FRAME))

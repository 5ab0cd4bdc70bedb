"""Keypoints to every stream's input, in one pass. The twin of `ops.Features`."""

import triton
import triton.language as tl

from edgegcn.kernels.normalisation import EXTENT, load_normalised, measure_clip
from edgegcn.kernels.points import load_point, minus, norm, zero_unless

JOINT, BONE, DISTANCE = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)
NARROW = tl.constexpr(16)
"""The channels that the first block reads of any stream but the distances. A matrix product takes no fewer."""


def stream_codes(streams: list[tuple[str, int]]) -> int:
    """Pack (source, differences) pairs into the kernel's STREAM_CODES, four bits a stream."""
    sources = {"joint": JOINT.value, "bone": BONE.value, "distance": DISTANCE.value}
    return sum((sources[source] * 4 + order) << 4 * index for index, (source, order) in enumerate(streams))


@triton.jit
def features(
    keypoints: tl.tensor,  # FP32 [clip, person, FRAMES * FRAME_STEP, JOINTS, VALUES]
    parents: tl.tensor,  # int32 [JOINT_TILE]
    scale: tl.tensor,  # FP32 [person slot, STREAMS, JOINTS, CHANNELS]
    shift: tl.tensor,
    out: tl.tensor,
    persons: tl.tensor,
    STREAMS: tl.constexpr,
    STREAM_CODES: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    CHANNELS: tl.constexpr,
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
    FRAME_STEP: tl.constexpr,
    STEPS: tl.constexpr,
    FRAME_TILE: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
) -> None:
    GIVEN: tl.constexpr = FRAMES * FRAME_STEP
    row = tl.program_id(2)
    clip = measure_clip(
        keypoints, parents, row, persons, GIVEN, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE,
        SPINE_FROM, SPINE_TO, SHOULDERS_FROM, SHOULDERS_TO, IMAGE_WIDTH, IMAGE_HEIGHT, MAX_ASPECT, SLOTS, JOINT_TILE,
    )  # fmt: skip
    joint = tl.arange(0, JOINT_TILE)[None, :, None]
    channel = tl.arange(0, CHANNEL_TILE)[None, None, :]
    parent = tl.load(parents + joint)
    inside = (joint < JOINTS) & (channel < CHANNELS)
    stream = tl.program_id(1)
    code = STREAM_CODES >> 4 * stream
    at = ((row % persons * STREAMS + stream) * JOINTS + joint) * CHANNELS + channel
    scales, shifts = tl.load(scale + at, inside, 0.0), tl.load(shift + at, inside, 0.0)
    out += (row.to(tl.int64) * STREAMS + stream) * (FRAMES * JOINTS * CHANNELS)
    for step in range(STEPS):
        frame = (tl.program_id(0) * STEPS + step) * FRAME_TILE + tl.arange(0, FRAME_TILE)[:, None, None]
        given = frame * FRAME_STEP
        if is_distance(code):
            value = distances(clip, given, joint, channel, GIVEN, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
        else:
            x, y, z, confidence = vectors(
                clip, code, given, joint, parent, GIVEN, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE
            )
            value = tl.where(channel == 0, x, tl.where(channel == 1, y, tl.where(channel == 2, z, 0.0)))
            value = tl.where(channel == DIMENSIONS, confidence, value)
            if FRAME_STEP == 2:
                # The clip's last frame is paired with one in which the main person is missing, and has no velocity.
                exists = (frame < FRAMES) & (joint < JOINTS)
                seen_next = load_point(clip[1], (given + 1) * JOINTS + joint, exists, DIMENSIONS, VALUES)[3]
                continues = tl.max(seen_next.to(tl.int32), 1, keep_dims=True) > 0
                value = tl.where(continues | (code % 4 == 0), value, 0.0)
        target = out + (frame * JOINTS + joint) * CHANNELS + channel
        tl.store(target, (value * scales + shifts).to(tl.float16), inside & (frame < FRAMES))


@triton.jit
def is_distance(code: tl.tensor) -> tl.tensor:
    """`code` is STREAM_CODES, shifted so that the stream's four bits are the lowest."""
    return (code >> 2) % 4 == DISTANCE


@triton.jit
def distances(
    clip: tl.tuple,
    frame: tl.tensor,
    joint: tl.tensor,
    other: tl.tensor,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
) -> tl.tensor:
    """The distance stream, in which channel `other` is the distance to that joint."""
    between = minus(
        load_normalised(clip, frame, joint, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE),
        load_normalised(clip, frame, other, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE),
    )
    return tl.where(between[3], norm(between), 0.0) if NORMALISATION <= EXTENT else norm(between)


@triton.jit
def vectors(
    clip: tl.tuple,
    code: tl.tensor,
    frame: tl.tensor,
    joint: tl.tensor,
    parent: tl.tensor,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
) -> tl.tuple:
    """Any other stream, as (x, y, z, confidence)."""
    is_bone, differences = (code >> 2) % 4 == BONE, code % 4
    now = _joint_or_bone(clip, is_bone, frame, joint, parent, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
    if differences > 0:
        soon = _joint_or_bone(
            clip, is_bone, frame + 1, joint, parent, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE
        )
        now = minus(soon, now)
        if differences > 1:
            later = _joint_or_bone(
                clip, is_bone, frame + 2, joint, parent, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE
            )
            now = minus(zero_unless(frame + 2 < FRAMES, minus(later, soon)), now)
        now = zero_unless(frame + 1 < FRAMES, now)
    if NORMALISATION <= EXTENT:
        now = zero_unless(now[3], now)
    return now[0], now[1], now[2], now[4]


@triton.jit
def _joint_or_bone(
    clip: tl.tuple,
    is_bone: tl.tensor,
    frame: tl.tensor,
    joint: tl.tensor,
    parent: tl.tensor,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
) -> tl.tuple:
    vector = load_normalised(clip, frame, joint, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
    if is_bone:
        vector = minus(
            vector, load_normalised(clip, frame, parent, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
        )
    return vector

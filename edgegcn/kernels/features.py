"""Keypoints to every stream's input, in one pass. The twin of `ops.Features`."""

import triton
import triton.language as tl

_NORMALISATIONS = ("gravity", "extent", "image", "box", "follow", "align", "none")
GRAVITY, EXTENT, IMAGE, BOX, FOLLOW, ALIGN, NONE = map(tl.constexpr, range(len(_NORMALISATIONS)))
JOINT, BONE, DISTANCE = tl.constexpr(0), tl.constexpr(1), tl.constexpr(2)


def stream_codes(streams: list[tuple[str, int]]) -> int:
    """Pack (source, differences) pairs into the kernel's STREAM_CODES, four bits a stream."""
    sources = {"joint": JOINT.value, "bone": BONE.value, "distance": DISTANCE.value}
    return sum((sources[source] * 4 + order) << 4 * index for index, (source, order) in enumerate(streams))


def normalisation_code(normalisation: str) -> int:
    return _NORMALISATIONS.index(normalisation)


@triton.jit
def features(
    keypoints: tl.tensor,  # FP32 [clip, person, FRAMES, JOINTS, VALUES]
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
    STEPS: tl.constexpr,
    FRAME_TILE: tl.constexpr,
    JOINT_TILE: tl.constexpr,
    CHANNEL_TILE: tl.constexpr,
) -> None:
    row = tl.program_id(2)
    slot = row % persons
    person = keypoints + row.to(tl.int64) * (FRAMES * JOINTS * VALUES)
    main = person - slot * (FRAMES * JOINTS * VALUES)
    if NORMALISATION == GRAVITY:
        transform = _origin_and_size(main, parents, FRAMES, JOINTS, DIMENSIONS, VALUES, CENTRE, JOINT_TILE)
    elif NORMALISATION == EXTENT:
        transform = _not_flat(_box(main, FRAMES * JOINTS, FRAMES * JOINTS, DIMENSIONS, VALUES), MAX_ASPECT)
    elif NORMALISATION == IMAGE:
        transform = (IMAGE_WIDTH / 2, IMAGE_HEIGHT / 2, 0.0, IMAGE_WIDTH / 2, IMAGE_HEIGHT / 2, 1.0)
    elif NORMALISATION == BOX:
        transform = _if_pixels(_box(main, persons * (FRAMES * JOINTS), SLOTS * FRAMES * JOINTS, 2, VALUES))
    elif NORMALISATION != NONE:
        upright = _rotation(_line(main, SPINE_FROM, SPINE_TO, CENTRE, VALUES), (0.0, 0.0, 1.0))
        shoulders = _rotate(upright, _line(main, SHOULDERS_FROM, SHOULDERS_TO, CENTRE, VALUES))
        transform = (upright, _rotation(shoulders, (1.0, 0.0, 0.0)))
    else:
        transform = (row,)
    clip = (person, main, transform)

    joint = tl.arange(0, JOINT_TILE)[None, :, None]
    channel = tl.arange(0, CHANNEL_TILE)[None, None, :]
    parent = tl.load(parents + joint)
    inside = (joint < JOINTS) & (channel < CHANNELS)
    for step in range(STEPS):
        frame = (tl.program_id(0) * STEPS + step) * FRAME_TILE + tl.arange(0, FRAME_TILE)[:, None, None]
        for stream in tl.static_range(STREAMS):
            value = _stream(
                clip, frame, joint, parent, channel,
                (STREAM_CODES >> 4 * stream + 2) % 4, (STREAM_CODES >> 4 * stream) % 4,
                FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE,
            )  # fmt: skip
            norm = ((slot * STREAMS + stream) * JOINTS + joint) * CHANNELS + channel
            value = value * tl.load(scale + norm, inside, 0.0) + tl.load(shift + norm, inside, 0.0)
            target = out + (row.to(tl.int64) * STREAMS + stream) * (FRAMES * JOINTS * CHANNELS)
            at = (frame * JOINTS + joint) * CHANNELS + channel
            tl.store(target + at, value.to(tl.float16), inside & (frame < FRAMES))


@triton.jit
def _stream(
    clip: tl.tuple,
    frame: tl.tensor,
    joint: tl.tensor,
    parent: tl.tensor,
    channel: tl.tensor,
    SOURCE: tl.constexpr,
    DIFFERENCES: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
) -> tl.tensor:
    # A distance is the length of a bone whose other end is the joint that the channel names.
    other = channel if SOURCE == DISTANCE else parent
    now = _vector(clip, frame, joint, other, SOURCE, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
    if DIFFERENCES > 0:
        soon = _vector(clip, frame + 1, joint, other, SOURCE, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
        now = _minus(soon, now)
        if DIFFERENCES > 1:
            later = _vector(
                clip, frame + 2, joint, other, SOURCE, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE
            )
            now = _minus(_zero_unless(frame + 2 < FRAMES, _minus(later, soon)), now)
        now = _zero_unless(frame + 1 < FRAMES, now)
    if SOURCE == DISTANCE:
        value = _length(now)
    else:
        value = tl.where(channel == 0, now[0], tl.where(channel == 1, now[1], tl.where(channel == 2, now[2], 0.0)))
        value = tl.where(channel == DIMENSIONS, now[4], value)
    if NORMALISATION <= EXTENT:
        value = tl.where(now[3], value, 0.0)
    return value


@triton.jit
def _vector(
    clip: tl.tuple,
    frame: tl.tensor,
    joint: tl.tensor,
    other: tl.tensor,
    SOURCE: tl.constexpr,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
) -> tl.tuple:
    vector = _normalised(clip, frame, joint, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
    if SOURCE != JOINT:
        vector = _minus(
            vector, _normalised(clip, frame, other, FRAMES, JOINTS, DIMENSIONS, VALUES, NORMALISATION, CENTRE)
        )
    return vector


@triton.jit
def _normalised(
    clip: tl.tuple,
    frame: tl.tensor,
    joint: tl.tensor,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    NORMALISATION: tl.constexpr,
    CENTRE: tl.constexpr,
) -> tl.tuple:
    person, main, transform = clip
    point = _point(person, frame * JOINTS + joint, (frame < FRAMES) & (joint < JOINTS), DIMENSIONS, VALUES)
    if NORMALISATION <= BOX:
        x, y, z, width, height, depth = transform
        moved = ((point[0] - x) / width, (point[1] - y) / height, (point[2] - z) / depth, point[3], point[4])
        point = _zero_unless(point[3], moved)
    elif NORMALISATION != NONE:
        if NORMALISATION == FOLLOW:
            centre = _point(main, frame * JOINTS + CENTRE, frame < FRAMES, DIMENSIONS, VALUES)
        else:
            centre = _point(main, CENTRE, True, DIMENSIONS, VALUES)
        point = _rotate(transform[1], _rotate(transform[0], _centred(point, centre)))
    return point


@triton.jit
def _origin_and_size(
    main: tl.tensor,
    parents: tl.tensor,
    FRAMES: tl.constexpr,
    JOINTS: tl.constexpr,
    DIMENSIONS: tl.constexpr,
    VALUES: tl.constexpr,
    CENTRE: tl.constexpr,
    JOINT_TILE: tl.constexpr,
) -> tl.tuple:
    """Where the main person first stands, and their mean bone length."""
    CHUNK: tl.constexpr = 512 // JOINT_TILE
    joint = tl.arange(0, JOINT_TILE)[None, :]
    parent = tl.load(parents + joint)
    lengths = tl.zeros((CHUNK, JOINT_TILE), tl.float32)
    bones = tl.zeros((CHUNK, JOINT_TILE), tl.float32)
    earliest = tl.full((CHUNK, JOINT_TILE), FRAMES, tl.int32)
    for start in range(0, FRAMES, CHUNK):
        frame = start + tl.arange(0, CHUNK)[:, None]
        inside = (frame < FRAMES) & (joint < JOINTS)
        point = _point(main, frame * JOINTS + joint, inside, DIMENSIONS, VALUES)
        bone = _minus(point, _point(main, frame * JOINTS + parent, inside, DIMENSIONS, VALUES))
        counted = bone[3] & (parent != joint)
        lengths += tl.where(counted, _length(bone), 0.0)
        bones += tl.where(counted, 1.0, 0.0)
        earliest = tl.minimum(earliest, tl.where(point[3], frame, FRAMES))
    size = tl.sum(lengths) / tl.maximum(tl.sum(bones), 1.0)
    first = tl.min(earliest) * JOINTS + joint
    x, y, z, seen, _ = _point(main, first, (first < FRAMES * JOINTS) & (joint < JOINTS), DIMENSIONS, VALUES)
    centre = tl.where(seen & (joint == CENTRE), 1.0, 0.0)
    weight = tl.where(tl.sum(centre) > 0, centre, tl.where(seen, 1.0, 0.0))
    weight /= tl.maximum(tl.sum(weight), 1.0)
    size = tl.where(size > 0, size, 1.0)
    return tl.sum(weight * x), tl.sum(weight * y), tl.sum(weight * z), size, size, size


@triton.jit
def _box(
    clip: tl.tensor, points: tl.tensor, MOST_POINTS: tl.constexpr, DIMENSIONS: tl.constexpr, VALUES: tl.constexpr
) -> tl.tuple:
    """The centre and half-sides of the box round the first `points` joints. All are 0 if none is seen."""
    CHUNK: tl.constexpr = 1024
    left = tl.full((CHUNK,), float("inf"), tl.float32)
    top, near, right, bottom, far = left, left, -left, -left, -left
    for start in range(0, MOST_POINTS, CHUNK):
        index = start + tl.arange(0, CHUNK)
        x, y, z, seen, _ = _point(clip, index, index < points, DIMENSIONS, VALUES)
        left, right = tl.where(seen, tl.minimum(left, x), left), tl.where(seen, tl.maximum(right, x), right)
        top, bottom = tl.where(seen, tl.minimum(top, y), top), tl.where(seen, tl.maximum(bottom, y), bottom)
        near, far = tl.where(seen, tl.minimum(near, z), near), tl.where(seen, tl.maximum(far, z), far)
    x_centre, width = _centre_and_half(left, right)
    y_centre, height = _centre_and_half(top, bottom)
    z_centre, depth = _centre_and_half(near, far)
    return x_centre, y_centre, z_centre, width, height, depth


@triton.jit
def _centre_and_half(lows: tl.tensor, highs: tl.tensor) -> tl.tuple:
    low, high = tl.min(lows), tl.max(highs)
    seen = low <= high
    low, high = tl.where(seen, low, 0.0), tl.where(seen, high, 0.0)
    half = (high - low) / 2
    return low + half, half


@triton.jit
def _not_flat(box: tl.tuple, MAX_ASPECT: tl.constexpr) -> tl.tuple:
    x, y, z, width, height, depth = box
    longest = tl.maximum(tl.maximum(width, height), depth)
    least = tl.where(longest > 0, longest / MAX_ASPECT, 1.0)
    return x, y, z, tl.maximum(width, least), tl.maximum(height, least), tl.maximum(depth, least)


@triton.jit
def _if_pixels(box: tl.tuple) -> tl.tuple:
    """The box, or one that changes nothing if it is too small to be in pixels."""
    x, y, _, width, height, _ = box
    pixels = tl.minimum(width, height) > 5
    x, y = tl.where(pixels, x, 0.0), tl.where(pixels, y, 0.0)
    return x, y, 0.0, tl.where(pixels, width, 1.0), tl.where(pixels, height, 1.0), 1.0


@triton.jit
def _line(
    main: tl.tensor, FROM: tl.constexpr, TO: tl.constexpr, CENTRE: tl.constexpr, VALUES: tl.constexpr
) -> tl.tuple:
    centre = _point(main, CENTRE, True, 3, VALUES)
    return _minus(
        _centred(_point(main, TO, True, 3, VALUES), centre), _centred(_point(main, FROM, True, 3, VALUES), centre)
    )


@triton.jit
def _rotation(line: tl.tuple, target: tl.tuple) -> tl.tuple:
    """The unit axis, cosine and sine that turn `line` onto `target`."""
    normal = _cross(line, target)
    turns = tl.abs(normal[0]) + tl.abs(normal[1]) + tl.abs(normal[2]) >= 1e-6
    length, width = tl.where(turns, _length(line), 1.0), tl.where(turns, _length(normal), 1.0)
    axis = (normal[0] / width, normal[1] / width, normal[2] / width)
    return axis, tl.where(turns, _dot(line, target) / length, 1.0), tl.where(turns, width / length, 0.0)


@triton.jit
def _rotate(rotation: tl.tuple, point: tl.tuple) -> tl.tuple:
    """Rodrigues' formula."""
    axis, cosine, sine = rotation
    across, along = _cross(axis, point), _dot(axis, point) * (1 - cosine)
    x = point[0] * cosine + across[0] * sine + axis[0] * along
    y = point[1] * cosine + across[1] * sine + axis[1] * along
    z = point[2] * cosine + across[2] * sine + axis[2] * along
    return x, y, z, point[3], point[4]


@triton.jit
def _point(
    person: tl.tensor, index: tl.tensor, inside: tl.tensor, DIMENSIONS: tl.constexpr, VALUES: tl.constexpr
) -> tl.tuple:
    """(x, y, z, seen, confidence), the form of every point and vector here."""
    x = tl.load(person + index * VALUES, inside, 0.0)
    y = tl.load(person + index * VALUES + 1, inside, 0.0)
    z = tl.load(person + index * VALUES + 2, inside, 0.0) if DIMENSIONS == 3 else tl.zeros_like(x)
    point = (x, y, z, (x != 0) | (y != 0) | (z != 0), tl.zeros_like(x))
    if VALUES > DIMENSIONS:
        confidence = tl.load(person + index * VALUES + DIMENSIONS, inside, 0.0)
        seen = point[3] & (confidence > 0)
        point = _zero_unless(seen, (x, y, z, seen, confidence))
    return point


@triton.jit
def _centred(point: tl.tuple, centre: tl.tuple) -> tl.tuple:
    moved = (point[0] - centre[0], point[1] - centre[1], point[2] - centre[2], point[3], point[4])
    return _zero_unless(point[3], moved)


@triton.jit
def _zero_unless(keep: tl.tensor, a: tl.tuple) -> tl.tuple:
    return (
        tl.where(keep, a[0], 0.0),
        tl.where(keep, a[1], 0.0),
        tl.where(keep, a[2], 0.0),
        a[3],
        tl.where(keep, a[4], 0.0),
    )


@triton.jit
def _minus(a: tl.tuple, b: tl.tuple) -> tl.tuple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] & b[3], (a[4] + b[4]) * 0.5


@triton.jit
def _dot(a: tl.tuple, b: tl.tuple) -> tl.tensor:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@triton.jit
def _cross(a: tl.tuple, b: tl.tuple) -> tl.tuple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@triton.jit
def _length(a: tl.tuple) -> tl.tensor:
    return tl.sqrt(_dot(a, a))

"""Reading a clip's points in the coordinates that the model was trained in."""

import triton
import triton.language as tl

from edgegcn.kernels.points import centred, cross, dot, load_point, minus, norm, zero_unless

_NORMALISATIONS = ("gravity", "extent", "image", "box", "follow", "align", "none")
GRAVITY, EXTENT, IMAGE, BOX, FOLLOW, ALIGN, NONE = map(tl.constexpr, range(len(_NORMALISATIONS)))


def normalisation_code(normalisation: str) -> int:
    """The kernels' NORMALISATION for a model's."""
    return _NORMALISATIONS.index(normalisation)


@triton.jit
def measure_clip(
    keypoints: tl.tensor,  # FP32 [clip, person, FRAMES, JOINTS, VALUES]
    parents: tl.tensor,  # int32 [JOINT_TILE]
    row: tl.tensor,  # Which of the batch's persons.
    persons: tl.tensor,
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
) -> tl.tuple:
    """What `load_normalised` needs: this person's keypoints, the clip's main person's, and the transform."""
    person = keypoints + row.to(tl.int64) * (FRAMES * JOINTS * VALUES)
    main = person - row % persons * (FRAMES * JOINTS * VALUES)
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
    return person, main, transform


@triton.jit
def load_normalised(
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
    point = load_point(person, frame * JOINTS + joint, (frame < FRAMES) & (joint < JOINTS), DIMENSIONS, VALUES)
    if NORMALISATION <= BOX:
        x, y, z, width, height, depth = transform
        # The reciprocals are the same for every point, so the compiler divides only once.
        x, y, z = (point[0] - x) * (1 / width), (point[1] - y) * (1 / height), (point[2] - z) * (1 / depth)
        point = zero_unless(point[3], (x, y, z, point[3], point[4]))
    elif NORMALISATION != NONE:
        if NORMALISATION == FOLLOW:
            centre = load_point(main, frame * JOINTS + CENTRE, frame < FRAMES, DIMENSIONS, VALUES)
        else:
            centre = load_point(main, CENTRE, True, DIMENSIONS, VALUES)
        point = _rotate(transform[1], _rotate(transform[0], centred(point, centre)))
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
        point = load_point(main, frame * JOINTS + joint, inside, DIMENSIONS, VALUES)
        bone = minus(point, load_point(main, frame * JOINTS + parent, inside, DIMENSIONS, VALUES))
        counted = bone[3] & (parent != joint)
        lengths += tl.where(counted, norm(bone), 0.0)
        bones += tl.where(counted, 1.0, 0.0)
        earliest = tl.minimum(earliest, tl.where(point[3], frame, FRAMES))
    size = tl.sum(lengths) / tl.maximum(tl.sum(bones), 1.0)
    first = tl.min(earliest) * JOINTS + joint
    x, y, z, seen, _ = load_point(main, first, (first < FRAMES * JOINTS) & (joint < JOINTS), DIMENSIONS, VALUES)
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
        x, y, z, seen, _ = load_point(clip, index, index < points, DIMENSIONS, VALUES)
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
    centre = load_point(main, CENTRE, True, 3, VALUES)
    return minus(
        centred(load_point(main, TO, True, 3, VALUES), centre), centred(load_point(main, FROM, True, 3, VALUES), centre)
    )


@triton.jit
def _rotation(line: tl.tuple, target: tl.tuple) -> tl.tuple:
    """The unit axis, cosine and sine that turn `line` onto `target`."""
    normal = cross(line, target)
    turns = tl.abs(normal[0]) + tl.abs(normal[1]) + tl.abs(normal[2]) >= 1e-6
    length, width = tl.where(turns, norm(line), 1.0), tl.where(turns, norm(normal), 1.0)
    axis = (normal[0] / width, normal[1] / width, normal[2] / width)
    return axis, tl.where(turns, dot(line, target) / length, 1.0), tl.where(turns, width / length, 0.0)


@triton.jit
def _rotate(rotation: tl.tuple, point: tl.tuple) -> tl.tuple:
    """Rodrigues' formula."""
    axis, cosine, sine = rotation
    across, along = cross(axis, point), dot(axis, point) * (1 - cosine)
    x = point[0] * cosine + across[0] * sine + axis[0] * along
    y = point[1] * cosine + across[1] * sine + axis[1] * along
    z = point[2] * cosine + across[2] * sine + axis[2] * along
    return x, y, z, point[3], point[4]

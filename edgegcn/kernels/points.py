"""Points and vectors, each a tuple of tensors: (x, y, z, seen, confidence)."""

import triton
import triton.language as tl


@triton.jit
def load_point(
    person: tl.tensor, index: tl.tensor, inside: tl.tensor, DIMENSIONS: tl.constexpr, VALUES: tl.constexpr
) -> tl.tuple:
    """Joint number `index` of a person, counting through the frames. Where not `inside`, it is a missing one."""
    x = tl.load(person + index * VALUES, inside, 0.0)
    y = tl.load(person + index * VALUES + 1, inside, 0.0)
    z = tl.load(person + index * VALUES + 2, inside, 0.0) if DIMENSIONS == 3 else tl.zeros_like(x)
    point = (x, y, z, (x != 0) | (y != 0) | (z != 0), tl.zeros_like(x))
    if VALUES > DIMENSIONS:
        confidence = tl.load(person + index * VALUES + DIMENSIONS, inside, 0.0)
        seen = point[3] & (confidence > 0)
        point = zero_unless(seen, (x, y, z, seen, confidence))
    return point


@triton.jit
def centred(point: tl.tuple, centre: tl.tuple) -> tl.tuple:
    moved = (point[0] - centre[0], point[1] - centre[1], point[2] - centre[2], point[3], point[4])
    return zero_unless(point[3], moved)


@triton.jit
def zero_unless(keep: tl.tensor, a: tl.tuple) -> tl.tuple:
    return (
        tl.where(keep, a[0], 0.0),
        tl.where(keep, a[1], 0.0),
        tl.where(keep, a[2], 0.0),
        a[3],
        tl.where(keep, a[4], 0.0),
    )


@triton.jit
def minus(a: tl.tuple, b: tl.tuple) -> tl.tuple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] & b[3], (a[4] + b[4]) * 0.5


@triton.jit
def dot(a: tl.tuple, b: tl.tuple) -> tl.tensor:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@triton.jit
def cross(a: tl.tuple, b: tl.tuple) -> tl.tuple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@triton.jit
def norm(a: tl.tuple) -> tl.tensor:
    return tl.sqrt(dot(a, a))

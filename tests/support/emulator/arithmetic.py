"""Instructions that compute on registers. Those that a GPU approximates, such as `ex2.approx`, are exact here."""

import functools

import numpy as np

from tests.support.emulator.blocks import side_by_side
from tests.support.emulator.ptx import TYPES


def _divide(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def _fused_multiply_add(a, b, c):
    return (a.astype(np.float64) * b + c).astype(a.dtype)


_ELEMENTWISE = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": _divide, "rem": np.fmod},
    **{"mad": lambda a, b, c: a * b + c, "fma": _fused_multiply_add, "neg": np.negative, "abs": np.abs},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "not": np.invert},
    **{"rcp": np.reciprocal, "sqrt": np.sqrt, "ex2": np.exp2, "min": np.fmin, "max": np.fmax},
}
_KEEPING_NAN = {"min": np.minimum, "max": np.maximum}
_FLOPS = {"add": 1, "sub": 1, "mul": 1, "div": 1, "fma": 2}
_UNSUPPORTED = {"sat", "relu", "cc", "rz", "rm", "rp", "rni", "rmi", "rpi"}
_ORDERED = {
    **{"eq": np.equal, "ne": lambda a, b: (a < b) | (a > b), "lt": np.less, "le": np.less_equal},
    **{"gt": np.greater, "ge": np.greater_equal, "nan": lambda a, b: (a != a) | (b != b)},
    "num": lambda a, b: (a == a) & (b == b),
}


def _require_plain(instruction):
    if not _UNSUPPORTED.isdisjoint(instruction.modifiers):
        raise NotImplementedError("an unknown modifier")


def _elementwise(blocks, instruction):
    _require_plain(instruction)
    name, kind, (target, *sources) = instruction.name, instruction.type, instruction.operands
    if instruction.modifiers[0] in ("wide", "hi"):
        return _wide_product(blocks, instruction)
    function = (_KEEPING_NAN if "NaN" in instruction.modifiers else _ELEMENTWISE)[name]
    values = [blocks.get(source, kind) for source in sources]
    if kind[0] == "f":
        blocks.counts.scalar_flops += _FLOPS.get(name, 0) * blocks.count_running() * (2 if kind == "f16x2" else 1)
    if kind == "f16x2":
        pairs = function(*(value[..., None].view(np.float16) for value in values))
        return blocks.put(target, pairs.view(np.uint32)[..., 0])
    blocks.put(target, functools.reduce(function, values) if name in _KEEPING_NAN else function(*values))


def _wide_product(blocks, instruction):
    kind, (target, a, b, *addend) = instruction.type, instruction.operands
    bits = int(kind[1:])
    wide = f"{kind[0]}{2 * bits}"
    product = blocks.get(a, kind).astype(TYPES[wide]) * blocks.get(b, kind).astype(TYPES[wide])
    if instruction.modifiers[0] == "hi":
        product, wide = (product >> bits).astype(TYPES[kind]), kind
    blocks.put(target, product + blocks.get(addend[0], wide) if addend else product)


def _move(blocks, instruction):
    kind, (target, source) = instruction.type, instruction.operands
    if isinstance(target, list):
        parts = blocks.get(source, kind)[..., None].view(f"u{TYPES[kind].itemsize // len(target)}")
        for index, register in enumerate(target):
            blocks.put(register, parts[..., index])
    elif isinstance(source, list):
        parts = [blocks.get(part, f"b{8 * TYPES[kind].itemsize // len(source)}") for part in source]
        blocks.put(target, side_by_side(parts).view(TYPES[kind])[..., 0])
    else:
        blocks.put(target, blocks.get(source, kind))


def _convert(blocks, instruction):
    _require_plain(instruction)
    (*_, wanted, kind), (target, *sources) = instruction.modifiers, instruction.operands
    values = [blocks.get(source, kind) for source in sources]
    if wanted == "f16x2":  # The first source is the upper half.
        blocks.put(target, side_by_side(values[::-1]).astype(np.float16).view(np.uint32)[..., 0])
    else:
        blocks.put_extended(target, values[0].astype(TYPES[wanted]))


def _compare(blocks, instruction):
    (test, *_, kind), (target, *sources) = instruction.modifiers, instruction.operands
    if len(sources) != 2 or kind == "f16x2":
        raise NotImplementedError("a compound comparison")
    a, b = (blocks.get(source, kind) for source in sources)
    # The tests that end in `u`, for unordered, also hold if either side is NaN.
    blocks.put(target, _ORDERED[test](a, b) if test in _ORDERED else _ORDERED[test[:2]](a, b) | _ORDERED["nan"](a, b))


def _select(blocks, instruction):
    kind, (target, a, b, predicate) = instruction.type, instruction.operands
    blocks.put(target, np.where(blocks.get(predicate, "pred"), blocks.get(a, kind), blocks.get(b, kind)))


def _shift(blocks, instruction):
    """NumPy, like PTX, shifts every bit out when the amount is the width or more."""
    target, source, amount = instruction.operands
    value = blocks.get(source, instruction.type)
    amount = np.minimum(blocks.get(amount, "u32"), 64).astype(value.dtype)
    blocks.put(target, value << amount if instruction.name == "shl" else value >> amount)


def _funnel_shift(blocks, instruction):
    (direction, mode, _), (target, low, high, amount) = instruction.modifiers, instruction.operands
    both = side_by_side([blocks.get(low, "b32"), blocks.get(high, "b32")]).view(np.uint64)[..., 0]
    amount = blocks.get(amount, "u32") & 31 if mode == "wrap" else np.minimum(blocks.get(amount, "u32"), 32)
    blocks.put(target, (both << amount >> 32 if direction == "l" else both >> amount).astype(np.uint32))


def _extract_bits(blocks, instruction):
    target, source, position, length = instruction.operands
    value = blocks.get(source, instruction.type)
    bits = 8 * value.itemsize
    blocks.put(target, value << (bits - position - length) >> (bits - length))


def _insert_bits(blocks, instruction):
    kind, (target, field, base, position, length) = instruction.type, instruction.operands
    chosen = blocks.get(((1 << length) - 1) << position, kind)
    blocks.put(target, blocks.get(base, kind) & ~chosen | blocks.get(field, kind) << position & chosen)


def _permute_bytes(blocks, instruction):
    if len(instruction.modifiers) > 1:
        raise NotImplementedError("an unknown modifier")
    target, low, high, selector = instruction.operands
    source = side_by_side([blocks.get(low, "b32"), blocks.get(high, "b32")]).view(np.uint8)
    choices = blocks.get(selector, "b32")[..., None] >> np.arange(0, 16, 4) & 15
    chosen = source.take(choices[0, 0] & 7, 2) if choices.size == 4 else np.take_along_axis(source, choices & 7, 2)
    signs = (chosen >> 7) * np.uint8(255)
    blocks.put(target, np.ascontiguousarray(np.where(choices & 8, signs, chosen)).view(np.uint32)[..., 0])


def _truth_table(blocks, instruction):
    target, *sources, table = instruction.operands
    a, b, c = (blocks.get(source, "b32") for source in sources)
    terms = [
        (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c) for row in range(8) if table >> row & 1
    ]
    blocks.put(target, functools.reduce(np.bitwise_or, terms))


def _shuffle(blocks, instruction):
    mode, (target, source, lane, clamp, _) = instruction.modifiers[1], instruction.operands
    if mode not in ("bfly", "idx") or clamp != 31:
        raise NotImplementedError("a shuffle within part of a warp")
    lane = blocks.get(lane, "u32") & 31
    origins = blocks.thread ^ lane if mode == "bfly" else blocks.thread // 32 * 32 + lane
    blocks.put(target, np.take_along_axis(blocks.each_thread(blocks.get(source, "b32")), origins, 1))


def _reduce_warp(blocks, instruction):
    (_, operation, kind), (target, source, _) = instruction.modifiers, instruction.operands
    values = blocks.each_thread(blocks.get(source, kind))
    reduced = _ELEMENTWISE[operation].reduce(values.reshape(len(values), -1, 32), 2, values.dtype)
    blocks.put(target, reduced.repeat(32, 1))


HANDLERS = dict.fromkeys(_ELEMENTWISE, _elementwise) | {
    **{"mov": _move, "cvta": _move, "cvt": _convert, "setp": _compare, "selp": _select},
    **{"shl": _shift, "shr": _shift, "shf": _funnel_shift, "bfe": _extract_bits, "bfi": _insert_bits},
    **{"prmt": _permute_bytes, "lop3": _truth_table, "shfl": _shuffle, "redux": _reduce_warp},
}

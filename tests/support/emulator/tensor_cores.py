"""FP16 matrix products with FP32 sums: a warp's `mma`, and Hopper's `wgmma`, which takes four warps.

Across a warp, an operand's register is an 8 x 8 matrix of FP16. Lane 4i + j has columns 2j and 2j + 1 of row i.
A result's matrix is laid out in the same way, in two FP32 registers.
"""

import numpy as np

_WARPGROUP = 128
_SWIZZLE_BYTES = (16, 128, 64, 32)
"""By a descriptor's top two bits. 16 is no swizzle."""
_AS_FLOAT = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
"""Looking FP16 values up is quicker than NumPy's conversion."""


def _fragment(blocks, registers, rows):
    """[block, warp, rows, 16], from registers that go down the rows first."""
    values = [blocks.registers.get(register) for register in registers]
    known, fragment = blocks.fragments.get(key := tuple(registers), ((), None))
    if fragment is None or any(old is not new for old, new in zip(known, values, strict=True)):
        count, warps = blocks.shape[0], blocks.shape[1] // 32
        packed = np.empty((count, warps, rows, 8), np.uint32)
        for index, register in enumerate(registers):
            column, row = divmod(index, rows // 8)
            matrix = blocks.each_thread(blocks.get(register, "b32")).reshape(-1, warps, 8, 4)
            packed[:, :, 8 * row : 8 * row + 8, 4 * column : 4 * column + 4] = matrix
        fragment = _AS_FLOAT.take(packed.view(np.uint16))
        blocks.fragments[key] = values, fragment
    return fragment


def _accumulate(blocks, product, targets, addends):
    """`product` is [block, warp, 16, columns]. Each 8 columns fill four registers."""
    count, warps, _, columns = product.shape
    by_register = product.reshape(count, warps, 2, 8, columns // 8, 4, 2).transpose(4, 2, 6, 0, 1, 3, 5)
    for target, part, addend in zip(targets, by_register.reshape(-1, *blocks.shape), addends, strict=True):
        blocks.put(target, part + addend)
    blocks.counts.tensor_flops += 2 * 16 * 16 * columns * blocks.count_running() // 32


def _warp_product(blocks, instruction):
    if instruction.modifiers[2:] != ("m16n8k16", "row", "col", "f32", "f16", "f16", "f32"):
        raise NotImplementedError("an unknown shape or type")
    targets, a, b, addends = instruction.operands
    product = _fragment(blocks, a, 16) @ _fragment(blocks, b, 8).swapaxes(2, 3)
    _accumulate(blocks, product, targets, [blocks.get(addend, "f32") for addend in addends])


def _described(blocks, descriptor, rows, transposed):
    """[block, warpgroup, rows, 16] from shared memory, as "Matrix Descriptor Format" in the PTX manual lays it out."""
    running = blocks.running()[::_WARPGROUP]
    descriptors = blocks.in_every_block(blocks.get(descriptor, "s64"))[::_WARPGROUP][running, None, None]
    start, leading, stride = ((descriptors >> position & 0x3FFF) << 4 for position in (0, 16, 32))
    width, row, column = _SWIZZLE_BYTES[descriptors.flat[0] >> 62 & 3], np.arange(rows)[:, None], np.arange(16)
    if not transposed:
        along = 2 * column if width > 16 else column // 8 * leading + column % 8 * 2
        addresses = start + row // 8 * stride + row % 8 * width + along
    elif width > 16:
        addresses = start + 2 * row // width * leading + 2 * row % width + column % 8 * width + column // 8 * stride
    else:
        addresses = start + row // 8 * stride + row % 8 * 2 + column % 8 * 16 + column // 8 * leading
    addresses ^= (addresses >> 7 & (width // 16 - 1)) << 4
    values = np.zeros((blocks.shape[0], len(running), rows, 16), np.float32)
    values[:, running] = _AS_FLOAT.take(blocks.shared.begin_async_read(addresses).view(np.uint16))
    blocks.products[-1].append(addresses)
    return values


def _warpgroup_product(blocks, instruction):
    step = instruction.modifiers[0]
    if step == "commit_group":
        blocks.products.append([])
    elif step == "wait_group":
        while len(blocks.products) > instruction.operands[0] + 1:
            for addresses in blocks.products.pop(0):
                blocks.shared.end_async_read(addresses, blocks.shape[1] > _WARPGROUP)
    elif step == "mma_async" and blocks.running().any():
        targets, a, b, accumulates, *scales_and_transposes = instruction.operands
        if instruction.modifiers[-3:] != ("f32", "f16", "f16") or scales_and_transposes[:2] != [1, 1]:
            raise NotImplementedError("an unknown type or scale")
        for descriptor in [b] if isinstance(a, list) else [a, b]:  # Blocks must part ways before anything is read.
            blocks.in_every_block(blocks.get(descriptor, "s64"))
        if isinstance(a, list):
            left = _fragment(blocks, a, 16).reshape(blocks.shape[0], -1, 64, 16)
        else:
            left = _described(blocks, a, 64, scales_and_transposes[2])
        product = left @ _described(blocks, b, 2 * len(targets), scales_and_transposes[-1]).swapaxes(2, 3)
        keep = blocks.get(accumulates, "pred")
        addends = [np.where(keep, blocks.get(target, "f32"), np.float32(0)) for target in targets]
        _accumulate(blocks, product.reshape(blocks.shape[0], -1, 16, 2 * len(targets)), targets, addends)


HANDLERS = {"mma": _warp_product, "wgmma": _warpgroup_product}

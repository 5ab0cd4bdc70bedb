"""Instructions that move data to and from memory, and the barriers that order them."""

import numpy as np

from tests.support.emulator.blocks import side_by_side
from tests.support.emulator.memory import Fault
from tests.support.emulator.ptx import TYPES

_HALVES = TYPES["b16"]


def _global_addresses(blocks, address, mask):
    """Those of the threads that `mask` chooses, their warps, and the mask at its full size."""
    mask = np.broadcast_to(True if mask is None else mask, blocks.shape)
    addresses = np.broadcast_to(blocks.get(address.base, "s64"), blocks.shape)[mask] + address.offset
    return addresses, np.broadcast_to(blocks.warp, blocks.shape)[mask], mask


def _read_global(blocks, address, dtype, count, mask):
    """[block, thread, count], with zeros for the threads that do not read."""
    addresses, warps, mask = _global_addresses(blocks, address, mask)
    values = np.zeros((mask.size, count), dtype)
    if len(addresses):
        rows, chosen = blocks.memory.rows(addresses, dtype, count)
        if blocks.global_races.stores:
            blocks.global_races.check_load(addresses, dtype.itemsize * count, warps)
        whole = f"V{dtype.itemsize * count}"
        values.view(whole)[mask.ravel(), 0] = rows.view(whole)[chosen, 0]
        blocks.counts.requested_bytes += len(addresses) * count * dtype.itemsize
    return values.reshape(*blocks.shape, count)


def _shared_addresses(blocks, address, threads):
    return blocks.in_every_block(blocks.get(address.base, "s32"))[threads].astype(np.int64) + address.offset


def _space(instruction):
    return next(name for name in instruction.modifiers if name.startswith(("param", "global", "shared")))


def _load(blocks, instruction):
    dtype, (targets, address) = TYPES[instruction.type], instruction.operands
    targets, space = targets if isinstance(targets, list) else [targets], _space(instruction)
    if space.startswith("param"):
        return blocks.put_extended(targets[0], blocks.get(blocks.arguments[address.base], instruction.type))
    if space == "global":
        values = _read_global(blocks, address, dtype, len(targets), blocks.mask)
    else:
        threads, values = blocks.running(), np.zeros((*blocks.shape, len(targets)), dtype)
        addresses = _shared_addresses(blocks, address, threads)
        values[:, threads] = blocks.shared.read(addresses, dtype, len(targets), blocks.warp[threads])
    for index, target in enumerate(targets):
        blocks.put_extended(target, values[..., index])


def _store(blocks, instruction):
    address, sources = instruction.operands
    sources = sources if isinstance(sources, list) else [sources]
    values = side_by_side([blocks.get(source, instruction.type) for source in sources])
    values = np.broadcast_to(values, (*blocks.shape, len(sources)))
    if _space(instruction) != "global":
        threads = blocks.running()
        addresses = _shared_addresses(blocks, address, threads)
        return blocks.shared.write(addresses, values[:, threads], blocks.warp[threads])
    addresses, warps, mask = _global_addresses(blocks, address, blocks.mask)
    if len(addresses):
        rows, chosen = blocks.memory.rows(addresses, values.dtype, len(sources))
        rows[chosen] = values[mask]
        blocks.global_races.note_store(addresses, rows[0].nbytes, warps)
        blocks.counts.requested_bytes += len(addresses) * rows[0].nbytes


def _copy_async(blocks, instruction):
    """The copy lands as late as it may, and its target is NaN until then, so a missing wait spoils the result."""
    if instruction.modifiers[1] == "commit_group":
        blocks.copies.append([])
    elif instruction.modifiers[1] == "wait_group":
        while len(blocks.copies) > instruction.operands[0] + 1:
            for addresses, values, warps in blocks.copies.pop(0):
                blocks.shared.write(addresses, values, warps)
    else:
        (target, source, size, *limit), threads = instruction.operands, blocks.running()
        addresses, warps = _shared_addresses(blocks, target, threads), blocks.warp[threads]
        wanted = blocks.get(limit[0] if limit else size, "u32")
        if (wanted % size).any():
            raise NotImplementedError("a partial copy")
        values = _read_global(blocks, source, TYPES["b32"], size // 4, (wanted > 0) & threads)
        values = values if blocks.mask is None else values[:, threads]
        blocks.shared.write(addresses, np.full_like(values, 0xFFFF_FFFF), warps)
        blocks.copies[-1].append((addresses, values, warps))


def _matrix_rows(blocks, address, matrices):
    """Lane 8i + j of each warp gives the address of row j of matrix i. A register holds one 8 x 8 matrix."""
    running = blocks.running()
    if (running.reshape(-1, 32) != running[::32, None]).any():
        raise Fault("part of a warp runs an instruction that needs all of it")
    threads = running & (blocks.thread % 32 < 8 * matrices)
    return _shared_addresses(blocks, address, threads), blocks.warp[threads], running[::32]


def _load_matrices(blocks, instruction):
    targets, address = instruction.operands
    addresses, warps, running = _matrix_rows(blocks, address, len(targets))
    matrices = blocks.shared.read(addresses, _HALVES, 8, warps).reshape(blocks.shape[0], -1, len(targets), 8, 8)
    if not running.all():
        matrices = matrices[:, np.maximum(running.cumsum() - 1, 0)]  # The idle warps' values are not kept.
    matrices = matrices.swapaxes(3, 4) if "trans" in instruction.modifiers else matrices
    for index, target in enumerate(targets):
        blocks.put(target, np.ascontiguousarray(matrices[:, :, index]).view(np.uint32).reshape(blocks.shape))


def _store_matrices(blocks, instruction):
    address, sources = instruction.operands
    addresses, warps, running = _matrix_rows(blocks, address, len(sources))
    registers = [np.broadcast_to(blocks.get(source, "b32"), blocks.shape) for source in sources]
    matrices = np.stack([values.reshape(blocks.shape[0], -1, 8, 4) for values in registers], 2)
    matrices = np.ascontiguousarray(matrices[:, running]).view(_HALVES)
    matrices = matrices.swapaxes(3, 4) if "trans" in instruction.modifiers else matrices
    blocks.shared.write(addresses, matrices.reshape(blocks.shape[0], -1, 8), warps)


def _barrier(blocks, instruction):
    if "warp" in instruction.modifiers:
        return  # A warp's lanes always run in step here.
    running = blocks.running()
    if running.all():
        blocks.shared.barrier()
        blocks.global_races.stores.clear()
    elif running.any():
        raise Fault("only some of a block's threads reach a barrier")


HANDLERS = {
    **{"ld": _load, "st": _store, "cp": _copy_async, "ldmatrix": _load_matrices, "stmatrix": _store_matrices},
    **{"bar": _barrier, "barrier": _barrier, "fence": lambda blocks, instruction: None},
}

"""Thread blocks that run in lock step: their registers and their control flow.

A register is an array that broadcasts to [block, thread], so what is the same in every block is computed once. Blocks
stay together while they take the same branches and use the same shared addresses, and are split up when they don't.
"""

import copy
import functools
from dataclasses import astuple, dataclass

import numpy as np

from tests.support.emulator.memory import Fault, GlobalRaces, SharedMemory
from tests.support.emulator.ptx import TYPES

_BITS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


@dataclass
class Counts:
    tensor_flops: int = 0
    """On the tensor cores, padding included. A multiply-add is two."""
    scalar_flops: int = 0
    """Every other floating-point addition, subtraction, product and division."""
    requested_bytes: int = 0
    """What threads load from and store to global memory, before any cache."""
    warp_instructions: int = 0

    @property
    def flops(self):
        return self.tensor_flops + self.scalar_flops

    def __add__(self, other):
        return Counts(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


class _Diverged(Exception):
    """Raised before an instruction has any effect. Its argument has a row for each block: equal rows stay together."""


class Blocks:
    def __init__(self, kernel, grid, indices, shared_bytes, arguments, memory, counts):
        self.kernel, self.memory, self.counts = kernel, memory, counts
        self.arguments = dict(zip(kernel.parameters, arguments, strict=True))
        self.shape = (len(indices), kernel.threads)
        self.shared, self.global_races = SharedMemory(len(indices), shared_bytes), GlobalRaces()
        self.thread = np.arange(kernel.threads)
        self.warp = (self.thread // 32).astype(np.int8)
        position = np.unravel_index(indices[:, None], grid[::-1])
        special = dict(zip(("%ctaid.z", "%ctaid.y", "%ctaid.x"), position, strict=True))
        special |= {"%tid.x": self.thread[None], "%laneid": self.thread[None] % 32}
        self.registers = {name: values.astype(np.uint32) for name, values in special.items()}
        self.copies, self.products = [[]], [[]]
        """Groups of unfinished `cp.async` and `wgmma` instructions. The last group has not been committed."""
        self.fragments = {}
        """Operands of `mma` that have been unpacked, since each serves several instructions."""
        self.mask = None
        """Which threads run the current instruction, or None for all."""
        self._waiting = {0: np.ones(kernel.threads, bool)}

    def get(self, operand, kind):
        dtype = TYPES[kind]
        if isinstance(operand, int):
            return _constant(operand, dtype)
        value = self.registers.get(operand)
        if value is None:
            if operand[0] == "!":
                return ~self.get(operand[1:], kind)
            if operand[0] == "%" and not operand[-1].isdigit():
                raise NotImplementedError(f"the special register {operand}")
            return _constant(-1, dtype)  # Never written.
        return (value if value.itemsize == dtype.itemsize else value.astype(_BITS[dtype.itemsize])).view(dtype)

    def put(self, register, value):
        value = value.view(_BITS[value.itemsize])
        if self.mask is not None and register in self.registers:
            value = np.where(self.mask, value, self.registers[register])
        self.registers[register] = value

    def put_extended(self, register, value):
        """Loads and conversions may write a register that is wider than their type."""
        size = self.kernel.register_bytes.get(register.rstrip("0123456789"), 0)
        self.put(register, value.astype(f"{value.dtype.kind}{size}") if size > value.itemsize else value)

    def each_thread(self, value):
        """[1 or block, thread]"""
        return value if value.shape[1] > 1 else value.repeat(self.shape[1], 1)

    def in_every_block(self, value):
        """[thread], for a value that blocks must agree on to stay together."""
        if len(value) > 1 and (value != value[0]).any():
            raise _Diverged(value)
        return self.each_thread(value[:1])[0]

    def running(self):
        """Which threads run this instruction, in every block alike."""
        return np.ones(self.shape[1], bool) if self.mask is None else self.in_every_block(self.mask)

    def count_running(self):
        total = self.shape[0] * self.shape[1]
        return total if self.mask is None else int(self.mask.sum()) * (total // self.mask.size)

    def run(self, handlers):
        """Run to the end and return nothing, or stop where the blocks part ways and return the parts."""
        instructions, warps = self.kernel.instructions, self.shape[0] * self.shape[1] // 32
        while self._waiting:
            # The threads that are furthest behind go first, so those that took different branches meet again.
            counter = min(self._waiting)
            active = self._waiting.pop(counter)
            mask = None if active.all() else active[None]
            while counter not in self._waiting:
                instruction, self.mask = instructions[counter], mask
                if instruction.guard:
                    guard = self.get(instruction.guard, "pred")
                    self.mask = guard & mask if mask is not None else None if guard.all() else guard
                try:
                    if instruction.name in ("bra", "ret"):
                        self._branch(instruction, counter, active)
                        break
                    if instruction.name not in handlers:
                        raise NotImplementedError("an unknown instruction")
                    handlers[instruction.name](self, instruction)
                except _Diverged as diverged:
                    self._wait_at(counter, active)
                    return self._split(diverged.args[0])
                except (Fault, NotImplementedError) as error:
                    raise type(error)(f"{error}, in {self.kernel.name} at `{instruction.text[:200]}`") from None
                self.counts.warp_instructions += warps
                counter += 1
            else:
                self._wait_at(counter, active)
        return []

    def _branch(self, instruction, counter, active):
        taken = self.running()
        self._wait_at(counter + 1, active & ~taken)
        if instruction.name == "bra":
            self._wait_at(self.kernel.labels[instruction.operands[0]], taken)

    def _wait_at(self, counter, threads):
        if threads.any():
            self._waiting[counter] = threads | self._waiting.get(counter, False)

    def _split(self, rows):
        _, kinds = np.unique(rows, axis=0, return_inverse=True)
        return [self._part(kinds.ravel() == kind) for kind in range(kinds.max() + 1)]

    def _part(self, chosen):
        def select(value):
            return value[chosen] if len(value) > 1 else value

        part = copy.copy(self)
        part.shape, part.shared = (int(chosen.sum()), self.shape[1]), self.shared.of_blocks(chosen)
        part.registers = {name: select(value) for name, value in self.registers.items()}
        part.copies = [[(at, select(values), warps) for at, values, warps in group] for group in self.copies]
        part.products, part.fragments = [list(group) for group in self.products], {}
        part.global_races, part._waiting = GlobalRaces(self.global_races.stores), dict(self._waiting)
        return part


def side_by_side(values):
    """Registers' values along a new last axis."""
    shape = max(len(value) for value in values), max(value.shape[1] for value in values)
    joined = np.empty((*shape, len(values)), values[0].dtype)
    for index, value in enumerate(values):
        joined[..., index] = value
    return joined


@functools.cache
def _constant(bits, dtype):
    if dtype.kind == "b":
        return np.full((1, 1), bits != 0)
    return np.full((1, 1), bits % (1 << 8 * dtype.itemsize), _BITS[dtype.itemsize]).view(dtype)

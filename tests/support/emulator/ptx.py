"""Parsing a PTX file that holds one kernel."""

import functools
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

TYPES = {
    f"{letter}{8 * size}": np.dtype(f"{kind}{size}")
    for letter, kind in zip("busf", "uuif", strict=True)
    for size in (1, 2, 4, 8)
    if (kind, size) != ("f", 1)
} | {"pred": np.dtype(bool), "f16x2": np.dtype("u4")}
SHARED_BASE = 1024
"""Where a block's shared memory starts. The driver keeps the first kilobyte."""

_LABEL_OR_BRACE = re.compile(r"(?:([\w$]+):(?!:)|[{}])\s*")
_INSTRUCTION = re.compile(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", re.DOTALL)
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]|[^,\s][^,]*")


class Address(NamedTuple):
    base: str | int
    offset: int


class Instruction(NamedTuple):
    guard: str | None
    """The predicate that says which threads run it."""
    name: str
    modifiers: tuple[str, ...]
    operands: tuple
    """A register is its name, a constant is its bits, and a vector is a list."""
    text: str

    @property
    def type(self):
        return self.modifiers[-1]


@dataclass(frozen=True)
class Kernel:
    name: str
    version: int
    """Of the instruction set: 85 for 8.5."""
    target: str
    threads: int
    parameters: dict[str, np.dtype]
    register_bytes: dict[str, int]
    """By a register's name without its number."""
    instructions: list[Instruction]
    labels: dict[str, int]


@functools.lru_cache(256)
def parse(text):
    text = re.sub(r"//.*", "", text)
    head, body = re.split(r"^\{", text, maxsplit=1, flags=re.MULTILINE)
    instructions, labels = [], {}
    for statement in body.split(".section")[0].split(";"):
        statement = statement.strip()
        while prefix := _LABEL_OR_BRACE.match(statement):
            if prefix[1]:
                labels[prefix[1]] = len(instructions)
            statement = statement[prefix.end() :]
        if statement and not statement.startswith("."):
            guard, opcode, operands = _INSTRUCTION.match(statement).groups()
            name, *modifiers = opcode.split(".")
            parsed = tuple(map(_operand, _OPERAND.findall(operands)))
            instructions.append(Instruction(guard, name, tuple(modifiers), parsed, statement))
    return Kernel(
        name=re.search(r"\.entry (\w+)", head)[1],
        version=int("".join(re.search(r"\.version (\d+)\.(\d)", head).groups())),
        target=re.search(r"\.target (\w+)", head)[1],
        threads=int(re.search(r"\.reqntid (\d+)", head)[1]),
        parameters={name: TYPES[kind] for kind, name in re.findall(r"\.param \.(\w+).* (\w+_param_\d+)", head)},
        register_bytes={name: TYPES[kind].itemsize for kind, name in re.findall(r"\.reg \.(\w+)\s+(%\w+)<", body)},
        instructions=instructions,
        labels=labels,
    )


@functools.cache
def _operand(text):
    text = text.strip()
    if text[0] == "{":
        return [_operand(part) for part in text[1:-1].split(",")]
    if text[0] == "[":
        base, *offsets = map(_operand, text[1:-1].split("+"))
        return Address(base, sum(offsets))
    if text.startswith("global_smem"):
        return SHARED_BASE + sum(map(_operand, text.split("+")[1:]))
    if text[:2] in ("0f", "0d"):
        return int(text[2:], 16)
    return int(text.rstrip("U"), 0) if text[0] in "-0123456789" else text

"""How the kernels split their work into blocks. The tables are data, in `tables/`."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import yaml

from edgegcn import records
from edgegcn.errors import InputError, blaming

_TABLES = Path(__file__).with_name("tables")
KERNELS = ("similarity", "graph_conv", "temporal_conv", "frame_graphs", "frame_chain")
"""Those that have a choice of tiles."""
_SIDES, _FEW = (16, 32, 64, 128, 256, 512, 1024), (1, 2, 4, 8, 16, 32)
_ALLOWED: dict[str, Sequence[int]] = {
    **dict.fromkeys(("rows", "inputs", "outputs"), _SIDES),
    **{"warps": _FEW[:5], "stages": range(1, 9), "subsets": (1, 3), "steps": _FEW},
    **{"joints": (0, 16, 32, 64), "phases": _FEW[:3]},
}


@dataclass(frozen=True)
class Tile:
    """Any tile serves any layer, which takes the largest powers of two within it that divide its own sizes."""

    rows: int
    inputs: int
    outputs: int
    warps: int = 4
    stages: int = 3
    subsets: int = 1
    """For `similarity`: how many a block takes, in one pass over the input."""
    steps: int = 1
    """For `similarity`: the fewest tiles of rows that a block takes. If that is all of them, a launch is saved."""
    joints: int = 0
    """For `graph_conv`: above 0, aggregate before projecting, for this many joints a block."""
    phases: int = 1
    """For `temporal_conv`: how many successive frames share their reads."""

    def __post_init__(self) -> None:
        for name, value in self.settings().items():
            if value not in _ALLOWED[name]:
                raise InputError(f"expected a tile's {name} to be one of {list(_ALLOWED[name])}, got {value}")

    def settings(self) -> dict[str, int]:
        """Without those that have their usual value."""
        usual = {field.name: field.default for field in fields(self)}
        return {name: value for name, value in asdict(self).items() if value != usual[name]}


@dataclass(frozen=True)
class Tiles:
    defaults: dict[str, tuple[Tile, ...]]
    """By kernel. A layer takes the first that suits it, or else the last."""
    candidates: dict[str, tuple[Tile, ...]]
    """By kernel: what tuning tries."""
    tuned: dict[str, Tile]
    """By layer: what tuning found."""

    def __post_init__(self) -> None:
        for kernel in (*self.defaults, *self.candidates):
            records.require_known("kernel", kernel, KERNELS)

    def defaults_for(self, kernel: str) -> tuple[Tile, ...]:
        """A kernel that this table has no default for takes the general table's."""
        return self.defaults.get(kernel) or built_in(None).defaults[kernel]

    def candidates_for(self, kernel: str) -> tuple[Tile, ...]:
        """Every tile that tuning tries, with the defaults. They too can come from the general table."""
        table = self if self.defaults.get(kernel) else built_in(None)
        return (*table.candidates.get(kernel, ()), *table.defaults[kernel])

    def with_tuned(self, tuned: Mapping[str, Tile]) -> "Tiles":
        return replace(self, tuned={**self.tuned, **tuned})

    def as_yaml(self, comment: str) -> str:
        lists = {"defaults": self.defaults, "candidates": self.candidates}
        table: dict[str, object] = {
            part: {kernel: [tile.settings() for tile in tiles] for kernel, tiles in by_kernel.items()}
            for part, by_kernel in lists.items()
        }
        table["tuned"] = {layer: tile.settings() for layer, tile in self.tuned.items()}
        return f"# {comment}\n" + yaml.safe_dump(table, sort_keys=False, default_flow_style=None, width=math.inf)


def read_tiles(path: Path) -> Tiles:
    table = records.read_yaml(path)
    with blaming(path):
        return records.parse(Tiles, table, "tiles")


@functools.cache
def built_in(sm: int | None) -> Tiles:
    """The architecture's own table if it has one, and otherwise the general table."""
    own = _TABLES / f"sm_{sm}.yaml"
    return read_tiles(own if own.exists() else _TABLES / "other.yaml")

"""The distinct layers of a program that have a choice of tiles, and each one's choices."""

from collections import Counter
from dataclasses import dataclass

from edgegcn.export import launches
from edgegcn.export.fused_plan import variant_of
from edgegcn.export.program import Program
from edgegcn.kernels.compiler import Variant
from edgegcn.kernels.tiles import Tile, Tiles


@dataclass(frozen=True)
class Layer(launches.Layer):
    slots: int = 1
    """The persons in a clip."""
    count: int = 1
    """How many of the program's layers are like it."""

    def choices(self, tiles: Tiles) -> dict[Tile | None, tuple[Variant, ...]]:
        """The table's own choice first, then each tile that gives this layer other code."""
        distinct: dict[tuple[Variant, ...], Tile | None] = {}
        for tile in (None, *tiles.candidates_for(self.kernel)):
            distinct.setdefault(tuple(map(variant_of, self.calls(tiles, tile)[0])), tile)
        return {tile: variants for variants, tile in distinct.items()}


def layers_of(program: Program, tiles: Tiles) -> list[Layer]:
    """Roughly the costliest first, so that they are the ones tuned if time runs out."""
    layers = [layer for layer in launches.program_layers(program, tiles) if layer.kernel != "frame_graphs"]
    counts = Counter(layer.name for layer in layers)
    distinct = {x.name: Layer(**vars(x), slots=program.config.persons, count=counts[x.name]) for x in layers}
    return sorted(distinct.values(), key=lambda layer: -layer.count * layer.cost)

"""The list of compiled candidates, which export writes and tuning reads."""

from dataclasses import dataclass, replace
from typing import Literal

from edgegcn.errors import InputError
from edgegcn.kernels.tiles import Tile, Tiles
from edgegcn.runtime.gpu import Gpu
from edgegcn.storage import SealedFolder

LIST = "candidates.json"


@dataclass(frozen=True)
class Array:
    """One person's part of a layer's input or output."""

    shape: tuple[int, ...]
    dtype: Literal["float16", "float32"]


@dataclass(frozen=True)
class Candidate:
    tile: Tile | None
    """None is the table's own choice, which comes first."""
    plan: str = ""
    """The launch plan of this layer alone. Its first scratch buffers are the layer's inputs, and then its output."""
    fault: str = ""
    """Why there is no plan."""


@dataclass(frozen=True)
class LayerCandidates:
    name: str
    count: int
    """How many of the model's layers are like it."""
    inputs: tuple[Array, ...]
    output: Array
    candidates: tuple[Candidate, ...]
    """Empty if time ran out before they were compiled."""
    folder: str = ""
    """What the plans' paths start from, within the bundle. With early exit, each stage has its own."""


@dataclass(frozen=True)
class Candidates:
    sm: int
    persons: int
    """In a clip."""
    tiles: Tiles
    layers: tuple[LayerCandidates, ...]
    """Roughly the costliest first, so that they are the ones tuned if time runs out."""


def candidates_folder(sm: int) -> str:
    """Where an architecture's candidates are, within a bundle or a stage."""
    return f"fused/sm_{sm}/candidates"


def read_candidates(bundle: SealedFolder, gpu: Gpu) -> Candidates:
    """A bundle's candidates for `gpu`, from every stage. Raises `InputError` if it has none."""
    ending = f"{candidates_folder(gpu.sm)}/{LIST}"
    lists = {
        name.removesuffix(ending): bundle.record(Candidates, name) for name in bundle.checksums if name.endswith(ending)
    }
    if not lists:
        raise InputError(
            f"{bundle.path} has no candidates for {gpu.name}: export it with --candidates --target sm_{gpu.sm}"
        )
    layers = {layer.name: replace(layer, folder=folder) for folder, found in lists.items() for layer in found.layers}
    return replace(next(iter(lists.values())), layers=tuple(layers.values()))

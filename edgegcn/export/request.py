"""What an export is asked for: its back ends and targets, from arguments or from a recipe."""

from dataclasses import dataclass
from pathlib import Path

from edgegcn import records
from edgegcn.errors import BackendError, InputError, UnavailableError
from edgegcn.kernels.architectures import ARCHITECTURES
from edgegcn.kernels.tiles import Tiles, read_tiles
from edgegcn.runtime.backends import BACKENDS
from edgegcn.runtime.gpu import Gpu

_TURING = 75
"""TensorRT runs there, and our kernels do not."""
_GPU_TARGETS = {"jetson-orin": 87, "jetson-thor": 110} | {f"sm_{sm}": sm for sm in (_TURING, *ARCHITECTURES)}


@dataclass(frozen=True)
class Request:
    backends: tuple[str, ...] = ()
    """By default `onnxruntime`, and `fused` if a target has a GPU that it runs on."""
    targets: tuple[str, ...] = ("host",)
    engine_batch: int = 16
    """The most clips that a TensorRT engine takes at once. Its workspace grows with this."""
    early_exit: float | None = None
    """The share of clips on which early exit must give the label of the full fusion. None for no early exit."""
    tune: int | None = None
    """The batch size to tune the fused kernels for, on this machine's GPU."""
    tune_seconds: float = 300.0
    tiles: str | None = None
    """A table of tiles to use in place of each architecture's own."""
    candidates: bool = False
    """Whether to add the kernels that `edgegcn tune` times on the device."""

    def __post_init__(self) -> None:
        for backend in self.backends:
            records.require_known("back end", backend, BACKENDS)
        for target in self.targets:
            records.require_known("target", target, ("host", "cpu", *_GPU_TARGETS))
        if not 1 <= self.engine_batch <= 1024:
            raise InputError(f"expected an engine_batch from 1 to 1024, got {self.engine_batch}")
        if self.early_exit is not None and not 0.5 <= self.early_exit < 1:
            raise InputError(
                f"expected an early_exit agreement from 0.5 to below 1, such as 0.995, got {self.early_exit}"
            )
        if self.tune is not None and not 1 <= self.tune <= 1024:
            raise InputError(f"expected a batch size from 1 to 1024 to tune for, got {self.tune}")
        if not self.tune_seconds > 0:
            raise InputError(f"expected tune_seconds above 0, got {self.tune_seconds}")

    @property
    def architectures(self) -> list[int]:
        found = {host_architecture() if target == "host" else _GPU_TARGETS.get(target) for target in self.targets}
        return sorted(sm for sm in found if sm is not None)

    @property
    def kernel_architectures(self) -> list[int]:
        return [sm for sm in self.architectures if sm in ARCHITECTURES]

    def chosen_backends(self) -> list[str]:
        has_kernels = bool(self.kernel_architectures)
        if "fused" in self.backends and not has_kernels:
            raise InputError("fused needs a GPU of sm_80 or later: name one, such as --target jetson-orin or sm_86")
        if "torch-tensorrt" in self.backends and host_architecture() not in self.architectures:
            raise InputError("torch-tensorrt compiles only for the GPU of the machine that exports: run it there")
        named = ["onnxruntime" if name == "openvino" else name for name in self.backends]  # They run the same file.
        chosen = list(dict.fromkeys(named or ["fused"] * has_kernels + ["onnxruntime"]))
        if self.tune:
            self._require_tunable()
        if (self.tune or self.tiles or self.candidates) and "fused" not in chosen:
            raise InputError("--tune, --tiles and --candidates are for the fused back end, which this export lacks")
        return chosen

    def tiles_for(self, sm: int) -> Tiles:
        return read_tiles(Path(self.tiles)) if self.tiles else ARCHITECTURES[sm].tiles

    def _require_tunable(self) -> None:
        try:
            gpu = Gpu()
        except UnavailableError as error:
            raise UnavailableError(f"--tune times kernels on this machine's GPU, but {error}") from None
        if gpu.sm not in ARCHITECTURES:
            raise UnavailableError(f"--tune needs a GPU that the fused kernels run on, and {gpu.name} is sm_{gpu.sm}")
        if gpu.sm not in self.architectures:
            raise InputError(f"--tune can tune only for this machine's {gpu.name} (sm_{gpu.sm}): add --target host")


def host_architecture() -> int | None:
    try:
        return Gpu().sm
    except BackendError:
        return None

"""What each GPU architecture offers."""

from dataclasses import dataclass

from edgegcn.kernels.tiles import Tiles, built_in

_SHARED_KILOBYTES = {80: 163, 86: 99, 87: 163, 89: 99, 90: 227, 100: 227, 103: 227, 110: 227, 120: 99, 121: 99}
_PTX_VERSIONS = {100: 87, 103: 88, 110: 90, 120: 87, 121: 88}
"""8.7 came with CUDA 12.8, 8.8 with 12.9 and 9.0 with 13.0: the first drivers that know these architectures."""
_JETPACK_6_PTX = 85
"""8.5 is the newest that a CUDA 12.6 driver compiles."""


@dataclass(frozen=True)
class Architecture:
    sm: int
    shared_bytes: int
    """The most shared memory that one block may ask for."""

    @property
    def ptx_version(self) -> int:
        """What the oldest supported driver compiles. It is the fallback when a driver refuses a newer cubin."""
        return _PTX_VERSIONS.get(self.sm, _JETPACK_6_PTX)

    @property
    def tiles(self) -> Tiles:
        return built_in(self.sm)


ARCHITECTURES = {sm: Architecture(sm, 1024 * kilobytes) for sm, kilobytes in _SHARED_KILOBYTES.items()}

"""Choosing the pose estimator that videos are read with."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from edgegcn.errors import StorageError

if TYPE_CHECKING:
    from edgegcn.skeleton.clips import Floats
    from edgegcn.video.decoding import Picture


class Estimator(Protocol):
    def estimate(self, picture: "Picture") -> "Floats":
        """Everybody in one video's next picture, as COCO's joints: [people, 17, 3], in pixels and with a confidence."""


_chosen: Path | None = None


@contextlib.contextmanager
def using(model: Path | None) -> Iterator[None]:
    """Read videos with `model`: an ONNX file, BlazePose's weights, or None for BlazePose from the cache."""
    global _chosen
    before, _chosen = _chosen, model
    try:
        yield
    finally:
        _chosen = before
        _load.cache_clear()


def new_estimator() -> Estimator:
    """The chosen estimator, ready for the first picture of a video."""
    return _load(_chosen)()


@functools.lru_cache(maxsize=1)
def _load(model: Path | None) -> Callable[[], Estimator]:
    """Networks are loaded once for all the videos in a folder."""
    if model is not None and not model.is_file():
        raise StorageError(f"{model} is not a file; expected an ONNX pose model, or BlazePose's weights")
    if model is not None and model.suffix.lower() == ".onnx":
        from edgegcn.video.onnx_pose import OnnxPose

        estimator = OnnxPose(model)
        return lambda: estimator
    from edgegcn.video.blazepose.estimator import BlazePose
    from edgegcn.video.blazepose.networks import Networks

    return functools.partial(BlazePose, Networks(model))

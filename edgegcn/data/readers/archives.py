"""Files of several named arrays: NumPy's `.npz` and MATLAB's `.mat`."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegcn.data.readers.text import require_small, require_small_unzipped
from edgegcn.data.recording import ClipFile, Recording, from_slots
from edgegcn.errors import InputError
from edgegcn.skeleton.names import words

Arrays = dict[str, np.ndarray]

_KEYPOINTS = {"keypoints", "keypoint", "kpts", "joints", "pose", "poses", "skeleton", "skeletons", "landmarks"}
_SCORES = {"score", "scores", "conf", "confidence", "confidences", "visibility"}
_LABELS = {"y", "label", "labels", "class", "classes"}
_CHANNELS = (2, 3, 4)
_MOST_PERSONS = 8


def read_parts(path: Path) -> list[ClipFile]:
    """The file's one clip, or its clips if an array has a label for each."""
    matlab = path.suffix.lower() == ".mat"
    arrays = _load_mat(path) if matlab else _load_npz(path)
    keypoints, said = _keypoints(arrays)
    labels = next((name for name in arrays if name.lower() in _LABELS and arrays[name].size == len(keypoints)), None)
    # A label for each frame of one clip is not one for each clip.
    if labels is not None and (keypoints.ndim > 3 or (keypoints.ndim == 3 and keypoints.shape[2] > 4 and not matlab)):
        said = _keypoints({name: array for name, array in arrays.items() if name != labels})[1]
        return [
            ClipFile(str(index), functools.partial(_recording, clip, matlab, said), _label(label))
            for index, (clip, label) in enumerate(zip(keypoints, arrays[labels].ravel().tolist(), strict=True))
        ]
    return [ClipFile("", functools.partial(_read_one, path))]


def _read_one(path: Path) -> Recording:
    """It is loaded again when its turn comes, so that a large data set is never all in memory."""
    matlab = path.suffix.lower() == ".mat"
    keypoints, said = _keypoints(_load_mat(path) if matlab else _load_npz(path))
    return _recording(keypoints, matlab, said)


def _label(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value).removesuffix(".0")


def _load_npz(path: Path) -> Arrays:
    require_small_unzipped(path)
    arrays = {}
    with np.load(path) as archive:
        for name in archive.files:
            try:
                arrays[name] = np.asarray(archive[name])
            except Exception as error:  # NumPy and zlib raise several kinds.
                if "allow_pickle" not in str(error):  # Pickled extras, such as metadata, are never loaded.
                    raise InputError(f"expected a whole array as {name!r} ({error})") from None
    return arrays


def _load_mat(path: Path) -> Arrays:
    from scipy.io import loadmat

    require_small(path)
    with path.open("rb") as file:
        try:
            content = loadmat(file)
        except NotImplementedError:
            raise InputError("this is MATLAB's format 7.3, which is not read: save it with -v7") from None
        except Exception as error:  # SciPy raises several kinds.
            raise InputError(f"expected a whole .mat file ({error})") from None
    arrays = {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
    for name, struct in list(arrays.items()):
        if struct.dtype.names and struct.size == 1:
            arrays |= {field: np.asarray(arrays[name][field].item()) for field in struct.dtype.names}
    return arrays


def _keypoints(arrays: Arrays) -> tuple[np.ndarray, dict]:
    """The array of keypoints, with any separate confidences joined to it, and what the other arrays say about it."""
    numbers = {name: array for name, array in arrays.items() if array.dtype.kind in "fiub" and array.size}
    scores = [name for name in numbers if _SCORES & set(words(name))]
    grids = {
        name: array
        for name, array in numbers.items()
        if name not in scores and sum(size > 1 for size in array.shape) > 1
    }
    axes = [axis for axis in "xyz" if axis in grids and grids[axis].ndim == 2]
    if axes[:2] == ["x", "y"] and len({grids[axis].shape for axis in axes}) == 1:
        used, keypoints = axes, np.stack([grids[axis] for axis in axes], axis=2)  # As Penn Action has them.
    else:
        used = (
            [name for name in grids if name.lower() in _KEYPOINTS]
            or [name for name in grids if grids[name].ndim > 2]
            or list(grids)
        )
        if len(used) != 1:
            shapes = ", ".join(f"{name} {list(arrays[name].shape)}" for name in (used or list(arrays))[:12])
            raise InputError(f"expected one array of keypoints, or one named keypoints; got {shapes or 'none'}")
        keypoints = grids[used[0]]
    said: dict = {}
    if fitting := [
        name for name in scores if numbers[name].shape in (keypoints.shape[:-1], (*keypoints.shape[:-1], 1))
    ]:
        used.append(fitting[0])
        keypoints = np.concatenate([keypoints, numbers[fitting[0]].reshape(*keypoints.shape[:-1], 1)], axis=-1)
        said["confidence"] = True
    for name, array in numbers.items():
        if name.lower() in ("fps", "frame_rate", "framerate") and array.size == 1 and 0 < array.item() < np.inf:
            used.append(name)
            said["fps"] = float(array.item())
    if ignored := [name for name in numbers if name not in used]:
        said["notes"] = (f"ignored the arrays {', '.join(ignored[:12])}",)
    return keypoints, said


def _recording(array: np.ndarray, matlab: bool, said: dict) -> Recording:
    """MATLAB's users put the frames on the last axis, and NumPy's before the joints."""
    if (
        array.ndim == 3
        and array.shape[2] not in _CHANNELS
        and (axes := [n for n in (1, 0) if array.shape[n] in _CHANNELS])
    ):
        array = np.moveaxis(array, axes[0], 2)
        array = array.swapaxes(0, 1) if matlab else array
    if array.ndim == 4 and len(array) > _MOST_PERSONS >= array.shape[1]:
        array = array.swapaxes(0, 1)  # Each frame's detections, stacked.
    if array.ndim not in (2, 3, 4):
        raise InputError(f"expected [frames, joints, channels], in any order; got shape {list(array.shape)}")
    recording = from_slots(array if array.ndim == 4 else array[None], arranged=True, **said)
    return replace(recording, axes_unsure=array.ndim < 4)

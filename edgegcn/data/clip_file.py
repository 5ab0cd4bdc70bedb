"""Finding the clips in files and folders, and reading them with the reader that each needs."""

import functools
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from edgegcn.data.mapping import Declared, clip_of, map_poses
from edgegcn.data.readers import annotations, arrays, delimited, kinect, pose_json
from edgegcn.data.recording import Recording
from edgegcn.errors import InputError, blaming
from edgegcn.skeleton.clips import ClipFormat, Floats, fit_clip
from edgegcn.skeleton.names import natural
from edgegcn.video.address import is_video

_log = logging.getLogger("edgegcn")
_PICKLES = (".pkl", ".pickle")
_READERS = {
    ".npy": arrays.read_array,
    ".json": pose_json.read_pose_json,
    **dict.fromkeys((".jsonl", ".ndjson"), pose_json.read_pose_lines),
    ".skeleton": kinect.read_skeleton,
}
SUFFIXES = (*_READERS, *_PICKLES, ".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class ClipFile:
    """A clip that has been found but not yet read."""

    name: str
    """Its file or folder. A clip among several in one file is FILE#NAME."""
    read: Callable[[], Recording]


def single(path: Path) -> ClipFile:
    read = _read_video if is_video(path) else _READERS.get(path.suffix.lower(), delimited.read_delimited)
    return ClipFile(str(path), functools.partial(read, path))


def _read_video(path: Path) -> Recording:
    from edgegcn.data.readers.video import read_video  # It needs the video extra.

    return read_video(path)


def clip_files(entries: list[Path], suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """A folder's pose files or, if it has none, its videos. Videos beside pose files are their sources."""
    return [entry for entry in entries if entry.suffix.lower() in suffixes] or list(filter(is_video, entries))


def visible(folder: Path) -> list[Path]:
    """A folder's entries in natural order, without those that operating systems leave behind."""
    with blaming(folder):
        entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX", "~$"))]
    return sorted(entries, key=lambda path: natural(path.name))


def files_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}; expected a folder")
    real = folder.resolve()
    if any(parent.is_relative_to(real) for parent in above):
        raise InputError(f"{folder} is a link back to a folder that holds it; expected each clip once")
    for path in visible(folder):
        yield from files_below(path, (*above, real)) if path.is_dir() else [path]


def find_clips(paths: Iterable[Path]) -> list[ClipFile]:
    """A file is a clip, but OpenPose's frames of a video make one, and a pickle or a batch holds many."""
    groups: dict[object, list[Path]] = {}
    for position, path in enumerate(itertools.chain.from_iterable(map(_files, paths))):
        frame = pose_json.OPENPOSE_FRAME.fullmatch(path.name)
        video = frame and (path.parent, frame["video"])
        is_frame = video and (video in groups or pose_json.is_openpose_frame(path))
        groups.setdefault(video if is_frame else position, []).append(path)
    videos = Counter(key[0] for key in groups if isinstance(key, tuple))
    clips = []
    for key, files in groups.items():
        if isinstance(key, tuple):
            name = key[0] if videos[key[0]] == 1 and key[0].name else key[0] / key[1]
            read = functools.partial(pose_json.read_openpose_frames, files)
            clips.append(ClipFile(str(name if len(files) > 1 else files[0]), read))
        else:
            with blaming(files[0]):
                clips += _clips_in(files[0])
    return clips


def find_recording(path: Path) -> ClipFile:
    """The one recording in a file, or in a folder with a file for each frame."""
    clips = find_clips([path])
    if len(clips) != 1:
        raise InputError(f"expected one recording, but {path} holds {listing([one.name for one in clips], 'clips')}")
    return clips[0]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    entries = list(files_below(path))
    files = clip_files(entries)
    if not files:
        raise InputError(f"{path} holds no pose files; expected videos, or names that end in {', '.join(SUFFIXES)}")
    note_ignored(sorted(set(entries) - set(files)))
    return files


def _clips_in(path: Path) -> list[ClipFile]:
    if path.suffix.lower() in _PICKLES:
        found = annotations.read_annotations(path).clips
        return [ClipFile(f"{path}#{name}", functools.partial(annotations.read_annotation, one)) for name, one in found]
    if path.suffix.lower() == ".npy" and arrays.open_array(path).ndim == 5:
        indices = range(len(arrays.open_batch(path)))
        return [ClipFile(f"{path}#{one}", functools.partial(arrays.read_from_batch, path, one)) for one in indices]
    return [single(path)]


def note_ignored(paths: list[Path]) -> None:
    if paths:
        _log.warning("ignored %s", listing(paths, "files that are not pose files"))


def listing(items: list[Path] | list[str], what: str) -> str:
    """A count and the first few, quoted so that no name can drive the terminal."""
    return f"{len(items):,} {what}: {', '.join(repr(str(item)) for item in items[:3])}{', ...' * (len(items) > 3)}"


def read_clip(clip: ClipFile, wanted: ClipFormat, declared: Declared) -> Floats:
    """A checked clip [persons, frames, joints, channels] in a model's format, still of its own length."""
    with blaming(clip.name):
        keypoints, left_out = clip_of(map_poses(clip.read(), wanted, declared), wanted, wanted.persons)
    if left_out:
        _log.info("%r shows %d persons; using the main %d", clip.name, len(keypoints) + left_out, len(keypoints))
    return keypoints


def read_fitted(clips: Iterable[ClipFile], wanted: ClipFormat, declared: Declared) -> list[Floats]:
    return [fit_clip(read_clip(clip, wanted, declared), wanted) for clip in clips]

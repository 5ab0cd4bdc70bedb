"""Finding the clips in files and folders, and reading them with the reader that each needs."""

import functools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from edgegcn.data.mapping import Declared, clip_of, map_poses
from edgegcn.data.readers import annotations, archives, arrays, delimited, frame_files, kinect, pose_json, trc
from edgegcn.data.recording import ClipFile, Recording
from edgegcn.errors import InputError, blaming
from edgegcn.skeleton.clips import ClipFormat, Floats, fit_clip
from edgegcn.skeleton.names import natural
from edgegcn.video.address import is_video

_log = logging.getLogger("edgegcn")
_PICKLES = (".pkl", ".pickle")
_ARCHIVES = (".npz", ".mat")
_READERS = {
    ".npy": arrays.read_array,
    ".json": pose_json.read_pose_json,
    **dict.fromkeys((".jsonl", ".ndjson"), pose_json.read_pose_lines),
    ".skeleton": kinect.read_skeleton,
    ".trc": trc.read_trc,
}
"""The formats with one clip a file. A file with any other ending is read as a table."""
TABLES = (".csv", ".tsv", ".txt", ".xlsx")
SUFFIXES = (*_READERS, *_PICKLES, *_ARCHIVES, *TABLES)


def single(path: Path) -> ClipFile:
    """A file that is known to hold one clip."""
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
    """The clips in files and folders, in order.

    A file is usually a clip. But a video may have a file for each frame, and a table with labels, a pickle or a batch
    holds many clips.
    """
    files = [file for path in paths for file in _files(path)]
    videos, clips = _videos_among(files), []
    for file in files:
        if file not in videos:
            with blaming(file):
                clips += _clips_in(file)
        elif (video := videos[file]) is not None:
            clips.append(video)
    return clips


def find_recording(path: Path) -> ClipFile:
    """The one recording in a file, whatever its labels, or in a folder with a file for each frame."""
    clips = [single(path)] if _is_table(path) and not path.is_dir() else find_clips([path])
    if len(clips) != 1:
        raise InputError(f"expected one recording, but {path} holds {listing([one.name for one in clips], 'clips')}")
    return clips[0]


def _videos_among(files: list[Path]) -> dict[Path, ClipFile | None]:
    """The files that are a video's frames. The first of each has the video's clip."""
    groups = defaultdict(list)
    for file in dict.fromkeys(files):
        if name := frame_files.NUMBERED.fullmatch(file.name):
            groups[file.parent, name["video"], name["kind"].lower()].append(file)
    readers = {key: read for key, frames in groups.items() if (read := frame_files.frames_reader(frames))}
    in_folder = Counter(folder for folder, _, _ in readers)
    videos: dict[Path, ClipFile | None] = {}
    for key, read in readers.items():
        (folder, video, _), frames = key, groups[key]
        path = frames[0] if len(frames) == 1 else folder if in_folder[folder] == 1 and folder.name else folder / video
        clip = ClipFile(str(path), functools.partial(frame_files.read_numbered, frames, read))
        videos |= dict.fromkeys(frames) | {frames[0]: clip}
    return videos


def _is_table(path: Path) -> bool:
    return path.suffix.lower() not in (*_READERS, *_PICKLES, *_ARCHIVES) and not is_video(path)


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
    if not _is_table(path) and path.suffix.lower() not in _ARCHIVES:
        return [single(path)]
    try:
        parts = delimited.read_parts(path) if _is_table(path) else archives.read_parts(path)
    except InputError as error:
        return [ClipFile(str(path), functools.partial(_fail, error))]
    return [replace(part, name=f"{path}#{part.name}" if len(parts) > 1 else str(path)) for part in parts]


def _fail(error: InputError) -> Recording:
    """A file's fault is raised when it is read, like any other's, so that `--skip-bad` can go on without it."""
    raise error


def note_ignored(paths: list[Path]) -> None:
    if paths:
        _log.warning("ignored %s", listing(paths, "files that are not pose files"))


def listing(items: list[Path] | list[str], what: str) -> str:
    """A count and the first few, quoted so that no name can drive the terminal."""
    return f"{len(items):,} {what}: {', '.join(repr(str(item)) for item in items[:3])}{', ...' * (len(items) > 3)}"


def log_notes(clip: ClipFile, recording: Recording) -> None:
    for note in recording.notes:
        _log.info("%r: %s", clip.name, note)


def read_clip(clip: ClipFile, wanted: ClipFormat, declared: Declared) -> Floats:
    """A checked clip [persons, frames, joints, channels] in a model's format, still of its own length."""
    with blaming(clip.name):
        recording = map_poses(clip.read(), wanted, declared)
        keypoints, left_out = clip_of(recording, wanted, wanted.persons)
    log_notes(clip, recording)
    if left_out:
        _log.info("%r shows %d persons; using the main %d", clip.name, len(keypoints) + left_out, len(keypoints))
    return keypoints


def read_fitted(clips: Iterable[ClipFile], wanted: ClipFormat, declared: Declared) -> list[Floats]:
    return [fit_clip(read_clip(clip, wanted, declared), wanted) for clip in clips]

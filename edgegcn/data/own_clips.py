"""A user's own clips: a folder for each class, a list of files and labels, or a table of poses with labels."""

import logging
import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from edgegcn.data.clip_file import (
    SUFFIXES,
    TABLES,
    ClipFile,
    clip_files,
    files_below,
    find_clips,
    find_recording,
    listing,
    note_ignored,
    visible,
)
from edgegcn.data.clip_list import read_clip_list
from edgegcn.data.intervals import Action
from edgegcn.data.labels import folded, number_labels, one_spelling
from edgegcn.data.readers.delimited import holds_poses
from edgegcn.data.source import Options, Sample, Source
from edgegcn.data.splits import ROLE, choose_parts
from edgegcn.errors import InputError, blaming

_log = logging.getLogger("edgegcn")
_ONLY = {
    "csv": (".csv", ".tsv", ".txt"),
    "npy": (".npy",),
    **dict.fromkeys(("openpose", "alphapose", "mmpose"), (".json",)),
}


@dataclass(frozen=True)
class _Found:
    name: str
    file: ClipFile
    label: str
    subject: str | None
    part: str | None
    actions: list[Action] | None = None


def own_clips(source: Path, options: Options) -> Source:
    found = _from_folders(source, _ONLY.get(options.format, SUFFIXES)) if source.is_dir() else _from_file(source)
    found = _with_own_labels(found)
    if options.subject_pattern is not None:
        found = [_with_subject(one, _subject(one.name, options.subject_pattern)) for one in found]
    actions = [action for one in found for action in one.actions or ()]
    names = [one.label for one in found if one.actions is None] + [action.label for action in actions]
    if not names:
        raise InputError(f"{source} lists no action; expected a label, a start and an end for each")
    labels, indices = number_labels(names)
    index = dict(zip(names, indices, strict=True))
    spelling = one_spelling(filter(None, [one.subject for one in found] + [one.subject for one in actions]))
    splits = choose_parts(dict.fromkeys(one.part for one in found if one.part), None)
    samples = []
    for one in found:
        own_actions = one.actions and [
            replace(action, label=labels[index[action.label]], subject=spelling.get(action.subject or ""))
            for action in one.actions
        ]
        split, subject = splits[one.part] if one.part else None, spelling.get(one.subject or "")
        samples.append(Sample(one.name, one.file, index.get(one.label, -1), split, subject, own_actions))
    return Source(samples, labels)


def _from_folders(root: Path, suffixes: tuple[str, ...]) -> list[_Found]:
    folders = [path for path in visible(root) if path.is_dir()]
    parts = [folder for folder in folders if ROLE.fullmatch(folder.name)]
    if 1 < len(parts) < len(folders):
        stray = next(folder for folder in folders if folder not in parts)
        raise InputError(f"{stray} stands beside {parts[0].name} and {parts[1].name}; expected only splits or classes")
    if parts and parts == folders:
        note_ignored([path for path in visible(root) if not path.is_dir()])
        return [one for part in parts for one in _from_classes(part, root, suffixes, part.name)]
    return _from_classes(root, root, suffixes, None)


def _from_classes(parent: Path, root: Path, suffixes: tuple[str, ...], part: str | None) -> list[_Found]:
    """The clips of each class's folder in `parent`, and of any file beside them that has labels of its own."""
    found, ignored = list[_Found](), []
    for path in visible(parent):
        if path.is_dir():
            entries = list(files_below(path))
            files = clip_files(entries, suffixes)
            ignored += sorted(set(entries) - set(files))
            if not files:
                raise InputError(f"{path} holds no clips; expected videos, or names that end in {', '.join(suffixes)}")
            found += [_Found(_name(clip, root), clip, path.name, None, part) for clip in find_clips(files)]
        elif path.suffix.lower() in suffixes and _holds_poses(path) and (clips := _labelled_clips(path)):
            own_part = part or (path.stem if ROLE.fullmatch(path.stem) else None)
            found += [_Found(_name(clip, root), clip, "", None, own_part) for clip in clips]
        else:
            ignored.append(path)
    if not found:
        raise InputError(
            f"{parent} holds no folders; expected a folder a class, or a table of path and label as the source"
        )
    note_ignored(ignored)
    return found


def _name(clip: ClipFile, root: Path) -> str:
    return Path(os.path.relpath(clip.name, root)).as_posix()


def _holds_poses(path: Path) -> bool:
    with blaming(path):
        return path.suffix.lower() in (".npz", ".mat") or (path.suffix.lower() in TABLES and holds_poses(path))


def _labelled_clips(path: Path) -> list[ClipFile]:
    clips = find_clips([path])
    return clips if clips[0].label is not None else []


def _from_file(path: Path) -> list[_Found]:
    if not path.is_file() or not _holds_poses(path):
        return _from_list(path)
    clips = find_clips([path])
    if clips[0].label is None:
        with blaming(path):
            clips[0].read()  # If the file is damaged, that is the cause to name.
        raise InputError(f"{path} holds poses but no labels; give it a label column, or put it in its class's folder")
    return [_Found(_name(clip, path.parent), clip, "", None, None) for clip in clips]


def _from_list(table: Path) -> list[_Found]:
    found = []
    with blaming(table):
        for entry in read_clip_list(table):
            with blaming(f"line {entry.line}"):
                if entry.split is not None and not ROLE.fullmatch(entry.split):
                    raise InputError(f"expected the split train, val or test, got {entry.split!r}")
                clips = find_clips([entry.path]) if entry.actions is None else [find_recording(entry.path)]
            for clip in clips:
                name = entry.name + clip.name.removeprefix(str(entry.path)) * (len(clips) > 1)
                found.append(_Found(name, clip, entry.label, entry.subject, entry.split, entry.actions))
    return found


def _with_own_labels(found: list[_Found]) -> list[_Found]:
    """Use what the files say about their clips, unless their labels only restate those of their folders."""
    inside = defaultdict(set)
    lone_folder = len({one.label for one in found} - {""}) <= 1
    for one in found:
        if one.file.label is not None and one.actions is None and (lone_folder or not one.file.label_unsure):
            inside[one.label].add(folded(one.file.label))
    named = lone_folder and not all(label.isdecimal() for labels in inside.values() for label in labels)
    own = "" in inside or named or any(len(labels) > 1 for labels in inside.values())
    if own and set(inside) - {""}:
        _log.info("the files' own labels are used, in place of those of their folders or list")
    if own and (unlabelled := [one.name for one in found if one.file.label == ""]):
        _log.warning("left out %s", listing(unlabelled, "runs of lines with no label"))
    return [
        replace(
            one,
            label=one.file.label if (own or not one.label) and one.file.label else one.label,
            subject=one.subject or one.file.subject,
            part=one.part or one.file.split,
        )
        for one in found
        if not (own and one.file.label == "")
    ]


def _with_subject(found: _Found, subject: str) -> _Found:
    actions = found.actions and [replace(action, subject=subject) for action in found.actions]
    return replace(found, subject=subject, actions=actions)


def _subject(name: str, pattern: str) -> str:
    try:
        match = re.search(pattern, name)
    except re.error as error:
        raise InputError(f"expected --subject-pattern to be a regular expression ({error})") from None
    if match is None or not (subject := match[min(1, match.re.groups)]):
        raise InputError(f"--subject-pattern finds no subject in {name}")
    return subject

"""A user's own clips: a folder a class, or a table of path, label and subject."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from edgegcn.data.clip_file import (
    SUFFIXES,
    ClipFile,
    clip_files,
    files_below,
    find_clips,
    find_recording,
    note_ignored,
    visible,
)
from edgegcn.data.clip_list import read_clip_list
from edgegcn.data.intervals import Action
from edgegcn.data.labels import number_labels, one_spelling
from edgegcn.data.source import Options, Sample, Source
from edgegcn.data.splits import ROLE, choose_parts
from edgegcn.errors import InputError, blaming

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
    found = _from_folders(source, _ONLY.get(options.format, SUFFIXES)) if source.is_dir() else _from_table(source)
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
    ignored: list[Path] = []

    def folders_in(folder: Path) -> list[Path]:
        entries = visible(folder)
        ignored.extend(path for path in entries if not path.is_dir())
        if not any(path.is_dir() for path in entries):
            raise InputError(
                f"{folder} holds no folders; expected a folder a class, or a table of path and label as the source"
            )
        return [path for path in entries if path.is_dir()]

    classes: list[tuple[str | None, Path]] = [(None, folder) for folder in folders_in(root)]
    parts = [folder for _, folder in classes if ROLE.fullmatch(folder.name)]
    if len(parts) == len(classes):
        classes = [(part.name, folder) for part in parts for folder in folders_in(part)]
    elif len(parts) > 1:
        stray = next(folder for _, folder in classes if folder not in parts)
        raise InputError(f"{stray} stands beside {parts[0].name} and {parts[1].name}; expected only splits or classes")
    found = []
    for part, folder in classes:
        entries = list(files_below(folder))
        files = clip_files(entries, suffixes)
        ignored += sorted(set(entries) - set(files))
        if not files:
            raise InputError(f"{folder} holds no clips; expected videos, or names that end in {', '.join(suffixes)}")
        for clip in find_clips(files):
            name = Path(os.path.relpath(clip.name, root)).as_posix()
            found.append(_Found(name, clip, folder.name, None, part))
    note_ignored(ignored)
    return found


def _from_table(table: Path) -> list[_Found]:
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

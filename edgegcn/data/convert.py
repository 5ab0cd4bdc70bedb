"""Reading a data set's clips, one at a time, into the store."""

import functools
import itertools
import logging
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from tqdm import tqdm

from edgegcn.data.bone_lengths import BoneLengths
from edgegcn.data.clip_file import listing
from edgegcn.data.labels import folded, mirrored_labels, read_labels
from edgegcn.data.mapping import Declared, clip_of, declare, map_poses, own_format
from edgegcn.data.readers.text import SEPARATORS, bare_name, cut, filled_lines, read_text
from edgegcn.data.recording import Recording
from edgegcn.data.shapes import reshaped
from edgegcn.data.source import Options, Sample, Source
from edgegcn.data.splits import hold_out, name_scarce_classes
from edgegcn.data.store import ClipInfo, DatasetInfo, StoredItem, write_dataset
from edgegcn.data.untrimmed import recording_and_clips
from edgegcn.errors import InputError, blaming
from edgegcn.skeleton.clips import PoseFormat
from edgegcn.skeleton.layout import find_layout

MAX_PERSONS = 8
_log = logging.getLogger("edgegcn")

Result = TypeVar("Result")


def store(source: Source, out: Path, options: Options, force: bool = False) -> DatasetInfo:
    if options.persons is not None and not 1 <= options.persons <= MAX_PERSONS:
        raise InputError(f"expected --persons from 1 to {MAX_PERSONS}, got {options.persons}")
    if options.fps is not None and not 0 < options.fps < math.inf:
        raise InputError(f"expected an --fps above 0, got {options.fps:g}")
    labels = read_labels(options.labels, len(source.labels)) if options.labels else source.labels
    for label in labels:
        if label != label.encode(errors="replace").decode():
            raise InputError(f"the class name {label!r} is not UTF-8; rename it")
    mirrored = None
    if options.mirror or source.symmetric:
        mirrored = mirrored_labels(source.labels if source.symmetric else labels)
    samples = without(source.samples, options.exclude) if options.exclude else source.samples
    reading = _Reading(source, options)
    items = reading.items(hold_out(samples, source.labels, options))
    first = next(items, None)  # Reading it settles the format.
    if first is None or reading.pose is None:
        raise InputError("no clip is left to store")
    pose = reading.pose
    info = DatasetInfo(pose.layout, pose.dimensions, pose.confidence, labels, mirrored, credit=source.credit)

    def finish(info: DatasetInfo) -> DatasetInfo:
        if not info.clips:
            raise InputError("no clip is left to store")
        timed = round(statistics.median(reading.rates), 2) if all(reading.rates) else None
        return replace(info, fps=options.fps or source.fps or timed)

    stored = write_dataset(out, info, itertools.chain([first], items), force, finish)
    name_scarce_classes(stored, options)
    return stored


def without(samples: list[Sample], names_file: Path) -> list[Sample]:
    """Leave out the clips that a file lists, a name a line. Its other lines, such as a title, match nothing."""
    with blaming(names_file):
        lines = filled_lines(read_text(names_file, errors="replace"))
    cells = {bare_name(line) for _, line in lines}
    cells |= {first for _, line in lines for mark in SEPARATORS if mark in line for first in cut(line, mark)[:1]}
    paths = [PurePosixPath(cell.replace("\\", "/")) for cell in cells]
    names = {folded(str(path)) for path in paths}
    # As `find` or a file manager writes a path, with the source's own folder in front.
    tails = {folded("/".join(path.parts[-depth:])) for path in paths for depth in range(1, min(len(path.parts), 32))}

    def is_listed(name: str) -> bool:
        spellings = (name, PurePosixPath(name).name)
        bare = (re.sub(r"\.\w+$", "", spelling) for spelling in spellings)
        return folded(name) in tails or not names.isdisjoint(map(folded, (*spellings, *bare)))

    kept = [sample for sample in samples if not is_listed(sample.name)]
    _log.info("left out the %d clips that %r lists", len(samples) - len(kept), str(names_file))
    return kept


class _Reading:
    """Reads each sample once. The first readable one sets the channels for all, and the layout unless one is given."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._declared = declare(options.layout or source.layout, options.channels or source.channels)
        self._to_layout = find_layout(options.to_layout) if options.to_layout else None
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._bones: BoneLengths | None = None
        self.pose: PoseFormat | None = None
        self.rates: list[float] = []
        """Each file's frame rate, or 0 if it has none."""

    def items(self, samples: list[Sample]) -> Iterator[StoredItem]:
        for sample in tqdm(samples, "reading", unit="clip", disable=None):
            recording = self._try(sample, sample.file.read)
            if recording is None:
                continue
            if self.pose is None:
                with blaming(sample.file.name):
                    self.pose = self._format_of(recording)
                # Joints that a file names, or that a data set is known to have, need no check.
                if recording.joints is None and not self._source.layout:
                    self._bones = BoneLengths(len(self.pose.layout))
            yield from self._try(sample, functools.partial(self._convert, sample, recording, self.pose)) or ()
        for note, names in self._notes.items():
            _log.warning("%s, in %s", note, listing(names, "clips") if len(names) > 1 else repr(names[0]))
        if self.pose is not None and self._bones is not None:
            # In 2D, a limb that points at the camera is short, so lengths cannot choose between layouts.
            suggest = self.pose.dimensions == 3 and self._to_layout is None
            self._bones.check(self.pose.layout, self._declared.layout is None, suggest)

    def _format_of(self, recording: Recording) -> PoseFormat:
        layout, recording = self._to_layout, reshaped(recording, self._declared.layout)
        own = own_format(
            recording, replace(self._declared, layout=layout) if layout and recording.joints else self._declared
        )
        return replace(own, layout=layout or own.layout)

    def _convert(self, sample: Sample, recording: Recording, pose: PoseFormat) -> list[StoredItem]:
        assert sample.split is not None
        declared, persons = self._declared, self._options.persons or self._source.persons
        recording = reshaped(recording, declared.layout)
        if recording.bare:
            own = own_format(recording, declared)
            declared = Declared(own.layout, "xyz"[: own.dimensions] + "c" * own.confidence)
        mapped = map_poses(recording, pose, declared)
        if sample.actions is None:
            # By default an array keeps all its persons, and a pose estimator's output its main one.
            keypoints, left_out = clip_of(mapped, pose, persons or (MAX_PERSONS if mapped.arranged else 1))
            clip = ClipInfo(sample.name, sample.label, sample.split, sample.subject, len(keypoints), mapped.length)
            items, crowded = list[StoredItem]([(clip, keypoints)]), left_out > 0
        else:
            fps, labels = self._options.fps, self._source.labels
            items, crowded = recording_and_clips(sample, mapped, pose, persons or 1, fps, labels)
        notes = [*mapped.notes, *["kept only the main persons (see --persons)"] * crowded]
        for note in notes + ["found only one frame, which shows no motion"] * (mapped.length == 1):
            self._notes[note].append(sample.name)
        if self._bones is not None:
            self._bones.add(items[0][1][0, ..., : pose.dimensions])
        self.rates.append(mapped.rate or 0)
        return items

    def _try(self, sample: Sample, read: Callable[[], Result]) -> Result | None:
        try:
            with blaming(sample.file.name):
                return read()
        except InputError as error:
            if not self._options.skip_bad:
                raise InputError(f"{error} (--skip-bad leaves out the clips that cannot be read)") from None
            _log.warning("skipped %s", repr(str(error))[1:-1])
            return None

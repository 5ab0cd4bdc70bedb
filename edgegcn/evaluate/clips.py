"""A dataset's clips as one model takes them."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from edgegcn import records
from edgegcn.data.labels import folded, numbered
from edgegcn.data.mapping import Declared, map_poses
from edgegcn.data.recording import from_slots
from edgegcn.data.store import Dataset, DatasetInfo
from edgegcn.errors import InputError, blaming
from edgegcn.evaluate.scores import Labels
from edgegcn.skeleton.clips import ClipFormat, Floats, fit_clip


class LabelledClips:
    """The clips at `indices`, with their labels as columns of a model that takes `wanted` and gives `names`."""

    def __init__(self, dataset: Dataset, indices: Sequence[int], wanted: ClipFormat, names: tuple[str, ...]) -> None:
        info = dataset.info
        self.dataset, self.indices, self.wanted, self.names = dataset, indices, wanted, names
        self.labels = _columns(info, [info.clips[index].label for index in indices], names)

    def keypoints(self, position: int) -> Floats:
        """A clip of its own length."""
        return self.mapped(self.dataset.keypoints(self.indices[position]))

    def mapped(self, clip: Floats) -> Floats:
        """The dataset's keypoints in the model's format. Joints are matched by name, as `predict` matches a file's."""
        info, wanted = self.dataset.info, self.wanted
        if list(info.layout.joints) == list(wanted.layout.joints) and info.channel_names == wanted.channel_names:
            return clip
        with blaming(f"the dataset, of {info.layout.name}"):
            poses = map_poses(from_slots(clip, confidence=info.confidence), wanted, Declared(info.layout)).poses
        return poses.reshape(*clip.shape[:2], *poses.shape[1:])

    def raw(self) -> Iterator[Floats]:
        return map(self.keypoints, tqdm(range(len(self.indices)), "scoring", unit="clip", leave=False, disable=None))

    def fitted(self) -> Iterator[Floats]:
        for position, clip in enumerate(self.raw()):
            try:
                yield fit_clip(clip, self.wanted)
            except InputError as error:
                raise self.blame(position, str(error)) from None

    def quoted_name(self, position: int) -> str:
        return repr(self.dataset.info.clips[self.indices[position]].name)

    def blame(self, position: int, reason: str) -> InputError:
        return InputError(f"{self.dataset.info.clips[self.indices[position]].name}: {reason}")


def _columns(info: DatasetInfo, labels: list[int], names: tuple[str, ...]) -> Labels:
    """Classes are matched by name; or by position, if one side only numbers them and both have as many."""
    columns = {folded(name): column for column, name in enumerate(names)}
    columns |= {name: column for column, name in enumerate(names)}
    found = [columns.get(name, columns.get(folded(name))) for name in info.labels]
    if unknown := [info.labels[label] for label in sorted(set(labels)) if found[label] is None]:
        if len(names) == len(info.labels) and numbered(range(len(names))) in (names, info.labels):
            return np.array(labels, np.int64)
        records.require_known("class for this model", unknown[0], names)
    return np.array([found[label] for label in labels], np.int64)

"""Evaluating live recognition, with a model file or one back end of a bundle."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgegcn.data.mapping import declare
from edgegcn.data.store import Dataset, Split
from edgegcn.errors import InputError
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.events import CurvePoint, EventReport, Untrimmed, score_events
from edgegcn.evaluate.joined import joined
from edgegcn.evaluate.run import is_bundle, load_on_device, split_indices
from edgegcn.evaluate.untrimmed import annotated, degraded, stored
from edgegcn.models.config import ModelConfig
from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.live.recognizer import LiveRecognizer
from edgegcn.runtime.live.settings import ASSUMED_FPS
from edgegcn.runtime.options import InputOptions
from edgegcn.runtime.recognizer import Recognizer, from_function, load

_CURVE_THRESHOLDS = (0.35, 0.5, 0.65, 0.8, 0.9, 0.97)


@dataclass(frozen=True)
class LiveEvaluation:
    """The options of `edgegcn eval --events`."""

    settings: dict[str, float] = field(default_factory=dict)
    split: Split = "test"
    fps: float | None = None
    layout: str | None = None
    channels: str | None = None
    thin_to: float | None = None
    drop: float = 0.0
    backend: str = "auto"
    device: int = 0
    threads: int | None = None
    inputs: InputOptions = field(default_factory=InputOptions)

    def run(self, source: str | Path, data: Path, curve: bool = False) -> EventReport:
        """Score the model or bundle `source` on `data`: a table of the actions in recordings, or a dataset.

        With `curve`, the recordings are followed again at each of several thresholds.
        """
        with self._open(source) as recognizer:
            live = recognizer.live(**self.settings)
            recordings: Iterable[Untrimmed] = degraded(self._recordings(data, live), self.thin_to, self.drop)
            if curve:
                recordings = [replace(one, frames=list(one.frames)) for one in recordings]
            report, points = score_events(live, recordings), []
            for threshold in _CURVE_THRESHOLDS if curve else ():
                if threshold >= self.settings.get("release", 0):
                    found = score_events(recognizer.live(**self.settings | {"threshold": threshold}), recordings)
                    points.append(CurvePoint(threshold, found.recall, found.false_alarms_an_hour))
        return replace(report, curve=tuple(points))

    def _recordings(self, data: Path, live: LiveRecognizer) -> Iterator[Untrimmed]:
        """A dataset gives its own recordings if it has some, and otherwise its clips joined with pauses."""
        model = live.manifest
        if data.is_file():
            return annotated(data, model, declare(self.layout, self.channels, model.clip), self.fps)
        dataset = Dataset(data)
        clips = LabelledClips(dataset, split_indices(dataset, self.split), model.clip, model.labels)
        if dataset.info.recordings:
            numbers = {number for number, one in enumerate(dataset.info.recordings) if one.split == self.split}
            return stored(clips, numbers, model.background)
        fps = next(rate for rate in (self.fps, dataset.info.fps, model.fps, ASSUMED_FPS) if rate is not None)
        if not 1 <= fps <= 1000:
            raise InputError(f"expected --fps from 1 to 1000, got {fps:g}")
        return joined(clips, live, fps)

    @contextlib.contextmanager
    def _open(self, source: str | Path) -> Iterator[Recognizer]:
        if is_bundle(source, self.backend):
            with load(
                source, self.backend, device=self.device, threads=self.threads, **vars(self.inputs)
            ) as recognizer:
                yield recognizer
            return
        from edgegcn.models.input_limits import expectations_of

        model = load_on_device(source, self.device, self.threads)
        manifest = replace(manifest_of(model.config), expectations=expectations_of(model))
        yield from_function(manifest, model.logits, self.inputs)


def manifest_of(config: ModelConfig) -> Manifest:
    """What the runtime must know to run a model that has no bundle."""
    described = (config.clip_format, config.labels, config.streams, config.fps, config.credit, 0, 0, ())
    return Manifest(*described, config.action_seconds, config.background, config.seen_share, live=config.live)

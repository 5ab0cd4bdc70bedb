"""Doubting input that is far from what the model was trained on. runtime/src/guard.cpp is its twin."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from edgegcn.errors import ClipError
from edgegcn.runtime.options import InputOptions
from edgegcn.skeleton.axes import axes_that_turn, conversion, nearest_axis
from edgegcn.skeleton.clips import Floats, PoseFormat
from edgegcn.skeleton.expectations import UPRIGHT_FROM, Expectations, Measures, Ruler, sampled_poses
from edgegcn.skeleton.root import with_root

Doubt = Literal["mirrored", "axes", "joints", "size", "persons", "units", "overflow"]
Scores = TypeVar("Scores", float, np.ndarray)

CLIPS_AT_ONCE = 1024
_log = logging.getLogger("edgegcn")
_MILDEST_FIRST = ("ordinary", "lying", "mirrored", "axes", "size", "joints", "units", "unseen")
_OTHER_UNITS = 10
"""So many times beyond a limit on size, no person or camera explains it."""
_CONFIDENCE_KEPT = 0.1


class Verdict(NamedTuple):
    kind: str
    """A `Doubt`; or `ordinary`; `lying`, for a model that knows of it; or `unseen`, with too few joints to tell."""
    measures: Measures | None = None

    @property
    def doubt(self) -> Doubt | None:
        return None if self.kind in ("ordinary", "lying", "unseen") else self.kind  # type: ignore[return-value]


ORDINARY, OVERFLOW = Verdict("ordinary"), Verdict("overflow")


def hedged(scores: Scores, classes: int) -> Scores:
    """Nearly even probabilities, in their old order."""
    return _CONFIDENCE_KEPT * scores + (1 - _CONFIDENCE_KEPT) / classes


class Guard:
    """Judges fitted clips, each by itself. Only what it logs depends on earlier ones. Threads may share it."""

    def __init__(self, wanted: PoseFormat, expected: Expectations | None, options: InputOptions | None = None) -> None:
        self.options = options = options or InputOptions()
        self._wanted, self._expected = wanted, expected
        self._conversion = conversion(wanted, options.scale or 1.0, options.axes)
        self._ruler = Ruler(expected) if expected and options.check_input else None
        self._counts, self._lock, self._upright_lead = Counter[str](), threading.Lock(), 0

    def prepared(self, poses: Floats) -> Floats:
        """[..., joints, channels] in the model's units and axes, with a root that is at the origin not missing."""
        if self._conversion is not None:
            poses = poses @ self._conversion
        if self._expected is None or (root := self._expected.root) is None:
            return poses
        return with_root(poses, root, self._expected.parents)

    def admit(self, clips: Sequence[Floats], name: Callable[[int], str], first: int = 0) -> list[Doubt | None]:
        """Judge and log a call's clips from index `first`. It is an error if its first batch is all in other units."""
        verdicts = self.judge(clips)
        if not first and all(verdict.kind == "units" for verdict in verdicts):
            raise ClipError(0, self.explain(verdicts[0]))
        self.report(verdicts, lambda row: name(first + row))
        return [verdict.doubt for verdict in verdicts]

    def judge(self, clips: Sequence[Floats]) -> list[Verdict]:
        """A clip is as good as its best pose, so that someone who falls, or is tracked badly for a moment, passes."""
        if self._ruler is None or self._expected is None or not clips:
            return [ORDINARY] * len(clips)
        verdicts = list(map(self._verdict, self._ruler.measure(np.array([clip[0, 0] for clip in clips]))))
        if odd := [row for row, verdict in enumerate(verdicts) if verdict is not ORDINARY]:
            poses = np.stack([sampled_poses(clips[row]) for row in odd])
            found = map(self._verdict, self._ruler.measure(poses.reshape(-1, *poses.shape[2:])))
            for row in odd:
                verdicts[row] = min([next(found) for _ in poses[0]], key=lambda one: _MILDEST_FIRST.index(one.kind))
        if persons := self._expected.persons:
            for row, clip in enumerate(clips):
                if len(clip) > persons and verdicts[row].kind != "units":
                    verdicts[row] = Verdict("persons")
        return verdicts

    def _verdict(self, pose: Measures) -> Verdict:
        limits = self._expected
        assert limits
        if math.isnan(pose.size):
            return Verdict("unseen")
        low, high = limits.min_size or 0, limits.max_size or math.inf
        if limits.rules_out(pose.confidence) or not low / _OTHER_UNITS <= pose.size <= high * _OTHER_UNITS:
            return Verdict("units", pose)
        if limits.max_misshape is not None and pose.misshape > limits.max_misshape:
            return Verdict("joints", pose)
        if not low <= pose.size <= high:
            return Verdict("size", pose)
        if limits.min_upright is not None and pose.upright < limits.min_upright:
            return Verdict("axes", pose)
        if limits.min_handedness is not None and pose.handedness < limits.min_handedness:
            return Verdict("mirrored", pose)
        if limits.min_upright is not None and not pose.upright >= UPRIGHT_FROM:
            return Verdict("unseen" if math.isnan(pose.upright) else "lying", pose)
        return ORDINARY

    def report(self, verdicts: Sequence[Verdict], name: Callable[[int], str]) -> None:
        """Log the 1st, 10th, 100th and so on of each kind. `name` says whose a row is.

        One clip cannot tell lying down from another up axis, so that is logged while it outnumbers being upright.
        """
        kinds = [verdict.kind for verdict in verdicts]
        with self._lock:
            self._upright_lead += kinds.count("ordinary") - kinds.count("lying")
        for row, verdict in enumerate(verdicts):
            if not (verdict.doubt or (verdict.kind == "lying" and self._upright_lead < 0)):
                continue
            with self._lock:
                self._counts[verdict.kind] += 1
                count = self._counts[verdict.kind]
            if str(count).rstrip("0") == "1":
                state = "is in doubt" if verdict.doubt else "may be lying down"
                so_far = f" ({count} like it so far)" if count > 1 else ""
                _log.warning("%s %s%s: %s", name(row), state, so_far, self.explain(verdict))

    def explain(self, verdict: Verdict) -> str:
        """The cause, and the fix."""
        kind, pose, limits = *verdict, self._expected
        if kind == "overflow":
            return "it overflows the network; expected keypoints in the units that it was trained on"
        assert limits
        if pose is None:
            return f"it shows more persons than the {limits.persons} that the model was trained on"
        if kind == "joints":
            layout = self._wanted.layout.name
            return f"its bones are out of proportion; expected the joints of {layout}, in that order (see --layout)"
        if kind == "mirrored":
            return "the body is a mirror image of those in training; flip one axis, or swap two (see --axes)"
        if kind in ("size", "units"):
            if limits.rules_out(pose.confidence):
                return (
                    f"its confidences reach {_roughly(pose.confidence)}, which is on another scale than in training; "
                    "write them as the training clips do"
                )
            if not pose.size:
                return "its joints are all at one point; expected a person"
            return (
                f"the body is {_roughly(pose.size)} times the size of those in training; "
                f"if its units differ, multiply it by about {_roughly(1 / pose.size)} (see --scale)"
            )
        found, wanted = nearest_axis(pose.line), nearest_axis(limits.up)
        example = f"={axes_that_turn(found, wanted, len(limits.up))}" * (found != wanted and not self.options.axes)
        return (
            f"the body's up is nearest {found}, and in training it was {wanted}; "
            f"unless the person is lying down, turn the axes (see --axes{example})"
        )


def _roughly(value: float) -> str:
    return format(float(f"{value:.2g}"), "g")

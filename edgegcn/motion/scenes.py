"""Generated scenes: chains of scripted moves, scripted falls and falls under physics."""

from collections.abc import Sequence

import numpy as np

from edgegcn.motion import motion
from edgegcn.motion.humanoid import ANGLES, ROOT_ANGLES, Humanoid
from edgegcn.motion.lead_ins import lead_ins
from edgegcn.motion.motion import FPS, LAYOUT, SHOULDERS, Motion, as_fall, joined, middle, smoothed
from edgegcn.motion.moves import DELIBERATE, FALLS, ON_BED, Move
from edgegcn.motion.postures import draw_posture

_SEATS = ("chair", "chair_reach", "chair_tilt", "recline")
_BEARS_WEIGHT = [5, 6, 11, 12, 13, 14, 15, 16]
_OFF_BALANCE = ("stand",) * 6 + (
    "reach",
    "stagger",
    "bend",
    "bend",
    "crouch",
    "crouch",
    "chair",
    "chair_reach",
    "chair_tilt",
)
_REFLEXES = ("stagger", "stagger", "crouch", "all_fours", "half_kneel", "kneel", "squat", "floor_sit", "side_sit")
_RESTS = ("prone", "supine", "side", "side_behind", "on_elbows", "floor_sit", "slumped")
_LEAST_DROP, _HIGHEST_END = 0.4, 0.7
"""In metres, of the shoulders. A body that stays on its feet or its chair has not fallen."""


class Script:
    """Postures, the frames at which they are reached, and what each frame is labelled."""

    def __init__(self, posture: str, random: np.random.Generator) -> None:
        self._random, self._bed = random, random.uniform(0.35, 0.65)
        self._heading = 0.0
        self.posture, self.labels = posture, [motion.BACKGROUND]
        self._frames: list[float] = []
        self._keys: list[np.ndarray] = []
        self._add(posture, 0)

    def hold(self, seconds: float) -> None:
        """Stay in the last posture."""
        self.labels += [motion.BACKGROUND] * max(1, round(seconds * FPS))
        self._frames.append(len(self.labels) - 1)
        self._keys.append(self._keys[-1])

    def make(self, move: Move) -> None:
        """Go through the move's postures at an uneven pace. A fall gathers speed."""
        random, start = self._random, len(self.labels) - 1
        stops = [stop for stop in move.stops[1:] if not stop.endswith("?") or random.random() < 0.5]
        frames = round(FPS * np.exp(random.uniform(*np.log(move.seconds))))
        shares = random.uniform(0.5, 1.5, len(stops)).cumsum()
        if move.label == motion.LIE_DOWN:  # People get down quickly, and take their time over stretching out.
            shares **= random.uniform(1, 1.35)
        for stop, share in zip(stops, shares / shares[-1], strict=True):
            self.posture = str(random.choice(stop.rstrip("?").split("|")))
            self._heading += random.normal(0, 0.3)
            self._add(self.posture, start + frames * share)
        self.labels += [move.label] * frames

    def perform(self, body: Humanoid) -> tuple[Motion, np.ndarray]:
        """The motion, and its last frame's joint angles."""
        random, labels = self._random, np.array(self.labels, np.int8)
        clock = np.arange(len(labels), dtype=float)
        for start, end in motion.runs(labels == motion.FALL):
            clock[start:end] = start + (end - start) * np.linspace(0, 1, end - start) ** random.uniform(1, 2)
        lags = random.uniform(-2.5, 2.5, len(ANGLES) + 2) * (np.arange(len(ANGLES) + 2) >= len(ROOT_ANGLES))
        tracks = [
            np.interp(clock + lag, self._frames, key) for lag, key in zip(lags, np.array(self._keys).T, strict=True)
        ]
        values = smoothed(np.stack(tracks, 1), int(random.integers(1, 4 if motion.FALL in labels else 7)))
        angles, (support, seated) = values[:, :-2] + self._fidgeting(len(labels)), values[:, -2:].T
        return Motion(_grounded(body.posed(angles), support, seated, random), labels), angles[-1]

    def _add(self, posture: str, frame: float) -> None:
        on_bed, angles = posture.endswith(ON_BED), draw_posture(posture.removesuffix(ON_BED), self._random)
        angles[0] = self._heading
        self._frames.append(frame)
        self._keys.append(np.r_[angles, self._bed * on_bed, on_bed or posture in _SEATS])

    def _fidgeting(self, frames: int) -> np.ndarray:
        reach = np.array([3 if name.endswith(("shoulder", "elbow", "arm_out", "turn")) else 1 for name in ANGLES])
        wander = smoothed(smoothed(self._random.normal(size=(frames + 2 * FPS, len(ANGLES))), 8), 8)[FPS:-FPS]
        return wander * reach * 0.4 * self._random.random() ** 2


def _grounded(poses: np.ndarray, support: np.ndarray, seated: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rest each pose on its support, and move it so that whatever bears its weight does not slide."""
    poses[..., 2] -= poses[:, _BEARS_WEIGHT, 2].min(1, keepdims=True)
    contact = np.exp(-poses[:, _BEARS_WEIGHT, 2] / 0.08)
    steps = np.diff(poses[..., :2], axis=0, prepend=poses[:1, :, :2])
    slide = (steps[:, _BEARS_WEIGHT] * contact[..., None]).sum(1) / contact.sum(1, keepdims=True)
    # Feet do slip or step as a person goes down, and whoever leaves a bed moves off its edge.
    slide = slide * (1 - seated[:, None]) * random.uniform(0.3, 1.1)
    slide += np.diff(support, prepend=support[0])[:, None] * random.normal(0, 0.6, 2)
    poses[..., :2] -= slide.cumsum(0)[:, None]
    poses[..., 2] = np.maximum(poses[..., 2], -0.03) + support[:, None]
    return poses


class Scenes:
    """Draws scenes from `random`. Many begin with a stretch of `captured` motion."""

    def __init__(self, captured: Sequence[Motion], random: np.random.Generator) -> None:
        self._body, self._random = Humanoid(tuple(LAYOUT.joints)), random
        self._lead_ins = lead_ins(captured)

    def deliberate(self) -> Motion:
        """A few moves that are not falls, with pauses between them."""
        first = self._choose(DELIBERATE)
        script, lead_in = self._begin(str(self._random.choice(first.stops[0].split("|"))))
        script.make(first)
        for _ in range(2):
            script.hold(4 * self._random.random() ** 2)
            if following := [move for move in DELIBERATE if script.posture in move.stops[0].split("|")]:
                script.make(self._choose(following))
        script.hold(2)
        performed = script.perform(self._body)[0]
        return joined(lead_in, performed) if lead_in else performed

    def scripted_fall(self) -> Motion:
        """A fall through key postures, which may be slow, or from a chair or a bed."""
        fall = self._choose(FALLS)
        script, lead_in = self._begin(fall.stops[0])
        start = len(script.labels) - 1
        script.make(fall)
        script.hold(self._random.uniform(0.1, 2))
        script.make(Move(motion.BACKGROUND, f"{script.posture} {script.posture}", (1, 3)))
        script.hold(2)
        performed = script.perform(self._body)[0]
        performed.labels[start:] = as_fall(performed.poses[start:]).labels
        return joined(lead_in, performed) if lead_in else performed

    def physical_fall(self) -> Motion:
        """A fall under gravity, with joint limits and protective reflexes, sometimes against furniture."""
        random = self._random
        while True:
            script, lead_in = self._begin(str(random.choice(_OFF_BALANCE)))
            before, angles = script.perform(self._body)
            angles[0] = 0
            reflex, rest = (draw_posture(str(random.choice(names)), random) for names in (_REFLEXES, _RESTS))
            poses = self._body.fall(angles, reflex, rest, script.posture in _SEATS, random)
            first, last = middle(poses[[0, -1]], SHOULDERS)[:, 2]
            if last < min(_HIGHEST_END, first - _LEAST_DROP):
                return joined(lead_in or before, as_fall(np.pad(poses, [(0, FPS), (0, 0), (0, 0)], mode="edge")))

    def _begin(self, posture: str) -> tuple[Script, Motion | None]:
        """A script that has got to `posture`, and the captured motion that comes before it, if any."""
        random = self._random
        if (captured := self._lead_ins.get(posture)) and random.random() < 0.7:
            script = Script(posture, random)
            script.hold(0)
            return script, captured[random.integers(len(captured))]
        origins = dict.fromkeys(("bend", "deep_bend", "squat", "stagger"), "stand")
        origins["crouch"] = str(random.choice(["stand", "chair"]))
        script = Script(origins.get(posture, posture), random)
        script.hold(1.5)
        script.make(Move(motion.BACKGROUND, f"{script.posture} {posture}", (0.8, 2.5)))
        script.hold(2 * random.random() ** 2)
        return script, None

    def _choose(self, moves: Sequence[Move]) -> Move:
        weights = np.array([move.weight for move in moves])
        return moves[self._random.choice(len(moves), p=weights / weights.sum())]

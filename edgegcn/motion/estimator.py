"""What pose estimators get wrong. Each take draws its own estimator, so that a model learns to rely on none.

Arrays are [takes, frames, 17, ...]. Image coordinates are in about metres, until the last step makes them pixels.
"""

import math

import numpy as np
from numpy.typing import NDArray

from edgegcn.motion.camera import Draws, other_bodies, project
from edgegcn.motion.motion import ANKLES, FACE, HIPS, KNEES, LAYOUT, SHOULDERS, middle, rotated
from edgegcn.skeleton.clips import Floats

_JOINTS = np.arange(len(LAYOUT))
_LEGS, _LIMBS = KNEES.start <= _JOINTS, np.isin(_JOINTS, [7, 8, 9, 10, 13, 14, 15, 16])
_UNSTEADINESS = np.array([0.35] * 5 + [0.7] * 2 + [1.2] * 2 + [1.8] * 2 + [0.7] * 2 + [1.3] * 2 + [1.8] * 2, np.float32)
_SPELL_SECONDS = 3.1
"""The chance of a passing fault is given for this long."""


def film(poses: np.ndarray, fps: float, random: np.random.Generator) -> tuple[Floats, NDArray[np.bool_]]:
    """See 3D `poses` [takes, frames, 17, 3] as other people, through random cameras and estimators.

    Returns keypoints [takes, frames, 17, 3] as x and y in pixels and a confidence, with zeros for a missing joint, and
    whether the person was found at all in each frame [takes, frames].
    """
    draw = Draws(len(poses), random)
    image = project(other_bodies(poses, draw), draw)
    trunk = middle(poses, SHOULDERS) - middle(poses, HIPS)
    # Estimators learn mostly from upright people, and fail on those who are not.
    awkward = (1.2 - 1.3 * trunk[..., 2] / np.linalg.norm(trunk, axis=-1)).clip(0, 1)[..., None]
    faults = _Faults(draw, poses.shape[1], fps, awkward)
    hidden = faults.hidden(image)
    image = faults.swapped(faults.confused(faults.noisy(image, hidden)))
    confidence = faults.confidences(hidden)
    pixels = (image - image.min((1, 2), keepdims=True) + 0.1) * draw.uniform(50, 400, (1, 1, 1))
    keypoints = np.concatenate([pixels, confidence[..., None]], -1) * (confidence > 0)[..., None]
    return keypoints.astype(np.float32), faults.found() & keypoints.any((2, 3))


class _Faults:
    def __init__(self, draw: Draws, frames: int, fps: float, awkward: np.ndarray) -> None:
        self._draw, self._frames, self._fps, self._awkward = draw, frames, fps, awkward

    def hidden(self, image: np.ndarray) -> np.ndarray:
        """The joints behind furniture, below the picture, behind the body or on a face that is turned away."""
        draw, y = self._draw, image[..., 1]
        top, bottom = y.min((1, 2), keepdims=True), y.max((1, 2), keepdims=True)
        behind_furniture = draw.chance(0.25) & (y > bottom - (bottom - top) * draw.uniform(0, 0.45))
        behind_furniture &= _LIMBS | draw.chance(0.3)
        side = (draw.chance(0.5) == _JOINTS % 2) & _LIMBS & (~_LEGS | draw.chance(0.4))
        passing = self._spells(0.5, 0.3, 6) & side | self._spells(0.1, 0.5, 6) & _LEGS
        passing |= self._spells(0.2, 0.3, 6) & (FACE.stop > _JOINTS) & draw.chance(0.7, (1, len(_JOINTS)))
        return behind_furniture | passing | self._spells(0.3, 0.1, 2) & draw.chance(0.15, (1, len(_JOINTS)))

    def noisy(self, image: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        """Jitter, slow drift, and guesses at hidden limbs, which shrink or hang as if the person stood."""
        draw = self._draw
        spread = (0.003 + 0.035 * draw.uniform(0, 1) ** 2) * (1 + draw.uniform(0, 2.5) * self._awkward)
        spread = spread * _UNSTEADINESS * (1 + draw.uniform(0, 2) * hidden)
        jitter = draw.normal(image.shape[1:]) * draw.uniform(0.1, 0.7, (1, 1, 1))
        offsets = self._wander(0.7, (len(_JOINTS), 2)) + jitter
        hips, shoulders = (middle(image, pair)[:, :, None] for pair in (HIPS, SHOULDERS))
        guess = np.where(_LEGS[:, None], hips, shoulders)
        guess = guess + (image - guess) * draw.uniform(0.2, 1.1, (1, 1, 1))
        standing, hangs = image.copy(), draw.chance(0.4, (1, 1, 1))
        standing[:, :, KNEES] = image[:, :, HIPS] + np.array([0, 0.35], np.float32)
        standing[:, :, ANKLES] = image[:, :, HIPS] + np.array([0, 0.7], np.float32)
        guessed = (hidden & _LIMBS & draw.chance(0.6))[..., None]
        return np.where(guessed, np.where(hangs, standing, guess), image) + offsets * spread[..., None]

    def confused(self, image: np.ndarray) -> np.ndarray:
        """For a while, the pose collapses, turns and scatters, or briefly jumps to something else nearby."""
        draw, vector = self._draw, (1, 1, 1)
        hard = self._spells(0.45, 0.2, 4) * (self._awkward > draw.uniform(0.3, 0.95))
        jumps = self._spells(0.05, 0.06, 0.3)
        amount = (hard | jumps | self._spells(0.08, 0.1, 0.8)) * draw.uniform(0.2, 1)
        centre = image.mean(2, keepdims=True)
        wrong = rotated(image - centre, amount * (draw.normal() * 0.6 + self._wander(0.4, (1,)) * 0.4))
        amount = amount[..., None]
        wrong = wrong * (1 - amount * draw.uniform(-0.2, 0.7, vector))
        scatter = self._wander(0.35, (len(_JOINTS), 2)) * _UNSTEADINESS[:, None] * draw.uniform(0.02, 0.15, vector)
        return centre + wrong + amount * (scatter + draw.normal((1, 1, 2)) * (0.07 + 0.3 * jumps[..., None]))

    def swapped(self, image: np.ndarray) -> np.ndarray:
        """Left and right change places, on the legs or on the whole body."""
        swaps = self._spells(0.3, 0.1, 3) | self._spells(0.2, 0.1, 0.6) & _LEGS
        return np.where(swaps[..., None], image[:, :, list(LAYOUT.mirrored)], image)

    def confidences(self, hidden: np.ndarray) -> np.ndarray:
        """Some estimators are sure of nearly everything, some of nothing, and some leave hidden joints out."""
        draw, joints = self._draw, (1, len(_JOINTS))
        doubt = np.abs(self._wander(1, joints[1:])) * draw.uniform(0, 0.4) * np.where(draw.chance(0.5), _LIMBS, 1)
        usual = (np.minimum(draw.uniform(0.6, 1.4), 1) - doubt).clip(0.1, 1)
        unsure = hidden & (_LIMBS | draw.chance(0.5))
        confidence = np.where(unsure, usual * draw.uniform(0.02, 0.6, joints), usual)
        confidence = np.where(draw.chance(0.12), 1, confidence)
        return np.where(hidden & draw.chance(0.3), 0, confidence)

    def found(self) -> NDArray[np.bool_]:
        """Frames are dropped, and a person is lost for a while, above all one who is not upright."""
        draw = self._draw
        lost = self._spells(0.12, 0.2, 1.5) | self._spells(0.3, 0.3, 4) & (self._awkward > draw.uniform(0.1, 0.9))
        return ~(lost | draw.chance(draw.uniform(-0.6, 0.4), (self._frames, 1)))[..., 0]

    def _spells(self, chance: float, shortest: float, longest: float) -> np.ndarray:
        """[takes, frames, 1]: stretches of some seconds, which come at random."""
        seconds = self._frames / self._fps
        count = math.ceil(seconds / _SPELL_SECONDS)
        shape = (1, count)
        lengths = np.exp(self._draw.uniform(math.log(shortest), math.log(longest), shape))
        lengths *= self._draw.chance(chance * seconds / _SPELL_SECONDS / count, shape)
        times = np.arange(self._frames)[:, None] / self._fps
        return (np.abs(times - self._draw.uniform(0, seconds, shape)) < lengths / 2).any(-1, keepdims=True)

    def _wander(self, seconds: float, shape: tuple[int, ...]) -> np.ndarray:
        """[takes, frames, *shape]: noise that changes over about `seconds`."""
        at = np.arange(self._frames, dtype=np.float32) / (seconds * self._fps) + self._draw.random.random()
        before = at.astype(int)
        knots, share = self._draw.normal((before[-1] + 2, *shape)), (at % 1).reshape(-1, *[1] * len(shape))
        return knots[:, before] * (1 - share) + knots[:, before + 1] * share

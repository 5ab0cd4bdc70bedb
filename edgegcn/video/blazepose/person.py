"""One person from frame to frame: their latest pose, and where to look for them next."""

import math

import numpy as np

from edgegcn.skeleton.clips import Floats
from edgegcn.video.blazepose.networks import Landmarks
from edgegcn.video.blazepose.region import Region

_STILL_CUTOFF_HZ, _SPEED_GAIN, _SPEED_CUTOFF_HZ = 0.01, 10, 1.0


class Person:
    """The region is smoothed, since its jitter would move every joint. The pose itself is not.

    The filter is a "one euro" filter, whose cutoff rises with speed, so that the region does not lag behind a fall.
    """

    def __init__(self, time: float, landmarks: Landmarks, trial_frames: int = 0) -> None:
        self._time, self.landmarks = time, landmarks
        self.trial_frames = trial_frames
        """For how many more frames a newcomer must be seen clearly before they count as a person."""
        self._alignment, self._speed = landmarks.alignment, np.zeros_like(landmarks.alignment)

    def update(self, time: float, landmarks: Landmarks) -> None:
        seconds, size = time - self._time, max(float(np.ptp(landmarks.alignment, axis=0).mean()), 1e-6)
        speed = (landmarks.alignment - self.landmarks.alignment) / (size * seconds)
        self._speed = _low_pass(self._speed, speed, _SPEED_CUTOFF_HZ, seconds)
        cutoff_hz = _STILL_CUTOFF_HZ + _SPEED_GAIN * np.abs(self._speed)
        self._alignment = _low_pass(self._alignment, landmarks.alignment, cutoff_hz, seconds)
        self._time, self.landmarks, self.trial_frames = time, landmarks, max(self.trial_frames - 1, 0)

    @property
    def region(self) -> Region:
        return Region.around(self._alignment)


def _low_pass(smoothed: Floats, sample: Floats, cutoff_hz: float | Floats, seconds: float) -> Floats:
    return smoothed + (sample - smoothed) / (1 + 1 / (2 * math.pi * cutoff_hz * seconds))

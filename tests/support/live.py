"""A stand-in for a network, and people for it to watch, so that the live logic is tested on known scores."""

import numpy as np

from edgegcn.runtime.bundle import Manifest
from edgegcn.runtime.recognizer import from_function
from edgegcn.skeleton.clips import ClipFormat
from edgegcn.skeleton.layout import built_in

LABELS = ("idle", "lift", "kick")
HAND, FOOT = 7, 15
STANDING = np.stack([np.linspace(-0.2, 0.2, 25), np.linspace(0.1, 1.7, 25), np.full(25, 2.0)], 1).astype(np.float32)


def manifest(background="idle", fit="resample", frames=31, confidence=False, fps=30.0, action_seconds=2.0):
    clip = ClipFormat(built_in("ntu-25"), 3, confidence, frames, 1, fit)
    return Manifest(clip, LABELS, ("joint",), fps, "", 0, 0, (), action_seconds, background)


def logits(clips):
    """Sees a lift or a kick by how far forward the hand or the foot is in the middle of a window."""
    middle = np.stack(clips)[:, 0, clips[0].shape[1] // 2, :, 2]
    forward = np.where(middle[:, [HAND, FOOT]], middle[:, [HAND, FOOT]] - middle[:, :1], 0)
    return np.concatenate([np.full((len(clips), 1), 5), 20 * forward], axis=1).astype(np.float32)


def load(*_, **__):
    """In place of `edgegcn.load`."""
    return from_function(manifest(), logits)


class Network:
    """Keeps what it is given."""

    def __init__(self):
        self.calls = []

    def __call__(self, clips):
        self.calls.append(np.stack(clips))
        return logits(clips)


def live(network=None, model=None, **settings):
    return from_function(model or manifest(), network or logits).live(**settings)


def acting(time, *spans, joint=HAND, reach=0.5, x=0.0):
    """The pose at `time` of someone who has `joint` forward during each (start, end)."""
    pose = STANDING + np.float32([x, 0, 0])
    pose[joint, 2] += reach * any(start <= time < end for start, end in spans)
    return pose


def run(session, times, people):
    """The events of a whole recording. `people` gives each time's poses."""
    updates = [session.push(time, people(time)) for time in times] + [session.finish()]
    return [event for update in updates for event in update.events]


def frames(seconds, fps=30):
    return (np.arange(round(seconds * fps) + 1) / fps).tolist()

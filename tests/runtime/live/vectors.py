"""Faulty streams, and a network that reacts to every keypoint. vectors.json holds what release 0.1.3 made of them."""

import math
from dataclasses import replace

import numpy as np

from edgegcn.runtime.bundle import Manifest
from edgegcn.skeleton.clips import ClipFormat
from edgegcn.skeleton.expectations import typical_body
from edgegcn.skeleton.layout import built_in

LABELS = ("stand", "sit", "fall")
BODY = ClipFormat(built_in("coco-17"), 3, False, 16, 1, "resample")


def _expecting(**limits):
    bones = np.random.default_rng(1).normal(0, 0.57, (17, 3))
    body = typical_body(BODY.layout, bones, np.linalg.norm(bones, axis=1))
    return {"background": "stand", "expectations": replace(body, **limits)}


CASES = {
    "defaults": (BODY, {"background": "stand", "action_seconds": 1.5}, {}),
    "no background": (replace(BODY, dimensions=2, confidence=True), {"seen_share": 0.9}, {}),
    "loop": (replace(BODY, fit="loop", frames=40), {"background": "sit"}, {"window": 1, "rate": 8, "max_tracks": 4}),
    "sample": (replace(BODY, fit="sample"), {}, {"smoothing": 0, "min_duration": 0, "max_gap": 0.4, "min_seen": 0}),
    "pad": (replace(BODY, fit="pad", frames=50, confidence=True), {}, {"rate": 40, "threshold": 0.5, "release": 0.5}),
    "odd bodies": (BODY, _expecting(max_misshape=0.22, min_upright=0.5, min_handedness=-0.1, root=0), {}),
    "odd sizes": (BODY, _expecting(max_size=0.11), {}),
}
"""Each one's clip format, the rest of its manifest, and its settings."""


def manifest_of(case):
    clip, described, _ = CASES[case]
    return Manifest(clip, LABELS, ("joint",), 20.0, "", 1, 16, (), **described)


def weights_of(clip, classes=3):
    """A random projection of the whole window, so that a wrong value anywhere in it shows in the scores."""
    size = math.prod(clip.shape(1))
    weights = np.random.default_rng(0).normal(0, 1, (size, classes))
    return ((weights - weights.mean(axis=0)) * 12 / size**0.5).astype(np.float32)


def stream(clip, seed, pushes=500):
    """People who come, go, pause and are occluded, on a clock that jitters, stalls, strays and is set back."""
    random = np.random.default_rng(seed)
    shape = len(clip.layout), clip.dimensions
    time, fps = random.choice([0, 1.8e9]), random.choice([12, 30])
    bodies, sways = random.normal(0, 0.4, (6, *shape)), random.normal(0, 0.25, (6, *shape))
    present, moving, hidden = np.ones(6, bool), np.ones(6, bool), np.zeros(6)
    for push in range(pushes):
        time += random.uniform(0.5, 1.5) / fps + random.choice([0, 0.6, 3, -40], p=[0.986, 0.01, 0.002, 0.002])
        present ^= random.random(6) < np.where(present, 0.008, 0.04)
        moving ^= random.random(6) < 0.01
        hidden = np.where(random.random(6) < 0.02, random.choice([0, 0, 0.1, 0.5], 6), hidden)
        bodies += (random.random((6, 1, 1)) < 0.003) * 2
        people = {}
        for track in random.permutation(np.flatnonzero(present)).tolist():
            pose = bodies[track] + sways[track] * math.sin(push / fps * (1 + track / 3)) * moving[track]
            if clip.confidence:
                pose = np.c_[pose, random.choice([0.9, 0.6, 0.2, 0, -1], len(pose), p=[0.6, 0.3, 0.06, 0.02, 0.02])]
            pose[random.random(len(pose)) < hidden[track]] = 0
            pose[random.random(pose.shape) < 0.005] = random.choice([np.nan, np.inf, 1e20])
            people[track * 10**12 - 1] = pose[: -1 if push and random.random() < 0.01 else None].astype(np.float32)
        yield float(time - random.choice([0, 0.2, 9], p=[0.97, 0.02, 0.01])), people


def summary(live, case):
    """Every event and ignored pose with its push's number, and at every 25th push each track's state."""
    updates = [live.push(*push) for push in stream(CASES[case][0], seed=0)] + [live.finish()]
    actions = [label != live.manifest.background for label in live.labels]
    rows = []
    for number, update in enumerate(updates):
        for one in sorted(update.started + update.events, key=lambda one: (one.track, one.start, one.end or 0)):
            rows.append(
                [f"{number} event {one.track} {one.label} {one.doubt}", one.start, one.end or 0, one.confidence]
            )
        rows += [[f"{number} ignored {track} {reason[:10]}"] for track, reason in sorted(update.ignored.items())]
        if number % 25 == 0:
            states = zip(update.tracks, update.labels, update.scores[:, actions].tolist(), strict=True)
            rows += [[f"{number} track {track} {label}", *scores] for track, label, scores in sorted(states)]
    return rows

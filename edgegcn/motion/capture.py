"""Reading motion capture, and choosing what is learnt and what is held out."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from edgegcn.errors import InputError
from edgegcn.motion.motion import FPS, LAYOUT, Motion
from edgegcn.motion.rules import label_frames

CREDIT = (
    "The data used in this project was obtained from mocap.cs.cmu.edu. The database was created with funding from NSF "
    "EIA-0196217. Also the Open Motion Project, ACCAD, The Ohio State University (CC BY 3.0), and UI-PRMD, Vakanski "
    "et al. 2018, doi:10.3390/data3010002 (PDDL)."
)
_TRAINING_SETS = ("cmu", "accad_male1", "uiprmd")
_STUNT_SUBJECTS = ("85", "87", "88", "89", "90")
_STUNTS = re.compile(r"dive|\broll|cartwheel", re.IGNORECASE)
_GLITCH_SPEED = 15.0
"""Metres a second. No joint moves faster, so a trial in which one does has a tracking error."""


@dataclass(frozen=True)
class Trial:
    """One captured recording. `poses` is [frames, 17, 3]."""

    subject: str
    description: str
    poses: np.ndarray

    def labelled(self) -> Motion:
        """The trial with a label for each frame, derived by rules."""
        return Motion(self.poses, label_frames(self.poses, self.description))

    def backwards(self) -> "Trial":
        """Getting up, played backwards, is a fair picture of lying down."""
        return replace(self, poses=self.poses[::-1])


def read_trials(path: Path) -> list[Trial]:
    """Every trial of one set. docs/everyday.md describes the file."""
    try:
        with np.load(path) as file:
            millimetres = np.cumsum(file["delta_mm"][: len(LAYOUT)], axis=-1, dtype=np.int16)
            offsets, subjects, descriptions = file["offsets"], file["subject"], file["description"]
    except (OSError, KeyError, ValueError, BadZipFile) as error:
        raise InputError(f"expected a set of motion capture at {path}: {error}") from None
    z_up = millimetres[:, [2, 0, 1]].transpose(2, 0, 1).astype(np.float32, order="C") / 1000
    parts = zip(subjects, descriptions, np.split(z_up, offsets[1:-1]), strict=True)
    return [Trial(str(subject), str(description), poses) for subject, description, poses in parts]


def split_trials(folder: Path) -> tuple[list[Trial], list[Trial]]:
    """The trials to learn from, and those of the held-out subjects: every eighth of CMU's, and two of UI-PRMD's.

    Trials with glitches are in neither. Stunts are not learnt, because a dive onto the floor should raise an alarm.
    """
    learnt, held_out = [], []
    for name in _TRAINING_SETS:
        for trial in read_trials(folder / f"{name}.npz"):
            if len(trial.poses) < FPS // 2 or _top_speed(trial.poses) > _GLITCH_SPEED:
                continue
            if trial.subject in ("s09", "s10") or (name == "cmu" and int(trial.subject) % 8 == 6):
                held_out.append(trial)
            elif trial.subject not in _STUNT_SUBJECTS and not _STUNTS.search(trial.description):
                learnt.append(trial)
    return learnt, held_out


def _top_speed(poses: np.ndarray) -> float:
    return float(np.sqrt(np.square(np.diff(poses, axis=0)).sum(-1).max())) * FPS

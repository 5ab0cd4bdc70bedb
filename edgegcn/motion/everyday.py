"""How the `everyday` model is made: its generated dataset, and the settings that it is trained and run with."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from edgegcn.data.store import ClipInfo, DatasetInfo, write_dataset
from edgegcn.motion.capture import CREDIT, split_trials
from edgegcn.motion.motion import GET_UP, LABELS, LAYOUT, LIE_DOWN
from edgegcn.motion.scenes import Scenes
from edgegcn.motion.windows import FRAMES, LOOKAHEAD, SECONDS, WindowCutter
from edgegcn.train.folder import MODEL
from edgegcn.train.recipe import Recipe
from edgegcn.train.run import run_training
from edgegcn.train.settings import Settings

WINDOWS, EPOCHS = 400_000, 4
_WINDOWS_A_SCENE = {Scenes.deliberate: 55, Scenes.scripted_fall: 60, Scenes.physical_fall: 130}
_NETWORK: dict[str, Any] = {
    "streams": ("joint", "bone", "joint-velocity", "bone-velocity"),
    "fusion_weights": (0.25,) * 4,
    "frames": FRAMES,
}
_LIVE = {
    "lookahead": LOOKAHEAD / SECONDS,
    "settings": {
        "rate": 10,
        "smoothing": 0.1,
        # Estimators lose a falling person for seconds, or report a pose that is far off.
        "max_gap": 2.5,
        "max_speed": 20,
        "min_seen": 0.25,
    },
    "actions": {"fall": {"threshold": 0.6, "min_duration": 0.3}},
}


def train_everyday(
    motion: Path, out: Path, windows: int = WINDOWS, epochs: int = EPOCHS, seed: int = 0, force: bool = False
) -> Path:
    """Generate a dataset in the folder `out` unless it is there, train on it, and return the model's path."""
    dataset, run = out / f"{windows}-windows-seed-{seed}.dataset", out / "run"
    if force or not dataset.exists():
        generate_dataset(motion, dataset, windows, seed, force)
    run_training(dataset, run, training_settings(epochs, seed), half=True, force=force)
    return run / MODEL


def generate_dataset(motion: Path, out: Path, windows: int, seed: int, force: bool = False) -> None:
    """Write a dataset of `windows` labelled windows to `out`, from the motion capture in the folder `motion`."""
    random = np.random.default_rng(seed)
    captured = []
    for trial in split_trials(motion)[0]:
        captured.append(trial.labelled())
        if np.isin(captured[-1].labels, (LIE_DOWN, GET_UP)).any():  # These are scarce.
            captured.append(trial.backwards().labelled())
    scenes = Scenes(captured, random)
    kinds = [kind for kind, share in _WINDOWS_A_SCENE.items() for _ in range(1 + windows // share)]
    cutter = WindowCutter(captured, [kind(scenes) for kind in tqdm(kinds, "simulating", unit="scene", disable=None)])
    filmed = tqdm(cutter.windows(windows, random), "filming", windows, unit="window", disable=None)
    clips = (
        (ClipInfo(str(number), label, "train", None, 1, FRAMES), window[None])
        for number, (label, window) in enumerate(filmed)
    )
    info = DatasetInfo(LAYOUT, 2, True, LABELS, tuple(range(len(LABELS))), (FRAMES - 1) / SECONDS, CREDIT)
    write_dataset(out, info, clips, force)


def training_settings(epochs: int, seed: int = 0) -> Settings:
    """The windows are already varied and their timing decides their labels, so training adds little to them."""
    recipe = Recipe(
        epochs=epochs,
        batch=128,
        optimiser="muon",
        learning_rate=0.008,
        weight_decay=0.03,
        schedule="cosine",
        label_smoothing=0.02,
        fused_loss=True,
        validation=0,
        balance=False,
        tilt_degrees=5,
        stretch=0.08,
        mirror=True,
        seed=seed,
    )
    # The whole recipe is given, so that none of the preset's own augmentation applies.
    return Settings("lite", _NETWORK | {"action_seconds": SECONDS, "live": _LIVE}, asdict(recipe))

"""The training loop: phases of epochs, each of which ends in a state that the run can resume from.

Every random draw is seeded by the recipe, the epoch and the process, so the state holds no generator.
"""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from edgegcn.data.store import Dataset
from edgegcn.errors import EdgeGcnError, InputError
from edgegcn.evaluate.clips import LabelledClips
from edgegcn.evaluate.scores import accuracy
from edgegcn.models.network import Model
from edgegcn.train.augment import Augment
from edgegcn.train.batches import by_class, retimed_batch, shuffled_batches
from edgegcn.train.phases import Phase
from edgegcn.train.processes import Processes
from edgegcn.train.recipe import Recipe
from edgegcn.train.step import Step
from edgegcn.train.unknown_motion import UnknownMotion
from edgegcn.train.windows import LiveWindows

State = dict[str, Any]

_log = logging.getLogger("edgegcn")
_VALIDATIONS_A_PHASE = 8
_AUGMENTED_CLIPS, _MOST_COPIES = 2000, 16
_FRAMES_THAT_REPAY_COMPILING = 100_000_000
"""An estimate: several minutes of a fast GPU's time."""


@dataclass(frozen=True)
class Epoch:
    phase: str
    rate: float
    loss: dict[str, float]
    """By stream."""
    validation: dict[str, float]
    """Top-1 by stream, and "fused" with the starting weights. Empty in epochs that are not validated."""


class Trainer:
    """Trains `model` in place, and leaves it as the last step's.

    `validation_logits` [stream, clip, class] are from the end of the validated phase, on the held-out clips and then
    augmented copies. A live run goes on after that, so it also keeps that moment's `validated_weights`.
    """

    def __init__(self, model: Model, dataset: Dataset, recipe: Recipe, processes: Processes) -> None:
        if recipe.batch % processes.count:
            raise InputError(f"expected a batch that {processes.count} processes can share evenly, got {recipe.batch}")
        dataset = dataset.rooted(model.config.root)
        self.model, self.dataset, self.recipe, self.processes = model.to(processes.device), dataset, recipe, processes
        self.history: list[Epoch] = []
        self.validation_logits: torch.Tensor | None = None
        self.validated_weights: State | None = None
        self._augment = Augment(dataset, recipe).to(processes.device)
        self._unknown = UnknownMotion(model.config.layout, model.config.dimensions)

    def train(
        self, phases: Sequence[Phase], resume: State | None = None, save: Callable[[State], None] | None = None
    ) -> None:
        """The leader calls `save` after each epoch. Given one of those states as `resume`, training goes on from it."""
        if resume:
            self.model.load_state_dict(resume["model"])
            self.history = [Epoch(**epoch) for epoch in resume["history"]]
            self.validation_logits = resume["validation_logits"]
            self.validated_weights = resume.get("validated_weights")
        steps = [phase.steps_an_epoch for phase in phases for _ in range(phase.epochs)]
        hidden = None if self.processes.is_leader else True
        with tqdm(total=sum(steps), initial=sum(steps[: len(self.history)]), unit="step", disable=hidden) as progress:
            first = 0
            for phase in phases:
                if (done := len(self.history) - first) < phase.epochs:
                    self._phase(phase, done, resume if done else None, save, progress)
                first += phase.epochs
        self.model.eval()

    def _phase(
        self, phase: Phase, done: int, resume: State | None, save: Callable[[State], None] | None, progress: tqdm
    ) -> None:
        self._seed()
        step = Step(self.model, phase.objective, self.recipe, self.processes, self._compiles(phase))
        if resume:
            step.objectives.load_state_dict(resume["objectives"])
            step.optimiser.load_state_dict(resume["optimiser"])
        progress.set_description(phase.name)
        for epoch in range(done, phase.epochs):
            rate, loss = self._epoch(phase, epoch, step, progress)
            due = (phase.epochs - 1 - epoch) % math.ceil(phase.epochs / _VALIDATIONS_A_PHASE) == 0
            scores = {}
            if due and phase.validation and self.processes.is_leader:
                scores = self._validate(phase.validation, last=epoch == phase.epochs - 1)
            self.history.append(Epoch(phase.name, rate, loss, scores))
            if self.processes.is_leader:
                self._show(progress)
                if save:
                    save(self._state(step))

    def _epoch(self, phase: Phase, epoch: int, step: Step, progress: tqdm) -> tuple[float, dict[str, float]]:
        """Gives the last learning rate, and each stream's mean loss."""
        recipe, processes, config = self.recipe, self.processes, self.model.config
        groups = by_class(self.dataset, phase.indices) if recipe.balance else [phase.indices]
        shared_random = np.random.default_rng([recipe.seed, len(self.history)])  # The same in every process.
        batches = shuffled_batches(groups, phase.steps_an_epoch, recipe.batch, shared_random)
        random, total = self._seed(), torch.zeros(len(config.streams), device=processes.device)
        windows = LiveWindows(self.dataset, phase.indices, config) if recipe.live else None
        steps = phase.epochs * len(batches)
        step.objectives.train()
        for number, batch in enumerate(batches[:, processes.rank :: processes.count], epoch * len(batches)):
            keypoints, labels = self._augmented(np.tile(batch, recipe.copies), windows, random, recipe.unknown)
            rate = phase.rate_share * recipe.rate(number, steps)
            total += step(keypoints, labels, rate, number / steps)
            progress.update()
        losses = processes.mean(total / len(batches)).tolist()
        if not all(map(math.isfinite, losses)):
            raise EdgeGcnError(f"training diverged in epoch {len(self.history) + 1}: lower the learning rate")
        return rate, dict(zip(config.streams, losses, strict=True))

    def _augmented(
        self, batch: NDArray[np.intp], windows: LiveWindows | None, random: np.random.Generator, unknown: float = 0.0
    ) -> tuple[torch.Tensor, torch.Tensor]:
        wanted = self.model.config.clip_format
        clips, classes = retimed_batch(self.dataset, batch, wanted, self.recipe, random)
        if windows:
            windows.mix_into(clips, classes, batch, random)
        elif unknown:
            self._unknown.mix_into(clips, classes, unknown, len(self.dataset.info.labels), random)
        return self._augment(self._to_device(clips), self._to_device(classes))

    @torch.no_grad()
    def _augmented_logits(self, indices: Sequence[int]) -> torch.Tensor:
        """Logits of augmented copies of the clips. Early exit is calibrated on them too, to see more hard cases."""
        copies = np.tile(indices, min(_MOST_COPIES, math.ceil(_AUGMENTED_CLIPS / len(indices))))
        windows = LiveWindows(self.dataset, indices, self.model.config) if self.recipe.live else None
        random, batches = self._seed(), np.array_split(copies, math.ceil(len(copies) / self.recipe.batch))
        return torch.cat([self.model.stream_logits(self._augmented(batch, windows, random)[0]) for batch in batches], 1)

    def _validate(self, indices: Sequence[int], last: bool) -> dict[str, float]:
        config = self.model.config
        clips = LabelledClips(self.dataset, indices, config.clip_format, config.labels)
        logits = self.model.eval().logits_by_stream(clips.fitted(), self.recipe.batch // self.processes.count)
        if last:
            self.validation_logits = torch.cat([torch.from_numpy(logits), self._augmented_logits(indices).cpu()], 1)
        if last and self.recipe.live:
            self.validated_weights = {name: value.clone() for name, value in self.model.state_dict().items()}
        scored = zip((*config.streams, "fused"), (*logits, self.model.fused(logits)), strict=True)
        return {name: accuracy(own, clips.labels).top1 for name, own in scored}

    def _show(self, progress: tqdm) -> None:
        """On the bar; or, where output goes to a file, as a line an epoch."""
        figures = f"epoch {len(self.history)}, loss {np.mean(list(self.history[-1].loss.values())):.3f}"
        if validated := [epoch.validation["fused"] for epoch in self.history if epoch.validation]:
            figures += f", last validation {validated[-1]:.1%}"
        progress.set_postfix_str(figures, refresh=False)
        if progress.disable:
            _log.info("%s", figures)

    def _state(self, step: Step) -> State:
        return {
            "model": self.model.state_dict(),
            "objectives": step.objectives.state_dict(),
            "optimiser": step.optimiser.state_dict(),
            "history": [asdict(epoch) for epoch in self.history],
            "validation_logits": self.validation_logits,
            "validated_weights": self.validated_weights,
        }

    def _seed(self) -> np.random.Generator:
        random = np.random.default_rng([self.recipe.seed, len(self.history), 1 + self.processes.rank])
        torch.manual_seed(random.integers(2**63))
        return random

    def _compiles(self, phase: Phase) -> bool:
        if self.recipe.compile is not None:
            return self.recipe.compile
        config, device = self.model.config, self.processes.device
        clips = phase.epochs * phase.steps_an_epoch * self.recipe.batch * self.recipe.copies
        frames = clips * len(config.streams) * config.persons * config.frames
        able = device.type == "cuda" and _has_triton(device)
        return able and frames > _FRAMES_THAT_REPAY_COMPILING

    def _to_device(self, array: np.ndarray) -> torch.Tensor:
        tensor, device = torch.from_numpy(array), self.processes.device
        return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def _has_triton(device: torch.device) -> bool:
    return find_spec("triton") is not None and torch.cuda.get_device_capability(device) >= (8, 0)

"""How near a timing comes to what the hardware allows."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from edgegcn.bench.peaks import Peak
from edgegcn.bench.timing import Timing
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.recognizer import Recognizer
from edgegcn.runtime.work import WORK, Work


@dataclass(frozen=True)
class Roofline:
    """For one whole call."""

    batch: int
    flops: float
    bytes: float
    floor_ms: float | None
    """The longer of the times that the FLOPs and the bytes take at the device's peaks, if both peaks are known."""
    bound: Literal["arithmetic", "memory"] | None
    share: float | None
    """The floor over the median time."""


def recorded_work(bundle: Bundle, recognizer: Recognizer) -> list[Work]:
    """One for each stage of early exit, or else one in all. Empty for a bundle that does not record it."""
    found = []
    for part in bundle.stages() or [bundle]:
        name, shrink = WORK, 2 if recognizer.precision == "FP16" else 1
        if recognizer.backend == "fused":
            plans, sm = part.artifacts("fused", "plan"), recognizer.plan_sm
            name, shrink = next(str(PurePosixPath(plan.file).with_name(WORK)) for plan in plans if plan.sm == sm), 1
        if name not in part.folder.checksums:
            return []
        work = part.folder.record(Work, name)
        found.append(Work(work.flops, work.activation_bytes // shrink, work.weight_bytes // shrink))
    return found


def roofline(stages: list[Work], stages_run: float, persons: float, timing: Timing, peak: Peak) -> Roofline:
    """`persons` is for the whole batch. Stages are much alike, so the mean clip is taken to run the first ones."""
    parts = [(min(1, stages_run - index), work) for index, work in enumerate(stages) if index < stages_run]
    flops = sum(part * persons * work.flops for part, work in parts)
    moved = sum(part * persons * work.activation_bytes + work.weight_bytes for part, work in parts)
    if peak.flops_per_second is None:
        return Roofline(timing.batch, flops, moved, None, None, None)
    computing, moving = 1000 * flops / peak.flops_per_second, 1000 * moved / peak.bytes_per_second
    floor = max(computing, moving)
    bound: Literal["arithmetic", "memory"] = "arithmetic" if computing >= moving else "memory"
    return Roofline(timing.batch, flops, moved, floor, bound, floor / timing.p50_ms)

"""Which clips train and which test."""

import logging
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from edgegcn import records
from edgegcn.data.labels import folded
from edgegcn.data.source import Options, Sample
from edgegcn.data.store import DatasetInfo, Split
from edgegcn.errors import InputError

TEST_SHARE = 0.2
ROLE = re.compile(r"train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?", re.IGNORECASE)
_NAMED = 20
_log = logging.getLogger("edgegcn")


def choose_parts(parts: Iterable[str], split: str | None) -> dict[str, Split]:
    """Of parts such as xsub_train, xsub_val and xview_train, those of one split, each with what it is for."""
    splits: dict[str, dict[str, str]] = defaultdict(dict)
    for part in parts:
        if (role := ROLE.search(part)) is None:
            raise InputError(f"the split has a part named {part!r}; expected train, val or test in each name")
        splits[ROLE.sub("", part, 1).strip("_- ")][part] = role[0][:3].lower()
    if split is None and len(splits) > 1:
        raise InputError(f"there are several splits: choose one of {', '.join(map(repr, splits))} with --split")
    if split is not None:
        records.require_known("split", split, splits)
    roles = splits[next(iter(splits), "") if split is None else split]
    tested = "tes" if "tes" in roles.values() else "val"
    if tested == "tes" and "val" in roles.values():
        _log.info("the validation clips join the training clips, from which training holds out its own")
    return {part: "test" if role == tested else "train" for part, role in roles.items()}


def hold_out(samples: list[Sample], labels: Sequence[str], options: Options) -> list[Sample]:
    """Give a split to the samples that came without one: by subject where known, so that nobody is on both sides.

    A recording is never divided. Each class is put in both splits if it can be.
    """
    if options.test_subjects is not None and options.test_share is not None:
        raise InputError("expected --test-subjects or --test-share, not both")
    if any(sample.split for sample in samples):
        if options.test_subjects is not None or options.test_share is not None:
            raise InputError("these clips come with a split, so --test-subjects and --test-share do not apply")
        if unplaced := [sample.name for sample in samples if not sample.split]:
            raise InputError(f"{unplaced[0]} has no split, though other clips have; expected one for all or none")
        return samples
    share = TEST_SHARE if options.test_share is None else options.test_share
    if not 0 <= share <= 1:
        raise InputError(f"expected a --test-share from 0 to 1, got {share:g}")
    groups = [_subjects(sample) for sample in samples]
    subjects = set().union(*groups)
    if options.test_subjects is not None:
        if not subjects:
            raise InputError("--test-subjects needs subjects: give a subject column, or --subject-pattern")
        chosen = set(map(folded, options.test_subjects))
        for subject in sorted(chosen):
            records.require_known("subject", subject, sorted(subjects))
    elif len(subjects) > 1 and share < 1:
        chosen = _choose_groups(samples, groups, labels, share)
    else:
        groups = [{sample.name} for sample in samples]
        untrimmed = share < 1 and any(sample.actions is not None for sample in samples)
        chosen = _choose_groups(samples, groups, labels, share) if untrimmed else _choose_clips(samples, share)
        if not subjects and 0 < len(chosen) < len(samples):
            _log.info(
                "no subjects are known, so the test clips may show the people of training and flatter the model: "
                "give a subject column, or --subject-pattern"
            )
    return [replace(one, split="test" if chosen & own else "train") for one, own in zip(samples, groups, strict=True)]


def name_scarce_classes(info: DatasetInfo, options: Options) -> None:
    """Warn of each class that one of the splits lacks."""
    counts = Counter[tuple[int, str]]((clip.label, clip.split) for clip in info.clips)
    for split, other, consequence in (("train", "test", "cannot be learnt"), ("test", "train", "cannot be tested")):
        if options.test_share == (1 if split == "train" else 0):
            continue
        scarce = [
            f"{label!r} ({counts[index, other]})"
            for index, label in enumerate(info.labels)
            if counts[index, other] and not counts[index, split]
        ]
        if scarce:
            _log.warning(
                "too few clips or subjects for both splits, so these classes have no %s clip and %s: %s%s",
                *(split, consequence, ", ".join(scarce[:_NAMED]), ", ..." * (len(scarce) > _NAMED)),
            )


def _subjects(sample: Sample) -> set[str]:
    return {folded(one) for one in (sample.subject, *(action.subject for action in sample.actions or ())) if one}


def _shuffled(names: Iterable[str]) -> list[str]:
    """The same on every machine, and little changed by adding names."""
    return sorted(names, key=lambda name: (zlib.crc32(name.encode(errors="replace")), name))


def _choose_clips(samples: list[Sample], share: float) -> set[str]:
    """That share of each class, but at least one clip of it on each side."""
    classes = defaultdict(list)
    for sample in samples:
        classes[sample.label].append(sample.name)
    return {
        name
        for names in classes.values()
        for name in _shuffled(names)[: min(max(round(share * len(names)), share > 0), len(names) - (share < 1))]
    }


def _choose_groups(samples: list[Sample], groups: list[set[str]], labels: Sequence[str], share: float) -> set[str]:
    """That share of the subjects or recordings, and more if a class would go untested.

    The last one that a class has left to train on is never chosen.
    """
    classes: dict[str, set[str]] = defaultdict(set)
    for sample, own in zip(samples, groups, strict=True):
        shown = [labels[sample.label]] if sample.actions is None else [action.label for action in sample.actions]
        for group in own:
            classes[group].update(shown)
    left = Counter(label for shown in classes.values() for label in shown)
    wanted, chosen, tested = max(round(share * len(classes)), share > 0), set[str](), set[str]()
    for group in _shuffled(classes) if wanted else ():
        if (len(chosen) < wanted or classes[group] - tested) and all(left[label] > 1 for label in classes[group]):
            chosen.add(group)
            tested |= classes[group]
            left.subtract(classes[group])
    return chosen

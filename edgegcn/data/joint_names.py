"""Finding a layout's joints among those that a file names."""

import functools

from edgegcn.skeleton.layout import Layout, built_in, built_in_names
from edgegcn.skeleton.names import joint_key, words

_ALSO_CALLED = {
    "spine_base": ("hip_center", "hip_centre", "pelvis"),
    "spine_mid": ("spine",),
    "spine_shoulder": ("shoulder_center", "shoulder_centre"),
    "mid_hip": ("hip", "pelvis"),
}
"""Kinect v1's and Halpe's names. They count only where a file lacks the layout's own."""


def by_name(names: tuple[str, ...], layout: Layout) -> list[tuple[int, ...]]:
    """For each joint of `layout`, its position among `names`, or those of the two joints that it lies midway between.

    A joint that is not among `names`, or is there twice, gets nothing.
    """
    if names == tuple(layout.joints):
        return [(joint,) for joint in range(len(names))]
    known = tuple(layout.joints)
    keys, own = _keys(names, known), _keys(known, known)
    where = {}
    for joint, key in zip(known, own, strict=True):
        others = [other for other in map(joint_key, _ALSO_CALLED.get(joint, ())) if other not in own]
        if found := next((spelling for spelling in (key, *others) if keys.count(spelling) == 1), None):
            where[joint] = keys.index(found)
    ends = [(joint,) if joint in where else (layout.midpoints or {}).get(joint, (joint,)) for joint in known]
    return [tuple(where[end] for end in pair) if all(end in where for end in pair) else () for pair in ends]


def agreement(names: tuple[str, ...], layout: Layout) -> float:
    """The share of the layout's joints that the file names in the same place."""
    return sum(sources == (own,) for own, sources in enumerate(by_name(names, layout))) / len(layout)


def contradiction(names: tuple[str, ...], layout: Layout) -> str | None:
    """Why joints with these names cannot be the layout's, in its order. None if they may be."""
    found = by_name(names, layout)
    for own, (joint, sources) in enumerate(zip(layout.joints, found, strict=True)):
        if len(sources) == 1 and sources[0] != own:
            return f"the file has {joint} as joint {sources[0]}, but {layout.name} has it as joint {own}"
    for own, (name, joint) in enumerate(zip(names, layout.joints, strict=False)):
        # Skeletons differ on where a hand or a foot is, but not on most joints, and never on left and right.
        other_side = {_side(name), _side(joint)} == {"left", "right"}
        familiar = {joint_key(name), joint_key(joint)} <= _familiar_keys()
        if found[own] != (own,) and (other_side or (familiar and agreement(names, layout) < 0.5)):
            return f"the file has {name} as joint {own}, but {layout.name} has {joint} there"
    return None


def _side(name: str) -> str | None:
    return next((side for side in ("left", "right") if {side, side[0]} & set(words(name))), None)


@functools.cache
def _familiar_keys() -> frozenset[str]:
    return frozenset(joint_key(joint) for name in built_in_names() for joint in built_in(name).joints)


@functools.lru_cache(maxsize=64)
def _keys(names: tuple[str, ...], known: tuple[str, ...]) -> list[str]:
    """Without a prefix that all the names share, like "pose", and without numbers unless the known names have some."""
    vocabulary = {word for name in known for word in words(name)} | {"l", "r"}
    prefix = set.intersection(*(set(words(name)) for name in names)) - vocabulary
    numbered = any(word.isdecimal() for word in vocabulary)
    return [
        joint_key("_".join(word for word in words(name) if word not in prefix and (numbered or not word.isdecimal())))
        for name in names
    ]

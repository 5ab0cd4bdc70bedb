"""Postures of daily life, each a range of joint angles to draw from."""

import numpy as np

from edgegcn.motion.humanoid import ANGLES, LIMB_JOINTS

Ranges = dict[str, tuple[float, float]]

# In degrees. `pitch` leans forwards and `roll` to the right; training mirrors the result. `thigh`, `shin` and `arm`
# are measured from hanging straight down, forwards, so that they do not depend on how far the trunk leans.
_USUAL: Ranges = {
    **dict.fromkeys(("pitch", "roll", "spin"), (-3, 3)),
    **{"waist": (0, 20), "waist_side": (-6, 6), "waist_twist": (-15, 15), "neck": (-15, 30), "neck_turn": (-40, 40)},
    **{"leg_out": (0, 14), "leg_twist": (-5, 20), "ankle": (0, 0), "arm": (-10, 50), "arm_out": (3, 30)},
    "elbow": (5, 100),
}
_SEATED: Ranges = {"thigh": (68, 98), "shin": (-25, 35), "leg_out": (-5, 25)}
_KNEELING: Ranges = {"shin": (-95, -85)}
_LEGS_AHEAD: Ranges = {"thigh": (88, 130), "shin": (55, 90), "leg_out": (0, 25)}
_FLAILING: Ranges = {"arm": (-40, 110), "arm_out": (10, 80), "elbow": (0, 70)}
_SPRAWLED: Ranges = {"waist": (-8, 15), "waist_side": (-15, 15), "waist_twist": (-25, 25), "neck_turn": (-70, 70)}
_ON_A_SIDE: Ranges = {**_SPRAWLED, "arm_out": (-30, 20), "leg_out": (-10, 10)}
POSTURES: dict[str, Ranges] = {
    "stand": {"pitch": (-4, 12), "thigh": (-6, 12), "shin": (-12, 0)},
    "reach": {"pitch": (-8, 15), "thigh": (-6, 8), "shin": (-8, 0), "arm": (40, 170), "elbow": (0, 60)},
    "stagger": {"pitch": (-18, 30), "roll": (-18, 18), "thigh": (-5, 40), "shin": (-35, -5), **_FLAILING},
    "bend": {"pitch": (35, 90), "waist": (10, 45), "thigh": (8, 42), "shin": (-14, 6), "elbow": (0, 60)},
    "deep_bend": {"pitch": (55, 90), "waist": (15, 45), "thigh": (45, 85), "shin": (-40, -15), "elbow": (0, 50)},
    "crouch": {"pitch": (15, 55), "thigh": (35, 68), "shin": (-35, -12), "arm": (-35, 60)},
    "squat": {"pitch": (8, 45), "waist": (0, 35), "thigh": (75, 110), "shin": (-52, -28), "leg_out": (3, 30)},
    "half_kneel": {"pitch": (0, 45), "thigh": (-10, 20), **_KNEELING, "left_thigh": (75, 95), "left_shin": (-25, 5)},
    "kneel": {"pitch": (-3, 35), "thigh": (0, 60), **_KNEELING},
    "all_fours": {"pitch": (55, 88), "thigh": (-15, 35), **_KNEELING, "arm": (0, 45), "elbow": (0, 45)},
    "chair": {"pitch": (-22, 15), **_SEATED},
    "chair_reach": {"pitch": (20, 55), "waist": (15, 45), "waist_side": (-30, 30), **_SEATED, "elbow": (0, 50)},
    "chair_tilt": {"pitch": (-10, 35), "roll": (15, 40), "waist_side": (0, 25), **_SEATED},
    "recline": {"pitch": (-58, -25), "thigh": (78, 105), "shin": (0, 80), "arm": (20, 80)},
    "floor_sit": {"pitch": (-35, 10), "waist": (0, 35), **_LEGS_AHEAD, "arm": (-45, 50)},
    "slumped": {"pitch": (-45, -5), "roll": (-15, 25), "thigh": (105, 150), "shin": (20, 60), **_FLAILING},
    "side_sit": {"pitch": (-15, 15), "roll": (25, 55), "waist_side": (-25, 0), "thigh": (80, 105), "shin": (25, 75)},
    "on_elbows": {"pitch": (-75, -50), "waist": (10, 35), **_LEGS_AHEAD, "arm": (-40, 20)},
    "on_side_elbow": {"roll": (75, 88), "waist_side": (-45, -25), "thigh": (25, 85), "shin": (-50, 10)},
    "legs_up": {"pitch": (-100, -70), "thigh": (120, 190), "shin": (60, 130), "arm": (60, 200), "arm_out": (10, 80)},
    "supine": {
        "pitch": (-94, -82),
        "spin": (-20, 20),
        **_SPRAWLED,
        **_LEGS_AHEAD,
        "arm": (80, 140),
        "arm_out": (5, 90),
    },
    "prone": {
        **{"pitch": (80, 94), "spin": (-20, 20), **_SPRAWLED, "thigh": (-90, -72), "shin": (-125, -90)},
        **{"leg_out": (0, 25), "arm": (-85, -40), "arm_out": (10, 150)},
    },
    "side": {"pitch": (-20, 20), "roll": (78, 95), **_ON_A_SIDE, "thigh": (15, 85), "shin": (-60, 5), "arm": (20, 120)},
    "side_ahead": {
        "pitch": (80, 94),
        "spin": (40, 90),
        **_ON_A_SIDE,
        "thigh": (-80, -25),
        "shin": (-130, -85),
        "arm": (-70, 30),
    },
    "side_behind": {
        "pitch": (-94, -80),
        "spin": (40, 90),
        **_ON_A_SIDE,
        "thigh": (100, 165),
        "shin": (45, 90),
        "arm": (100, 200),
    },
}
_ASYMMETRY = 0.4
"""How much of a limb's angle is drawn for that side alone."""


def draw_posture(name: str, random: np.random.Generator) -> np.ndarray:
    """One value of each of `ANGLES`, in radians."""
    ranges = _USUAL | POSTURES[name]
    shared, left, right = (dict(zip(ranges, row, strict=True)) for row in random.random((3, len(ranges))).tolist())
    angles = {key: low + (high - low) * shared[key] for key, (low, high) in ranges.items()}
    for side, own in (("left", left), ("right", right)):
        limb = {key: angles[key] + _ASYMMETRY * (high - low) * (own[key] - 0.5) for key, (low, high) in ranges.items()}
        thigh, shin = (limb.get(f"{side}_{part}", limb[part]) for part in ("thigh", "shin"))
        limb["hip"], limb["knee"] = thigh + angles["pitch"], max(0, thigh - shin)
        limb["shoulder"] = limb["arm"] + angles["pitch"] + angles["waist"]
        angles |= {f"{side}_{joint}": limb[joint] for joint in LIMB_JOINTS}
    return np.radians([angles.get(key, 0) for key in ANGLES])

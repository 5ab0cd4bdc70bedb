"""The ways from one posture to another. Falls and deliberate moves share postures, so only the movement differs."""

from dataclasses import dataclass

from edgegcn.motion.motion import BACKGROUND, BEND, FALL, GET_UP, LIE_DOWN, SIT_DOWN, SQUAT, STAND_UP

ON_BED = "@bed"
"""Ends the name of a posture that rests on a bed or a sofa."""


@dataclass(frozen=True)
class Move:
    """`path` names postures from the first to the last. In it, `a|b` is either, and `a?` may be left out."""

    label: int
    path: str
    seconds: tuple[float, float]
    weight: float = 1.0

    @property
    def stops(self) -> list[str]:
        return self.path.split()

    def backwards(self) -> "Move":
        label = {SIT_DOWN: STAND_UP, LIE_DOWN: GET_UP}.get(self.label, self.label)
        return Move(label, " ".join(reversed(self.stops)), self.seconds, self.weight)


_REVERSIBLE = (
    Move(BACKGROUND, "stand stand|reach|stagger stand", (0.8, 3), 0.6),
    Move(BEND, "stand bend bend? stand", (1.1, 4.5)),
    Move(BEND, "stand crouch|bend deep_bend deep_bend? stand", (1.2, 4.5), 0.6),
    Move(SQUAT, "stand crouch? squat squat? stand", (1.2, 4.5), 0.6),
    Move(BACKGROUND, "stand crouch|bend half_kneel|squat? kneel|half_kneel", (0.9, 3)),
    Move(BACKGROUND, "stand bend|crouch half_kneel|squat|kneel all_fours", (1.6, 4), 0.6),
    Move(BACKGROUND, "kneel kneel|all_fours", (0.9, 2.5)),
    Move(BACKGROUND, "half_kneel kneel|all_fours", (0.9, 2.5)),
    Move(SIT_DOWN, "stand crouch chair", (0.8, 3), 2),
    Move(SIT_DOWN, "stand crouch chair recline", (1.4, 3.5), 0.8),
    Move(SIT_DOWN, "stand crouch|bend squat|half_kneel side_sit? floor_sit|slumped", (1.6, 4), 0.8),
    Move(BACKGROUND, "chair chair_reach|chair_tilt chair_reach? chair", (1.2, 4), 0.7),
    Move(BACKGROUND, "floor_sit floor_sit|slumped|side_sit", (0.8, 3), 0.4),
    Move(BACKGROUND, "chair chair|recline", (0.6, 2.5)),
    Move(LIE_DOWN, "stand crouch squat floor_sit on_elbows? supine|side_behind", (2.4, 5.5), 0.8),
    Move(LIE_DOWN, "stand crouch|bend half_kneel|kneel|squat side_sit on_elbows? supine", (2.4, 5.5), 0.6),
    Move(LIE_DOWN, "stand crouch|bend half_kneel|kneel|squat side_sit on_side_elbow? side", (2.4, 5.5), 0.6),
    Move(LIE_DOWN, "stand crouch|bend half_kneel|kneel|squat all_fours prone|side_ahead", (2.4, 5.5), 0.8),
    # A fit person gets down in a second, and then takes as long again to settle.
    Move(LIE_DOWN, "stand deep_bend|squat floor_sit|side_sit floor_sit|side_sit on_elbows supine", (2.6, 4.5), 1.2),
    Move(LIE_DOWN, "stand deep_bend|squat all_fours|kneel all_fours prone|side_ahead", (2.6, 4.5), 0.5),
    Move(LIE_DOWN, "squat|deep_bend floor_sit|side_sit floor_sit? on_elbows? supine|side_behind", (1.8, 4), 2.5),
    Move(LIE_DOWN, "squat|deep_bend|bend half_kneel|kneel? side_sit on_side_elbow? side|supine", (2, 4.2), 1.2),
    Move(LIE_DOWN, "squat|deep_bend|bend all_fours all_fours? prone|side_ahead", (1.8, 4), 1.2),
    Move(SIT_DOWN, "squat|deep_bend side_sit? floor_sit", (0.8, 2), 0.6),
    Move(LIE_DOWN, "floor_sit on_elbows? supine|side_behind", (1, 3)),
    Move(LIE_DOWN, "all_fours prone|side_ahead", (1.2, 3)),
    Move(LIE_DOWN, "chair chair_tilt? on_side_elbow@bed? side@bed", (1.4, 4)),
    Move(LIE_DOWN, "chair floor_sit@bed|recline on_elbows@bed? supine@bed|side_behind@bed", (1.6, 4.5)),
    Move(LIE_DOWN, "stand crouch chair side_sit@bed|recline supine@bed|side@bed", (2.6, 5.5), 0.8),
    Move(LIE_DOWN, "stand bend all_fours@bed prone@bed|side_ahead@bed", (2.4, 5), 0.3),
    Move(BACKGROUND, "supine supine|side_behind|legs_up|on_elbows supine|side_behind", (1, 4), 0.5),
    Move(BACKGROUND, "prone side_ahead|prone", (0.8, 3), 0.5),
    Move(BACKGROUND, "side side|on_side_elbow side", (1, 4), 0.5),
    Move(BACKGROUND, "supine@bed supine@bed|side_behind@bed|legs_up@bed supine@bed|side_behind@bed", (1, 4), 0.5),
    Move(BACKGROUND, "side@bed side@bed|on_side_elbow@bed side@bed", (1, 4), 0.5),
)
DELIBERATE = (*_REVERSIBLE, *(move.backwards() for move in _REVERSIBLE))

FALLS = (
    Move(FALL, "stand stagger? prone|supine|side|side_ahead|side_behind", (0.7, 1.6), 2),
    Move(FALL, "stand stagger|crouch|bend? kneel|half_kneel|all_fours prone|side_ahead", (0.9, 1.9), 2),
    Move(FALL, "stand stagger|crouch? squat? floor_sit legs_up|on_elbows? supine|side_behind", (0.9, 1.9), 2),
    Move(FALL, "stand stagger|crouch? kneel|squat? side_sit side|on_side_elbow|supine", (0.9, 1.9), 2),
    Move(FALL, "stand stagger|crouch? floor_sit|slumped|side_sit|on_elbows", (0.6, 1.4), 2.5),
    Move(FALL, "stand stagger? all_fours", (0.5, 1), 0.4),
    Move(FALL, "bend all_fours? prone|side|side_ahead", (0.6, 1.4), 0.7),
    Move(FALL, "bend crouch|squat? floor_sit|slumped|side_sit on_elbows|supine|legs_up?", (0.6, 1.5), 0.7),
    Move(FALL, "crouch floor_sit|slumped|side_sit supine|side|on_elbows?", (0.5, 1.4), 1.2),
    Move(FALL, "squat floor_sit|side_sit? supine|side|legs_up", (0.5, 1), 0.3),
    Move(FALL, "chair chair_reach|crouch? all_fours|kneel? prone|side_ahead", (0.8, 1.9)),
    Move(FALL, "chair chair_tilt? side|on_side_elbow", (0.6, 1.6)),
    Move(FALL, "chair recline? floor_sit? supine|on_elbows|side_behind|slumped", (0.7, 1.6), 0.6),
    Move(FALL, "side@bed side|side_sit? side", (0.5, 1.1), 0.4),
    Move(FALL, "side_ahead@bed all_fours? prone|side_ahead", (0.5, 1.3), 0.4),
    Move(FALL, "side_behind@bed supine|side_behind", (0.5, 1), 0.3),
)

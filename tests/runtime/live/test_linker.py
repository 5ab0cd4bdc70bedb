import itertools

import numpy as np
import pytest

from edgegcn import InputError, Linker
from tests.support.live import STANDING, frames


def at(*places):
    return np.stack([STANDING + np.float32([x, 0, 0]) for x in places])


@pytest.mark.parametrize("fps", [5, 30, 120])
def test_an_absence_is_measured_in_seconds(fps):
    linker = Linker()
    ids = {time: linker.link(0, at(0), time)[0] for time in frames(6, fps) if not (1 < time < 1.4 or 2 < time < 5)}
    assert (ids[1], ids[2], ids[6]) == (0, 0, 1)


@pytest.mark.parametrize("speed", [1.0, 1.4, -1.4, 2.4])
@pytest.mark.parametrize("count", [2, 4])
def test_people_who_walk_side_by_side_at_five_frames_a_second_keep_their_ids(speed, count):
    linker, random = Linker(fps=5), np.random.default_rng(0)
    for frame in range(20):
        order = random.permutation(count) if frame else np.arange(count)
        poses = at(*(speed * frame / 5 + 0.5 * order)) + random.normal(0, 0.01, (count, 25, 3))
        assert linker.link(frame, poses) == order.tolist()


def test_people_who_cross_while_one_is_hidden_keep_their_ids():
    linker = Linker()
    for time in frames(4, 15):
        places = [time - 2] if 1.8 < time < 2.2 else [time - 2, 2 - time]
        assert linker.link(0, at(*places), time) == [0, 1][: len(places)]


def test_someone_lost_in_mid_fall_is_found_on_the_floor():
    linker, lying = Linker(), STANDING[None, :, [1, 0, 2]] + np.float32([0, 0.3, 0])
    assert [linker.link(0, pose, time) for time, pose in [(0, at(0)), (0.1, at(0)), (1.9, lying)]] == [[0]] * 3


@pytest.mark.parametrize("seed", range(20))
def test_the_assignment_is_the_best_of_all(seed):
    """After a long gap, the cost of a match is log(1.2² + distance²), in radii."""
    before, after = np.random.default_rng(seed).uniform(0, 1.5, (2, 5))
    radius, linker = np.sqrt(STANDING.var(axis=0).sum()), Linker()
    linker.link(0, at(*before), 0)
    costs = np.log(1.2**2 + np.square((after[:, None] - before) / radius))
    best = min(costs[range(5), order].sum() for order in itertools.permutations(range(5)))
    assert costs[range(5), linker.link(0, at(*after), 1)].sum() == pytest.approx(best)


def test_missing_joints_and_empty_frames_are_fine_and_other_shapes_are_not():
    linker, half = Linker(), at(0) * np.where(np.arange(25) < 12, np.nan, 1)[:, None]
    assert [linker.link(frame, poses) for frame, poses in enumerate([at(0), [], half])] == [[0], [], [0]]
    for wrong in (STANDING, at(0)[:, :17], np.ones((1, 25, 4))):
        with pytest.raises(InputError, match="expected"):
            linker.link(3, wrong)

"""Live recognition through the C++ header, under the sanitizers, beside the Python binding's."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import edgegcn
from edgegcn.live_profile import Action, LiveProfile
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.recognizer import from_function
from tests.cpp.builds import HERE, RUNTIME, run
from tests.cpp.idle_bundle import LABELS, write_idle_bundle
from tests.cpp.live_vectors import packed, write_linear_bundle
from tests.runtime.live import vectors
from tests.runtime.live.vectors import BODY, stream

PROFILE = LiveProfile({"pair_distance": 1}, {"sit": Action(persons=2), "fall": Action(returns=True)}, 0.2)
CASES = vectors.CASES | {
    "pairs": (
        replace(BODY, persons=2),
        {"background": "stand", "live": PROFILE},
        {"threshold": 0.4, "release": 0.3, "min_duration": 0.2},
    )
}


def replay(programs, bundle, pushes, settings):
    command = [*programs.command("live_replay"), bundle, *(f"{name}={value}" for name, value in settings.items())]
    done = subprocess.run(command, input=packed(pushes), capture_output=True, env=programs.environment())
    assert done.returncode == 0, done.stderr
    used, *updates = map(json.loads, done.stdout.splitlines())
    return used, [[sorted(part[:-1]) for part in update] for update in updates]


def marked(label, doubt):
    return f"{label or ''}?{doubt or ''}"


def as_printed(update):
    def events(listed):
        return [
            [one.track, marked(one.label, one.doubt), one.start, -1 if one.end is None else one.end, one.confidence]
            for one in listed
        ]

    ignored = [[track, reason[:10]] for track, reason in update.ignored.items()]
    rows = zip(update.tracks, update.labels, update.scores.tolist(), strict=True)
    tracks = [[track, marked(label, update.doubts.get(track)), *scores] for track, label, scores in rows]
    return [sorted(part) for part in (events(update.started), events(update.events), ignored, tracks)]


def assert_same(programs, bundle, live, seed, settings, fewest_events=5):
    pushes = list(stream(live.manifest.clip, seed))
    used, found = replay(programs, bundle, pushes, settings)
    expected = [*(as_printed(live.push(*push)) for push in pushes), as_printed(live.finish())]
    assert used == {name: getattr(live.settings, name) for name in used}
    assert sum(len(update[1]) for update in expected) >= fewest_events and any(update[2] for update in expected)
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        assert [[row[:2] for row in part] for part in ours] == [[row[:2] for row in part] for part in theirs], number
    found, expected = (
        [x for one in all_ for part in one for row in part for x in row[2:]] for all_ in (found, expected)
    )
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 12))])
@pytest.mark.parametrize("case", CASES)
def test_every_update_is_pythons(sanitized_programs, tmp_path, case, seed):
    clip, manifest, settings = CASES[case]
    write_linear_bundle(tmp_path / "bundle", clip, **manifest)
    live = edgegcn.load(tmp_path / "bundle", threads=1).live(**settings)
    fewest_events = 1 if case == "odd sizes" else 5  # Windows in other units are not scored.
    assert_same(sanitized_programs, tmp_path / "bundle", live, seed, settings, fewest_events)


def test_tracks_and_times_are_pythons_on_arm_too(arm_programs, tmp_path):
    """There, every logit is the idle driver's 0."""
    write_idle_bundle(tmp_path / "bundle", layout=BODY.layout)
    manifest = Bundle(tmp_path / "bundle").manifest
    live = from_function(manifest, lambda clips: np.zeros((len(clips), len(LABELS)))).live(threshold=0.2)
    assert_same(arm_programs, tmp_path / "bundle", live, 0, {"threshold": 0.2})


def test_a_c_program_cannot_misuse_it(sanitized_programs, tmp_path):
    write_idle_bundle(tmp_path / "bundle")
    printed = run(
        *sanitized_programs.command("live_churn"), tmp_path / "bundle", "400", env=sanitized_programs.environment()
    )
    assert int(printed.split()[0]) > 0


def test_a_million_pushes_leave_memory_flat(installed, tmp_path):
    write_idle_bundle(tmp_path / "bundle")
    driver, churn = tmp_path / "libcuda.so.1", tmp_path / "churn"
    run("cc", "-shared", "-fPIC", HERE / "programs/idle_driver.c", "-o", driver)
    run("cc", f"-I{RUNTIME / 'include'}", HERE / "programs/live_churn.c", installed.library, "-o", churn)
    libraries = f"LD_LIBRARY_PATH={tmp_path}:{installed.library.parent}"
    printed = run("env", libraries, churn, tmp_path / "bundle", "1000000")
    events, early_bytes, late_bytes = map(int, printed.split())
    print(f"{events} events; the heap went from {early_bytes} to {late_bytes} bytes")
    assert events > 24_000 and 0 < late_bytes < early_bytes + 4096


def test_the_two_examples_print_the_same(installed, tmp_path):
    write_linear_bundle(tmp_path / "bundle", BODY, background="stand")
    random = np.random.default_rng(0)
    np.save(
        tmp_path / "poses.npy", random.normal(0, 0.4, (2, 1, 17, 3)) + random.normal(0, 0.03, (2, 200, 17, 3)).cumsum(1)
    )
    arguments = tmp_path / "bundle", tmp_path / "poses.npy"
    printed = run(installed.prefix / "bin/edgegcn-live", *arguments)
    assert "ended" in printed and printed == run(sys.executable, RUNTIME.parent / "examples/live.py", *arguments)

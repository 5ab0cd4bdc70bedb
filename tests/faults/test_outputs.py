"""A kill, a full disk or a second writer leaves the old output whole, and nothing half-written that loads."""

import itertools
import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest

import edgegcn
from edgegcn import outputs
from edgegcn.data.store import Dataset
from edgegcn.errors import StorageError
from edgegcn.models.model_file import load_model
from edgegcn.runtime.bundle import Bundle
from tests.faults.processes import (
    CONTEXT,
    KILLED,
    Child,
    before,
    die,
    fill_disk,
    kill_at_step,
    meet,
    pause,
    without_exchange,
)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def opens(load, path):
    try:
        load(path)
    except StorageError:
        return False
    return True


@pytest.mark.parametrize("exchange", [True, False])
def test_convert_killed_at_every_step(command, writing, work, tmp_path, exchange):
    kill = kill_at_step if exchange else partial(kill_at_step, events=("os.rename", "os.rmdir"))
    faults = [] if exchange else [(without_exchange,)]
    out, again = work / "out", (*writing["convert"], "--force", "--fps", 20)
    assert command(*again)[0] == 0
    new = contents(out)
    assert command(*writing["convert"], "--force", "--fps", 10)[0] == 0
    old, survivors = contents(shutil.copytree(out, tmp_path / "old")), []
    for step in itertools.count():
        code, _, _ = Child(*again, faults=[*faults, (kill, step, work)]).wait()
        if code != KILLED:
            break
        assert out.exists() or not exchange
        assert all(contents(path) in (old, new) for path in work.rglob("*") if opens(Dataset, path))
        # Even a command that is then refused puts the old one back, and clears up.
        assert command(*writing["convert"])[0] == 2 and names(work) == ["out"]
        survivors.append([old, new].index(contents(out)))
        shutil.copytree(tmp_path / "old", out, dirs_exist_ok=True)
    assert code == 0 and contents(out) == new and names(work) == ["out"]
    assert survivors == sorted(survivors) and set(survivors) == {0, 1}


def test_a_killed_export_leaves_no_unverified_bundle_and_drafts_do_not_pile_up(command, writing, work):
    assert command(*writing["export"])[0] == 0
    old = contents(work / "out")
    for function in ("save_model", "verify", "verify"):
        kill = before, f"edgegcn.export.exporter:{function}", die
        assert Child(*writing["export"], "--force", "--engine-batch", 3, faults=[kill]).wait()[0] == KILLED
        assert contents(work / "out") == old and len(list(work.rglob("model.ts"))) == 2
        assert [path for path in work.rglob("*") if opens(Bundle, path)] == [work / "out"]
    assert command(*writing["export"], "--force")[0] == 0 and names(work) == ["out"]


@pytest.mark.parametrize("file", [2, 4], ids=["checkpoint", "model"])
def test_a_killed_run_keeps_the_old_model_and_resumes(command, writing, work, tmp_path, file):
    assert command(*writing["train"], "--seed", 1)[0] == 0
    model = work / "out/model.safetensors"
    old, kill = model.read_bytes(), (partial(before, call=file), "pathlib:Path.replace", die)
    assert Child(*writing["train"], "--force", faults=[kill]).wait()[0] == KILLED
    assert model.read_bytes() == old
    code, _, notes = command(*writing["train"])
    assert code == 0 and f"resuming after epoch {file - 1}" in notes
    assert model.read_bytes() != old and load_model(model)
    assert names(work / "out") == ["curves.png", "model.safetensors", "summary.json"]


@pytest.mark.parametrize(
    ("name", "room"),
    [("convert", 1000), ("train", 1000), ("export", 1000), ("export", 20_000)],
)
def test_a_full_disk_is_one_line_that_names_the_output(command, writing, work, name, room):
    assert command(*writing[name])[0] == 0
    old = contents(work / "out")
    code, out, error = Child(*writing[name], "--force", faults=[(fill_disk, room)]).wait()
    assert (code, out) == (1, "") and "Traceback" not in error
    written = work / "out" / ("checkpoint.pt" if name == "train" else "")
    assert error.splitlines()[-1] == f"edgegcn: error: {written}: cannot be written: File too large"
    assert {name: data for name, data in contents(work / "out").items() if name != ".lock"} == old
    assert not list(work.rglob("*partial*"))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("convert", "edgegcn.storage:seal"),
        ("train", "edgegcn.train.folder:RunFolder.save"),
        ("export", "edgegcn.storage:seal"),
    ],
)
def test_a_second_writer_is_refused_and_ctrl_c_is_one_line(command, writing, work, name, function):
    barrier = CONTEXT.Barrier(2)
    first = Child(*writing[name], faults=[(before, function, pause, barrier)])
    meet(barrier)
    code, _, error = command(*writing[name], "--force")
    meet(barrier)
    assert code == 2 and f"another process is writing {work / 'out'}" in error
    assert first.wait()[0] == 0 and names(work) == ["out"]
    old = contents(work / "out")
    code, out, error = Child(*writing[name], "--force", faults=[(before, function, die, signal.SIGINT)]).wait()
    assert (code, out, error.splitlines()[-1]) == (130, "", "edgegcn: error: interrupted") and "Traceback" not in error
    assert old.items() <= contents(work / "out").items() and names(work) == ["out"]


def write_often(arguments):
    out, letter = Path(arguments[0]), arguments[1]
    for _ in range(150):
        try:
            with outputs.atomic(out) as draft:
                draft.write_text(letter * 10_000)
        except StorageError:
            continue
        assert out.read_text() in {one * 10_000 for one in "abc"}


def test_writers_that_race_never_mix_their_bytes(work):
    barrier = CONTEXT.Barrier(3)
    children = [Child(work / "out", letter, run=write_often, faults=[(meet, barrier)]) for letter in "abc"]
    assert [child.wait() for child in children] == [(0, "", "")] * 3 and names(work) == ["out"]


def test_what_appears_at_the_output_meanwhile_is_kept(command, writing, work, monkeypatch):
    assert command(*writing["convert"])[0] == 0
    seal = edgegcn.storage.seal
    monkeypatch.setattr("edgegcn.storage.seal", lambda *given: (work / "out/notes.txt").touch() or seal(*given))
    code, _, error = command(*writing["convert"], "--force")
    assert code == 2 and "notes.txt in it is not part of it" in error and (work / "out/notes.txt").exists()


def test_an_output_that_cannot_be_replaced_is_refused_before_the_work(work, monkeypatch):
    os.mkfifo(work / "pipe")
    (work / ".linked.partial").symlink_to(work)
    monkeypatch.chdir(work)
    for out, message in (("pipe", "not a file or a folder"), (".", "the current folder"), ("linked", "is a link")):
        with pytest.raises(StorageError, match=message), outputs.atomic(Path(out)):
            pytest.fail("the work began")
    assert (work / "pipe").is_fifo()

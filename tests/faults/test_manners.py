"""How the command behaves, whatever it is asked to do."""

import json
import os
import shlex
import shutil
import sys

import click
import numpy as np
import pytest

from edgegcn.cli.main import cli
from edgegcn.runtime.bundle import CHECK_LOGITS
from tests.cpp.idle_bundle import forge
from tests.data import writers
from tests.faults.processes import Child, before

EAGER = "--threshold", 0.01, "--release", 0.01, "--min-motion", 0, "--min-duration", 0, "--window", 0.2
TRICKY = "\x1b[2J$\\frac$ <b>%s{0}"


def commands(command=cli, path=()):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


COMMANDS = dict(commands())


def parse(*words):
    """The values that a command line gives its command."""
    path = max((path for path in COMMANDS if words[: len(path)] == path), key=len)
    return COMMANDS[path].make_context("edgegcn", list(words[len(path) :])).params


@pytest.fixture
def reading(inputs, bundle, labelled):
    """The arguments of each command that only prints."""
    return {
        "info": ("data", "info", inputs / "dataset"),
        "predict": ("predict", bundle, inputs / "clips/sit"),
        "stream": ("stream", bundle, inputs / "clips/sit/1.npy", *EAGER),
        "eval": ("eval", bundle, labelled),
        "doctor": ("doctor",),
    }


@pytest.mark.parametrize("path", COMMANDS, ids=lambda path: " ".join(path) or "edgegcn")
def test_every_help_has_an_example_that_parses(command, path):
    code, out, error = command(*path, "--help")
    examples = [shlex.split(line[line.index("edgegcn ") :])[1:] for line in out.split("Example:\n")[1].splitlines()]
    assert code == 0 and examples and not error
    for example in examples:
        assert tuple(example[: len(path)]) == path and parse(*example)


def test_clips_takes_every_word_up_to_the_next_option():
    values = parse("export", "default", "--clips", "a.npy", "b.npy", "--out", "bundle", "--clips", "c.npy", "--tune")
    assert [path.name for path in values["clip_paths"]] == ["a.npy", "b.npy", "c.npy"]
    assert (values["out"].name, values["tune"], values["early_exit"], values["check_input"]) == (
        "bundle",
        1,
        None,
        None,
    )


def test_a_shell_completes_commands_and_options(command, monkeypatch):
    monkeypatch.setenv("_EDGEGCN_COMPLETE", "bash_complete")
    for typed, completed in [("edgegcn pre", "predict"), ("edgegcn data convert --skip", "--skip-bad")]:
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert command()[:2] == (0, f"plain,{completed}\n")


@pytest.mark.parametrize("name", ["info", "predict", "stream", "eval", "doctor"])
def test_standard_output_holds_only_the_result(command, reading, name):
    code, out, _ = command(*reading[name], "--json")
    assert code == 0 and all(map(json.loads, out.splitlines() if name in ("predict", "stream") else [out])) and out


@pytest.mark.parametrize(("name", "bar"), [("convert", "reading"), ("train", "step"), ("export", "exporting")])
def test_progress_and_notes_go_to_standard_error(command, writing, monkeypatch, name, bar):
    _, out, notes = command(*writing[name])
    assert out and "wrote" not in out and "wrote" in notes and "\r" not in notes
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, on_a_terminal, notes = command(*writing[name], "--force")
    assert on_a_terminal == out and bar in notes and "%|" in notes


@pytest.mark.parametrize(
    ("name", "bar"), [("info", "reading"), ("predict", "classifying"), ("eval", "scoring"), ("stream", "drawing")]
)
def test_long_reading_shows_progress(command, reading, work, monkeypatch, name, bar):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    code, out, notes = command(*reading[name], *("--render", work / "a.gif") * (name == "stream"))
    assert code == 0 and f"{bar}: " in notes and "%|" in notes and "%|" not in out


def test_exit_codes_tell_bad_usage_from_a_failed_check(command, bundle_copy, inputs):
    predict = "predict", bundle_copy, inputs / "clips/sit", "--backend"
    assert command(*predict)[0] == 2
    assert [command(*predict, name)[0] for name in ("onnxruntime", "misspelt", "tensorrt")] == [0, 2, 1]
    forge(bundle_copy, CHECK_LOGITS, (np.fromfile(bundle_copy / CHECK_LOGITS, "<f4") + 1).tobytes())
    assert command(*predict, "onnxruntime")[:2] == (3, "")


@pytest.mark.parametrize("name", ["convert", "train", "export", "info", "predict", "stream", "eval", "import"])
def test_any_wrong_path_or_number_is_one_line(command, writing, reading, work, name):
    importing = "import", work / "noise", "--streams", "joint", "--out", work / "out"
    arguments = list(map(str, {**writing, **reading, "import": importing}[name]))
    (work / "noise").write_bytes(np.random.default_rng(0).bytes(3000))
    (work / "loop").symlink_to(work / "loop")
    (work / "empty").mkdir()
    paths = [work / path for path in ("absent", "noise", "noise/below", "loop", "empty", "long" * 80)]
    start = 1 + (arguments[0] == "data")
    parameters = COMMANDS[tuple(arguments[:start])].params
    mistakes = [[*arguments, "--out", work / "noise/below"]]
    for position, _ in enumerate([one for one in parameters if isinstance(one, click.Argument)], start):
        mistakes += [[*arguments[:position], path, *arguments[position + 1 :]] for path in paths]
    for option in parameters:
        if isinstance(option.type, click.types.FloatParamType | click.types.IntParamType):
            mistakes += [[*arguments, option.opts[0], value] for value in ("-1", "nan")]
        if option.name in ("threads", "batch"):
            mistakes.append([*arguments, option.opts[0], 10**30])
    for mistake in mistakes:
        code, out, error = command(*mistake)
        assert (code, out, error.count(": error: ")) == (2, "", 1), mistake
        assert "error: " in error.splitlines()[-1] and "Errno" not in error


def redirect(descriptor, how):
    if how == "closed":  # As Python starts under `>&-`.
        setattr(sys, ("stdin", "stdout", "stderr")[descriptor], None)
    elif how == "unread":
        reader, writer = os.pipe()
        os.close(reader)
        setattr(sys, ("stdin", "stdout", "stderr")[descriptor], os.fdopen(writer, "w"))
    elif how == "ascii":
        sys.stdout.reconfigure(encoding="ascii", errors="strict")


@pytest.mark.parametrize(
    ("descriptor", "how", "code", "lines"),
    [(1, "unread", 1, 0), (1, "closed", 0, 0), (2, "unread", 0, 3), (2, "closed", 0, 3)],
)
def test_a_closed_pipe_is_quiet(reading, descriptor, how, code, lines):
    found, out, error = Child(*reading["predict"], faults=[(redirect, descriptor, how)]).wait()
    assert (found, len(out.splitlines())) == (code, lines) and "rror" not in error


def test_help_into_a_closed_pipe_and_no_standard_input(bundle):
    assert Child("stream", "--help", faults=[(redirect, 1, "unread")]).wait()[1:] == ("", "")
    code, _, error = Child("stream", bundle, "-", faults=[(redirect, 0, "closed")]).wait()
    assert code == 2 and "there is no frame" in error


def test_a_locale_that_cannot_spell_a_name_escapes_it(bundle, work):
    clip = writers.npy(work / "été.npy", writers.people())
    code, out, _ = Child("predict", bundle, clip, faults=[(redirect, 1, "ascii")]).wait()
    assert code == 0 and r"\xe9t\xe9.npy" in out


def fail(kind):
    if kind == "memory":
        sys.modules["torch"].empty(1 << 60, dtype=sys.modules["torch"].uint8)
    try:
        raise KeyboardInterrupt
    except KeyboardInterrupt as error:
        raise ImportError("initialization failed") from error


@pytest.mark.parametrize(
    ("kind", "code", "message"), [("memory", 1, "smaller --batch"), ("ctrl-c", 130, "interrupted")]
)
def test_what_a_library_wraps_is_still_one_line(writing, kind, code, message):
    found, _, error = Child(*writing["train"], faults=[(before, "edgegcn.train.run:hold_out", fail, kind)]).wait()
    assert (found, error.count("\n")) == (code, 1) and message in error


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text(command, inputs, work):
    clips = shutil.copytree(inputs / "clips", work / "clips")
    clip = next((clips / "sit").rename(clips / TRICKY).iterdir())
    lines = work / f"{TRICKY}.jsonl"
    frames = [{"people": [{"id": TRICKY, "keypoints": pose.tolist()}]} for pose in np.load(clip)[0]]
    lines.write_text("\n".join([*map(json.dumps, frames), TRICKY]))
    model, bundle = work / "run/model.safetensors", work / "bundle"
    printed = {}
    for arguments in [
        ("data", "convert", clips, "--layout", "ntu-25", "--channels", "xyz", "--out", work / TRICKY),
        ("data", "info", work / TRICKY),
        ("train", work / TRICKY, "--config", inputs / "small.yaml", "--out", work / "run"),
        ("eval", model, work / TRICKY, "--picture", work / "confusion.svg"),
        ("export", model, "--backend", "torchscript", "--out", bundle),
        ("predict", bundle, clip),
        ("stream", bundle, lines, *EAGER, "--render", work / "a.gif"),
    ]:
        code, out, error = command(*arguments)
        assert code == 0 and "\x1b" not in out + error, arguments[0]
        printed[arguments[0]] = out
    assert all(r"\x1b[2J$\frac$ <b>%s{0}" in printed[name] for name in ("data", "eval", "predict", "stream"))
    assert "<b>" not in (work / "confusion.svg").read_text()

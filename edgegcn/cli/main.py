"""Parsing the command line, and turning errors into one line and an exit code."""

import contextlib
import errno
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import click

from edgegcn import __version__
from edgegcn.cli import (
    bench,
    data,
    demo,
    doctor,
    eval,
    export,
    import_,
    poses,
    predict,
    stream,
    train,
    train_everyday,
    tune,
)
from edgegcn.cli.common import Group, note, printable
from edgegcn.errors import EdgeGcnError, InputError, StorageError, VerificationError
from edgegcn.video.address import without_secrets

FAILED, BAD_INPUT, FAILED_CHECK, INTERRUPTED = 1, 2, 3, 130
_EXTRA_PACKAGES = {"torch", "safetensors", "matplotlib", "onnx", "onnx_ir", "onnxscript", "triton"}
_OWN_EXTRAS = {
    "mujoco": "simulate",
    "torch_tensorrt": "torch-tensorrt",
    "PIL": "video",
    "av": "video",
    "ai_edge_litert": "video",
    "scipy": "matlab",
}
_COMPLETION_VARIABLE = "_EDGEGCN_COMPLETE"
_WRONG_PATH = {errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG}
_NO_MEMORY = re.compile("out of memory|can't allocate memory")
"""How PyTorch says that a GPU, or the host, has run out of memory."""


cli = Group(
    "edgegcn",
    commands=[
        demo.run,
        data.group,
        train.run,
        train_everyday.run,
        import_.run,
        export.run,
        eval.run,
        predict.run,
        stream.run,
        poses.run,
        bench.run,
        tune.run,
        doctor.run,
    ],
    help="Skeleton action recognition, from training to the edge.",
    epilog="edgegcn demo",
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
click.version_option(__version__, message="edgegcn %(version)s")(cli)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, which is the program's own by default, and return its exit code."""
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        return shell_complete(cli, {}, "edgegcn", _COMPLETION_VARIABLE, instruction)
    _prepare_streams()
    warnings.formatwarning = lambda message, *_: f"warning: {printable(message)}\n"  # type: ignore[assignment]
    log, handler = logging.getLogger("edgegcn"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        try:
            # click's own `main` would report Ctrl-C and a closed pipe in its way, with other exit codes.
            with cli.make_context("edgegcn", words.copy()) as context:
                cli.invoke(context)
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as done:  # After --help or --version.
        return done.exit_code
    except BrokenPipeError:
        return FAILED
    except (Exception, KeyboardInterrupt) as error:
        if (known := _explain(error, words[0] if words else None)) is None:
            raise
        with contextlib.suppress(OSError):
            note(f"edgegcn: error: {' '.join(without_secrets(known[0], words).splitlines())}")
        return known[1]
    finally:
        log.removeHandler(handler)
        _drop_unwritable_output()
    return 0


def _explain(error: BaseException, command: str | None) -> tuple[str, int] | None:
    """The message and the exit code, unless the error is a fault of ours."""
    if _was_interrupted(error):
        return "interrupted", INTERRUPTED
    if isinstance(error, click.UsageError):
        return f"{error.format_message()} (see {error.ctx.command_path if error.ctx else 'edgegcn'} --help)", BAD_INPUT
    if isinstance(error, InputError | StorageError):
        return str(error), BAD_INPUT
    if isinstance(error, EdgeGcnError):
        return str(error), FAILED_CHECK if isinstance(error, VerificationError) else FAILED
    if isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        return message, BAD_INPUT if error.errno in _WRONG_PATH else FAILED
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error))):
        return "out of memory" + ": try a smaller --batch" * (command == "train"), FAILED
    package = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if package in {*_EXTRA_PACKAGES, *_OWN_EXTRAS}:
        extra = _OWN_EXTRAS.get(package, "train" if command in ("train", "import", "eval") else "export")
        return f"this needs {package}: install edgegcn with its {extra} extra, as in pip install '.[{extra}]'", FAILED
    return None


def _was_interrupted(error: BaseException | None) -> bool:
    """Some libraries turn a Ctrl-C into an error of their own, if it comes while they import or trace."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            note(record.getMessage())


def _prepare_streams() -> None:
    """A service may start us with a standard stream closed, or in a locale that cannot encode a label."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Python flushes both streams as it exits, and would print a traceback if one were a closed pipe."""
    for output in (sys.stdout, sys.stderr):
        try:
            output.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())

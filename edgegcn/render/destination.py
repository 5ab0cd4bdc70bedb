"""The file that `--render` names."""

from pathlib import Path

from edgegcn import outputs
from edgegcn.errors import InputError

SUFFIXES = (".gif", ".mp4", ".mov", ".mkv")


def check_output(out: Path, force: bool) -> None:
    """Refuse a bad destination before a stream is run in vain."""
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"{out}: expected a name that ends in {', '.join(SUFFIXES)}")
    outputs.refuse_overwrite(out, force)
    out.parent.mkdir(parents=True, exist_ok=True)


def is_gif(out: Path) -> bool:
    return out.suffix.lower() == ".gif"

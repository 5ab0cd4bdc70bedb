"""The models that come with the package, which users name in place of a path.

Each is a CPU bundle in this folder, so it runs with no PyTorch and no export. A bundle holds the model that it was
exported from, and that is the only copy, so the two cannot drift apart. To replace a model, or to remake its bundle
after a change to export (MODEL is then its name):

    edgegcn export MODEL --target cpu --out edgegcn/packaged/NAME --force
"""

import os
from pathlib import Path

NAMES = ("default", "everyday")
_FOLDER = Path(__file__).parent
_MODEL = "model.safetensors"


def bundle_path(bundle: str | os.PathLike[str]) -> Path:
    """The folder that `bundle` names. A user's own bundle in the current folder comes before a packaged one."""
    path = Path(bundle)
    is_own = (path / "manifest.json").is_file() and (path / _MODEL).is_file()
    return _FOLDER / path if str(path) in NAMES and not is_own else path


def model_path(model: str | os.PathLike[str]) -> Path:
    """The model file that `model` names."""
    return _FOLDER / model / _MODEL if model in NAMES else Path(model)

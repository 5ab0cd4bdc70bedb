"""Reading a PyTorch checkpoint's tensors without running its code."""

import pickle
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

from edgegcn.errors import InputError

Weights = dict[str, Tensor]

_USUAL_KEYS = ("state_dict", "model_state_dict", "model")
_WRAPPER_PREFIXES = re.compile(r"^(module\.|_orig_mod\.)+")
"""What data parallelism and `torch.compile` put before each name."""


class _Ignored:
    """Stands in for each class and function that a checkpoint names beside its tensors, such as MMEngine's logs."""

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, _: Any) -> None:
        pass


def read_weights(path: Path) -> Weights:
    """The tensors of a checkpoint, in FP32, by name."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            loaded = _load(file)
        except Exception as error:  # A damaged pickle can raise nearly anything.
            cause = "holds more than tensors" if isinstance(error, pickle.UnpicklingError) else "is not a checkpoint"
            raise InputError(
                f"{path} is damaged or {cause}; expected a PyTorch state dict. edgegcn never runs pickled code."
            ) from None
    loaded = _state_dict(loaded, path)
    # A small file can hold a huge tensor, as a view that repeats one number.
    for name, tensor in loaded.items():
        if tensor.numel() > path.stat().st_size:
            raise InputError(f"{path} is damaged: {name} claims {tensor.numel():,} values")
    weights = {_WRAPPER_PREFIXES.sub("", str(name)): tensor.float() for name, tensor in loaded.items()}
    for name, tensor in weights.items():
        if not tensor.isfinite().all():
            raise InputError(f"{path}: {name} holds NaN or infinity")
    return weights


def _state_dict(loaded: Any, path: Path) -> Weights:
    """A training script often saves the weights under a key, beside its optimiser and its epoch."""
    if _is_state_dict(loaded):
        return loaded
    keys = [key for key, value in loaded.items() if _is_state_dict(value)] if isinstance(loaded, dict) else []
    keys = [key for key in keys if key in _USUAL_KEYS] or keys
    if not keys:
        raise InputError(f"{path} is not a state dict; expected names and tensors. edgegcn never runs pickled code.")
    if len(keys) > 1:
        raise InputError(
            f"{path} holds weights under each of {keys}; save the ones that you want in a file of their own"
        )
    return loaded[keys[0]]


def _is_state_dict(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(isinstance(item, Tensor) for item in value.values())


def _load(file: BinaryIO) -> Any:
    is_zip = zipfile.is_zipfile(file)
    if is_zip:
        archive = zipfile.ZipFile(file)
        # PyTorch reads no checksum, and can be told to write none.
        if any(entry.CRC for entry in archive.infolist()) and (name := archive.testzip()):
            raise zipfile.BadZipFile(name)
    file.seek(0)
    names = torch.serialization.get_unsafe_globals_in_checkpoint(file) if is_zip else []
    file.seek(0)
    with torch.serialization.safe_globals([(_Ignored, name) for name in names]):
        return torch.load(file, map_location="cpu", weights_only=True)

"""A model's file: its weights in safetensors, with its configuration in the metadata."""

import json
import zlib
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from edgegcn import outputs, packaged, records, storage
from edgegcn.errors import InputError, StorageError
from edgegcn.models.config import ModelConfig
from edgegcn.models.network import Model

FORMAT = storage.Format("model", 3)
_TYPES = (torch.float32, torch.float16, torch.int64)
_VALIDATION = "validation_logits"


def save_model(model: Model, out: Path, half: bool = False) -> None:
    """Write atomically. `half` stores the weight matrices as FP16, which halves the file."""
    tensors = {
        name: (tensor.half() if half and tensor.ndim > 1 else tensor).detach().cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    if model.validation_logits is not None:
        tensors[_VALIDATION] = model.validation_logits.half().contiguous()
    config = json.dumps(FORMAT.stamp(model.config))
    with outputs.atomic(out) as draft:
        draft.write_bytes(
            safetensors.torch.save(tensors, {"config": config, "crc32": weights_checksum(tensors, config)})
        )


def load_model(source: str | Path) -> Model:
    """Load a model file, or a packaged model if `source` is "default" or "everyday", ready for inference."""
    path = packaged.model_path(source)
    if not path.is_file():
        raise StorageError(f"{path} is not a file; expected a model (.safetensors), 'default' or 'everyday'")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        stamped = json.loads(metadata.get("config", "null"))
    except (safetensors.SafetensorError, ValueError) as error:
        raise StorageError(
            f"{path} is damaged or is not an edgegcn model ({error}). "
            "A PyTorch checkpoint goes through `edgegcn import` first."
        ) from None
    settings = FORMAT.unstamp(stamped, path)
    if metadata.get("crc32") != weights_checksum(tensors, metadata["config"]):
        raise StorageError(f"{path} is damaged: its contents do not match its checksum")
    try:
        # The checksum covers the bytes, and not the type that they are read as.
        if wrong := [name for name, tensor in tensors.items() if tensor.dtype not in _TYPES]:
            raise InputError(f"{wrong[0]} has the type {tensors[wrong[0]].dtype}")
        model = Model(records.parse(ModelConfig, settings, "config"))
        model.validation_logits = tensors.pop(_VALIDATION, None)
        model.load_state_dict(tensors)
    except (InputError, RuntimeError) as error:
        raise StorageError(f"{path} is damaged: {error}") from None
    return model.eval()


def weights_checksum(tensors: dict[str, Tensor], config: str = "") -> str:
    """The CRC-32 of `config`, and then of the tensors in the order of their names."""
    crc = zlib.crc32(config.encode())
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].cpu().reshape(-1).view(torch.uint8).numpy().data, crc)
    return str(crc)

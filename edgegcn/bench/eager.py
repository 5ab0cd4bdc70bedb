"""The model as it was trained, in eager PyTorch: the baseline that a user starts from."""

import platform

import torch

from edgegcn.models.model_file import load_model
from edgegcn.runtime.backends import Backend
from edgegcn.runtime.bundle import MODEL, Bundle
from edgegcn.runtime.options import Options
from edgegcn.skeleton.clips import Floats


class EagerBackend(Backend):
    name = "pytorch"
    precision = "FP32"

    def __init__(self, bundle: Bundle, options: Options) -> None:
        on_gpu = torch.cuda.is_available()
        self.device = torch.cuda.get_device_name(options.device) if on_gpu else f"{platform.machine()} CPU"
        self.software = f"PyTorch {torch.__version__}"
        self.max_batch = options.max_batch or 16
        torch.backends.cudnn.benchmark = True
        if options.threads:
            torch.set_num_threads(options.threads)
        self.model = load_model(bundle.folder.file(MODEL)).to(f"cuda:{options.device}" if on_gpu else "cpu")

    def run(self, clips: Floats) -> Floats:
        return self.model.logits(list(clips), self.max_batch)

    @property
    def device_bytes(self) -> int:
        device = self.model.fusion_weights.device
        return torch.cuda.max_memory_allocated(device) if device.type == "cuda" else 0

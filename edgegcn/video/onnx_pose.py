"""RTMO and Ultralytics pose models, exported to ONNX. Both find everybody in one pass."""

import ast
import logging
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from edgegcn.errors import StorageError
from edgegcn.runtime.options import load_cpu_library
from edgegcn.skeleton.clips import Floats
from edgegcn.video.boxes import corners, overlapping_groups
from edgegcn.video.cache import cache_folder
from edgegcn.video.decoding import Picture

_log = logging.getLogger("edgegcn")
_JOINTS = 17
_PROVIDERS = ("TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider")
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_DEFAULT_SIZE, _PADDING = 640, (114, 114, 114)
# The defaults of rtmlib and of Ultralytics.
_RTMO_MIN_SCORE, _ULTRALYTICS_MIN_SCORE, _MAX_OVERLAP = 0.7, 0.25, 0.45
_EXPECTED = "expected RTMO or an Ultralytics pose export, with COCO's 17 keypoints"


class OnnxPose:
    """Runs the model at `path` on TensorRT or CUDA if this ONNX Runtime has them, and otherwise on the CPU."""

    def __init__(self, path: Path) -> None:
        self._path, self._session = path, _open_session(path)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _TYPES or len(outputs) > 2:
            raise StorageError(f"{path}: {_EXPECTED}, which takes one image")
        self._input, self._is_rtmo = inputs[0], len(outputs) == 2
        self._height, self._width = _input_size(self._session)
        self._detect(Image.new("RGB", (self._width, self._height)))  # Refuses another kind of model at once.
        _log.info("estimating poses on %s", self._session.get_providers()[0].removesuffix("ExecutionProvider"))

    def estimate(self, picture: Picture) -> Floats:
        """[people, 17, 3]: x and y in the picture's pixels, and a confidence."""
        image = picture.image
        scale = min(self._width / image.width, self._height / image.height)
        width, height = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
        # RTMO was trained with the picture in the corner, and Ultralytics with it in the middle.
        corner = (0, 0) if self._is_rtmo else ((self._width - width) // 2, (self._height - height) // 2)
        padded = Image.new("RGB", (self._width, self._height), _PADDING)
        padded.paste(image.resize((width, height), Image.Resampling.BILINEAR), corner)
        boxes, scores, poses = self._detect(padded)
        sure = scores > (_RTMO_MIN_SCORE if self._is_rtmo else _ULTRALYTICS_MIN_SCORE)
        poses = poses[sure][[group[0] for group in overlapping_groups(boxes[sure], scores[sure], _MAX_OVERLAP)]]
        poses[..., :2] = (poses[..., :2] - corner) / scale
        return poses

    def _detect(self, image: Image.Image) -> tuple[Floats, Floats, Floats]:
        """The corners, score and pose of every candidate."""
        planes = np.asarray(image).transpose(2, 0, 1)[None].astype(_TYPES[self._input.type], order="C")
        # RTMO takes BGR from 0 to 255, and Ultralytics RGB from 0 to 1.
        planes = planes[:, ::-1].copy() if self._is_rtmo else planes / 255
        try:
            outputs = [one.astype(np.float32) for one in self._session.run(None, {self._input.name: planes})]
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise StorageError(f"{self._path}: {_EXPECTED}, but it cannot run on one image: {error}") from None
        values = 3 * _JOINTS
        match [output.shape for output in outputs]:
            case [(1, _, 5), (1, _, joints, 3)] if joints == _JOINTS:
                return outputs[0][0, :, :4], outputs[0][0, :, 4], outputs[1][0]
            case [(1, _, columns)] if columns == 6 + values:  # With NMS or end to end: corners, score, class, pose.
                rows = outputs[0][0]
                return rows[:, :4], rows[:, 4], rows[:, 6:].reshape(-1, _JOINTS, 3)
            case [(1, channels, _)] if channels == 5 + values:  # A column an anchor: centre, size, score, pose.
                rows = outputs[0][0].T
                return corners(rows[:, :4]), rows[:, 4], rows[:, 5:].reshape(-1, _JOINTS, 3)
        shapes = " and ".join(str(list(output.shape)) for output in outputs)
        raise StorageError(f"{self._path}: {_EXPECTED}, but it gives {shapes}")


def _open_session(path: Path) -> Any:
    load_cpu_library("onnxruntime")  # This raises an error where the import would abort the process.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # TensorRT takes minutes to build an engine, so it is kept.
    engine_cache = {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(cache_folder())}
    providers = [
        (name, engine_cache if name == _PROVIDERS[0] else {})
        for name in _PROVIDERS
        if name in onnxruntime.get_available_providers()
    ]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers)
    except Exception as error:
        raise StorageError(f"{path} is damaged or is not an ONNX model: {error}") from None


def _input_size(session: Any) -> tuple[int, int]:
    """Height and width. An Ultralytics export that takes any size says in its metadata which one it prefers."""
    preferred = session.get_modelmeta().custom_metadata_map.get("imgsz")
    fallbacks = ast.literal_eval(preferred) if preferred else (_DEFAULT_SIZE, _DEFAULT_SIZE)
    sizes = zip(session.get_inputs()[0].shape[2:], fallbacks, strict=True)
    height, width = (size if isinstance(size, int) else fallback for size, fallback in sizes)
    return height, width

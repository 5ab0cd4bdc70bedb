"""What defines a model apart from its weights. Free of PyTorch."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from edgegcn import records
from edgegcn.errors import InputError
from edgegcn.live_profile import LiveProfile
from edgegcn.skeleton.clips import ClipFormat, Fit
from edgegcn.skeleton.expectations import Expectations
from edgegcn.skeleton.layout import Layout

Preprocess = Literal["gravity", "extent", "2s-agcn", "pyskl", "none"]
MAX_ASPECT = 20
"""`extent` stretches no axis more than this many times as much as another, or a flat one would show only noise."""
ATTENTION = ("spatial", "temporal", "channel")


class Stream(NamedTuple):
    source: Literal["joint", "bone", "distance"]
    differences: int


STREAMS = {
    "joint": Stream("joint", 0),
    "bone": Stream("bone", 0),
    "joint-velocity": Stream("joint", 1),
    "bone-velocity": Stream("bone", 1),
    "joint-acceleration": Stream("joint", 2),
    "bone-acceleration": Stream("bone", 2),
    "distance": Stream("distance", 0),
}
PAPER_STREAMS = ("joint", "bone", "joint-velocity", "bone-velocity", "distance")

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "widths": (64, 64, 64, 64, 128, 128, 128, 256, 256, 256),
        "frames": 300,
        "persons": 2,
        "preprocess": "2s-agcn",
    },
    "edge": {
        "widths": (32, 32, 64, 64, 128),
        "strides": (2, 1, 2, 1, 2),
        "temporal_kernel": 5,
        "frames": 32,
        "persons": 1,
        "preprocess": "gravity",
    },
}
PRESETS["lite"] = PRESETS["edge"] | {"joint_width": 16, "widths": (64,) * 4, "strides": (2, 1, 2, 1)}

_PEER = {"widths": PRESETS["paper"]["widths"], "frames": 100, "persons": 2, "preprocess": "gravity"}
_AS_TEM = {"graph": "masked", "structural_order": 4, "attention": ATTENTION, "temporal_extension": True}
PRESETS |= {
    "as-tem": _PEER
    | _AS_TEM
    | {"widths": (64, 64, 64, 128, 128, 128, 256, 256, 256), "frames": 300, "actional_width": 128, "dropout": 0.5},
    "as-tem-edge": PRESETS["edge"] | _AS_TEM | {"actional_width": 32, "strides": (), "temporal_kernel": 9},
    "st-gcn": _PEER | {"graph": "masked", "shared_input_norm": True, "dropout": 0.5},
    "aagcn": _PEER | {"graph": "tanh", "attention": ATTENTION},
    "st-gcn++": _PEER | {"graph": "learned", "temporal": "multi-scale", "shared_input_norm": True},
}

_FITS: dict[str, Fit] = {
    "gravity": "resample",
    "extent": "resample",
    "2s-agcn": "loop",
    "pyskl": "sample",
    "none": "pad",
}
_RANGES = {
    "dimensions": (2, 3),
    "frames": (2, 4096),
    "persons": (1, 8),
    "temporal_kernel": (1, 31),
    "structural_order": (0, 5),
    "actional_width": (0, 128),
    "joint_width": (0, 64),
    "dropout": (0, 0.9),
}
_MAX_BLOCKS, _MAX_WIDTH = 32, 1024
_BLOCK_OPTIONS = ("graph", "structural_order", "actional_width", "attention", "temporal_extension", "temporal")
"""Settings of the blocks that keep the joints apart, which a model with a `joint_width` does not have."""


@dataclass(frozen=True)
class ModelConfig:
    layout: Layout
    labels: tuple[str, ...]
    widths: tuple[int, ...]
    """One entry a block."""
    frames: int
    persons: int
    preprocess: Preprocess
    dimensions: int = 3
    confidence: bool = False
    streams: tuple[str, ...] = PAPER_STREAMS
    fusion_weights: tuple[float, ...] = ()
    """One a stream. By default they add up to 1, and a spatial stream outweighs a temporal one."""
    strides: tuple[int, ...] = ()
    """One a block. By default a block halves the frames when it is wider than the one before."""
    joint_width: int = 0
    """Above 0, two graph convolutions this wide encode each frame as one vector, and the blocks only mix frames."""
    graph: Literal["adaptive", "tanh", "masked", "learned"] = "adaptive"
    """The graph convolution of Dong et al. and 2s-AGCN, of AAGCN, of ST-GCN, or of ST-GCN++."""
    structural_order: int = 0
    """Above 0, the graph has subsets for joints up to this many bones away."""
    actional_width: int = 0
    """Above 0, an encoder this wide infers each person's actional links."""
    attention: tuple[str, ...] = ()
    temporal_extension: bool = False
    temporal: Literal["convolution", "multi-scale"] = "convolution"
    temporal_kernel: int = 9
    shared_input_norm: bool = False
    """Whether the person slots share one input batch norm."""
    dropout: float = 0.0
    image_size: tuple[int, ...] | None = None
    """For preprocess `pyskl` on 2D keypoints: the image's width and height, or None for each clip's own box."""
    motion_before_sampling: bool = False
    """For preprocess `pyskl`: a velocity is the step to the clip's next frame, and not to the next sampled one."""
    fps: float | None = None
    credit: str = ""
    action_seconds: float | None = None
    """The median length of the actions that it was trained on."""
    background: str | None = None
    """The label that means that nothing is happening, if there is one."""
    seen_share: float = 1.0
    """The share of a person's joints that a typical training clip shows."""
    expectations: Expectations | None = None
    """What the training poses looked like, if that was recorded."""
    live: LiveProfile | None = None
    """Its own defaults for live use."""

    def __post_init__(self) -> None:
        for stream in self.streams:
            records.require_known("stream", stream, STREAMS)
        if not self.fusion_weights:
            spatial = 1.5 if self.joint_width else 2
            shares = [1 if STREAMS[stream].differences else spatial for stream in self.streams]
            object.__setattr__(self, "fusion_weights", tuple(share / sum(shares) for share in shares))
        if not self.strides:
            earlier = self.widths[:1] + self.widths[:-1]
            strides = tuple(2 if now > before else 1 for before, now in zip(earlier, self.widths, strict=True))
            object.__setattr__(self, "strides", strides)
        self._validate()

    def _validate(self) -> None:
        records.require_known("preprocess", self.preprocess, _FITS)
        for name, (low, high) in _RANGES.items():
            _expect(low <= getattr(self, name) <= high, f"{name} from {low} to {high}", getattr(self, name))
        _expect(self.temporal_kernel % 2 == 1, "an odd temporal_kernel", self.temporal_kernel)
        _expect(len(set(self.labels)) == len(self.labels) >= 2, "two or more distinct labels", self.labels)
        _expect(self.background in (None, *self.labels), "a background that is one of the labels", self.background)
        for label in self.live.actions if self.live else ():
            records.require_known("class in live.actions", label, self.labels)
        _expect(len(set(self.streams)) == len(self.streams) >= 1, "one or more distinct streams", self.streams)
        _expect(
            len(self.fusion_weights) == len(self.streams) and all(map(math.isfinite, self.fusion_weights)),
            f"a finite fusion weight for each of the {len(self.streams)} streams",
            self.fusion_weights,
        )
        _expect(
            1 <= len(self.widths) <= _MAX_BLOCKS and all(4 <= width <= _MAX_WIDTH for width in self.widths),
            f"1 to {_MAX_BLOCKS} widths, each from 4 to {_MAX_WIDTH}",
            self.widths,
        )
        _expect(
            len(self.strides) == len(self.widths) and set(self.strides) <= {1, 2},
            f"a stride of 1 or 2 for each of the {len(self.widths)} blocks",
            self.strides,
        )
        for part in self.attention:
            records.require_known("attention", part, ATTENTION)
        _expect(
            not self.actional_width or self.graph in ("masked", "learned"),
            "a masked or learned graph for actional links",
            self.graph,
        )
        _expect(
            self.temporal == "convolution" or min(self.widths) >= 6, "widths of 6 or more for multi-scale", self.widths
        )
        if self.joint_width:
            _expect(len(set(self.widths)) == 1, "equal widths with a joint_width", self.widths)
            for name in _BLOCK_OPTIONS:
                usual = getattr(ModelConfig, name)
                _expect(getattr(self, name) == usual, f"no {name} setting with a joint_width", getattr(self, name))
        if self.image_size is not None:
            _expect(self.normalisation == "image", "an image_size only with preprocess pyskl in 2D", self.preprocess)
            _expect(len(self.image_size) == 2 and min(self.image_size) > 0, "a width and a height", self.image_size)
        if self.normalisation in ("follow", "align"):
            _expect(
                can_align(self.layout, self.dimensions),
                f"3D keypoints on a layout with a spine and shoulders for preprocess {self.preprocess}",
                f"{self.dimensions}D on {self.layout.name}; `model: {{preprocess: gravity}}` takes any",
            )

    @property
    def normalisation(self) -> str:
        """What `preprocess` does to the coordinates."""
        if self.preprocess == "pyskl":
            return "align" if self.dimensions == 3 else "box" if self.image_size is None else "image"
        return "follow" if self.preprocess == "2s-agcn" else self.preprocess

    @property
    def takes_any_units(self) -> bool:
        return self.preprocess in ("gravity", "extent")

    @property
    def root(self) -> int | None:
        """The joint that pose lifters put at the origin, where that would make it count as missing."""
        if self.dimensions == 2 or self.normalisation == "none":
            return None
        return self.layout.index(self.layout.spine[0] if self.layout.spine else self.layout.centre)

    @property
    def frame_step(self) -> int:
        """2 if each frame that the network sees comes with the next one of the clip, to give its velocity."""
        has_velocities = max(STREAMS[stream].differences for stream in self.streams) == 1
        applies = self.preprocess == "pyskl" and has_velocities and not self.joint_width
        return 2 if self.motion_before_sampling and applies else 1

    @property
    def clip_format(self) -> ClipFormat:
        fit = "sample_pairs" if self.frame_step == 2 else _FITS[self.preprocess]
        frames = self.frames * self.frame_step
        return ClipFormat(self.layout, self.dimensions, self.confidence, frames, self.persons, fit)

    def channels(self, stream: str) -> int:
        return len(self.layout) if STREAMS[stream].source == "distance" else self.dimensions + self.confidence


def can_align(layout: Layout, dimensions: int) -> bool:
    """Whether a body can be turned upright and to the front, as `2s-agcn` does."""
    return dimensions == 3 and bool(layout.spine and layout.shoulders)


def from_preset(preset: str, **settings: Any) -> ModelConfig:
    records.require_known("preset", preset, PRESETS)
    own_blocks = {"strides": ()} if "widths" in settings else {}  # A preset's strides belong to its widths.
    return records.parse(ModelConfig, PRESETS[preset] | own_blocks | settings, "model")


def _expect(holds: bool, expected: str, got: object) -> None:
    if not holds:
        raise InputError(f"expected {expected}, got {list(got) if isinstance(got, tuple) else got}")

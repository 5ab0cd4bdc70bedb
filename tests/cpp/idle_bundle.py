"""A tiny bundle that passes its check on the idle driver, and the means to alter a bundle behind its checksums."""

import json
import math
import zlib
from dataclasses import asdict, replace

from edgegcn import storage
from edgegcn.export.plan import Argument, Kernel, Launch, Plan
from edgegcn.runtime import bundle
from edgegcn.skeleton.clips import ClipFormat
from edgegcn.skeleton.layout import Layout

FORMAT = ClipFormat(Layout("arm", {"a": "a", "b": "a", "c": "b"}, "a"), 3, False, frames=6, persons=2, fit="resample")
LABELS = ("sit", "stand", "fall", "wave")
_PLAN = Plan(
    "weights.bin",
    (64, 32),
    (Kernel("first", "k.cubin", "k.ptx", 128, 1024, (), {}),),
    (
        Launch(0, (2, 1, 3), "person", (Argument("keypoints"), Argument("weights", 16), Argument("scratch", 1))),
        Launch(0, (1, 1, 1), "clip", (Argument("scratch"), Argument("logits"), Argument("persons"), Argument("null"))),
    ),
)


def write_idle_bundle(path, expectations=None, **clip_settings):
    clip = replace(FORMAT, **clip_settings)
    files = {
        bundle.CHECK_KEYPOINTS: bytes(4 * math.prod(clip.shape(clip.persons))),
        bundle.CHECK_LOGITS: bytes(4 * clip.persons * len(LABELS)),
        "plan.json": json.dumps(asdict(_PLAN)).encode(),
        "weights.bin": bytes(32),
        "k.cubin": b"cubin",
        "k.ptx": b"ptx",
    }
    (path / "check").mkdir(parents=True)
    for name, content in files.items():
        (path / name).write_bytes(content)
    plan = bundle.Artifact("fused", "plan", "plan.json", 87)
    storage.seal(
        path,
        bundle.FORMAT,
        bundle.Manifest(clip, LABELS, ("joint",), 30.0, "", 1, 16, (plan,), expectations=expectations),
    )
    return clip


def forge(path, name, content):
    """Replace a file, and its checksum with it. `content` is bytes, or a value to write as JSON."""
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    (path / name).write_bytes(content)
    checksums = json.loads((path / storage.CHECKSUMS).read_bytes())
    checksums[name] = {"bytes": len(content), "crc32": zlib.crc32(content)}
    (path / storage.CHECKSUMS).write_text(json.dumps(checksums))

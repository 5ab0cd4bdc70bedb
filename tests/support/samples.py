"""Small seeded models and clips."""

import numpy as np
import torch

from edgegcn.models.config import from_preset
from edgegcn.models.network import Model
from edgegcn.skeleton.clips import check_clip, fill_slots, fit_clip
from edgegcn.skeleton.layout import built_in


def tiny_model(layout="ntu-25", classes=5, seed=0, **settings):
    """Every parameter is random and every batch norm has real statistics, so that no term can drop out unseen."""
    settings = {"widths": (8, 12), "frames": 7, "persons": 2, "streams": ("joint", "distance")} | settings
    layout = built_in(layout) if isinstance(layout, str) else layout
    settings = {"labels": [f"class {i}" for i in range(classes)], "temporal_kernel": 9} | settings
    config = from_preset("edge", layout=layout, **settings)
    torch.manual_seed(seed)
    model = Model(config)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith(("norm.weight", "mask")):
                parameter.uniform_(0.5, 1.5)
            elif name.endswith(("bias", "offset", "gain", "attention.temporal.weight", "excite.weight")):
                parameter.normal_(0, 0.2)
            elif name.endswith("classifier.weight"):
                parameter.normal_(0, 2 * parameter.shape[1] ** -0.5)
        for module in model.modules():
            if isinstance(module, torch.nn.BatchNorm1d):
                module.momentum = 1.0
        clips = [raw_clip(config, config.persons, config.clip_format.frames, seed=100 + i) for i in range(8)]
        model(torch.from_numpy(np.stack(clips)))
    return model.eval()


def raw_clip(config, persons=1, frames=11, seed=0, gaps=False):
    """[persons, frames, joints, dimensions]: a random pose that drifts. `gaps` hides some joints and frames."""
    random = np.random.default_rng(seed)
    joints, dimensions = len(config.layout), config.dimensions
    pose = random.normal(0, 0.3, (persons, 1, joints, dimensions))
    clip = 2 + pose + random.normal(0, 0.05, (persons, frames, joints, dimensions)).cumsum(1)
    if config.confidence:
        clip = np.concatenate([clip, random.uniform(0.2, 1, (*clip.shape[:3], 1))], axis=3)
    if gaps:
        clip[random.random(clip.shape[:3]) < 0.1, dimensions:] = 0
        clip[random.random(clip.shape[:3]) < 0.15] = 0
        clip[0, 0, config.layout.index(config.layout.centre)] = 0
        clip[-1, frames // 2] = 0
    return clip.astype(np.float32)


def fitted_clips(model, clips):
    wanted = model.config.clip_format
    return [fit_clip(check_clip(clip, wanted), wanted) for clip in clips]


def reference_logits(model, clips):
    """What the FP32 model gives for raw clips, with every person slot computed."""
    filled = [fill_slots(clip, model.config.persons) for clip in fitted_clips(model, clips)]
    with torch.no_grad():
        return model(torch.from_numpy(np.stack(filled))).numpy()


def one_at_a_time(backend, fitted):
    """The logits of a Python back end for fitted clips, which may have different numbers of persons."""
    return np.concatenate([backend.run(clip[None]) for clip in fitted])

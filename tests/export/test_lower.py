import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from edgegcn.export.lower import lower
from edgegcn.export.work import program_work
from edgegcn.models.config import STREAMS
from tests.support.families import FAMILIES, family_model
from tests.support.samples import raw_clip, tiny_model


@pytest.mark.parametrize(
    "settings",
    [
        {"streams": tuple(STREAMS), "persons": 3},
        {"preprocess": "2s-agcn", "widths": (8, 8, 16, 12), "strides": (2, 2, 1, 1), "temporal_kernel": 3},
        {"layout": "coco-17", "dimensions": 2, "widths": (17, 17), "persons": 1},
        {"graph": "masked", "structural_order": 5, "actional_width": 8, "attention": ("temporal",), "frames": 53},
        {"graph": "learned", "attention": ("spatial", "channel"), "temporal_extension": True, "layout": "openpose-18"},
        {"graph": "tanh", "temporal": "multi-scale", "widths": (6, 20, 20), "shared_input_norm": True},
        {"preprocess": "none", "widths": (25,), "streams": ("distance",)},
        {"joint_width": 6, "widths": (10, 10, 10), "strides": (2, 1, 2), "persons": 3},
        {"joint_width": 16, "widths": (8,), "layout": "coco-17", "dimensions": 2, "confidence": True, "persons": 1},
    ],
)
@torch.no_grad()
def test_the_program_is_the_model_and_needs_no_empty_slots(settings):
    model = tiny_model(**settings)
    config, program = model.config, lower(model)
    clips = torch.from_numpy(np.stack([raw_clip(config, config.persons, config.frames, seed) for seed in (0, 1)]))
    for persons in range(config.persons, 0, -1):
        clips[:, persons:] = 0
        torch.testing.assert_close(program(clips[:, :persons]), model(clips), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_work_counts_what_pytorch_does(family):
    program = lower(family_model(family))
    with FlopCounterMode(display=False) as counter:
        program(program.example(1)[:, :1])
    assert program_work(program).flops == counter.get_total_flops()

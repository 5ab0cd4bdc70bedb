"""Training on 2D, root-relative and z-up keypoints, with no settings for them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from edgegcn.errors import InputError
from edgegcn.models.input_limits import expectations_of
from edgegcn.models.model_file import save_model
from edgegcn.runtime.guard import Guard
from edgegcn.skeleton.clips import fit_clip
from edgegcn.train.augment import vertical_axis
from edgegcn.train.loop import Trainer
from edgegcn.train.phases import training_phase
from edgegcn.train.processes import join
from edgegcn.train.recipe import Recipe
from edgegcn.train.settings import Settings, starting_model
from tests.support.bodies import PERSON, z_up
from tests.support.datasets import INFO, gesture_rows, store

SMALL = {"widths": [8], "streams": ["joint", "bone"], "frames": 8}
NO_SPINE = replace(INFO.layout, spine=None, shoulders=None)


def changed(path, change, **info):
    return store(path, [(change(clip), *rest) for clip, *rest in gesture_rows()], **info)


def relative(clip):
    return clip - clip[..., :1, :]


def trained(dataset, preprocess):
    model = starting_model(dataset, Settings(model=SMALL | {"preprocess": preprocess}), 0)
    recipe, clips = Recipe(epochs=1, batch=12, learning_rate=1e-9), dataset.indices("train")
    with join() as processes:
        Trainer(model, dataset, recipe, processes).train([training_phase(recipe, clips)])
    return model


@pytest.mark.parametrize("centre", [INFO.layout.centre, INFO.layout.spine[0]])
@pytest.mark.parametrize("preprocess", ["2s-agcn", "gravity"])
def test_a_root_at_the_origin_is_learnt_and_predicted_as_one_beside_it_is(tmp_path, preprocess, centre):
    layout = replace(INFO.layout, centre=centre)
    at = trained(changed(tmp_path / "at", relative, layout=layout), preprocess)
    beside = trained(changed(tmp_path / "beside", lambda clip: relative(clip) + 0.25, layout=layout), preprocess)
    for one, other in zip(at.networks, beside.networks, strict=True):
        torch.testing.assert_close(one.input_norm.running_mean, other.input_norm.running_mean, atol=1e-3, rtol=0)
    wanted = at.config.clip_format
    clip = fit_clip(relative(PERSON)[None], wanted)
    prepared = Guard(wanted, expectations_of(at)).prepared(clip)
    np.testing.assert_allclose(at.logits([prepared]), at.logits([clip + 0.25]), atol=1e-4)


@pytest.mark.parametrize("layout", [INFO.layout, NO_SPINE], ids=["spine", "none"])
def test_z_is_found_to_be_up_in_lifted_poses(tmp_path, layout):
    for name, change, axis in (("y", relative, 1), ("z", lambda clip: z_up(relative(clip)), 2)):
        assert vertical_axis(changed(tmp_path / name, change, layout=layout).rooted(0)) == axis


@pytest.mark.parametrize(("dimensions", "layout"), [(2, INFO.layout), (3, NO_SPINE)], ids=["2D", "no spine"])
def test_the_paper_preset_and_its_models_take_data_that_cannot_be_aligned(tmp_path, caplog, dimensions, layout):
    caplog.set_level("INFO", "edgegcn")
    source = starting_model(store(tmp_path / "3d", gesture_rows()), Settings("paper", SMALL), 0)
    assert source.config.preprocess == "2s-agcn" and not caplog.messages
    save_model(source, tmp_path / "model")
    dataset = changed(tmp_path / "d", lambda clip: clip[..., :dimensions], dimensions=dimensions, layout=layout)
    for settings in (Settings("paper", SMALL), Settings(start_from=tmp_path / "model")):
        assert starting_model(dataset, settings, 0).config.preprocess == "gravity"
    assert caplog.text.count("using preprocess gravity") == 2
    with pytest.raises(InputError, match="preprocess: gravity"):
        starting_model(dataset, Settings("paper", {"preprocess": "2s-agcn"}), 0)

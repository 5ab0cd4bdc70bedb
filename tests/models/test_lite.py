from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional

from edgegcn.errors import InputError
from edgegcn.models.config import from_preset
from edgegcn.models.fine_tuning import inherit
from edgegcn.models.layers.merged import FrameEncoder
from edgegcn.models.network import Model
from edgegcn.skeleton.layout import built_in

COCO = built_in("coco-17")


def lite(layout=COCO, **settings):
    return Model(from_preset("lite", layout=layout, labels=["a", "b"], dimensions=2, **settings)).eval()


def test_the_encoder_is_two_graph_convolutions_and_a_merge_of_each_frame_alone():
    torch.manual_seed(0)
    encoder, x = FrameEncoder(COCO, 3, 4, 8), torch.randn(2, 17, 5, 3)
    for parameter in encoder.parameters():
        nn.init.normal_(parameter, std=0.5)
    encoder(x)  # Moves the batch norms' statistics.
    encoder.eval()
    frame = encoder.embed(x[1, :, 3]).relu()
    for layer in encoder.convolutions:
        frame = functional.relu(frame + layer.norm(layer.own(frame) + layer.neighbours(layer.graph.T @ frame)))
    torch.testing.assert_close(encoder(x)[1, 0, 3], encoder.merge(frame.view(1, -1)).relu()[0])


@pytest.mark.parametrize("settings", [{"widths": [8, 16]}, {"attention": ["spatial"]}, {"graph": "tanh"}])
def test_settings_that_lite_would_ignore_are_refused(settings):
    with pytest.raises(InputError, match="with a joint_width"):
        lite(**settings)


def test_fine_tuning_matches_joints_by_name_and_drops_the_confidence():
    reordered = replace(COCO, name="reordered", joints=dict(reversed(COCO.joints.items())))
    source, model = lite(confidence=True), lite(reordered)
    for network in source.networks:
        for graph in network.encoder.graphs:
            nn.init.normal_(graph, std=0.1)
        if network.channels == 3:
            nn.init.zeros_(network.encoder.embed.linear.weight[:, 2])
    inherit(model, source)
    clip = torch.randn(2, 1, source.config.frames, 17, 2)
    with_confidence = functional.pad(clip, (0, 1), value=1)
    torch.testing.assert_close(model(clip.flip(3)), source(with_confidence), atol=1e-4, rtol=1e-4)

import pytest
import torch
from torch import nn

from edgegcn.train import muon
from edgegcn.train.muon import Muon

SHAPES = [(16, 48), (32, 16), (16, 48), (16, 16, 1, 5), (32, 16), (24, 24)]
RATE, DECAY, MOMENTUM = 0.02, 0.1, 0.9


def pytorchs(parameters):
    return torch.optim.Muon(parameters, RATE, DECAY, MOMENTUM, adjust_lr_fn="match_rms_adamw")


def step_both(ours, theirs):
    ours.param_groups[0]["lr"] = RATE
    for parameter, flat in zip(ours.param_groups[0]["params"], theirs.param_groups[0]["params"], strict=True):
        parameter.grad = torch.randn_like(parameter)
        flat.grad = parameter.grad.flatten(1).clone()
    ours.step()
    theirs.step()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_it_steps_as_pytorchs_does_on_each_flattened_matrix(monkeypatch, bfloat16):
    monkeypatch.setattr(muon, "has_bfloat16", lambda device: bfloat16)
    torch.manual_seed(0)
    starts = [torch.randn(shape) for shape in SHAPES]
    parameters = [nn.Parameter(start.clone()) for start in starts]
    flats = [nn.Parameter(start.flatten(1).clone()) for start in starts]
    ours, theirs = Muon(parameters, DECAY, MOMENTUM), pytorchs(flats)
    for _ in range(4):
        step_both(ours, theirs)
    for start, parameter, flat in zip(starts, parameters, flats, strict=True):
        assert (parameter.flatten(1) - flat).norm() < 0.04 * (flat - start.flatten(1)).norm()


def test_a_zero_gradient_only_decays_and_a_missing_one_changes_nothing():
    zero, missing = nn.Parameter(torch.ones(16, 16)), nn.Parameter(torch.ones(16, 16))
    zero.grad = torch.zeros(16, 16)
    optimiser = Muon([zero, missing], DECAY, MOMENTUM)
    optimiser.param_groups[0]["lr"] = RATE
    optimiser.step()
    torch.testing.assert_close(zero.data, torch.full((16, 16), 1 - RATE * DECAY))
    assert (missing == 1).all()

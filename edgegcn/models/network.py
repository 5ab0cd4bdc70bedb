"""A model: one network a stream, fused by a weighted sum."""

from collections.abc import Iterable
from itertools import islice
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from edgegcn.models.blocks import Block
from edgegcn.models.config import ModelConfig
from edgegcn.models.features import StreamFeatures
from edgegcn.models.layers.basic import ChannelNorm
from edgegcn.models.layers.links import LinkEncoder
from edgegcn.models.layers.merged import FrameEncoder, TemporalBlock
from edgegcn.skeleton.clips import Floats, fill_slots


class StreamNetwork(nn.Module):
    """One stream's network, from its features [N, M, T, V, C] to logits."""

    def __init__(self, config: ModelConfig, channels: int) -> None:
        super().__init__()
        self.channels, joints = channels, len(config.layout)
        self.input_norm = ChannelNorm((1 if config.shared_input_norm else config.persons) * joints * channels)
        self.links = (
            LinkEncoder(channels, config.frames, joints, config.actional_width) if config.actional_width else None
        )
        self.encoder: FrameEncoder | None = None
        blocks: list[nn.Module]
        if config.joint_width:
            width = config.widths[0]
            self.encoder = FrameEncoder(config.layout, channels, config.joint_width, width, config.dropout)
            blocks = [TemporalBlock(width, config.temporal_kernel, stride) for stride in config.strides]
        else:
            blocks = [Block(config, inputs, index) for index, inputs in enumerate((channels, *config.widths[:-1]))]
        self.blocks = nn.ModuleList(blocks)
        self.classifier = nn.Linear(config.widths[-1], len(config.labels))

    def block(self, index: int) -> Block:
        return cast(Block, self.blocks[index])

    def normalised(self, features: Tensor) -> Tensor:
        """The first block's input: [N * M, V, T, C]."""
        clips, persons, frames, joints, channels = features.shape
        x = features.permute(1, 3, 4, 0, 2).reshape(-1, self.input_norm.num_features, clips * frames)
        x = self.input_norm.channels_first(x.contiguous()).view(persons, joints, channels, clips, frames)
        return x.permute(3, 0, 1, 4, 2).flatten(0, 1)

    def pooled(self, features: Tensor) -> Tensor:
        """[N, M, channel]"""
        x = self.normalised(features)
        x = x.contiguous() if self.encoder is None else self.encoder(x)
        links = None if self.links is None else self.links(x)
        for block in self.blocks:
            x = block(x, links)
        return x.mean((1, 2)).view(*features.shape[:2], -1)

    def forward(self, features: Tensor) -> Tensor:
        return self.classifier(self.pooled(features).mean(1))


class Model(nn.Module):
    """From fitted keypoints [N, M, T, V, C], with zeros in the empty slots, to fused logits [N, classes]."""

    fusion_weights: Tensor
    validation_logits: Tensor | None = None
    """[stream, copy, clip, class], of held-out clips before they were learnt. Copies after the first are augmented."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.features = StreamFeatures(config)
        self.streams = nn.ModuleDict({name: StreamNetwork(config, config.channels(name)) for name in config.streams})
        self.register_buffer("fusion_weights", torch.tensor(config.fusion_weights), persistent=False)

    @property
    def networks(self) -> list[StreamNetwork]:
        return [network for network in self.streams.values() if isinstance(network, StreamNetwork)]

    def stream_logits(self, keypoints: Tensor) -> Tensor:
        """[stream, N, classes]"""
        inputs = self.features(keypoints)
        return torch.stack([network(x) for network, x in zip(self.networks, inputs, strict=True)])

    def forward(self, keypoints: Tensor) -> Tensor:
        """Equation 7 of Dong et al."""
        return (self.fusion_weights[:, None, None] * self.stream_logits(keypoints)).sum(0)

    @torch.no_grad()
    def logits_by_stream(self, fitted: Iterable[Floats], batch: int = 8) -> Floats:
        """[stream, clip, class], for clips as `fit_clip` returns them."""
        clips, device, parts = iter(fitted), self.fusion_weights.device, []
        while chunk := [fill_slots(clip, self.config.persons) for clip in islice(clips, batch)]:
            parts.append(self.stream_logits(torch.from_numpy(np.stack(chunk)).to(device)).cpu().numpy())
        return np.concatenate(parts, axis=1)

    def fused(self, logits_by_stream: Floats) -> Floats:
        return np.tensordot(np.array(self.config.fusion_weights, np.float32), logits_by_stream, 1)

    def logits(self, fitted: Iterable[Floats], batch: int = 8) -> Floats:
        return self.fused(self.logits_by_stream(fitted, batch))

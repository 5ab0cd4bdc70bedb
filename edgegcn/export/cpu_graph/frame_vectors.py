"""The twin of `ops.FrameVectors`. Values are [R, stream, channel, joint, frame], so that nothing is transposed."""

from edgegcn.export import ops
from edgegcn.export.cpu_graph.builder import Activations
from edgegcn.export.cpu_graph.features import Inputs


def frame_vectors(op: ops.FrameVectors, inputs: list[Inputs], frames: int) -> Activations:
    """`inputs` holds every stream. The result is [R, stream * vector, 1, frame]."""
    streams, vector, joints, width = op.merge_weight.shape
    poses = joints * frames

    embedded = [
        op.embed_weight[own, :, :channels] @ value.rows(own.stop - own.start, channels, poses)
        for value, own, channels in inputs
    ]
    x = (embedded[0].emit.joined(embedded, axis=1) + op.embed_bias[..., None]).relu()
    for layer in range(op.graph.shape[1]):
        others = (op.others_weight[:, layer] @ x).rows(streams, width, joints, frames)
        gathered = (op.graph[:, layer, None].mT @ others).rows(streams, width, poses)
        x = (op.own_weight[:, layer] @ x + gathered + op.bias[:, layer, :, None]).relu()
    merged = op.merge_weight.mT.flatten(2) @ x.rows(streams, width * joints, frames) + op.merge_bias[..., None]
    return Activations(merged.relu().rows(streams * vector, 1, frames), slice(0, streams), vector, frames, 1)

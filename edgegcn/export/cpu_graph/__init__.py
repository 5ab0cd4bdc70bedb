"""The program in the form that ONNX Runtime runs fastest on a CPU.

A `Scan` takes one person at a time through the trunk, so the activations stay in cache and memory does not grow with
the batch. The trunk's ops have twins here that write their nodes directly, in two layouts. The features, links and
head are traced from the ops themselves.
"""

import onnx_ir as ir
import torch
from torch import Tensor

from edgegcn.export import ops
from edgegcn.export.cpu_graph.builder import Builder
from edgegcn.export.cpu_graph.trunk import trunk_graph
from edgegcn.export.onnx_graph import OPSET, trace
from edgegcn.export.program import Program


def cpu_graph(program: Program) -> ir.Model:
    if program.config.joint_width:
        return trace(program, "keypoints", program.example())
    model = trace(_Ends(program).eval(), "keypoints", program.example())
    (scan,) = (node for node in model.graph if node.op_type == "Scan")
    weights = Builder("weights")
    scan.attributes.add(ir.AttrGraph("body", trunk_graph(Builder("trunk", weights), program)))
    scan.attributes.add(ir.AttrInt64("num_scan_inputs", len(scan.inputs)))
    model.graph.insert_before(scan, weights.nodes)
    for constant in weights.constants.values():
        model.graph.register_initializer(constant)
    return model


class _Ends(torch.nn.Module):
    """The program, with an empty `Scan` over each stream's features and any links in place of its trunk."""

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.features, self.head = program.features, program.head
        self.links = torch.nn.ModuleList(op for op in program.ops if isinstance(op, ops.Links))

    def forward(self, keypoints: Tensor) -> Tensor:
        streams = self.features.by_stream(keypoints)
        links = [op(self.features.stacked(streams)) for op in self.links]
        shape = (streams[0].shape[0], *self.head.weight.shape[:2], 1, 1)
        pooled = torch.onnx.ops.symbolic("Scan", streams + links, dtype=torch.float32, shape=shape, version=OPSET)
        return self.head(pooled, keypoints.shape[1])

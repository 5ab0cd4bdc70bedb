"""What export runs on the CPU in place of an FP16 back end whose GPU is not here. Their errors are estimates."""

import copy
from pathlib import Path
from typing import Any

import torch

from edgegcn.export.program import Program
from edgegcn.runtime.backends import Backend
from edgegcn.runtime.bundle import Bundle
from edgegcn.runtime.options import load_cpu_library
from edgegcn.skeleton.clips import Floats


class StandIn(Backend):
    name = "stand-in"
    precision = "FP16"
    software = "edgegcn"
    max_batch = 2


class RoundedOps(StandIn):
    """The ops in FP32, with their weights and results rounded to FP16, as the fused kernels store them."""

    device = "FP16 simulated on the CPU"

    def __init__(self, program: Program) -> None:
        self._program = copy.deepcopy(program)
        for op in (self._program.features, *self._program.ops):
            op.register_forward_hook(lambda _op, _inputs, output: output.half().float())
        for constant, rounded in zip(self._program.buffers(), program.with_half_trunk().buffers(), strict=True):
            constant.copy_(rounded)

    @torch.no_grad()
    def run(self, clips: Floats) -> Floats:
        return self._program(torch.from_numpy(clips)).numpy()


class RoundedGraph(StandIn):
    """One of the bundle's FP16 ONNX files, with every operator's result rounded to FP16."""

    def __init__(self, program: Program, path: Path) -> None:
        self.device = f"{path.name} emulated on the CPU"
        self._features, self._session = program.features, rounding_session(path)

    @torch.no_grad()
    def run(self, clips: Floats) -> Floats:
        (source,), values = self._session.get_inputs(), clips
        if source.name == "features":
            features = self._features(torch.from_numpy(values)).permute(0, 1, 3, 4, 2)
            features = torch.nn.functional.pad(features, (0, source.shape[-1] - features.shape[-1]))
            values = features.unflatten(0, values.shape[:2]).half().numpy()
        return self._session.run(None, {source.name: values})[0]


def stand_ins(backend: str, bundle: Bundle, program: Program) -> list[StandIn]:
    graphs = [artifact for artifact in bundle.artifacts(backend) if artifact.file.endswith(".onnx")]
    return [RoundedGraph(program, bundle.folder.file(graph.file)) for graph in graphs] or [RoundedOps(program)]


def rounding_session(path: Path) -> Any:
    """Left to itself, ONNX Runtime computes an FP16 graph in FP32 throughout, which hides rounding and overflow."""
    load_cpu_library("onnxruntime")  # This raises an error where the import would abort the process.
    import onnx_ir as ir
    import onnxruntime

    half, single = ir.DataType.FLOAT16, ir.DataType.FLOAT
    model = ir.load(path)
    for node in [node for node in model.graph if node.op_type != "Cast"]:
        halves = [
            (index, value) for index, value in enumerate(node.inputs) if value is not None and value.dtype == half
        ]
        for index, value in halves:
            widen = ir.node("Cast", [value], {"to": single})
            model.graph.insert_before(node, widen)
            node.replace_input_with(index, widen.outputs[0])
        for output in [output for output in node.outputs if halves and output.dtype == half]:
            users, narrow = output.uses(), ir.node("Cast", [output], {"to": half})
            model.graph.insert_after(node, narrow)
            output.dtype, narrow.outputs[0].dtype = single, half
            for user, index in users:
                user.replace_input_with(index, narrow.outputs[0])
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString(), settings, ["CPUExecutionProvider"])

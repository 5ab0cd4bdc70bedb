"""Tracing a module into one self-contained ONNX file of standard operators."""

from pathlib import Path

import onnx_ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from edgegcn.export.quiet import quiet

OPSET = 18


def write_onnx(module: torch.nn.Module, name: str, example: torch.Tensor, out: Path) -> None:
    """The input `name` is like `example`, [batch, persons, ...], with both axes dynamic. The output is `logits`."""
    dynamic = {0: "batch", 1: "persons"} if example.shape[1] > 1 else {0: "batch"}
    with quiet():
        exported = torch.onnx.export(
            module,
            (example,),
            input_names=[name],
            output_names=["logits"],
            dynamic_shapes=(dynamic,),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert exported is not None
    # The metadata holds stack traces, with the paths of the machine that exported.
    ClearMetadataAndDocStringPass()(exported.model)
    out.parent.mkdir(parents=True, exist_ok=True)
    onnx_ir.save(exported.model, out)

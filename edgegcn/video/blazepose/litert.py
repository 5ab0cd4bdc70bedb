"""Running a LiteRT network from several threads."""

import contextlib
import os
import queue
import warnings
from collections.abc import Iterator, Sequence

import flatbuffers

from edgegcn.skeleton.clips import Floats

with warnings.catch_warnings():
    # JetPack 6 has no newer Python to offer, and pip keeps it on a LiteRT that works.
    warnings.filterwarnings("ignore", "ai-edge-litert support for Python")
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_litert.schema_py_generated import ModelT


class Network:
    """Up to `copies` threads may call `run` at once. Each run uses one core."""

    def __init__(self, model: bytes, copies: int) -> None:
        self._idle: queue.LifoQueue[Interpreter] = queue.LifoQueue()
        with _without_standard_error():
            for _ in range(copies):
                interpreter = Interpreter(model_content=model, num_threads=1)
                interpreter.allocate_tensors()
                self._idle.put(interpreter)
        self._input = interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in interpreter.get_output_details()]

    def run(self, image: Floats) -> list[Floats]:
        """Every output for one image, without the batch axis."""
        interpreter = self._idle.get()
        try:
            interpreter.set_tensor(self._input, image[None])
            interpreter.invoke()
            return [interpreter.get_tensor(output)[0] for output in self._outputs]
        finally:
            self._idle.put(interpreter)


def with_only_outputs(model: bytes, kept: Sequence[int]) -> bytes:
    """`model` with the outputs at the positions `kept`, and without the operators that only the others need."""
    parsed = ModelT.InitFromPackedBuf(model, 0)
    graph = parsed.subgraphs[0]
    graph.outputs = [graph.outputs[position] for position in kept]
    needed, operators = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            operators.append(operator)
    graph.operators = operators[::-1]
    builder = flatbuffers.Builder(len(model))
    builder.Finish(parsed.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@contextlib.contextmanager
def _without_standard_error() -> Iterator[None]:
    """LiteRT announces its CPU delegate there, and has no setting to stop it."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)

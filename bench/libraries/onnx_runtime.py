"""ONNX Runtime: its fused operators, with inputs and output bound to the ready buffers."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

import onnxruntime
from onnx import NodeProto, TensorProto, helper
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidGraph
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from ..cases import EPSILON, FASTER_GELU_SCALE, Case
from ..operands import Operands
from .base import Form, Library, looped

ONNX_TYPES = {"f32": TensorProto.FLOAT, "f16": TensorProto.FLOAT16, "bf16": TensorProto.BFLOAT16}
CONTRIBUTED = "com.microsoft"
OPERATOR_SETS = (helper.make_opsetid("", 21), helper.make_opsetid(CONTRIBUTED, 1))
IR_VERSION = 10
FATAL_ONLY = 4


def _node(kind: str, inputs: str, outputs: str, **attributes: object) -> NodeProto:
    node = helper.make_node(kind, inputs.split(), outputs.split())
    node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
    return node


def _fused(kind: str, inputs: str, outputs: str, **attributes: object) -> NodeProto:
    node = _node(kind, inputs, outputs, **attributes)
    node.domain = CONTRIBUTED
    return node


_SPLIT = _node("Split", "in0", "a b", axis=1, num_outputs=2)
# Each graph reads in0, in1 and so on, and writes out.
GRAPHS = {
    "FasterGelu": [[_fused("QuickGelu", "in0", "out", alpha=FASTER_GELU_SCALE)]],
    "GeluTanh": [
        [_node("Gelu", "in0", "out", approximate="tanh")],
        [_fused("FastGelu", "in0", "out")],
    ],
    "GeluErf": [[_node("Gelu", "in0", "out")]],
    "ReLU": [[_node("Relu", "in0", "out")]],
    "Sigmoid": [[_node("Sigmoid", "in0", "out")]],
    "SwiGLU": [
        [_SPLIT, _fused("QuickGelu", "a", "silu", alpha=1.0), _node("Mul", "silu b", "out")]
    ],
    "SwiGLUBackward": [
        [
            _SPLIT,
            _node("Sigmoid", "a", "gate"),
            _node("Mul", "in1 gate", "gated"),
            _node("Mul", "gated a", "for_b"),
            _node("Mul", "for_b gate", "minus"),
            _node("Add", "gated for_b", "plus"),
            _node("Sub", "plus minus", "slope"),
            _node("Mul", "slope b", "for_a"),
            _node("Concat", "for_a for_b", "out", axis=1),
        ]
    ],
    "LayerNorm": [[_node("LayerNormalization", "in0 in1 in2", "out", epsilon=EPSILON)]],
}


class Adapter(Library):
    version = str(onnxruntime.__version__)

    def thread_counts(self, case: Case) -> dict[int, str]:
        counts = super().thread_counts(case)
        if self.threads == os.cpu_count():
            # Given no count, it takes the machine's physical cores and pins a thread to each.
            counts[0] = ", pinned threads"
        return counts

    def forms(self, operands: Operands) -> Iterator[Form]:
        case = operands.case
        if case.transposed:
            return
        # It has few 16-bit kernels, and a model can always convert around an f32 one.
        working_types = {case.dtype: ""} | ({} if case.dtype == "f32" else {"f32": " in f32"})
        for nodes in GRAPHS[case.operator]:
            for working_type, conversion in working_types.items():
                for threads, note in self.thread_counts(case).items():
                    try:
                        session = _open(_model(nodes, operands, working_type), threads)
                    except (InvalidGraph, NoKernel):
                        continue
                    call = partial(session.run_with_iobinding, _bind(session, operands))
                    name = ", ".join(node.op_type for node in nodes)
                    yield Form(name + conversion + note, looped(call))


def _shapes(operands: Operands) -> list[tuple[int, ...]]:
    x, *others = operands.inputs
    vectors = operands.case.operator == "LayerNorm"
    return [x.shape, *(other.shape[1:] if vectors else other.shape for other in others)]


def _model(nodes: list[NodeProto], operands: Operands, working_type: str) -> bytes:
    """The casts vanish when the working type is the stored one."""
    stored, working = ONNX_TYPES[operands.case.dtype], ONNX_TYPES[working_type]
    shapes = _shapes(operands)
    loads = [_node("Cast", f"x{i}", f"in{i}", to=working) for i in range(len(shapes))]
    graph = helper.make_graph(
        [*loads, *nodes, _node("Cast", "out", "y", to=stored)],
        "case",
        [helper.make_tensor_value_info(f"x{i}", stored, shape) for i, shape in enumerate(shapes)],
        [helper.make_tensor_value_info("y", stored, operands.output.shape)],
    )
    model = helper.make_model(graph, opset_imports=OPERATOR_SETS, ir_version=IR_VERSION)
    return bytes(model.SerializeToString())


def _open(model: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = FATAL_ONLY
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _bind(session: onnxruntime.InferenceSession, operands: Operands) -> onnxruntime.IOBinding:
    stored = ONNX_TYPES[operands.case.dtype]
    binding = session.io_binding()
    for i, (array, shape) in enumerate(zip(operands.inputs, _shapes(operands), strict=True)):
        binding.bind_input(f"x{i}", "cpu", 0, stored, shape, array.ctypes.data)
    binding.bind_output("y", "cpu", 0, stored, operands.output.shape, operands.output.ctypes.data)
    return binding

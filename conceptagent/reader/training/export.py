"""Writes the student as an ONNX graph with 8-bit weights and fixed activation scales.

Fixed scales keep a row's answer apart from its neighbours'. Weights use 7 bits, because
processors without VNNI overflow on pairs of full 8-bit products.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from conceptagent.reader.training.encoder import Layer
from conceptagent.reader.training.student import Student
from conceptagent.reader.window import Context

_FUSED = {"MultiHeadAttention", "BiasGelu"}

Ranges = dict[nn.Module, tuple[float, float]]


def _ranges(student: Student, contexts: Sequence[Context]) -> Ranges:
    """The span of each linear layer's input, less the few most extreme tokens."""
    seen: dict[nn.Module, list[Tensor]] = {}

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(module, []).append(torch.stack(inputs[0].float().aminmax(dim=1)))

    linears = [module for module in student.encoder.modules() if isinstance(module, nn.Linear)]
    hooks = [module.register_forward_pre_hook(note) for module in linears]
    student.read(contexts)
    for hook in hooks:
        hook.remove()
    spans = {module: torch.cat(parts, 1) for module, parts in seen.items()}
    return {m: (float(s[0].quantile(0.002)), float(s[1].quantile(0.998))) for m, s in spans.items()}


class _Graph:
    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: Any, out: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        out = out or f"n{len(self.nodes)}"
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [out], domain=domain, **attributes))
        return out

    def _constant(self, value: Any) -> str:
        array = value.detach().cpu().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def product(self, value: str, *linears: nn.Linear) -> list[str]:
        """`value` times each layer's weights, in integers. The biases join the next operator."""
        low, high = self.ranges[linears[0]]
        scale, zero = np.float32((high - low) / 255), np.uint8(round(-low * 255 / (high - low)))
        rounded, products = self.op("QuantizeLinear", value, scale, zero), []
        for linear in linears:
            scales = linear.weight.abs().amax(1) / 63
            whole = (linear.weight.T / scales).round().to(torch.int8)
            zeros = np.zeros(len(scales), np.int8)
            weight = self.op("DequantizeLinear", whole, scales, zeros, axis=1)
            restored = self.op("DequantizeLinear", rounded, scale, zero)
            products.append(self.op("MatMul", restored, weight))
        return products

    def dense(self, value: str, *linears: nn.Linear, out: str = "") -> str:
        weight = torch.cat([linear.weight for linear in linears]).T.half()
        product = self.op("MatMul", value, self.op("Cast", weight, to=TensorProto.FLOAT))
        return self.op("Add", product, torch.cat([linear.bias for linear in linears]), out=out)

    def added(self, value: str, linear: nn.Linear, skip: str, norm: nn.LayerNorm) -> str:
        summed = self.op("Add", self.op("Add", *self.product(value, linear), linear.bias), skip)
        return self.op("LayerNormalization", summed, norm.weight, norm.bias, epsilon=norm.eps)

    def layer(self, layer: Layer, tokens: str, last: bool) -> str:
        if last:
            picked = self.op("GatherND", tokens, "slots", batch_dims=1)
            asking = self.op("Unsqueeze", picked, [1])
            parts = self.product(asking, layer.query) + self.product(tokens, layer.key, layer.value)
        else:
            asking, parts = tokens, self.product(tokens, layer.query, layer.key, layer.value)
        bias = torch.cat([layer.query.bias, layer.key.bias, layer.value.bias])
        attended = self.op("MultiHeadAttention", *parts, bias, num_heads=layer.heads)
        mixed = self.added(attended, layer.mix, asking, layer.mix_norm)
        active = self.op("BiasGelu", *self.product(mixed, layer.up), layer.up.bias)
        return self.added(active, layer.down, mixed, layer.down_norm)


@torch.no_grad()
def graph(student: Student, calibration: Sequence[Context]) -> onnx.ModelProto:
    """Takes `ids`, `capitals` and `slots`; gives `vector`, `scores` and `meaning`."""
    g, encoder, head = _Graph(_ranges(student, calibration)), student.encoder, student.head
    scales = encoder.words.weight.abs().amax(1, keepdim=True) / 127
    table = (encoder.words.weight / scales).round().to(torch.int8)
    whole = g.op("Cast", g.op("Gather", table, "ids"), to=TensorProto.FLOAT)
    words = g.op("Mul", whole, g.op("Gather", scales, "ids"))
    capitals = g.op("Gather", torch.stack([0 * encoder.capital, encoder.capital]), "capitals")
    places = g.op("Slice", encoder.positions, [0], g.op("Shape", "ids", start=1), [0])
    summed, norm = g.op("Add", g.op("Add", words, capitals), places), encoder.norm
    tokens = g.op("LayerNormalization", summed, norm.weight, norm.bias, epsilon=norm.eps)
    layers = [layer for layer in encoder.layers if isinstance(layer, Layer)]
    for layer in layers:
        tokens = g.layer(layer, tokens, layer is layers[-1])
    vector = g.op("Squeeze", tokens, [1], out="vector")
    g.dense(g.op("Gelu", g.dense(vector, head.first)), head.concepts, head.labels, out="scores")
    g.dense(vector, student.meaning, out="meaning")
    shapes: dict[str, list[str | int]] = {"ids": ["rows", "tokens"], "capitals": ["rows", "tokens"]}
    shapes["slots"] = ["rows", 1]
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, s) for n, s in shapes.items()]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", None])
        for name in ("vector", "scores", "meaning")
    ]
    return helper.make_model(
        helper.make_graph(g.nodes, "reader", inputs, outputs, g.weights),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )

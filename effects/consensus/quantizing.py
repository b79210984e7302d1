"""Making the 8-bit model's results independent of what else is in a batch.

As published, it rounds each layer's input on one scale for the whole batch, so a text's vectors
move by about 15% with the texts beside it. With a scale for each token they do not move at all.
"""

from collections.abc import Sequence

from effects.consensus.onnx_schema import FLOAT, INTS, UINT8, Message, Model, Node

_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
_LAST_AXIS = [{"name": "axes", "type": INTS, "ints": [-1]}]


def scaled_by_token(published: bytes) -> bytes:
    """The same model, with the same weights."""
    model = Model.FromString(published)
    nodes = _rewritten(list(model.graph.node))
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    model.graph.initializer.add(name="one", data_type=FLOAT, float_data=[1])
    model.graph.initializer.add(name="reach", data_type=FLOAT, float_data=[127])
    model.graph.initializer.add(name="middle", data_type=UINT8, int32_data=[128])
    model.opset_import.add(domain=_RUNTIME, version=1)
    return bytes(model.SerializeToString())


def _rewritten(nodes: Sequence[Message]) -> list[Message]:
    """A product is published as Mul(Cast(MatMulInteger(input, weights)), Mul(their scales))."""
    makers = {node.output[0]: node for node in nodes}
    users = {name: node for node in nodes for name in node.input}
    replaced: dict[str, list[Message]] = {}
    for made, node in makers.items():
        if node.op_type == "DynamicQuantizeLinear":
            replaced[made] = _rounding(node.input[0], made)
        elif node.op_type == "MatMulInteger":
            cast = users[made].output[0]
            scales, (result,) = users[cast].input[1], users[cast].output
            replaced |= {made: [], cast: [], scales: []}
            replaced[result] = _product(node, makers[scales].input[1], result)
    return [new for made, node in makers.items() for new in replaced.get(made, [node])]


def _rounding(real: str, whole: str) -> list[Message]:
    size, peak, step, steps = (f"{whole}/{part}" for part in ("size", "peak", "step", "steps"))
    return [
        Node(op_type="Abs", input=[real], output=[size]),
        Node(op_type="ReduceMax", input=[size], output=[peak], attribute=_LAST_AXIS),
        Node(op_type="Div", input=[peak, "reach"], output=[step]),
        Node(op_type="Div", input=[real, step], output=[steps]),
        Node(op_type="QuantizeLinear", input=[steps, "one", "middle"], output=[whole]),
    ]


def _product(product: Message, weight_scale: str, result: str) -> list[Message]:
    whole, weights, _, weight_zero = product.input
    factors, steps = [whole, weights, "one", weight_scale, "middle", weight_zero], f"{result}/steps"
    return [
        Node(op_type="MatMulIntegerToFloat", domain=_RUNTIME, input=factors, output=[steps]),
        Node(op_type="Mul", input=[steps, f"{whole}/step"], output=[result]),
    ]

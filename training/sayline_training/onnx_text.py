"""Writing ONNX graphs in ONNX's own text syntax.

PyTorch's exporter unrolls time loops and fixes the number of steps. A graph that is written as
text has neither fault, and is the same whichever PyTorch trained the weights.
"""

import onnx
import onnx.parser
import torch
from torch import Tensor, nn

_HEADER = '<ir_version: 9, opset_import: ["": 18]>'


def build_graph(text: str, **weights: Tensor) -> bytes:
    """Serialise a graph with the weights that it names.

    Floats are stored in 16 bits, and integers as they are. ONNX Runtime widens all of them to
    32-bit floats once, when it loads them.
    """
    model = onnx.parser.parse_model(_HEADER + text)
    for name, weight in weights.items():
        stored = (weight.half() if weight.is_floating_point() else weight).detach().numpy()
        model.graph.initializer.append(onnx.numpy_helper.from_array(stored, f"{name}16"))
        widen = onnx.helper.make_node("Cast", [f"{name}16"], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, widen)
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def lstm_weights(lstm: nn.LSTM) -> dict[str, Tensor]:
    """Return `w`, `r` and `b` of a one-layer, one-way LSTM, with the gates in ONNX's order."""

    def reorder(weight: Tensor) -> Tensor:
        input_gate, forget_gate, cell, output_gate = weight.chunk(4)
        return torch.cat([input_gate, output_gate, forget_gate, cell])

    w, r, *biases = map(reorder, lstm.parameters())
    return {"w": w[None], "r": r[None], "b": torch.cat(biases)[None]}

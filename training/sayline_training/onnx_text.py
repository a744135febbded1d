"""Writing ONNX graphs in ONNX's own text syntax.

PyTorch's exporter unrolls time loops and fixes the number of steps; a graph written out has
neither fault, and is the same whichever PyTorch trained the weights.
"""

import onnx
import onnx.parser
from torch import Tensor

_HEADER = '<ir_version: 9, opset_import: ["": 18]>'


def build_graph(text: str, **weights: Tensor) -> bytes:
    """Serialise a graph with the weights that it names.

    They are stored as 16-bit floats, and widened once, when ONNX Runtime loads them.
    """
    model = onnx.parser.parse_model(_HEADER + text)
    for name, weight in weights.items():
        stored = weight.detach().cpu().half().numpy()
        model.graph.initializer.append(onnx.numpy_helper.from_array(stored, f"{name}16"))
        widen = onnx.helper.make_node("Cast", [f"{name}16"], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, widen)
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())

"""Running ONNX graphs. No other module imports ONNX Runtime."""

import os
from typing import Any

from numpy.typing import NDArray

# Turn telemetry off first. Otherwise the import stores a device id under HOME and starts reporting.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


class Graph:
    """An ONNX graph that runs on one thread.

    Workers scale by adding replicas, and a thread pool would use the CPU even when idle.
    """

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._shapes = {each.name: each.shape for each in self._session.get_inputs()}
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Run the graph. The outputs come in the order that it declares them."""
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, inputs)
        return outputs

    def width(self, name: str) -> int:
        """Return the size of an input's last dimension."""
        return int(self._shapes[name][-1])

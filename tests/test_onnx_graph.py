import os
import subprocess
import sys

from sayline.onnx_graph import Graph
from tests.support import ROOT

MODEL = ROOT / "workers/sayline/models/restaurant/reader.onnx"


def test_a_graph_takes_one_thread_however_many_cores_there_are():
    options = Graph(MODEL.read_bytes())._session.get_session_options()
    assert (options.intra_op_num_threads, options.inter_op_num_threads) == (1, 1)


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    load = "import sys, sayline.onnx_graph as onnx; onnx.Graph(sys.stdin.buffer.read())"
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": os.defpath}
    command = [sys.executable, "-c", load]
    subprocess.run(command, input=MODEL.read_bytes(), env=environment, check=True)
    assert list(tmp_path.iterdir()) == []

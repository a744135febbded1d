"""The examples of docs/serve.md and the README, against the command on a free port."""

import subprocess
import sys

import pytest

from tests.server.servers import command
from tests.support import ROOT
from tests.test_docs import blocks, run_console

MANUAL = (ROOT / "docs/serve.md").read_text("utf-8")
README = (ROOT / "README.md").read_text("utf-8")


@pytest.fixture(scope="module")
def on_our_port(tmp_path_factory):
    [(_, acts)] = blocks(MANUAL, "toml")
    (file := tmp_path_factory.mktemp("rasa") / "acts.toml").write_text(acts)
    with command("--rasa", file) as (server, _):
        yield lambda example: example.replace("localhost:8000", f"localhost:{server.port}")


@pytest.mark.parametrize("page", [MANUAL, README], ids=["manual", "readme"])
def test_curl_prints_what_the_page_shows(page, on_our_port):
    sessions = blocks(page, "ShellSession")
    assert sessions
    for _, session in sessions:
        run_console(on_our_port(session))


def test_the_socket_prints_what_the_page_shows(on_our_port):
    [(_, script), (_, printed)] = blocks(MANUAL, "python", "text")
    assert (
        subprocess.check_output([sys.executable, "-c", on_our_port(script)], text=True) == printed
    )

"""What tests of every package need."""

import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def missing(what):
    """Skip for want of something, except in CI, where nothing may be missing."""
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    stop(f"needs {what}")


def run(command, *arguments, stdin="", timeout=300, **options):
    """Run an installed command as a user would."""
    return subprocess.run(
        [BIN / command, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )


def get(port, path):
    """The status and the text of a page on loopback."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()

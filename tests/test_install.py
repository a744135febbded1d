"""Each way to install gives a working `sayline demo`, outside the checkout and without PyTorch."""

import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow


def call(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def repository(_):
    return f"git+{ROOT.as_uri()}"


def assert_demo_ran(shown, environment):
    assert "restaurant@" in shown
    assert "english" in shown
    assert not list(environment.glob("lib/*/site-packages/torch"))


@pytest.mark.parametrize("source", [wheel, repository])
def test_pip_install(source, tmp_path):
    environment = tmp_path / "venv"
    call(sys.executable, "-m", "venv", environment, cwd=tmp_path)
    call(environment / "bin/pip", "install", "--quiet", source(tmp_path), cwd=tmp_path)
    assert_demo_ran(call(environment / "bin/sayline", "demo", cwd=tmp_path), environment)


def test_make_demo_on_a_fresh_clone(tmp_path):
    call("git", "clone", "--quiet", ROOT, tmp_path, cwd=tmp_path)
    assert_demo_ran(call("make", "demo", cwd=tmp_path), tmp_path / ".venv")

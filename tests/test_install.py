"""Each way to install gives a working `sayline demo`, outside the checkout and without PyTorch."""

import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import ROOT, missing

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


def lowest_bounds(*extras):
    """Each dependency, pinned to the oldest release that we claim to work with."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    optional = (line for extra in extras for line in project["optional-dependencies"][extra])
    for requirement in map(Requirement, [*project["dependencies"], *optional]):
        [lowest] = (each.version for each in requirement.specifier if each.operator == ">=")
        yield f"{requirement.name}=={lowest}"


def test_the_lowest_bounds(tmp_path):
    if not (python := shutil.which("python3.11")):
        missing("python3.11, the oldest Python that Sayline supports")
    environment, extras = tmp_path / "venv", ["librdkafka", "msk", "translation"]
    call(python, "-m", "venv", environment, cwd=tmp_path)
    wanted = [f"{ROOT}[{','.join(extras)}]", *lowest_bounds(*extras)]
    call(environment / "bin/pip", "install", "--quiet", *wanted, cwd=tmp_path)
    assert_demo_ran(call(environment / "bin/sayline", "demo", cwd=tmp_path), environment)
    modules = "aws_msk_iam_sasl_signer, confluent_kafka, ctranslate2, openpyxl, sentencepiece"
    call(environment / "bin/python", "-c", f"import {modules}", cwd=tmp_path)


def test_the_newest_python_that_the_dependencies_are_built_for(tmp_path):
    if not shutil.which("micromamba"):
        missing("micromamba, to install the newest Python")
    wanted = "python"
    for attempt in range(3):  # ONNX Runtime follows a new Python by some months
        environment = tmp_path / str(attempt)
        python, create = environment / "bin/python", ["micromamba", "create", "-y", "-q"]
        call(*create, "-p", environment, "-c", "conda-forge", wanted, "pip", cwd=tmp_path)
        install = [python, "-m", "pip", "install", "--quiet", ROOT]
        result = subprocess.run(install, capture_output=True, text=True)
        if "No matching distribution" not in result.stderr:
            break
        minor = call(python, "-c", "import sys; print(sys.version_info.minor)", cwd=tmp_path)
        wanted = f"python<3.{minor.strip()}"
    assert result.returncode == 0, result.stderr
    assert_demo_ran(call(environment / "bin/sayline", "demo", cwd=tmp_path), environment)


def test_make_demo_on_a_fresh_clone(tmp_path):
    call("git", "clone", "--quiet", ROOT, tmp_path, cwd=tmp_path)
    assert_demo_ran(call("make", "demo", cwd=tmp_path), tmp_path / ".venv")

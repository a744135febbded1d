"""The Dockerfile's own steps, repeated in a folder: no container engine is needed, or tested."""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support import BIN, ROOT, missing

pytestmark = pytest.mark.deploy

PREFIX = "/opt/sayline"
MAX_BYTES = 250e6
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
BUILD, FINAL = re.split(r"^FROM .*", DOCKERFILE, flags=re.MULTILINE)[1:]
AS_ROOT = os.getuid() == 0


def instructions(stage, keyword):
    return re.findall(rf"^{keyword} (.*)", stage, re.MULTILINE)


def variables(stage, keyword):
    pairs = (pair.split("=") for line in instructions(stage, keyword) for pair in line.split())
    return {name: value.strip('"') for name, value in pairs}


def copy_sources(folder):
    for line in instructions(BUILD, "COPY"):
        *sources, target = line.split()
        for source in (ROOT / name for name in sources):
            if source.is_dir():
                shutil.copytree(source, folder / target)
            else:
                shutil.copy(source, folder / target)


def base_python():
    """Root's own Python may lie where no other user can read it."""
    python = Path("/usr/bin/python3" if AS_ROOT else sys.executable)
    if not python.exists():
        missing(f"{python}, to run as another user")
    return python.resolve()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """What the final stage copies from the first."""
    source, tools = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("tools")
    copy_sources(source)
    # Not a link, which the installation would go on pointing to.
    (tools / "python").write_text(f'#!/bin/sh\nexec "{base_python()}" "$@"\n')
    (tools / "python").chmod(0o755)
    (tools / "pip").symlink_to(BIN / "pip")
    environment = os.environ | variables(BUILD, "ARG") | {"PATH": f"{tools}:{os.defpath}"}
    with TemporaryDirectory() as prefix:  # pytest's folders are closed to other users
        for step in instructions(BUILD, "RUN"):
            command = step.replace(PREFIX, prefix)
            subprocess.run(command, shell=True, cwd=source, env=environment, check=True, umask=0o22)
        shutil.rmtree(source)
        Path(prefix).chmod(0o555)
        yield Path(prefix)


def run_entry_point(installed, *arguments, home, **options):
    """As the image's user if we may change user, and with only the image's variables."""
    environment = variables(FINAL.replace(PREFIX, str(installed)), "ENV")
    [entry_point], [owner] = instructions(FINAL, "ENTRYPOINT"), instructions(FINAL, "USER")
    user, group = map(int, owner.split(":"))
    assert user != 0
    if AS_ROOT:
        options |= {"user": user, "group": group, "extra_groups": []}
    return subprocess.run(
        [*json.loads(entry_point), *arguments],
        env=environment | {"HOME": str(home), "TMPDIR": str(home)},
        cwd=home,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        **options,
    )


def forbid_writing():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def test_the_final_stage_takes_only_the_installation():
    assert instructions(FINAL, "COPY") == [f"--from=build {PREFIX} {PREFIX}"]


def test_the_build_context_is_what_the_dockerfile_copies():
    rules = (ROOT / "deploy/Dockerfile.dockerignore").read_text().splitlines()
    copied = {name for line in instructions(BUILD, "COPY") for name in line.split()[:-1]}
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied


def test_there_is_no_training_library(installed):
    packages = {path.name for path in installed.glob("lib/*/site-packages/*")}
    assert "onnxruntime" in packages
    assert not packages & {"torch", "onnx"}


def test_dependencies_and_models_come_to_at_most_250_mb(installed):
    size = sum(path.lstat().st_size for path in installed.rglob("*") if not path.is_dir())
    print(f"{size / 1e6:.1f} MB")
    assert size <= MAX_BYTES


def test_every_module_is_compiled(installed):
    compiled = {(c.parent.parent, c.name.split(".")[0]) for c in installed.rglob("*.pyc")}
    assert {(path.parent, path.name.split(".")[0]) for path in installed.rglob("*.py")} == compiled


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["demo"], "restaurant@"),
        (["generate", "inform(name='Blue Door';food=thai)", "--model", "restaurant"], "Blue Door"),
    ],
)
def test_the_entry_point_runs_unprivileged_where_no_file_can_be_written(
    installed, arguments, shown
):
    done = run_entry_point(installed, *arguments, home=installed, preexec_fn=forbid_writing)
    assert (done.returncode, done.stderr) == (0, "")
    assert shown in done.stdout


def test_the_entry_point_leaves_a_writable_home_empty(installed):
    with TemporaryDirectory() as home:
        Path(home).chmod(0o777)
        done = run_entry_point(installed, "demo", home=home)
        assert (done.returncode, list(Path(home).iterdir())) == (0, [])

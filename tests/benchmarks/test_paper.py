import json
import re

import pytest

from benchmarks.reproduction.experiments import EXPERIMENTS
from tests.support import ROOT, run

SCRIPT = ROOT / "benchmarks" / "paper.py"


@pytest.mark.slow
def test_one_command_gives_every_table_and_the_plots(data, tmp_path):
    """Networks this raw drop and invent placeholders, and meet acts that they never saw."""
    for part, step in {"train": 10, "valid": 40, "test": 40}.items():
        content = (data / "rnnlg" / "restaurant" / f"{part}.json").read_text()
        rows = json.loads(re.sub(r"(?m)^#.*", "", content))
        (tmp_path / f"{part}.json").write_text(json.dumps(rows[::step]))
    out = tmp_path / "out"

    done = run("python", SCRIPT, tmp_path, "--out", out, "--seeds", 1, "--epochs", 1, "--jobs", 1)

    assert done.returncode == 0, done.stderr
    tables = (out / "paper.md").read_text(encoding="utf-8")
    trials = sum(len(each.trials) for each in EXPERIMENTS)
    assert re.findall(r"(?m)^## (.*)", tables) == [each.title for each in EXPERIMENTS]
    assert len(re.findall(r"(?m)^\| [^|]+( \| [\d.]+){5} \|$", tables)) == trials
    assert (out / "paper.png").read_bytes().startswith(b"\x89PNG")

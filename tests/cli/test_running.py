import errno

import pytest
import typer
import yaml

from deploy.broker.launcher import HOST, free_ports
from sayline.cli import running
from sayline.cli.app import main
from sayline.worker.transport import TransportError
from tests.support import ROOT, run


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("sayline speak", "'speak'"),
        ("sayline worker", "KIND"),
        ("sayline worker nlg --max-batch 0", "--max-batch"),
        ("sayline tail topic --loud", "--loud"),
        ("sayline-train punctuation text --out model --order 9", "--order"),
    ],
)
def test_a_wrong_argument_is_one_line(command, named):
    result = run(*command.split())
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert named in line
    assert line.endswith(" (see --help)")


@pytest.mark.parametrize(
    "command",
    [
        "sayline send topic --words=words.txt",
        "sayline topics create --compact",
        "sayline punctuate --lookahead=2",
        "sayline-train punctuation text --out model --steps=5",
        "sayline-train punctuation text --out model --kind tagger --order=4",
        "sayline-train translation ./absent --out model --k=4",
        "sayline-train evaluate restaurant corpus --lookahead=4",
        "sayline-train evaluate english-ngram corpus --split=valid",
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.setenv("SAYLINE_BOOTSTRAP_SERVERS", f"{HOST}:{free_ports(1)[0]}")
    program, *_, flag = words = command.split()
    result = run(*words, cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith(f"{program}: {flag.partition('=')[0]}: ")


@pytest.mark.parametrize("program", ["sayline", "sayline-train"])
def test_the_version_is_the_distributions_and_the_charts(program):
    chart = yaml.safe_load((ROOT / "deploy/helm/sayline/Chart.yaml").read_bytes())
    assert run(program, "--version").stdout == f"sayline {chart['appVersion']}\n"


@pytest.mark.parametrize(("arguments", "status"), [([], 2), (["--help"], 0)])
def test_help_comes_without_a_complaint(arguments, status):
    result = run("sayline", *arguments)
    assert (result.returncode, result.stderr) == (status, "")
    assert "punctuate" in result.stdout


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (typer.Exit(1), 1),
        (OSError(errno.ENOSPC, "No space left"), "tool: [Errno 28] No space left"),
    ],
)
def test_a_failure_decides_the_exit(error, outcome, monkeypatch):
    app = typer.Typer()

    @app.command()
    def fail():
        raise error

    monkeypatch.setattr("sys.argv", ["tool"])
    with pytest.raises(SystemExit) as ended:
        running.run(app, "tool")
    assert ended.value.code == outcome


def test_a_command_whose_broker_fails_leaves_standard_output_alone(monkeypatch, capfd):
    def fail(*_):
        raise TransportError("could not look the topics up")

    monkeypatch.setattr("sayline.kafka.reader.count_partitions", fail)
    monkeypatch.setenv("SAYLINE_BOOTSTRAP_SERVERS", f"{HOST}:{free_ports(1)[0]}")
    monkeypatch.setattr("sys.argv", ["sayline", "tail", "topic"])
    with pytest.raises(SystemExit, match="could not look the topics up"):
        main()
    assert capfd.readouterr().out == ""


def test_help_imports_no_slow_library():
    program = "import sys, sayline.cli.app; print(*sys.modules)"
    loaded = set(run("python", "-c", program, check=True).stdout.split())
    assert "typer" in loaded
    assert loaded.isdisjoint({"numpy", "onnxruntime", "pydantic", "kafka"})

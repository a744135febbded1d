import errno

import pytest
import typer

from sayline.cli import exits
from sayline.cli.app import main
from sayline.runtime.transport import TransportError
from tests.support import run


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("sayline speak", "'speak'"),
        ("sayline worker", "KIND"),
        ("sayline worker nlg --max-batch 0", "--max-batch"),
        ("sayline tail topic --loud", "--loud"),
        ("sayline-train punctuation text --out model --order 9", "--order"),
    ],
)
def test_a_wrong_argument_is_one_line(command, place):
    result = run(*command.split())
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert place in line
    assert line.endswith(" (see --help)")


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
        exits.run(app, "tool")
    assert ended.value.code == outcome


def test_a_command_whose_broker_fails_leaves_standard_output_alone(monkeypatch, capfd):
    def fail(*_):
        raise TransportError("could not look the topics up")

    monkeypatch.setattr("sayline.runtime.kafka.reader.count_partitions", fail)
    monkeypatch.setattr("sys.argv", ["sayline", "tail", "topic"])
    with pytest.raises(SystemExit, match="could not look the topics up"):
        main()
    assert capfd.readouterr().out == ""

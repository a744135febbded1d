"""The README and the manual: their examples run as written, and what they name exists.

In a `console` block, a line that starts with `$ ` is a command and the lines up to the next are
its output, in which `...` stands for anything. A page's examples share one empty folder.
"""

import doctest
import json
import os
import re
import subprocess

import pytest

from sayline_schemas import messages
from sayline_schemas.codec import decode
from tests.brokers import PATIENCE_SECONDS, running_broker
from tests.support import BIN, ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(
    r"^\$ ([^\n]*<<'EOF'.*?\nEOF|(?:\\\n|[^\n])*)\n(.*?)(?=^\$ |\Z)", re.MULTILINE | re.DOTALL
)
PATH = re.compile(
    r"(?<![\w/])(?:\.ci|benchmarks|deploy|examples|schemas|tests|training|workers)/[\w./-]*"
)
MESSAGES = {
    "dialogue.acts": messages.ActRequest,
    "dialogue.responses": messages.Response,
    "asr.networks": messages.NetworkRequest,
    "translation.networks": messages.PunctuatedNetwork,
    "translation.texts": messages.Translation,
}


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(text, *languages):
    return [(language, code) for language, code in BLOCK.findall(text) if language in languages]


def examples(page):
    return blocks(page.read_text("utf-8"), "console", "pycon")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def section(page, heading):
    return page.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link's file, and its anchor if it has one."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    """As a user with the commands on their PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)


def run_console(block):
    for command, expected in COMMAND.findall(block):
        done = subprocess.run(["bash", "-c", command], capture_output=True, encoding="utf-8")
        shown = done.stdout + (done.stderr if done.returncode else "")
        assert doctest.OutputChecker().check_output(expected, shown, LOOSELY), (command, shown)


def run_pycon(block, names):
    example = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    assert not doctest.DocTestRunner(optionflags=LOOSELY).run(example, clear_globs=False).failed
    names.update(example.globs)


@each_of([page for page in PAGES if examples(page)])
@pytest.mark.usefixtures("in_empty_folder")
def test_examples_print_what_the_page_shows(page):
    names = {}
    for language, block in examples(page):
        if language == "console":
            run_console(block)
        else:
            run_pycon(block, names)


@pytest.mark.slow
@pytest.mark.usefixtures("in_empty_folder")
def test_a_newcomers_first_workers_answer_and_leave(tmp_path, monkeypatch):
    [(_, script)] = blocks(section(DOCS / "getting-started.md", "Run a worker on Kafka"), "sh")
    with running_broker(tmp_path) as (_, servers):
        monkeypatch.setenv("SAYLINE_BOOTSTRAP_SERVERS", servers)
        # `timeout` ends the script's whole process group, and so leaves no worker behind.
        command = ["timeout", str(PATIENCE_SECONDS), "bash", "-c", f"{script}wait"]
        lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    question, greeting = (json.loads(line) for line in lines if line.startswith("{"))
    assert "area" in question["text"]
    assert greeting["text"] == "Good morning, everybody."


@pytest.mark.parametrize("topic", MESSAGES)
def test_the_messages_shown_fit_their_topics(topic):
    [(_, block)] = blocks(section(DOCS / "messages.md", f"`{topic}`"), "json")
    for shown in re.split(r"\n(?=\{)", block):
        assert decode(MESSAGES[topic], shown.encode()).model_fields_set == set(json.loads(shown))


@each_of(PAGES)
def test_links_lead_to_files_and_headings_that_exist(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme, *manual = PAGES
    assert {target for target, _ in links(readme)} >= set(manual)


@each_of(PAGES)
def test_the_paths_named_exist(page):
    text = re.sub(r"kubectl .*", "", page.read_text("utf-8"))  # its deploy/NAME is no path
    assert [path for path in PATH.findall(text) if not (ROOT / path.rstrip(".")).exists()] == []


def test_the_layout_names_every_folder_of_the_workers():
    folders = {path.parent for path in ROOT.glob("workers/sayline/*/__init__.py")}
    layout = section(DOCS / "architecture.md", "Layout")
    assert {ROOT / path for path in PATH.findall(layout)} >= folders

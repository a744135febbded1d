"""The examples in the README and the manual, run as written.

In a `console` block, a line that starts with `$ ` is a command and the lines up to the next are
its output, in which `...` stands for anything. A page's examples share one empty folder.
"""

import doctest
import os
import re
import subprocess

import pytest

from tests.support import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^```(console|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(
    r"^\$ ([^\n]*<<'EOF'.*?\nEOF|(?:\\\n|[^\n])*)\n(.*?)(?=^\$ |\Z)", re.MULTILINE | re.DOTALL
)


def run_console(block):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for command, expected in COMMAND.findall(block):
        done = subprocess.run(
            ["bash", "-c", command], capture_output=True, encoding="utf-8", env=environment
        )
        shown = done.stdout + (done.stderr if done.returncode else "")
        assert doctest.OutputChecker().check_output(expected, shown, LOOSELY), (command, shown)


def run_pycon(block, names):
    example = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    assert not doctest.DocTestRunner(optionflags=LOOSELY).run(example, clear_globs=False).failed
    names.update(example.globs)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "console":
            run_console(block)
        else:
            run_pycon(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

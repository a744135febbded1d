"""Results as Markdown, and their place in the manual."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

Row = tuple[str, str, str, bool]
"""A measure, its result, its target, and whether that is met."""


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in rows)
    return "\n".join([f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines])


def verdicts(rows: Iterable[Row]) -> str:
    return table(["Measure", "Result", "Target", "Verdict"], map(_cells, rows))


def at_most(measure: str, ours: float, theirs: float, limit: float) -> Row:
    """Of two times in seconds."""
    result = f"{ours / theirs:.2f} times ({1000 * ours:.2f} ms against {1000 * theirs:.2f})"
    return measure, result, f"At most {limit:g}", ours / theirs <= limit


def put(page: Path, name: str, text: str) -> None:
    """Replace what is between the page's markers of this name."""
    begin, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, _, after = re.split(f"{begin}|{end}", page.read_text("utf-8"))
    page.write_text(f"{before}{begin}{text}\n{end}{after}", "utf-8")


def _cells(row: Row) -> Sequence[str]:
    measure, result, target, met = row
    return measure, result, target, "" if target == "None" else "met" if met else "**missed**"

"""Markdown tables, in which the benchmarks print their results."""

from collections.abc import Iterable, Sequence

Measurement = tuple[str, str]
"""What was measured, and the result with its unit."""


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in rows)
    return "\n".join([f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines])


def measurement_table(rows: Iterable[Measurement]) -> str:
    return table(["Measure", "Result"], rows)

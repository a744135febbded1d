"""A network as a table for the terminal: a row for each column, with its likeliest entries."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from operator import itemgetter

from rich.cells import cell_len

from sayline.terminal import printable
from sayline_schemas.messages import PunctuatedNetwork
from sayline_schemas.networks import Column

_ENTRIES = 4


def write_table(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Each network's text, its rows, and a blank line."""
    for network in networks:
        yield printable(f"{network.session} {network.seq}: {network.text}")
        rows = [_cells(column) for column in network.columns]
        widths = [max(map(cell_len, cells)) for cells in zip_longest(*rows, fillvalue="")]
        for row in rows:
            cells = zip(row, widths, strict=False)
            padded = (cell + " " * (width - cell_len(cell)) for cell, width in cells if width)
            yield f"  {'  '.join(padded)}".rstrip()
        yield ""


def _cells(column: Column) -> list[str]:
    times = "-".join(f"{time:.2f}" for time in (column.start, column.end) if time is not None)
    arcs = sorted(column.arcs, key=itemgetter(1), reverse=True)
    entries = [f"{p:.2f} {printable(word) or 'ε'}" for word, p in arcs[:_ENTRIES]]
    rest = [f"+{len(arcs) - _ENTRIES}"] if len(arcs) > _ENTRIES else []
    return [times, *entries, *rest]

"""Progress bars, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show bars for a `with` block. In a log, they are printed once, if the block succeeds."""
    bars = Progress(
        *Progress.get_default_columns()[:2],
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    with bars:
        try:
            yield bars
        except Exception:
            bars.live.transient = True  # leave the error as the only line
            raise

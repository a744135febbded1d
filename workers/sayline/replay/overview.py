"""What one replay came to, with nothing to compare it with."""

from collections import Counter, deque
from collections.abc import Iterable
from pathlib import Path

from sayline.replay.compare import sessions_of
from sayline.replay.compare_summary import Summary
from sayline.replay.report import Report
from sayline.worker.transport import Received
from sayline_schemas.errors import InputError


def overview(entries: Iterable[Received], name: str, page: Path | None) -> Counter[str]:
    """Count each topic's messages and, given a `page`, write their report."""
    counts = Counter[str]()

    def tallied(entry: Received) -> Received:
        counts[entry.record.topic] += 1
        return entry

    if page:
        summary, report = Summary(), Report([name])
        for session in sessions_of(map(tallied, entries)):
            summary.add(session)
            report.add(session)
        report.write(page, summary)
    else:
        deque(map(tallied, entries), maxlen=0)
    if not counts:
        raise InputError(f"{name}: it holds no request to replay")
    return counts

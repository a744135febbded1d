"""The HTML report of a replay or a comparison: one file, with its style, scripts and data.

The `_view` functions make the JSON that the scripts in `page/` draw.
"""

import json
from base64 import b64encode
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from hashlib import sha256
from importlib.resources import files
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path
from string import Template

from sayline.replay.changes import Change
from sayline.replay.compare import Session, Summary, Totals, Turn, sessions_of
from sayline.replay.turns import Answer, TurnId, gaps_of, word_columns
from sayline.worker.transport import Received
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Arc, Column

MAX_BYTES = 50_000_000
"""The most JSON of sessions to keep in memory and put on the page."""
_STYLES = ("theme.css", "page.css", "sausage.css")
_SCRIPTS = ("elements.js", "sausage.js", "timeline.js", "summary.js", "page.js")


_View = dict[str, object]

_ARCS_SHOWN = 4
_LEAST_SHOWN = 0.01
_NO_MARK = Column(arcs=((EMPTY, 1),), punctuation=True)


class Report:
    """Collects sessions and writes the page. `names` are of recordings A and B, or of just one."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._kept: list[str] = []
        self._unchanged: list[int] = []  # indexes in `_kept`
        self._free = MAX_BYTES
        self._unchanged_bytes = 0

    def add(self, session: Session) -> None:
        """Keep a session if it fits. Drop unchanged ones to make room for a changed one."""
        changed = any(turn.changes for turn in session.turns)
        data = _json(_session_view(session))
        if len(data) > self._free + (self._unchanged_bytes if changed else 0):
            return
        while len(data) > self._free:
            self._drop_unchanged()
        if not changed:
            self._unchanged.append(len(self._kept))
            self._unchanged_bytes += len(data)
        self._kept.append(data)
        self._free -= len(data)

    def write(self, path: Path, summary: Summary) -> None:
        style, script = ("\n".join(map(_asset, names)) for names in (_STYLES, _SCRIPTS))
        page = Template(_asset("page.html")).substitute(
            style=style,
            style_hash=_hash(style),
            script=script,
            script_hash=_hash(script),
            summary=_json(_summary_view(summary, self._names) | {"maxBytes": MAX_BYTES}),
            sessions=",\n".join(self._kept),
        )
        try:
            path.write_text(page, encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; give --report another file") from None

    def _drop_unchanged(self) -> None:
        """Drop the last unchanged session, so that the earlier ones keep their indexes."""
        size = len(self._kept.pop(self._unchanged.pop()))
        self._free += size
        self._unchanged_bytes -= size


def overview(entries: Iterable[Received], name: str, page: Path | None) -> Counter[str]:
    """Count each topic's messages and, given a `page`, write a report of them."""
    counts = Counter[str]()

    def counted(entry: Received) -> Received:
        counts[entry.record.topic] += 1
        return entry

    if page:
        summary, report = Summary(), Report([name])
        for session in sessions_of(map(counted, entries)):
            summary.add(session)
            report.add(session)
        report.write(page, summary)
    else:
        deque(map(counted, entries), maxlen=0)
    if not counts:
        raise InputError(f"{name}: it holds no request to replay")
    return counts


def _json(view: object) -> str:
    """Return ASCII JSON without a `<`, so that no text can close the element that holds it."""
    return json.dumps(view, separators=(",", ":")).replace("<", r"\u003c")


def _asset(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    """Return the hash by which the page's security policy allows its style or its script."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"


def _summary_view(summary: Summary, names: Sequence[str]) -> _View:
    totals = (summary.a, summary.b)[-len(names) :]
    return {
        "sessions": summary.sessions,
        "turns": summary.turns,
        "changed": summary.changed,
        "changes": {each: summary.changes[each] for each in Change if summary.changes[each]},
        "ignored": list(summary.ignored),
        "largestShift": summary.largest_shift,
        "sides": [_totals_view(*side) for side in zip(names, totals, strict=True)],
    }


def _session_view(session: Session) -> _View:
    start_a = _start([turn.a for turn in session.turns])
    start_b = _start([turn.b for turn in session.turns])
    turns = [_turn_view(turn, start_a if turn.a else start_b) for turn in session.turns]
    return {"id": session.id, "turns": turns}


def _totals_view(name: str, totals: Totals) -> _View:
    return {
        "name": name,
        "models": sorted(totals.models),
        "answers": totals.answers,
        "errors": totals.errors,
        "templates": totals.templates,
        "p50": totals.latency(0.5),
        "p95": totals.latency(0.95),
    }


def _start(answers: Sequence[Answer | None]) -> float:
    """Return the time of a session's first request, by its recording's clock."""
    return min((each.time - (each.latency or 0) for each in answers if each), default=0)


def _turn_view(turn: Turn, start: float) -> _View:
    in_a, in_b = _differing_words(turn)
    return {
        "id": _link_name(turn.id),
        "kind": turn.id.kind,
        "label": turn.label,
        "time": round(turn.time - start, 1),
        "asked": turn.asked,
        "changes": turn.changes,
        "shift": float(f"{turn.shift:.3g}"),
        "a": turn.a and _answer_view(turn.a, in_a),
        "b": turn.b and _answer_view(turn.b, in_b),
        "networks": _network_views(turn),
    }


def _link_name(turn_id: TurnId) -> str:
    """Return a turn's name in a URL, such as `nlg-3`. It is the same in every report."""
    parts = [turn_id.kind, "unreadable" if turn_id.number is None else str(turn_id.number)]
    parts += [f"column{turn_id.column}"] * bool(turn_id.column) + ["partial"] * turn_id.partial
    parts += ["failed"] * turn_id.failed + [f"again{turn_id.again}"] * bool(turn_id.again)
    return "-".join(parts)


def _answer_view(answer: Answer, differing: list[int]) -> _View:
    return {
        "text": answer.text,
        "differing": differing,
        "source": answer.source,
        "model": answer.model,
        "latency": answer.latency and round(answer.latency, 5),
        "error": answer.error and answer.error.model_dump(),
    }


def _differing_words(turn: Turn) -> tuple[list[int], list[int]]:
    """Return, for each side's text, the indexes of the words that the other side lacks."""
    if not (turn.a and turn.b) or turn.a.text == turn.b.text:
        return [], []
    a, b = turn.a.text.split(" "), turn.b.text.split(" ")
    if Change.MARKS in turn.changes and len(a) == len(b):  # the same words, so none needs aligning
        indexes = [i for i in range(len(a)) if a[i] != b[i]]
        return indexes, indexes
    edits = [edit for tag, *edit in SequenceMatcher(None, a, b).get_opcodes() if tag != "equal"]
    return (
        [i for start, end, _, _ in edits for i in range(start, end)],
        [i for _, _, start, end in edits for i in range(start, end)],
    )


def _network_views(turn: Turn) -> list[_View]:
    """Return one network for both sides if they have the same words, or else one for each."""
    a, b = (answer.columns if answer else () for answer in (turn.a, turn.b))
    digits = 4 if turn.changes and 0 < turn.shift < _LEAST_SHOWN else 2
    if not turn.changes:
        drawn = [("", b, b)]
    elif word_columns(a) == word_columns(b):
        drawn = [("", a, b)]
    else:
        drawn = [("A", a, a), ("B", b, b)]
    return [
        {"side": side, "digits": digits, "columns": list(_merged(one, other, digits))}
        for side, one, other in drawn
        if one
    ]


def _merged(a: Sequence[Column], b: Sequence[Column], digits: int) -> Iterator[object]:
    """Yield the columns to draw, for two networks that have the same words.

    A word column is `[arcs, how many more there are]`. A punctuation column is `{"marks": arcs}`,
    or `{"a": arcs, "b": arcs}` where the two sides differ. The likeliest arc comes first.
    """
    gaps_a, gaps_b = gaps_of(a), gaps_of(b)
    for index, word in enumerate([*word_columns(a), None]):
        for gap in zip_longest(gaps_a[index], gaps_b[index], fillvalue=_NO_MARK):
            before, after = (_likeliest(column, digits) for column in gap)
            yield {"marks": after} if before == after else {"a": before, "b": after}
        if word:
            best, *others = _likeliest(word, 2)
            arcs = [best, *(arc for arc in others if arc[1] >= _LEAST_SHOWN)]
            yield arcs, len(word.arcs) - len(arcs)


def _likeliest(column: Column, digits: int) -> list[Arc]:
    arcs = sorted(column.arcs, key=itemgetter(1), reverse=True)[:_ARCS_SHOWN]
    return [(word, round(probability, digits)) for word, probability in arcs]

"""Keeping the sessions that fit, and writing them into the page with its style and scripts."""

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
from sayline.replay.turns import Answer, Place, gaps_of, word_columns
from sayline.worker.transport import Received
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Arc, Column

# A turn's networks, cut down to what the page draws.
#
# A word column is `[arcs, how many more there are]`. A punctuation column is `{"marks": arcs}`,
# or `{"a": arcs, "b": arcs}` where the two sides differ. The likeliest arc comes first.

View = dict[str, object]

_ARCS_SHOWN = 4
_LEAST_SHOWN = 0.01
_NO_MARK = Column(arcs=((EMPTY, 1),), punctuation=True)


def network_views(turn: Turn) -> list[View]:
    """One network for both sides if they have the same words, or else one for each."""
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
    gaps_a, gaps_b = gaps_of(a), gaps_of(b)
    for place, word in enumerate([*word_columns(a), None]):
        for gap in zip_longest(gaps_a[place], gaps_b[place], fillvalue=_NO_MARK):
            before, after = (_likeliest(column, digits) for column in gap)
            yield {"marks": after} if before == after else {"a": before, "b": after}
        if word:
            best, *others = _likeliest(word, 2)
            arcs = [best, *(arc for arc in others if arc[1] >= _LEAST_SHOWN)]
            yield arcs, len(word.arcs) - len(arcs)


def _likeliest(column: Column, digits: int) -> list[Arc]:
    arcs = sorted(column.arcs, key=itemgetter(1), reverse=True)[:_ARCS_SHOWN]
    return [(word, round(probability, digits)) for word, probability in arcs]


# Sessions and summaries as the JSON that the page's scripts draw.


def summary_view(summary: Summary, names: Sequence[str]) -> View:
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


def session_view(session: Session) -> View:
    start_a = _start([turn.a for turn in session.turns])
    start_b = _start([turn.b for turn in session.turns])
    turns = [_turn_view(turn, start_a if turn.a else start_b) for turn in session.turns]
    return {"id": session.id, "turns": turns}


def _totals_view(name: str, totals: Totals) -> View:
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
    """When a session was first asked something, on its recording's own clock."""
    return min((each.time - (each.latency or 0) for each in answers if each), default=0)


def _turn_view(turn: Turn, start: float) -> View:
    in_a, in_b = _differing_words(turn)
    return {
        "id": _id_of(turn.place),
        "kind": turn.place.kind,
        "label": turn.label,
        "time": round(turn.time - start, 1),
        "asked": turn.asked,
        "changes": turn.changes,
        "shift": float(f"{turn.shift:.3g}"),
        "a": turn.a and _answer_view(turn.a, in_a),
        "b": turn.b and _answer_view(turn.b, in_b),
        "networks": network_views(turn),
    }


def _id_of(place: Place) -> str:
    """Name a turn in an address, such as `nlg-3`, in the same way in every report of its call."""
    parts = [place.kind, "unreadable" if place.number is None else str(place.number)]
    parts += [f"column{place.column}"] * bool(place.column) + ["partial"] * place.partial
    parts += ["failed"] * place.failed + [f"again{place.again}"] * bool(place.again)
    return "-".join(parts)


def _answer_view(answer: Answer, differing: list[int]) -> View:
    return {
        "text": answer.text,
        "differing": differing,
        "source": answer.source,
        "model": answer.model,
        "latency": answer.latency and round(answer.latency, 5),
        "error": answer.error and answer.error.model_dump(),
    }


def _differing_words(turn: Turn) -> tuple[list[int], list[int]]:
    """The places, in each side's text, of the words that the other side lacks."""
    if not (turn.a and turn.b) or turn.a.text == turn.b.text:
        return [], []
    a, b = turn.a.text.split(" "), turn.b.text.split(" ")
    if Change.MARKS in turn.changes and len(a) == len(b):  # the same words, so none needs aligning
        places = [place for place in range(len(a)) if a[place] != b[place]]
        return places, places
    edits = [edit for tag, *edit in SequenceMatcher(None, a, b).get_opcodes() if tag != "equal"]
    return (
        [place for start, end, _, _ in edits for place in range(start, end)],
        [place for _, _, start, end in edits for place in range(start, end)],
    )


MAX_BYTES = 50_000_000
"""Of sessions, in memory and on the page."""

_SCRIPTS = ("elements.js", "sausage.js", "timeline.js", "summary.js", "page.js")


class Report:
    """`names` are those of recordings A and B, or of a lone one."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._kept: list[str] = []
        self._unchanged: list[int] = []  # places in `_kept`
        self._free = MAX_BYTES
        self._unchanged_bytes = 0

    def add(self, session: Session) -> None:
        """Keep a session if it fits. A changed one may take the room of unchanged ones."""
        changed = any(turn.changes for turn in session.turns)
        data = _json(session_view(session))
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
        style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
        page = Template(_asset("page.html")).substitute(
            style=style,
            style_hash=_hash(style),
            script=script,
            script_hash=_hash(script),
            summary=_json(summary_view(summary, self._names) | {"maxBytes": MAX_BYTES}),
            sessions=",\n".join(self._kept),
        )
        try:
            path.write_text(page, encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; give --report another file") from None

    def _drop_unchanged(self) -> None:
        """The last one, so that the others keep their places."""
        size = len(self._kept.pop(self._unchanged.pop()))
        self._free += size
        self._unchanged_bytes -= size


def _json(view: object) -> str:
    """ASCII without a `<`, so that no text can end the element that holds it."""
    return json.dumps(view, separators=(",", ":")).replace("<", r"\u003c")


def _asset(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    """How the page's security policy names the one style and the one script that it allows."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"


# What one replay came to, with nothing to compare it with.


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

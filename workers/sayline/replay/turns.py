"""Reading recordings as sessions of turns: what was asked, and what came back."""

import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import AliasChoices, Field

from sayline.replay.recording import fields_of
from sayline.worker.dead_letters import notes_on, session_of
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS
from sayline.worker.transport import Received
from sayline_schemas.acts import format_acts
from sayline_schemas.codec import decode, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, Failure, Message
from sayline_schemas.networks import Column

_KIND_READING = {kind.input_topic: name for name, kind in KINDS.items()}
_KIND_WRITING = {kind.output_topic: name for name, kind in KINDS.items()}


class TurnId(NamedTuple):
    """Names a turn of a session. `again` numbers the answers that would have the same id."""

    kind: str
    number: int | None  # `turn` or `seq`; None in a message that cannot be read
    column: int = 0
    partial: bool = False
    failed: bool = False
    again: int = 0


@dataclass(frozen=True)
class Answer:
    """A worker's answer to a turn. `latency` is in seconds, if the request was recorded."""

    time: float
    latency: float | None = None
    text: str = ""
    source: str | None = None
    model: str | None = None
    error: Failure | None = None
    columns: tuple[Column, ...] = ()


class _Output(Message):
    """The fields of any kind's answer."""

    source: str | None = Field(None, validation_alias=AliasChoices("source", "source_text"))
    model: str | None = None
    text: str = ""
    error: Failure | None = None
    columns: tuple[Column, ...] = ()
    column: int = 0
    partial: bool = False


Answers = dict[TurnId, Answer]


class Side:
    """A session's requests and answers in one recording.

    An answer that Kafka delivered again is dropped: identical answers are kept only as often as
    their request was made.
    """

    def __init__(self, entries: Sequence[Received]) -> None:
        self.answers: Answers = {}
        self.requests: dict[TurnId, Received] = {}
        self.early: set[TurnId] = set()  # answered before anything was asked
        self.streams = self.keyless = False
        self._asked_at: dict[str, float] = {}
        self._counts = Counter[TurnId]()
        seen, times_asked = Counter[tuple[str, bytes]](), _times_asked(entries)
        for entry in entries:
            topic, value = entry.record.topic, entry.record.value
            seen[topic, value] += 1
            for turn_id, answer in self._answers_in(entry):
                if seen[topic, value] <= times_asked.get((turn_id.kind, turn_id.number), 1):
                    self.answers[turn_id._replace(again=self._counts[turn_id])] = answer
                    self._counts[turn_id] += 1
                    if turn_id.kind not in self._asked_at:
                        self.early.add(turn_id)
            if kind := _KIND_READING.get(topic):
                self._note_request(kind, entry)

    def asked(self, turn_id: TurnId) -> str | None:
        """Return the request as text, or None if it was not recorded.

        The text is empty for a network, since its answer shows it.
        """
        request = self._request(turn_id)
        if request is None:
            return None
        value = request.record.value
        with suppress(InputError):
            if turn_id.kind == "nlg":
                return format_acts(decode(ActRequest, value).act)
            if not turn_id.failed:
                return fields_of(value).get("text") or ""
        return _raw_text(value)

    def _note_request(self, kind: str, entry: Received) -> None:
        fields = fields_of(entry.record.value)
        self.streams |= bool(fields.get("more"))
        self.keyless |= entry.record.key is None
        self._asked_at[kind] = entry.time
        if "flush" not in fields:
            column = fields.get("column") if kind == "translation" else 0
            self.requests[
                TurnId(kind, _number(kind, fields), column if type(column) is int else 0)
            ] = entry

    def _request(self, turn_id: TurnId) -> Received | None:
        """Return a turn's request. A stream's sentence may start in the middle of one."""
        whole = TurnId(turn_id.kind, turn_id.number)
        own = whole._replace(column=turn_id.column)
        return self.requests.get(own) or self.requests.get(whole)

    def _answers_in(self, entry: Received) -> Iterator[tuple[TurnId, Answer]]:
        topic, fields = entry.record.topic, fields_of(entry.record.value)
        if topic == DEAD_LETTER_TOPIC:
            notes = notes_on(entry.record)
            kind = _KIND_READING.get(notes.get("topic", ""), "unknown")
            turn_id = TurnId(kind, _number(kind, fields), failed=True)
            if kind != "nlg" or turn_id.number is None:  # nlg's response has the error too
                error = Failure(code=notes.get("code", ""), message=notes.get("reason", ""))
                yield turn_id, Answer(entry.time, error=error)
        elif kind := _KIND_WRITING.get(topic, ""):
            try:
                output = validate(_Output, fields)
            except InputError as error:
                output = _Output(session="?", error=Failure(code="unreadable", message=str(error)))
            turn_id = TurnId(kind, _number(kind, fields), output.column, output.partial)
            details = (output.text, output.source, output.model, output.error, output.columns)
            yield turn_id, Answer(entry.time, self._latency(turn_id, entry.time), *details)

    def _latency(self, turn_id: TurnId, answered_at: float) -> float | None:
        """Return the seconds from the request to its answer.

        A stream's sentence is released by a later message, so it counts from the latest request.
        """
        request = self._request(turn_id)
        if request is None:
            return None
        in_stream = self.streams and turn_id.kind == "punctuation"
        return max(0, answered_at - (self._asked_at[turn_id.kind] if in_stream else request.time))


def _times_asked(entries: Iterable[Received]) -> dict[tuple[str, int | None], int]:
    """Count the identical requests for each turn. A caller may say "yes" twice."""
    requests = Counter(
        (kind, each.record.value)
        for each in entries
        if (kind := _KIND_READING.get(each.record.topic))
    )
    rising = reversed(requests.most_common())
    return {(kind, _number(kind, fields_of(value))): count for (kind, value), count in rising}


def _number(kind: str, fields: dict[str, Any]) -> int | None:
    """Return a message's `turn` or `seq`, or None if it cannot be read."""
    number = fields.get("turn") if kind == "nlg" else fields.get("seq", 0 if fields else None)
    return number if type(number) is int else None


def _raw_text(value: bytes) -> str:
    fields = fields_of(value)
    return (repr(fields) if fields else value.decode(errors="backslashreplace"))[:1_000]


def paired(a: Side, b: Side) -> tuple[Answers, Answers]:
    """Return both sides' answers, under equal ids where they answer the same thing."""
    keyless = a.keyless or b.keyless
    in_a, in_b = (
        _numbered_by_content(side.answers) if keyless else side.answers for side in (a, b)
    )
    shared = in_a.keys() & in_b.keys()
    return _join_unshared(in_a, shared) if a.streams else in_a, _join_unshared(
        in_b, shared
    ) if b.streams else in_b


def _numbered_by_content(answers: Answers) -> Answers:
    """Set `again` by content, not order: requests without a key are answered in any order."""
    counts, again = Counter[TurnId](), {}
    for turn_id in sorted(answers, key=lambda turn_id: _content(answers[turn_id])):
        name = turn_id._replace(again=0)
        again[turn_id] = counts[name]
        counts[name] += 1
    return {turn_id._replace(again=again[turn_id]): answer for turn_id, answer in answers.items()}


def _content(answer: Answer) -> tuple[object, ...]:
    words = [column.arcs for column in word_columns(answer.columns)]
    return words, answer.text, answer.error.code if answer.error else ""


def _join_unshared(answers: Answers, shared: set[TurnId]) -> Answers:
    """Join each sentence whose start the other side lacks to the sentence before it.

    Two models may end a stream's sentences at different words. What is joined starts alike in both.
    """
    spans: Answers = {}
    starts: dict[str, TurnId] = {}
    for turn_id, answer in answers.items():
        if turn_id.kind == "nlg" or turn_id.partial or turn_id.failed:
            spans[turn_id] = answer
        elif turn_id in shared or turn_id.kind not in starts:
            spans[turn_id], starts[turn_id.kind] = answer, turn_id
        else:
            span = spans[starts[turn_id.kind]]
            text, columns = f"{span.text} {answer.text}", span.columns + answer.columns
            spans[starts[turn_id.kind]] = replace(span, text=text, columns=columns)
    return spans


def by_session(*recordings: Iterable[Received]) -> Iterator[tuple[str, list[list[Received]]]]:
    """Yield each session in the order it began, with its messages in each recording.

    The messages are sorted on disk, so that only one session at a time is in memory.
    """
    with closing(sqlite3.connect("")) as database:  # a private file, gone when it is closed
        database.execute("CREATE TABLE entries (session BLOB, side INTEGER, entry BLOB)")
        for side, entries in enumerate(recordings):
            rows = ((_session_key(entry), side, pickle.dumps(entry)) for entry in entries)
            database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
        database.execute("CREATE INDEX sessions ON entries (session)")
        in_order = "SELECT session FROM entries GROUP BY session ORDER BY min(rowid)"
        its_entries = "SELECT side, entry FROM entries WHERE session = ? ORDER BY rowid"
        for (session,) in database.execute(in_order):
            sides: list[list[Received]] = [[] for _ in recordings]
            for side, entry in database.execute(its_entries, [session]):
                sides[side].append(pickle.loads(entry))
            yield session.decode(), sides


def _session_key(entry: Received) -> bytes:
    return session_of(entry.record).encode(errors="backslashreplace")


def word_columns(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if not column.punctuation]


def gaps_of(columns: Sequence[Column]) -> defaultdict[int, list[Column]]:
    """Return the punctuation columns, by the number of word columns before them."""
    gaps, words = defaultdict(list), 0
    for column in columns:
        if column.punctuation:
            gaps[words].append(column)
        else:
            words += 1
    return gaps

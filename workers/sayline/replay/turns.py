"""One session of one recording, as turns: what was asked, and what came back."""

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

# Taking a merged network apart, into its words and its marks.


def word_columns(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if not column.punctuation]


def gaps_of(columns: Sequence[Column]) -> defaultdict[int, list[Column]]:
    """The punctuation columns, by the count of word columns before them."""
    gaps, words = defaultdict(list), 0
    for column in columns:
        if column.punctuation:
            gaps[words].append(column)
        else:
            words += 1
    return gaps


_READERS = {kind.input_topic: name for name, kind in KINDS.items()}
_WRITERS = {kind.output_topic: name for name, kind in KINDS.items()}


class Place(NamedTuple):
    """Which turn of a session. `again` tells apart answers that are otherwise named alike."""

    kind: str
    number: int | None  # `turn` or `seq`; None in a message that cannot be read
    column: int = 0
    partial: bool = False
    failed: bool = False
    again: int = 0


@dataclass(frozen=True)
class Answer:
    """What a worker made of a turn. `latency` is in seconds, if the request is at hand."""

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


class Side:
    """A session's requests and answers in one recording. No request is answered twice alike."""

    def __init__(self, entries: Sequence[Received]) -> None:
        self.answers: dict[Place, Answer] = {}
        self.requests: dict[Place, Received] = {}
        self.early: set[Place] = set()  # answered before anything was asked
        self.streams = self.keyless = False
        self._asked_at: dict[str, float] = {}
        self._counts = Counter[Place]()
        seen, times_asked = Counter[tuple[str, bytes]](), _times_asked(entries)
        for entry in entries:
            topic, value = entry.record.topic, entry.record.value
            seen[topic, value] += 1
            for place, answer in self._answers_in(entry):
                if seen[topic, value] <= times_asked.get((place.kind, place.number), 1):
                    self.answers[place._replace(again=self._counts[place])] = answer
                    self._counts[place] += 1
                    if place.kind not in self._asked_at:
                        self.early.add(place)
            if kind := _READERS.get(topic):
                self._note_request(kind, entry)

    def asked(self, place: Place) -> str | None:
        """The request in words, where the answer does not show it. None if it is not at hand."""
        request = self._request(place)
        if request is None:
            return None
        value = request.record.value
        with suppress(InputError):
            if place.kind == "nlg":
                return format_acts(decode(ActRequest, value).act)
            if not place.failed:
                return fields_of(value).get("text") or ""
        return _shown(value)

    def _note_request(self, kind: str, entry: Received) -> None:
        fields = fields_of(entry.record.value)
        self.streams |= bool(fields.get("more"))
        self.keyless |= entry.record.key is None
        self._asked_at[kind] = entry.time
        if "flush" not in fields:
            column = fields.get("column") if kind == "translation" else 0
            self.requests[
                Place(kind, _number(kind, fields), column if type(column) is int else 0)
            ] = entry

    def _request(self, place: Place) -> Received | None:
        """A stream's sentence may start in the middle of a request."""
        own, whole = Place(place.kind, place.number, place.column), Place(place.kind, place.number)
        return self.requests.get(own) or self.requests.get(whole)

    def _answers_in(self, entry: Received) -> Iterator[tuple[Place, Answer]]:
        topic, fields = entry.record.topic, fields_of(entry.record.value)
        if topic == DEAD_LETTER_TOPIC:
            notes = notes_on(entry.record)
            kind = _READERS.get(notes.get("topic", ""), "unknown")
            place = Place(kind, _number(kind, fields), failed=True)
            if kind != "nlg" or place.number is None:  # or else the response has the error too
                error = Failure(code=notes.get("code", ""), message=notes.get("reason", ""))
                yield place, Answer(entry.time, error=error)
        elif kind := _WRITERS.get(topic, ""):
            try:
                output = validate(_Output, fields)
            except InputError as error:
                output = _Output(session="?", error=Failure(code="unreadable", message=str(error)))
            place = Place(kind, _number(kind, fields), output.column, output.partial)
            details = (output.text, output.source, output.model, output.error, output.columns)
            yield place, Answer(entry.time, self._latency(place, entry.time), *details)

    def _latency(self, place: Place, answered_at: float) -> float | None:
        """A stream's sentence is set free by a later message: the last one, if none is waiting."""
        request = self._request(place)
        if request is None:
            return None
        in_stream = self.streams and place.kind == "punctuation"
        return max(0, answered_at - (self._asked_at[place.kind] if in_stream else request.time))


def _times_asked(entries: Iterable[Received]) -> dict[tuple[str, int | None], int]:
    """How often a turn was asked for in the very same bytes. A caller may say "yes" twice."""
    requests = Counter(
        (kind, each.record.value) for each in entries if (kind := _READERS.get(each.record.topic))
    )
    rising = reversed(requests.most_common())
    return {(kind, _number(kind, fields_of(value))): count for (kind, value), count in rising}


def _number(kind: str, fields: dict[str, Any]) -> int | None:
    number = fields.get("turn") if kind == "nlg" else fields.get("seq", 0 if fields else None)
    return number if type(number) is int else None


def _shown(value: bytes) -> str:
    fields = fields_of(value)
    return (repr(fields) if fields else value.decode(errors="backslashreplace"))[:1_000]


# Giving two recordings' answers the same places, where they answer the same thing.

Answers = dict[Place, Answer]


def paired(a: Side, b: Side) -> tuple[Answers, Answers]:
    keyless = a.keyless or b.keyless
    in_a, in_b = (_by_content(side.answers) if keyless else side.answers for side in (a, b))
    shared = in_a.keys() & in_b.keys()
    return _spans(in_a, shared) if a.streams else in_a, _spans(in_b, shared) if b.streams else in_b


def _by_content(answers: Answers) -> Answers:
    """Requests without a key are answered in any order, so order cannot tell namesakes apart."""
    counts, again = Counter[Place](), {}
    for place in sorted(answers, key=lambda place: _content(answers[place])):
        name = place._replace(again=0)
        again[place] = counts[name]
        counts[name] += 1
    return {place._replace(again=again[place]): answer for place, answer in answers.items()}


def _content(answer: Answer) -> tuple[object, ...]:
    words = [column.arcs for column in word_columns(answer.columns)]
    return words, answer.text, answer.error.code if answer.error else ""


def _spans(answers: Answers, shared: set[Place]) -> Answers:
    """Two models may end a stream's sentences at different words. Join them until they agree."""
    spans: Answers = {}
    starts: dict[str, Place] = {}
    for place, answer in answers.items():
        if place.kind == "nlg" or place.partial or place.failed:
            spans[place] = answer
        elif place in shared or place.kind not in starts:
            spans[place], starts[place.kind] = answer, place
        else:
            span = spans[starts[place.kind]]
            text, columns = f"{span.text} {answer.text}", span.columns + answer.columns
            spans[starts[place.kind]] = replace(span, text=text, columns=columns)
    return spans


# Sorting recordings by session, on disk, so that one session at a time is in memory.


def by_session(*recordings: Iterable[Received]) -> Iterator[tuple[str, list[list[Received]]]]:
    """Each session in the order it began, with its messages in each recording."""
    with closing(sqlite3.connect("")) as database:  # a private file, gone when it is closed
        database.execute("CREATE TABLE entries (session BLOB, side INTEGER, entry BLOB)")
        for side, entries in enumerate(recordings):
            rows = ((_id_of(entry), side, pickle.dumps(entry)) for entry in entries)
            database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
        database.execute("CREATE INDEX sessions ON entries (session)")
        in_order = "SELECT session FROM entries GROUP BY session ORDER BY min(rowid)"
        its_entries = "SELECT side, entry FROM entries WHERE session = ? ORDER BY rowid"
        for (session,) in database.execute(in_order):
            sides: list[list[Received]] = [[] for _ in recordings]
            for side, entry in database.execute(its_entries, [session]):
                sides[side].append(pickle.loads(entry))
            yield session.decode(), sides


def _id_of(entry: Received) -> bytes:
    return session_of(entry.record).encode(errors="backslashreplace")

"""NIST's time-marked words, one a line.

A line is `recording channel start duration word [confidence [type speaker]]`.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from sayline.files import read_lines
from sayline.formats.cleaning import spoken
from sayline.formats.places import located
from sayline.formats.recognisers.results import Confidence, Time
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import MAX_COLUMNS, Column


class _Line(BaseModel):
    recording: str
    channel: str
    start: Time
    duration: Time
    word: str
    confidence: Confidence | None = None
    type: str | None = None
    speaker: str | None = None


class _Entry(NamedTuple):
    line: int
    session: str
    column: Column


def read_ctm(path: Path) -> Iterator[NetworkRequest]:
    """A recording's channel is a session, and a run of its lines a segment."""
    segments: Counter[str] = Counter()
    for session, run in groupby(_entries(path), attrgetter("session")):
        entries = list(islice(run, MAX_COLUMNS + 1))
        with located(path, f"line {entries[-1].line}"):
            if len(entries) > MAX_COLUMNS:
                raise InputError(f"a recording of over {MAX_COLUMNS:,} words; split it")
            columns = tuple(entry.column for entry in entries)
            request = NetworkRequest(session=session, seq=segments[session], columns=columns)
        segments[session] += 1
        yield request


def _entries(path: Path) -> Iterator[_Entry]:
    for number, text in enumerate(read_lines(path), 1):
        if (fields := text.split()) and not fields[0].startswith(";;"):
            with located(path, f"line {number}"):
                line = _parsed(fields)
                end = round(line.start + line.duration, 6)
                arcs = ((spoken(line.word), 1.0),)
                column = Column(arcs=arcs, start=line.start, end=end, speaker=line.speaker)
            if spoken(line.word):
                yield _Entry(number, f"{line.recording}/{line.channel}", column)


def _parsed(fields: list[str]) -> _Line:
    if len(fields) < 5:
        raise InputError("not a line of CTM; give recording, channel, start, duration and word")
    named = dict(zip(_Line.model_fields, fields, strict=False))
    for name in ("confidence", "speaker"):
        if named.get(name) in ("NA", "null", "unknown"):
            del named[name]
    return _Line.model_validate(named)

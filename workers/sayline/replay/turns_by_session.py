"""Sorting recordings by session, on disk, so that one session at a time is in memory."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from sayline.worker.dead_letters_dead_letters import session_of
from sayline.worker.transport import Received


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

"""Recording what the server answers, as if each message had been on its topic."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from sayline.replay.recording import RecordingWriter, fields_of, is_blank
from sayline.worker.dead_letters import dead_letter
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS
from sayline.worker.processor import Outcome
from sayline.worker.transport import Received, Record
from sayline_schemas.errors import InputError

log = structlog.get_logger()


class Recorder:
    """Writes each message with its answers or its dead letter, for `sayline replay`.

    If the disk fails, the recording ends there and the server goes on.
    """

    def __init__(self, path: Path) -> None:
        if not is_blank(path):
            raise InputError(f"{path}: it exists, and may be the only copy; give another name")
        self._writer = RecordingWriter(path)
        self._offsets = Counter[str]()
        self._has_failed = False

    def write(self, kind: str, payload: bytes, outcome: Outcome, seconds: float) -> None:
        """Record a message that has just been answered, `seconds` after it came."""
        topics, now = KINDS[kind], time.time()
        session = outcome.request.session if outcome.request else fields_of(payload).get("session")
        key = session.encode(errors="replace") if isinstance(session, str) else None
        offset = self._offsets[topics.input_topic]
        request = Received(Record(topics.input_topic, key, payload), 0, offset, now - seconds)
        if kind != "translation":  # its request is there already, as punctuation's answer
            self._append(request.record, request.time)
        if outcome.failure:
            self._append(dead_letter(request, outcome.failure, DEAD_LETTER_TOPIC), now)
        for answer in outcome.encoded:
            self._append(Record(topics.output_topic, key, answer), now)

    def save(self) -> None:
        """Put what has been recorded on disk."""
        with self._ending_on_failure():
            if not self._has_failed:
                self._writer.save()

    def close(self) -> None:
        with self._ending_on_failure():
            self._writer.close()

    def _append(self, record: Record, at: float) -> None:
        with self._ending_on_failure():
            if not self._has_failed:
                self._writer.write(Received(record, 0, self._offsets[record.topic], at))
        self._offsets[record.topic] += 1

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._has_failed:
                log.error("the recording has stopped", reason=error.strerror)
            self._has_failed = True

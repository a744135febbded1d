"""The real command, with traps that let a test kill or freeze it at a chosen moment.

    python -m tests.faults.traps FOLDER [--commit-first] worker ...

A file in FOLDER, named for a moment and a signal, sets a trap that springs once.
"""

import signal
import sys
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from sayline.cli.app import main
from sayline.kafka import at_least_once
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.exactly_once import ExactlyOnce
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.librdkafka import LibrdkafkaProducer
from sayline.worker.transport import BatchResult


class Moment(StrEnum):
    """Without transactions, the last two are the same: between the write and the commit."""

    HANDLED = "handled"  # nothing is written, and no transaction has begun
    WRITTEN = "written"  # the records are in the open transaction
    COMMITTING = "committing"  # and so are the offsets


def trap_file(folder, moment, number):
    return folder / f"{moment}.{number.name}"


def _lay_traps(folder):
    at_stake = []

    def spring(moment, settle=lambda: None):
        for number in (signal.SIGKILL, signal.SIGSTOP):
            with suppress(FileNotFoundError):
                if at_stake:  # an idle worker goes through the motions too
                    trap_file(folder, moment, number).unlink()
                    settle()
                    signal.raise_signal(number)

    for delivery in (ExactlyOnce, AtLeastOnce):
        _before(delivery, "receive", lambda *_: at_stake.clear())
        _before(delivery, "commit", lambda *_: spring(Moment.HANDLED))
        _before(delivery, "commit", lambda _, result: at_stake.extend(result.records))
    for kind in (KafkaPythonProducer, LibrdkafkaProducer):
        _before(kind, "send_offsets", lambda producer, *_: spring(Moment.WRITTEN, producer.confirm))
        _before(kind, "commit_transaction", lambda _: spring(Moment.COMMITTING))
    _before(AtLeastOnce, "_commit_offsets", lambda member: spring(Moment.WRITTEN, member._confirm))
    _before(AtLeastOnce, "_commit_offsets", lambda it: spring(Moment.COMMITTING, it._confirm))


def _before(owner, name, action):
    """Run `action` ahead of a method, and of any action that was put there earlier."""
    method = getattr(owner, name)

    def patched(*arguments):
        action(*arguments)
        return method(*arguments)

    setattr(owner, name, patched)


def _commit_first(delivery):
    """The mistake that the verifier must catch: a batch is marked as done, and then written."""
    commit = delivery.commit

    def commit_then_write(self, result):
        commit(self, replace(result, records=()))
        commit(self, BatchResult(result.records))

    delivery.commit = commit_then_write


if __name__ == "__main__":
    _lay_traps(Path(sys.argv.pop(1)))
    if "--commit-first" in sys.argv:
        sys.argv.remove("--commit-first")
        at_least_once.COMMIT_SECONDS = 0  # or the early commit would mostly be put off
        _commit_first(ExactlyOnce)
        _commit_first(AtLeastOnce)
    main()

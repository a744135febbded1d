"""The real command, with traps that let a test kill or freeze it at a chosen moment.

    python -m tests.faults.traps FOLDER [--commit-first] worker ...

A file in FOLDER, named for a moment and a signal, sets a trap that springs once.
"""

import signal
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from kafka import KafkaProducer

from sayline.cli.app import main
from sayline.kafka import exactly_once as transport
from sayline.kafka import librdkafka as sender
from sayline.kafka.exactly_once import AtLeastOnce, ExactlyOnce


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
        _before(delivery, "receive", lambda _: at_stake.clear())
        _before(delivery, "write", lambda *_: spring(Moment.HANDLED))
        _before(delivery, "write", lambda _, records: at_stake.extend(records))
    sender.Producer = type(
        "Producer", (sender.Producer,), {}
    )  # librdkafka's C class takes no patch
    for kind in (KafkaProducer, sender.Producer):
        _before(kind, "send_offsets_to_transaction", lambda p, *_: spring(Moment.WRITTEN, p.flush))
        _before(kind, "commit_transaction", lambda *_: spring(Moment.COMMITTING))
    _before(AtLeastOnce, "commit", lambda t, _: spring(Moment.WRITTEN, t._writer.confirm))
    _before(AtLeastOnce, "commit", lambda t, _: spring(Moment.COMMITTING, t._writer.confirm))


def _before(owner, name, action):
    """Run `action` ahead of a method, and of any action that was put there earlier."""
    method = getattr(owner, name)

    def patched(*arguments):
        action(*arguments)
        return method(*arguments)

    setattr(owner, name, patched)


def _commit_first(delivery):
    """The mistake that the verifier must catch: a batch is marked as done, and then written."""
    write, commit = delivery.write, delivery.commit
    held = []

    def commit_then_write(self, states):
        records, held[:] = [*held], []
        commit(self, states)
        write(self, records)
        commit(self, {})

    delivery.write = lambda _, records: held.extend(records)
    delivery.commit = commit_then_write


if __name__ == "__main__":
    _lay_traps(Path(sys.argv.pop(1)))
    if "--commit-first" in sys.argv:
        sys.argv.remove("--commit-first")
        transport.COMMIT_SECONDS = 0  # or the early commit would mostly be put off
        _commit_first(ExactlyOnce)
        _commit_first(AtLeastOnce)
    main()

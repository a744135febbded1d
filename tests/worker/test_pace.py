"""Batches are spaced out under load, on a clock that the test sets."""

from collections import deque

import pytest

from sayline.worker.loop import BATCHES_IN_A_BURST, BUSY_BATCH, Pace, Worker
from tests.worker.echo import Echo, say
from tests.worker.memory import MemoryBroker, MemoryTransport

INTERVAL = 0.1


class Timed(MemoryTransport):
    """Messages arrive at set times. Waiting moves the clock, and nothing else does."""

    def __init__(self, times, max_batch):
        super().__init__(MemoryBroker(), "in", "group", max_batch)
        self.now, self.coming = 0, deque(enumerate(times))

    def receive(self, linger=0):
        self.now += linger
        if self.is_caught_up():
            self.now = max(self.now, self.coming[0][1])
        while self.coming and self.coming[0][1] <= self.now:
            self._broker.write([say(self.coming.popleft()[0])])
        return super().receive()


def served(times, interval=INTERVAL, max_batch=100):
    """Return the count of commits, each message's wait, and the answers."""
    transport, commits, waits = Timed(times, max_batch), [], []

    def observe(handled, _):
        commits.append(transport.now)
        waits.extend(transport.now - times[each.received.offset] for each in handled)

    options = {"observe": observe, "clock": lambda: transport.now, "batch_interval": interval}
    Worker(Echo(), "out", "dead", **options).run(transport, lambda: len(waits) == len(times))
    return len(commits), waits, transport._broker.topics["out"]


def test_under_load_there_is_one_commit_an_interval_and_the_answers_are_the_same():
    times = [number / 100 for number in range(1_000)]
    (commits, waits, answers), (unpaced, _, same) = served(times), served(times, interval=0)
    assert (commits, unpaced) == (pytest.approx(10 / INTERVAL, abs=BATCHES_IN_A_BURST + 2), 1_000)
    assert max(waits) <= INTERVAL + 1e-9
    assert answers == same


@pytest.mark.parametrize(
    "times",
    [
        pytest.param([number * 2 * INTERVAL for number in range(50)], id="a light load"),
        pytest.param([at + n / 1_000 for at in (0, 5) for n in range(3)], id="short bursts"),
    ],
)
def test_a_message_that_finds_the_worker_idle_does_not_wait(times):
    assert max(served(times)[1]) == 0


def test_a_backlog_does_not_wait():
    commits, waits, _ = served([0] * 100, max_batch=5)
    assert (commits, max(waits)) == (20, 0)


@pytest.mark.parametrize(
    ("interval", "size", "lingers"),
    [(INTERVAL, BUSY_BATCH, True), (INTERVAL, BUSY_BATCH - 1, False), (0, BUSY_BATCH, False)],
)
def test_a_busy_worker_lingers_for_the_newest_messages_even_when_it_is_late(
    interval, size, lingers
):
    pace = Pace(interval)
    pace.note_batch(0, size)
    assert (pace.wait(now=2 * INTERVAL) > 0) == lingers

"""Refusing the messages whose partition cannot keep their stream in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sayline.runtime.kafka.connection.cluster import Cluster
from sayline.runtime.kafka.delivery.route import Route
from sayline.runtime.kafka.delivery.states import StoredStates
from sayline.runtime.kafka.delivery.strays import Step, Strays
from sayline.runtime.refusal import RefusedError
from sayline.runtime.transport import Received
from sayline_schemas.streams import is_open


class Placement:
    """A stream lives on one partition, and needs the state topic's partition of that number."""

    def __init__(self, cluster: Cluster, route: Route, stored: StoredStates) -> None:
        self._route, self._stored = route, stored
        self._strays = Strays(cluster, route)

    def checked(self, batch: Sequence[Received], partitions: Mapping[str, int]) -> list[Received]:
        """Return the batch, with a `refusal` on each message that is misplaced."""
        steps = {
            (each.partition, each.offset): (key, step)
            for each in batch
            if (key := each.record.key) and (step := Step.of(each)) and not step.flush
        }
        if not steps:
            return list(batch)
        homes = {step: self._home(key) for key, step in steps.values()}
        settled = {step for step, home in homes.items() if home is not None}
        homes |= self._strays.among(list(steps.values()), settled, partitions[self._route.input])
        refusals = {
            place: refusal
            for place, (_, step) in steps.items()
            if (refusal := self._refusal(step, homes[step], partitions[self._route.state or ""]))
        }
        if not refusals:
            return list(batch)
        return [replace(its, refusal=refusals.get((its.partition, its.offset))) for its in batch]

    def close(self) -> None:
        self._strays.close()

    def _home(self, key: bytes) -> int | None:
        """The partition of the session's open stream, if this member has it."""
        session = key.decode(errors="replace")
        state = self._stored.values.get(session)
        return self._stored.partition_of[session] if state and is_open(state) else None

    def _refusal(self, step: Step, home: int | None, state_partitions: int) -> RefusedError | None:
        if home not in (None, step.partition):
            return RefusedError(
                "out_of_order",
                f"the session's stream is open on partition {home}, and this came on "
                f"{step.partition}; keep a session on one partition, add partitions while no "
                "stream is open, and retry this letter to get its words",
            )
        if step.more and not step.partial and step.partition >= state_partitions:
            return RefusedError(
                "unsupported",
                f"more: {self._route.state} has no partition {step.partition} to keep the stream "
                f"in; give it as many partitions as {self._route.input}",
            )
        return None

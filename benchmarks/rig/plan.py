"""What all parts of a run share."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Plan:
    """`peers` is the Python that has them. `core` is kept for whatever is under test."""

    data: Path
    peers: Path
    core: int
    quick: bool

    @property
    def alone(self) -> list[str]:
        """What to put before a command, so that it runs on that core."""
        return ["taskset", "--cpu-list", str(self.core)]

    def sized(self, amount: int) -> int:
        return max(1, amount // 10) if self.quick else amount

"""A simulation of Kubernetes' horizontal pod autoscaler, with the settings that the chart renders.

It follows the controller's documented algorithm: the ratio of usage to target, the tolerance, the
stabilisation windows and the scaling policies. It assumes that the load is spread evenly, and that
a new replica takes its share at once.
"""

import math
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

CHART = Path(__file__).resolve().parents[2] / "deploy/helm/sayline"
SYNC_SECONDS = 15  # the controller's defaults
TOLERANCE = 0.1
PARTITIONS = 200  # they cap the replicas, and this many leave the autoscaler free
SETTLE_SECONDS = 6 * 3_600
NIGHT_SHARE = 0.02  # of the peak load

CpuAtRate = Callable[[float], float]


@dataclass(frozen=True)
class Rules:
    """How quickly the replicas may change in one direction."""

    window_seconds: int
    percent: int
    period_seconds: int

    @classmethod
    def of(cls, rules: dict[str, Any]) -> Self:
        [policy] = rules["policies"]
        if policy["type"] != "Percent":
            raise ValueError("only a policy of type Percent is simulated")
        return cls(rules["stabilizationWindowSeconds"], policy["value"], policy["periodSeconds"])


@dataclass(frozen=True)
class Autoscaler:
    minimum: int
    maximum: int
    target_cores: float
    up: Rules
    down: Rules

    @classmethod
    def of_chart(cls, kind: str) -> Self:
        """Read the autoscaler that the chart gives this kind of worker by default."""
        values = f"kafka.bootstrapServers=kafka:9092,topics.partitions={PARTITIONS}"
        rendered = subprocess.check_output(["helm", "template", CHART, "--set", values])
        [spec] = [
            each["spec"]
            for each in yaml.safe_load_all(rendered)
            if each
            and each["kind"] == "HorizontalPodAutoscaler"
            and each["metadata"]["name"].endswith(f"-{kind}")
        ]
        [metric] = spec["metrics"]
        millicores = int(metric["resource"]["target"]["averageValue"].removesuffix("m"))
        up, down = (Rules.of(spec["behavior"][each]) for each in ("scaleUp", "scaleDown"))
        return cls(spec["minReplicas"], spec["maxReplicas"], millicores / 1000, up, down)

    def settles_on(self, load: float, cpu: CpuAtRate, start: int) -> int:
        """Return the replicas after hours of a steady load."""
        return self.follow([load] * (SETTLE_SECONDS // SYNC_SECONDS), cpu, start)[-1]

    def follow(self, loads: Sequence[float], cpu: CpuAtRate, start: int) -> list[int]:
        """Return the replicas after each sync, given the messages a second at each."""
        counts, wishes = [start], []
        for load in loads:
            now = counts[-1]
            ratio = cpu(load / now) / self.target_cores
            wishes.append(now if abs(ratio - 1) <= TOLERANCE else math.ceil(now * ratio))

            # Go only as far as every wish in the window agrees.
            wish = max(now, min(_last(wishes, self.up.window_seconds)))
            wish = min(wish, max(_last(wishes, self.down.window_seconds)))

            # Change by at most a percentage of the count at the start of the period.
            most = math.ceil(_last(counts, self.up.period_seconds)[0] * (1 + self.up.percent / 100))
            least = int(_last(counts, self.down.period_seconds)[0] * (1 - self.down.percent / 100))
            wish = min(max(wish, min(least, now)), max(most, now))
            counts.append(min(max(wish, self.minimum), self.maximum))
        return counts[1:]


def day_of_load(peak: float) -> list[float]:
    """Return the load at each sync of a day that is quiet at midnight and peaks at noon."""
    syncs = 24 * 3_600 // SYNC_SECONDS
    shares = (math.sin(math.pi * sync / syncs) ** 2 for sync in range(syncs))
    return [peak * (NIGHT_SHARE + (1 - NIGHT_SHARE) * share) for share in shares]


def _last(values: list[int], seconds: int) -> list[int]:
    return values[-max(1, seconds // SYNC_SECONDS) :]

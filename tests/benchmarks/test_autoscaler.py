"""The simulation against the examples in Kubernetes' own account of its autoscaler."""

import pytest

from benchmarks.rig.autoscaler import SYNC_SECONDS, Autoscaler, Rules

AT_ONCE = Rules(window_seconds=0, percent=100, period_seconds=SYNC_SECONDS)


def cores(rate):
    return rate


@pytest.mark.parametrize(("usage", "replicas"), [(0.2, 20), (0.05, 5), (0.109, 10), (0.091, 10)])
def test_replicas_follow_the_ratio_of_usage_to_target_beyond_the_tolerance(usage, replicas):
    assert Autoscaler(1, 100, 0.1, AT_ONCE, AT_ONCE).follow([10 * usage], cores, 10) == [replicas]


def test_a_percent_policy_limits_each_period():
    slowly = Rules(window_seconds=0, percent=10, period_seconds=60)
    counts = Autoscaler(10, 100, 1, AT_ONCE, slowly).follow([1] * 8, cores, 80)
    assert counts == [72] * 4 + [64] * 4


def test_a_dip_shorter_than_the_window_changes_nothing():
    patient = Rules(window_seconds=300, percent=100, period_seconds=SYNC_SECONDS)
    counts = Autoscaler(1, 100, 1, AT_ONCE, patient).follow([10] + [2] * 20, cores, 10)
    assert counts == [10] * 20 + [2]

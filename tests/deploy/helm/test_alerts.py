"""The alert rules and the dashboard's queries, as promtool reads them."""

import re

import pytest
import yaml

from tests.deploy.helm.chart import MONITORED, pod_of, render, run_tool, spec_of
from tests.deploy.helm.queries import queries, rules
from tests.support import ROOT

pytestmark = pytest.mark.deploy

LAG, LATENCY = 'sayline_lag{partition="0",pod="a"}', "sayline_latency_seconds_bucket"
ANSWERED = 'sayline_messages_total{outcome="answered"}'
# Half an hour of one worker, a sample a minute. The lag is never zero, but comes and goes.
HEALTHY = {
    LAG: "3 9 " * 16,
    'sayline_lag{partition="1",pod="a"}': "0x30",
    "sayline_broker_silence_seconds{}": "1x30",
    "sayline_busy_fraction{}": "0.5x30",
    "sayline_lost_offsets_total{}": "0x4 9x25",
    "sayline_rebalances_total{}": "1x10 2+1x3 5x15",
    LATENCY + '{le="1.0"}': "0+990x30",
    LATENCY + '{le="2.5"}': "0+1000x30",
    LATENCY + '{le="+Inf"}': "0+1000x30",
    ANSWERED: "0+500x30",
    'sayline_messages_total{outcome="held"}': "0+495x30",
    'sayline_messages_total{outcome="invalid"}': "0+5x30",
    'sayline_messages_total{outcome="internal"}': "0x30",
}
CASES = {
    "all is well": ({}, None),
    "a partition stands still": ({LAG: "0x10 7x19"}, "SaylinePartitionStalled"),
    "a partition falls behind": ({LAG: "0+50x30"}, "SaylinePartitionStalled"),
    "a stalled partition moves": (
        {LAG: "7x27 stale", 'sayline_lag{partition="0",pod="b"}': "_x28 7x2"},
        "SaylinePartitionStalled",
    ),
    "a backlog shrinks": ({LAG: "9000-100x30"}, None),
    "a partition has no worker": ({LAG: "0x20 stale"}, "SaylinePartitionsUnserved"),
    "a partition changes hands": ({LAG: "0x27 stale _ 0"}, None),
    "no worker lives": (dict.fromkeys(HEALTHY, "_x30"), "SaylinePartitionsUnserved"),
    "the broker is away": ({"sayline_broker_silence_seconds{}": "0+60x30"}, "SaylineBrokerSilent"),
    "answers are late": ({LATENCY + '{le="1.0"}': "0+800x30"}, "SaylineLate"),
    "the workers are full": ({"sayline_busy_fraction{}": "0.9x30"}, "SaylineSaturated"),
    "messages fail": (
        {'sayline_messages_total{outcome="invalid"}': "0+50x30"},
        "SaylineDeadLetters",
    ),
    "one message meets a bug": (
        {'sayline_messages_total{outcome="internal"}': "0x25 1x4"},
        "SaylineInternalError",
    ),
    "input is lost": ({"sayline_lost_offsets_total{}": "0x25 9x4"}, "SaylineInputLost"),
    "a new pod finds input lost": (
        {"sayline_lost_offsets_total{}": "_x25 9x5"},
        "SaylineInputLost",
    ),
    "the group never settles": ({"sayline_rebalances_total{}": "0+3x30"}, "SaylineRebalancing"),
}


@pytest.fixture(scope="module")
def manifests():
    one_worker = {"workers": {"punctuation": {"enabled": False}}, "topics": {"partitions": 2}}
    return render(MONITORED | one_worker)


def promtool(folder, command, files):
    """Run it on the last of the files."""
    for name, content in files.items():
        (folder / name).write_text(yaml.safe_dump(content))
    done = run_tool("promtool", command, "rules", folder / [*files][-1])
    assert done.returncode == 0, done.stdout + done.stderr


def series_of(job, changes):
    return [
        {"series": name.replace("{", f'{{job="{job}",worker="nlg",'), "values": each.strip()}
        for name, each in (HEALTHY | changes).items()
    ]


@pytest.mark.parametrize("case", CASES)
def test_each_fault_fires_its_own_alert_in_its_own_namespace(manifests, tmp_path, case):
    changes, alert = CASES[case]
    check_firing(manifests, tmp_path, series_of("speech/sayline", changes), alert)


def test_the_faults_of_a_namesake_in_another_namespace_fire_nothing(manifests, tmp_path):
    series = series_of("speech/sayline", {})
    for number, (changes, _) in enumerate(CASES.values()):
        series += series_of(f"other-{number}/sayline", changes)
    check_firing(manifests, tmp_path, series, None)


def check_firing(manifests, tmp_path, series, alert):
    labels = f'{{alertname="{alert}",namespace="speech",worker="nlg"}}'
    firing = {
        "expr": 'count by (alertname, namespace, worker) (ALERTS{alertstate="firing"})',
        "eval_time": "30m",
        "exp_samples": [{"labels": labels, "value": 1}] if alert else [],
    }
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": "15s", "tests": [test]}
    files = {"rules.yaml": spec_of(manifests, "PrometheusRule"), "suite.yaml": suite}
    promtool(tmp_path, "test", files)


def test_every_alert_has_a_case_here_and_a_remedy_in_the_manual(manifests):
    alerts = {each["alert"] for each in rules(manifests) if "alert" in each}
    page = (ROOT / "docs/kubernetes.md").read_text("utf-8")
    assert {alert for _, alert in CASES.values() if alert} == alerts
    assert {*re.findall(r"^\| `(Sayline\w+)`", page, re.MULTILINE)} == alerts


def test_every_query_is_promql(manifests, tmp_path):
    records = [{"record": f"query{n}", "expr": each} for n, each in enumerate(queries(manifests))]
    promtool(tmp_path, "check", {"rules.yaml": {"groups": [{"name": "all", "rules": records}]}})


def test_the_pod_monitor_finds_the_workers_and_gives_the_labels_that_queries_use(manifests):
    monitor = spec_of(manifests, "PodMonitor")
    labels = spec_of(manifests, "Deployment", "sayline-nlg")["template"]["metadata"]["labels"]
    [endpoint], [container] = monitor["podMetricsEndpoints"], pod_of(manifests, "nlg")["containers"]
    job, worker = endpoint["relabelings"]
    discovered = {
        "__meta_kubernetes_pod_label_" + re.sub(r"\W", "_", name): value
        for name, value in labels.items()
    }
    assert monitor["selector"]["matchLabels"].items() <= labels.items()
    assert endpoint["port"] == container["ports"][0]["name"]
    assert job == {"targetLabel": "job", "replacement": "speech/sayline"}
    assert (worker["targetLabel"], discovered[worker["sourceLabels"][0]]) == ("worker", "nlg")

"""KEDA's CRDs take any key in a trigger, so the keys of KEDA 2.20 are checked here."""

import pytest

from tests.deploy.helm import chart
from tests.deploy.helm.chart import ON_LAG_AND_BUSY_FRACTION, ON_LAG_AND_CPU, render, spec_of

pytestmark = pytest.mark.deploy

NEEDED = {
    "kafka": {"bootstrapServers", "consumerGroup", "topic", "lagThreshold", "offsetResetPolicy"},
    "prometheus": {"serverAddress", "query", "threshold"},
    "cpu": {"value"},
}
OPTIONAL = {"kafka": {"version", "tls", "sasl"}, "prometheus": {"ignoreNullValues"}, "cpu": set()}


def triggers(manifests):
    found = spec_of(manifests, "ScaledObject", "sayline-nlg")["triggers"]
    return {each["type"]: each for each in found}


@pytest.mark.parametrize(
    ("values", "load"), [(ON_LAG_AND_CPU, "cpu"), (ON_LAG_AND_BUSY_FRACTION, "prometheus")]
)
def test_keda_scales_on_lag_and_load_by_keys_that_it_knows(values, load):
    found = triggers(render(values | {"kafka": chart.MUTUAL_TLS | chart.login()}))
    assert {*found} == {"kafka", load}
    for kind, trigger in found.items():
        assert NEEDED[kind] <= {*trigger["metadata"]} <= NEEDED[kind] | OPTIONAL[kind]


def test_keda_watches_the_workers_own_group_and_topic_from_their_beginning():
    worker = {"group": "ours", "inputTopic": "acts", "targets": {"lag": 2_000_000}}
    lag = triggers(render(ON_LAG_AND_CPU | {"workers": {"nlg": worker}}))["kafka"]
    assert "authenticationRef" not in lag
    assert lag["metadata"] == {
        "bootstrapServers": "kafka:9092",
        "consumerGroup": "ours",
        "topic": "acts",
        "lagThreshold": "2000000",
        "offsetResetPolicy": "earliest",
        "version": "2.1.0",
    }


@pytest.mark.parametrize(
    ("ours", "kedas"),
    [("plain", "plaintext"), ("scram-sha-256", "scram_sha256"), ("scram-sha-512", "scram_sha512")],
)
def test_keda_gets_the_workers_credentials_under_its_own_names(ours, kedas):
    manifests = render(ON_LAG_AND_CPU | {"kafka": chart.MUTUAL_TLS | chart.login(ours)})
    lag = triggers(manifests)["kafka"]
    assert (lag["metadata"]["tls"], lag["metadata"]["sasl"]) == ("enable", kedas)
    given = spec_of(manifests, "TriggerAuthentication", lag["authenticationRef"]["name"])
    assert {
        each["parameter"]: (each["name"], each["key"]) for each in given["secretTargetRef"]
    } == {
        "ca": ("kafka", "ca.pem"),
        "cert": ("client", "client.pem"),
        "key": ("client", "locked.key"),
        "keyPassword": ("client", "key-password"),
        "password": ("user", "password"),
    }
    [user], [container] = given["env"], chart.pod_of(manifests, "nlg")["containers"]
    assert (user["parameter"], user["containerName"]) == ("username", container["name"])
    assert {"name": user["name"], "value": "admin"} in container["env"]


@pytest.mark.parametrize(("asked", "most"), [(0, 24), (5, 5), (100, 24)])
@pytest.mark.parametrize(
    ("scaler", "kind", "field"),
    [
        ("hpa", "HorizontalPodAutoscaler", "maxReplicas"),
        ("keda", "ScaledObject", "maxReplicaCount"),
    ],
)
def test_replicas_never_outnumber_partitions(scaler, kind, field, asked, most):
    values = {"autoscaling": {"with": scaler}, "topics": {"partitions": 24}}
    manifests = render(values | {"workerDefaults": {"maxReplicas": asked}})
    assert spec_of(manifests, kind, "sayline-nlg")[field] == most


@pytest.mark.parametrize(
    ("scaler", "deciders"),
    [("hpa", {"HorizontalPodAutoscaler"}), ("keda", {"ScaledObject"}), ("none", {"Deployment"})],
)
def test_only_one_resource_decides_the_replicas(scaler, deciders):
    manifests = render({"autoscaling": {"with": scaler}})
    fields = {"replicas", "minReplicas", "minReplicaCount"}
    assert {each["kind"] for each in manifests if fields & {*each["spec"]}} == deciders


def test_keda_reads_a_name_with_a_dollar_as_the_worker_does():
    login = {"sasl": chart.login("plain")["sasl"] | {"username": "$ConnectionString"}}
    [container] = chart.pod_of(render(ON_LAG_AND_CPU | {"kafka": login}), "nlg")["containers"]
    assert {"name": "SAYLINE_SASL_USERNAME", "value": "$ConnectionString"} in container["env"]


def test_the_plain_autoscaler_lets_keda_take_its_place():
    scalers = chart.of_kind(render({}), "HorizontalPodAutoscaler")
    assert [each["metadata"]["annotations"] for each in scalers] == 2 * [
        {"validations.keda.sh/hpa-ownership": "false"}
    ]

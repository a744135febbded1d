"""What a real API server makes of the chart."""

import re
from itertools import product

import pytest
import yaml

from tests.deploy.helm import chart
from tests.deploy.helm.api_server import running_api_server
from tests.deploy.helm.chart import CHART, NAMESPACE, RELEASE, template
from tests.support import ROOT

pytestmark = pytest.mark.deploy

SCALING = {
    "hpa": {},
    "fixed": {"autoscaling": {"with": "none"}},
    "keda-cpu": chart.ON_LAG_AND_CPU,
    "keda-busy": chart.ON_LAG_AND_BUSY_FRACTION,
}
TOPICS = {"job": {}, "strimzi": chart.STRIMZI, "no-topics": {"topics": {"createWith": "none"}}}
SECURITY = {
    "clear": {},
    "tls": {"kafka": {"tls": {"enabled": True}}},
    "mutual-tls": {"kafka": chart.MUTUAL_TLS},
    "sasl": {"kafka": {"tls": chart.CA} | chart.login()},
}
CLAIM = {"volume": {"persistentVolumeClaim": {"claimName": "models"}}, "revision": "7"}
COPIER = {"initContainer": {"image": "models:7", "command": ["cp", "-r", "/de", "/models"]}}
COMBINATIONS = {
    f"{scaling},{topics},{security}": SCALING[scaling] | TOPICS[topics] | SECURITY[security]
    for scaling, topics, security in product(SCALING, TOPICS, SECURITY)
} | {
    f"models-from-{name}": {
        "workers": {"translation": {"enabled": True, "models": ["/models/de"], "modelSource": how}}
    }
    for name, how in {"volume": CLAIM, "init-container": COPIER, "both": CLAIM | COPIER}.items()
}
COMBINATIONS["files"] = {
    "workerDefaults": {
        "files": {"inline": {"1e3": "no", "rows.csv": "hi(),Hi\r\n"}, "configMap": "007"},
        "modelSource": CLAIM,
    }
}
COMBINATIONS["server"] = chart.serving(
    token={"secret": "123", "key": "true"},
    host="::",
    files={"inline": {"rows.csv": "hi(),Hi"}, "configMap": "007"},
    modelSource=CLAIM | COPIER,
)
AWKWARD = {
    "image": {"pullSecrets": ["123"]},
    "topics": chart.STRIMZI["topics"] | {"deadLetters": "Dead_Letters." + "x" * 200},
    "monitoring": chart.MONITORED["monitoring"] | {"labels": {"release": "true"}},
    "workers": {"no": {"kind": "nlg", "inputTopic": "1e3", "outputTopic": "null", "group": "on"}},
    "workerDefaults": {
        "serviceAccountName": "42",
        "podAnnotations": {"note": "a: b\n#c"},
        "nodeSelector": {"pool": "1"},
        "tolerations": [{"key": "speech", "operator": "Exists"}],
    },
}


@pytest.fixture(scope="module")
def server(tmp_path_factory, data):
    with running_api_server(tmp_path_factory.mktemp("cluster")) as server:
        definitions = [f"--filename={each}" for each in (data / "kubernetes").glob("*.yaml")]
        server.kubectl("create", *definitions)
        server.kubectl("wait", "--for=condition=Established", *definitions)
        server.kubectl("create", "namespace", NAMESPACE)
        # Only `warn` looks into Deployments and Jobs; `enforce` waits for their pods.
        server.kubectl("label", "ns", NAMESPACE, "pod-security.kubernetes.io/warn=restricted")
        yield server


def check_admitted(server, values, release=RELEASE):
    rendered = template(values, release)
    assert rendered.returncode == 0, rendered.stderr
    verdict = server.review(rendered.stdout)
    assert verdict.returncode == 0, verdict.stderr


@pytest.mark.parametrize("name", COMBINATIONS)
def test_each_combination_of_options_is_admitted(server, name):
    check_admitted(server, COMBINATIONS[name])


@pytest.mark.parametrize("scaling", ["hpa", "keda-busy"])
def test_names_that_look_like_numbers_or_truth_values_are_admitted(server, scaling):
    check_admitted(server, SCALING[scaling] | AWKWARD, release="2024")


def test_the_values_that_the_manual_shows_are_admitted(server):
    page = (ROOT / "docs/kubernetes.md").read_text("utf-8")
    examples = re.findall(r"^```yaml\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert examples
    for example in examples:
        check_admitted(server, yaml.safe_load(example))


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("minReadySeconds", "minReadySecs", "unknown field"),
        ("maxReplicaCount", "maxReplicas", "unknown field"),
        ("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "restricted"),
    ],
)
def test_the_server_refuses_a_misspelt_field_or_an_unrestricted_pod(
    server, right, wrong, complaint
):
    verdict = server.review(template(chart.ON_LAG_AND_CPU).stdout.replace(right, wrong))
    assert verdict.returncode != 0
    assert complaint in verdict.stderr


def test_an_upgrade_keeps_the_replicas_that_the_autoscaler_chose(server):
    def upgrade(tag):
        options = ["--install", "--set=topics.createWith=none", f"--set=image.tag={tag}"]
        done = server.run("helm", "upgrade", "scaled", CHART, *options)
        assert done.returncode == 0, done.stderr

    upgrade("old")
    server.kubectl("scale", "deployment/scaled-nlg", "--replicas=7")
    upgrade("new")
    spec = yaml.safe_load(server.kubectl("get", "deployment/scaled-nlg", "--output=yaml"))["spec"]
    assert spec["template"]["spec"]["containers"][0]["image"] == "sayline:new"
    assert spec["replicas"] == 7

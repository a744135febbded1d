"""The chart's optional server: its manifests, and its command and probes on a real process."""

import pytest

from deploy.broker.launcher import HOST, free_ports
from tests.brokers import PATIENCE_SECONDS
from tests.deploy.calls import generate
from tests.deploy.helm import chart
from tests.deploy.helm.chart import of_kind, pod_of, render, serving, spec_of, template
from tests.deploy.helm.pods import running

pytestmark = pytest.mark.deploy

NAME = "sayline-server"
CLAIM = {"volume": {"persistentVolumeClaim": {"claimName": "models"}}, "revision": "7"}


def test_the_service_reaches_the_servers_port_and_no_worker():
    manifests = render(serving(port=9000))
    service = spec_of(manifests, "Service", NAME)
    pods = [each["spec"]["template"] for each in of_kind(manifests, "Deployment")]
    [pod] = (it for it in pods if service["selector"].items() <= it["metadata"]["labels"].items())
    [container] = pod["spec"]["containers"]
    assert service["ports"] == [{"name": "http", "port": 9000, "targetPort": "http"}]
    assert container["ports"] == [{"name": "http", "containerPort": 9000}]
    assert {"serve", "--host=0.0.0.0", "--port=9000"} < {*container["args"]}


def test_it_has_the_workers_defaults_and_security_but_not_their_flags_or_kafkas_secrets():
    defaults = {
        "image": {"tag": "2"},
        "nodeSelector": {"pool": "speech"},
        "modelSource": CLAIM | {"initContainer": {"image": "models:7"}},
        "settings": {"max-batch": 7},
    }
    manifests = render(serving() | {"workerDefaults": defaults, "kafka": chart.MUTUAL_TLS})
    server, worker = pod_of(manifests, "server"), pod_of(manifests, "nlg")
    for field in ("securityContext", "enableServiceLinks", "nodeSelector", "initContainers"):
        assert server[field] == worker[field]
    for field in ("securityContext", "image", "startupProbe", "livenessProbe", "readinessProbe"):
        assert server["containers"][0][field] == worker["containers"][0][field]
    assert "--max-batch=7" not in server["containers"][0]["args"]
    assert [volume["name"] for volume in server["volumes"]] == ["tmp", "token", "models"]


def test_its_models_and_files_are_its_own_and_an_edit_rolls_its_pods():
    def rendered(text):
        models = {"nlg": ["tv", "/files/rows.csv"], "translation": "/models/de"}
        files = {"inline": {"rows.csv": text}}
        return render(serving(models=models, files=files, modelSource=CLAIM))

    old, new = rendered("hi(),Hi"), rendered("hi(),Hello")
    [container] = pod_of(old, "server")["containers"]
    assert [each for each in container["args"] if "-model=" in each] == [
        "--nlg-model=tv",
        "--nlg-model=/files/rows.csv",
        "--translation-model=/models/de",
    ]
    assert {"/files", "/models"} < {each["mountPath"] for each in container["volumeMounts"]}
    [files] = of_kind(old, "ConfigMap")
    assert (files["metadata"]["name"], files["data"]) == (f"{NAME}-files", {"rows.csv": "hi(),Hi"})
    changed = [each["metadata"]["name"] for each in of_kind(new, "Deployment") if each not in old]
    assert changed == [NAME]


@pytest.mark.parametrize("topics", [{}, chart.STRIMZI], ids=["job", "strimzi"])
def test_without_workers_nothing_needs_kafka(topics):
    manifests = render(serving() | topics | {"workerDefaults": {"enabled": False}})
    assert {each["kind"] for each in manifests} == {"Deployment", "Service", "PodDisruptionBudget"}
    assert {each["metadata"]["name"] for each in manifests} == {NAME}


def test_the_count_can_be_left_to_an_autoscaler():
    assert spec_of(render(serving(replicas=3)), "Deployment", NAME)["replicas"] == 3
    assert "replicas" not in spec_of(render(serving(replicas=0)), "Deployment", NAME)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"server": {"enabled": True}}, "server/token/secret"),
        (serving(replica=3), "replica"),
        (serving(settings={"token-file": "/files/token"}), "token-file"),
        (serving(settings={"nlg-model": "tv"}), "nlg-model"),
        (serving(models={"nlg": ["/files/a.csv"]}), "server: there is no /files/a.csv"),
        (serving(files={"configMap": "wordings"}), "give modelSource.revision"),
        (
            serving()
            | {"workers": {"server": {"kind": "nlg", "inputTopic": "a", "outputTopic": "b"}}},
            "workers.server",
        ),
    ],
)
def test_values_that_cannot_work_are_refused_by_name(values, named):
    done = template(values)
    assert done.returncode != 0
    assert named in done.stderr


def test_it_passes_its_probes_is_scraped_and_answers_only_with_the_secrets_token(tmp_path):
    [port] = free_ports(1)
    (tmp_path / "token").write_text("a-token-from-the-secret\n")
    values = serving(
        host=HOST, port=port, models={"nlg": ["restaurant"]}, settings={"lookahead": 2}
    )
    manifests = render(values | chart.MONITORED)
    [endpoint] = spec_of(manifests, "PodMonitor")["podMetricsEndpoints"]
    pod = pod_of(manifests, "server")
    with running(pod, pod["containers"][0], tmp_path, tmp_path) as server:
        server.wait_for("startupProbe")
        server.wait_for("readinessProbe")
        assert generate(port, "another")[0] == 401
        assert "area" in generate(port, "a-token-from-the-secret", host=NAME)[1]["text"]
        assert any(name.startswith("sayline_messages_total") for name in server.scrape(endpoint))
        assert server.passes("livenessProbe")
        server.process.terminate()
        assert server.process.wait(PATIENCE_SECONDS) == 0

"""From values to workloads and topics, and the values that are refused."""

from importlib.metadata import version

import pytest

from sayline.kafka.admin import COMPACTED
from sayline.worker.handlers import KINDS, STATE_TOPIC, default_topics
from sayline.worker.settings import CALL_SECONDS
from tests.deploy.helm.chart import (
    CHART,
    STRIMZI,
    nlg,
    of_kind,
    pod_of,
    render,
    run_tool,
    spec_of,
    template,
)

pytestmark = pytest.mark.deploy

TRANSLATING = {"workers": {"translation": {"enabled": True, "models": ["/models/de"]}}}


def test_helm_finds_nothing_to_lint():
    done = run_tool("helm", "lint", "--strict", CHART)
    assert done.returncode == 0, done.stdout


def test_with_no_values_two_workers_run_this_release_on_a_cluster_without_extensions():
    manifests = render({})
    names = [each["metadata"]["name"] for each in of_kind(manifests, "Deployment")]
    assert names == ["sayline-nlg", "sayline-punctuation"]
    assert pod_of(manifests, "nlg")["containers"][0]["image"] == f"sayline:{version('sayline')}"
    built_in = {"apps/v1", "autoscaling/v2", "batch/v1", "policy/v1"}
    assert {each["apiVersion"] for each in manifests} == built_in


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_has_the_topics_that_it_has_on_the_command_line(kind):
    arguments = pod_of(render(TRANSLATING), kind)["containers"][0]["args"]
    assert f"--input-topic={KINDS[kind].input_topic}" in arguments
    assert f"--output-topic={KINDS[kind].output_topic}" in arguments
    assert (f"--state-topic={STATE_TOPIC}" in arguments) == KINDS[kind].streams


def test_a_pod_is_read_only_gets_no_stray_variables_and_has_time_to_drain():
    pod = pod_of(render(nlg(modelSource={"initContainer": {"image": "models:7"}})), "nlg")
    for container in pod["initContainers"] + pod["containers"]:
        assert container["securityContext"]["readOnlyRootFilesystem"]
    assert pod["enableServiceLinks"] is False
    assert pod["terminationGracePeriodSeconds"] > 5 * CALL_SECONDS


def test_settings_reach_the_worker_as_they_were_written():
    settings = {"max-batch": 1_000_000, "max-age": 2.5, "templates": ["a: b", "$(HOME)"]}
    arguments = pod_of(render(nlg(settings=settings, models=["tv"])), "nlg")["containers"][0][
        "args"
    ]
    assert {"--max-batch=1000000", "--max-age=2.5", "--model=tv"} < {*arguments}
    assert arguments[-2:] == ["--templates=a: b", "--templates=$$(HOME)"]


def test_a_new_model_revision_rolls_only_its_own_workers_pods():
    def deployments(revision):
        source = {"volume": {"persistentVolumeClaim": {"claimName": "m"}}, "revision": revision}
        found = of_kind(render(nlg(modelSource=source)), "Deployment")
        return [each["spec"]["template"] for each in found]

    (old_nlg, old_punctuation), (new_nlg, new_punctuation) = deployments("1"), deployments("2")
    assert old_nlg != new_nlg
    assert old_punctuation == new_punctuation


def test_a_workers_own_image_leaves_the_others_theirs():
    manifests = render({"image": {"repository": "ours", "tag": "1"}} | nlg(image={"tag": "2"}))
    images = [pod_of(manifests, each)["containers"][0]["image"] for each in ("nlg", "punctuation")]
    assert images == ["ours:2", "ours:1"]


def test_the_job_has_the_workers_account_and_annotations():
    defaults = {"serviceAccountName": "puller", "podAnnotations": {"linkerd.io/inject": "disabled"}}
    pod = spec_of(render({"workerDefaults": defaults}), "Job", "sayline-topics")["template"]
    assert pod["spec"]["serviceAccountName"] == "puller"
    assert pod["metadata"]["annotations"] == defaults["podAnnotations"]


def test_strimzi_makes_the_topics_that_the_command_would_and_keeps_them():
    topics = of_kind(render(STRIMZI | TRANSLATING), "KafkaTopic")
    settings = {each["spec"]["topicName"]: each["spec"]["config"] for each in topics}
    assert len(settings) == len(topics)
    assert {*settings} == {*default_topics(), "translation.texts"}
    assert settings.pop(STATE_TOPIC) == COMPACTED
    assert all(each == {"cleanup.policy": "delete"} for each in settings.values())
    for topic in topics:
        assert topic["spec"]["partitions"] == 12
        assert topic["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicas": 3}, "replicas"),
        (nlg(minReplica=3), "minReplica"),
        (nlg(minReplicas=13), "lower it to 12"),
        (nlg(settings={"group": "other"}), "group"),
        (nlg(inputTopic="two words"), "inputTopic"),
        (nlg(outputTopic=STATE_TOPIC), "a topic of its own"),
        (nlg(modelSource={"volume": {"emptyDir": {"medium": ""}}}), "modelSource.revision"),
        ({"workers": {"hotels": {"kind": "nlg"}}}, "inputTopic"),
        ({"workers": {"x" * 50: {"kind": "nlg", "inputTopic": "a", "outputTopic": "b"}}}, "54"),
        ({"workers": {"translation": {"enabled": True}}}, "give one in models"),
        ({"workerDefaults": {"enabled": False}}, "none is enabled"),
        ({"image": {"tag": 1.10}}, "tag"),
        ({"kafka": {"bootstrapServers": "kafka"}}, "bootstrapServers"),
        ({"kafka": {"sasl": {"mechanism": "plain"}}}, "username"),
        ({"kafka": {"sasl": {"password": {"secret": "user"}}}}, "mechanism"),
        ({"kafka": {"tls": {"cert": {"secret": "client"}}}}, "key"),
        ({"kafka": {"settings": {"oauth-url": "https://login.example"}}}, "oauth-url"),
        ({"kafka": {"sasl": {"mechanism": "aws-msk-iam"}}, "autoscaling": {"with": "keda"}}, "hpa"),
        ({"topics": {"createWith": "strimzi"}}, "cluster"),
        ({"monitoring": {"alerts": True}}, "podMonitor"),
        ({"autoscaling": {"with": "keda", "prometheusAddress": "http://p.example"}}, "podMonitor"),
    ],
)
def test_values_that_cannot_work_are_refused_by_name(values, named):
    done = template(values)
    assert done.returncode != 0
    assert named in done.stderr


def test_login_settings_reach_the_workers_and_the_job_as_variables():
    settings = {"tls-lenient": True, "oauth-extension": ["a=1", "b=2"], "aws-region": "eu-west-1"}
    manifests = render({"kafka": {"sasl": {"mechanism": "aws-msk-iam"}, "settings": settings}})
    pods = [each["spec"]["template"] for each in manifests if each["kind"] in ("Job", "Deployment")]
    assert len(pods) == 3
    for pod in pods:
        variables = {its["name"]: its.get("value") for its in pod["spec"]["containers"][0]["env"]}
        assert variables["SAYLINE_SASL_MECHANISM"] == "aws-msk-iam"
        assert variables["SAYLINE_TLS_LENIENT"] == "true"
        assert variables["SAYLINE_OAUTH_EXTENSION"] == "a=1 b=2"
        assert variables["SAYLINE_AWS_REGION"] == "eu-west-1"

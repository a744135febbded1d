"""Rendering the chart, and the sets of values that several tests share."""

import json
import os
import subprocess
from shutil import which
from tempfile import TemporaryDirectory

import yaml

from tests.support import ROOT, missing

CHART = ROOT / "deploy/helm/sayline"
RELEASE, NAMESPACE = "sayline", "speech"

MONITORED = {"monitoring": {"podMonitor": True, "alerts": True, "dashboard": True}}
ON_LAG_AND_CPU = {"autoscaling": {"with": "keda"}}
ON_LAG_AND_BUSY_FRACTION = MONITORED | {
    "autoscaling": {"with": "keda", "prometheusAddress": "http://prometheus.example:9090"}
}
STRIMZI = {"topics": {"createWith": "strimzi", "strimzi": {"cluster": "main"}}}
CA = {"ca": {"secret": "kafka", "key": "ca.pem"}}
MUTUAL_TLS = {
    "tls": CA
    | {
        "cert": {"secret": "client", "key": "client.pem"},
        "key": {"secret": "client", "key": "locked.key"},
        "keyPassword": {"secret": "client", "key": "key-password"},
    }
}


def login(mechanism="scram-sha-512"):
    return {"sasl": {"mechanism": mechanism, "username": "admin", "password": {"secret": "user"}}}


def tool(name):
    return which(name) or missing(f"{name}: see docs/kubernetes.md")


def run_tool(name, *arguments, stdin="", kubeconfig=os.devnull):
    """Whatever cluster the user has, the tool is told only of the test's own."""
    with TemporaryDirectory() as home:
        return subprocess.run(
            [tool(name), *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            env={"KUBECONFIG": str(kubeconfig), "HOME": home},
        )


def template(values, release=RELEASE, flags=()):
    arguments = [release, CHART, "--namespace", NAMESPACE, "--values", "-", *flags]
    return run_tool("helm", "template", *arguments, stdin=json.dumps(values))


def render(values, flags=()):
    done = template(values, flags=flags)
    assert done.returncode == 0, done.stderr
    return [each for each in yaml.safe_load_all(done.stdout) if each]


def nlg(**values):
    return {"workers": {"nlg": values}}


def serving(**values):
    return {"server": {"enabled": True, "token": {"secret": "sayline-token"}} | values}


def of_kind(manifests, kind):
    return [each for each in manifests if each["kind"] == kind]


def spec_of(manifests, kind, name=RELEASE):
    [found] = (each for each in of_kind(manifests, kind) if each["metadata"]["name"] == name)
    return found["spec"]


def pod_of(manifests, worker):
    return spec_of(manifests, "Deployment", f"{RELEASE}-{worker}")["template"]["spec"]

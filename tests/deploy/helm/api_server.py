"""A real Kubernetes API server on loopback. No controller runs, so it only admits and stores."""

import secrets
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from deploy.broker.launcher import HOST, free_ports
from tests.brokers import patiently
from tests.deploy.helm.chart import NAMESPACE, run_tool, tool


@dataclass(frozen=True)
class ApiServer:
    kubeconfig: Path

    def run(self, name, *arguments, stdin=""):
        return run_tool(name, *arguments, stdin=stdin, kubeconfig=self.kubeconfig)

    def kubectl(self, *arguments):
        done = self.run("kubectl", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def review(self, manifests):
        """Ask whether it would admit these. An unknown field or any warning is a refusal."""
        strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
        return self.run("kubectl", "create", *strictly, "-f-", stdin=manifests)


@contextmanager
def running_api_server(folder):
    client_port, peer_port, port = free_ports(3)
    store, token = f"http://{HOST}:{client_port}", secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    signing_key = [tool("openssl"), "genrsa", "-out", folder / "accounts.key", "2048"]
    subprocess.run(signing_key, check=True, capture_output=True)
    server = ApiServer(_write_kubeconfig(folder, port, token))
    with (
        _running(folder, "etcd", _etcd_flags(store, f"http://{HOST}:{peer_port}")),
        _running(folder, "kube-apiserver", _api_server_flags(store, port)) as process,
    ):
        for _ in patiently():
            assert process.poll() is None, (folder / "kube-apiserver.log").read_text()
            if server.run("kubectl", "get", "--raw=/readyz").returncode == 0:
                break
        yield server


@contextmanager
def _running(folder, name, flags):
    command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
    with (
        (folder / f"{name}.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _etcd_flags(clients, peers):
    return {
        "listen-client-urls": clients,
        "advertise-client-urls": clients,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }


def _api_server_flags(store, port):
    return {
        "etcd-servers": store,
        "bind-address": HOST,
        "advertise-address": HOST,
        "secure-port": port,
        "endpoint-reconciler-type": "none",  # the others refuse a loopback address
        "cert-dir": "certificates",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-account-issuer": f"https://{HOST}:{port}",
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
    }


def _write_kubeconfig(folder, port, token):
    cluster = {
        "server": f"https://{HOST}:{port}",
        "certificate-authority": "certificates/apiserver.crt",
    }
    context = {"cluster": "test", "user": "test", "namespace": NAMESPACE}
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": context}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
    }
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    return folder / "kubeconfig"

"""A rendered container as a local process, with the kubelet's part played here."""

import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from shutil import copy

from deploy.broker.launcher import HOST
from tests.brokers import patiently
from tests.support import BIN, get


@dataclass(frozen=True)
class Running:
    container: dict
    process: subprocess.Popen

    def get(self, request):
        """Fetch the `path` from the named `port`, as a probe or a scrape does."""
        ports = {each["name"]: each["containerPort"] for each in self.container["ports"]}
        return get(ports[request["port"]], request["path"])

    def scrape(self, endpoint):
        """Each sample's value, by its name and labels."""
        lines = self.get(endpoint)[1].splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def passes(self, probe):
        assert self.process.poll() is None, "the process exited"
        with suppress(ConnectionError):
            return self.get(self.container[probe]["httpGet"])[0] == 200
        return False

    def wait_for(self, probe):
        for _ in patiently():
            if self.passes(probe):
                return


@contextmanager
def running(pod, container, root, secrets):
    """It gets only the rendered variables, and finds what is mounted under `root`."""
    environment = {each["name"]: _value(each) for each in container["env"]}
    command = [*container["command"], *container["args"]]
    for file in _mount_secrets(pod, container, root, secrets):
        environment |= {name: f"{root}{file}" for name, it in environment.items() if it == file}
        command = [each.replace(f"={file}", f"={root}{file}") for each in command]
    with subprocess.Popen(command, env=environment | {"PATH": str(BIN)}, cwd=root) as process:
        try:
            yield Running(container, process)
        finally:
            process.kill()


def _value(variable):
    if "value" in variable:
        return variable["value"]
    assert variable["valueFrom"] == {"fieldRef": {"fieldPath": "status.podIP"}}
    return HOST


def _mount_secrets(pod, container, root, secrets):
    """Yield each file's path in the container. The keys of all Secrets are files in `secrets`."""
    volumes = {each["name"]: each for each in pod["volumes"]}
    for mount in container["volumeMounts"]:
        folder = root / mount["mountPath"].lstrip("/")
        folder.mkdir(parents=True, exist_ok=True)
        for source in volumes[mount["name"]].get("projected", {}).get("sources", []):
            for item in source["secret"]["items"]:
                copy(secrets / item["key"], folder / item["path"])
                yield f"{mount['mountPath']}/{item['path']}"

"""The PromQL in a rendered chart."""

import json
import re

from tests.deploy.helm.chart import of_kind, spec_of


def rules(manifests):
    [group] = spec_of(manifests, "PrometheusRule")["groups"]
    return group["rules"]


def queries(manifests):
    """Those of the rules, the dashboard and KEDA."""
    [config_map] = of_kind(manifests, "ConfigMap")
    panels = json.loads(config_map["data"]["sayline.json"])["panels"]
    targets = [target for panel in panels for target in panel["targets"]]
    return [
        *(each["expr"].replace("$__rate_interval", "1m") for each in rules(manifests) + targets),
        *(
            trigger["metadata"]["query"]
            for each in of_kind(manifests, "ScaledObject")
            for trigger in each["spec"]["triggers"]
            if trigger["type"] == "prometheus"
        ),
    ]


def scraped_metrics(manifests):
    """The metrics that they name, less those that a rule records. Each has a `job` selector."""
    named = {name for each in queries(manifests) for name in re.findall(r"([\w:]+)\{job", each)}
    return named - {each.get("record") for each in rules(manifests)}

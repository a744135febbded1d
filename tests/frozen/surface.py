"""What Sayline offers to its users, one line for each thing.

`python -m tests.frozen.surface` prints the lines. For a release, add to `v1/surface.txt` those that
the manual documents.
"""

import inspect
import re
from dataclasses import fields
from enum import Enum
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import yaml
from typer.main import get_command

from deploy.broker.launcher import HOST, free_ports
from sayline import formats, models
from sayline.cli.app import app
from sayline.cli.cluster import ClusterOptions
from sayline.worker.handlers import default_topics
from sayline.worker.monitoring import Metrics, WorkerStatus, serving_endpoints
from sayline_schemas import messages
from sayline_training.cli import app as training_app
from tests.support import ROOT, get

# The manual's calls: how many arguments go by position, the keywords, and the result's attributes.
CALLS = {
    "sayline:Generator.load": (1, "templates", ""),
    "sayline:Generator.generate": (1, "seed", "text speech"),
    "sayline:Generator.alternatives": (1, "", "text"),
    "sayline:Punctuator.load": (1, "repunctuate spellings", ""),
    "sayline:Punctuator.punctuate": (1, "", "text columns"),
    "sayline:Punctuator.punctuate_all": (1, "", "text"),
    "sayline:Stream": (1, "lookahead", ""),
    "sayline:Stream.feed": (1, "speaker pause", "text speaker"),
    "sayline:Stream.preview": (1, "", "text"),
    "sayline:Stream.flush": (0, "", "text"),
    "sayline:Translator.load": (1, "", ""),
    "sayline:Translator.translate": (1, "", "text sentences source_text unplaced"),
    "sayline.formats:read": (2, "", ""),
    "sayline.formats:write": (2, "", ""),
    "sayline.formats:network_of": (1, "", ""),
    "sayline.formats:best_paths": (2, "", ""),
}


TYPES = ["sayline:InputError", "sayline_schemas.networks:Column"]
MESSAGES = [
    messages.ActRequest,
    messages.Response,
    messages.NetworkRequest,
    messages.PunctuatedNetwork,
    messages.Translation,
]
KAFKA_OPTIONS = {field.name for field in fields(ClusterOptions)}
ROUTES = ["/healthz", "/readyz", "/metrics"]


def surface():
    return sorted({*library(), *message_fields(), *commands(), *names(), *pages(), *chart_values()})


def library():
    """Raises TypeError if a documented call no longer fits its function."""
    yield from (f"python {path}" for path in TYPES if resolve_name(path))
    for path, (count, keywords, attributes) in CALLS.items():
        signature = inspect.signature(resolve_name(path))
        arguments = [None] * (count + ("self" in signature.parameters))
        signature.bind(*arguments)
        signature.bind(*arguments, **dict.fromkeys(keywords.split()))
        yield f"python {path} takes {count} by position"
        yield from (f"python {path} takes {keyword}=" for keyword in keywords.split())
        offered = {
            name
            for result in types_in(signature.return_annotation)
            for name in (*dir(result), *getattr(result, "__dataclass_fields__", ()))
        }
        yield from (f"python {path} gives {name}" for name in attributes.split() if name in offered)


def message_fields(kinds=MESSAGES):
    for kind in kinds:
        name, its = f"message {kind.__name__}", kind.__pydantic_fields__
        yield requires(name, sorted(field for field in its if its[field].is_required()))
        for field, about in its.items():
            yield f"{name} has {field}"
            parts = types_in(about.annotation)
            yield from message_fields(p for p in parts if hasattr(p, "__pydantic_fields__"))


def commands():
    yield from command_lines("sayline", get_command(app))
    yield from command_lines("sayline-train", get_command(training_app))


def command_lines(path, command):
    name = f"command {path}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    labels = {each.name: f"argument {number}" for number, each in enumerate(arguments, 1)}
    labelled = [(labels.get(each.name) or each.opts[0], each) for each in command.params]
    yield requires(name, sorted(label for label, each in labelled if each.required))
    on_kafka = {each.name for each in command.params} >= KAFKA_OPTIONS
    if on_kafka:
        yield f"{name} is a Kafka command"
    for label, each in labelled:
        owner = "every Kafka command" if on_kafka and each.name in KAFKA_OPTIONS else name
        yield from (f"{owner} takes {flag}" for flag in (label, *each.secondary_opts))
        for kind in types_in(each.type_descriptor.annotation):
            if issubclass(kind, Enum):
                yield from (f"{owner} takes {label}={choice.value}" for choice in kind)
        if each.envvar:
            yield f"{owner} reads {each.envvar}"
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(f"{path} {word}", inner)


def names():
    yield from (f"topic {topic}" for topic in default_topics())
    yield from (f"format --from {name}" for name, each in formats.FORMATS.items() if each.reader)
    yield from (f"format --to {name}" for name, each in formats.FORMATS.items() if each.writer)
    for manifest in Path(models.__file__).parent.glob("*/manifest.json"):
        yield f"model {manifest.parent.name}"


def pages():
    [port], status = free_ports(1), WorkerStatus()
    with serving_endpoints(HOST, port, status, Metrics(status)):
        answers = {route: get(port, route) for route in ROUTES}
    yield from (f"http GET {route}" for route, (status, _) in answers.items() if status != 404)
    for name, kind in re.findall(r"^# TYPE (sayline_\w+) (\w+)", answers["/metrics"][1], re.M):
        if not name.endswith("_created"):
            yield f"metric {name} is a {kind}"


def chart_values():
    values = yaml.safe_load((ROOT / "deploy/helm/sayline/values.yaml").read_bytes())
    return (f"chart {key}" for key in keys_in(values))


def keys_in(values):
    for key, value in values.items():
        inner = list(keys_in(value)) if isinstance(value, dict) else []
        yield from [f"{key}.{each}" for each in inner] or [key]


def requires(name, required):
    return f"{name} requires {', '.join(required) or 'nothing'}"


def types_in(annotation):
    """`list[Sentence] | None` holds `Sentence`."""
    if isinstance(annotation, type) and not get_args(annotation):
        yield annotation
    for each in get_args(annotation):
        yield from types_in(each)


if __name__ == "__main__":
    print(*surface(), sep="\n")

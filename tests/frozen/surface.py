"""The public surface, a promise a line. For a release: `python -m tests.frozen.surface`."""

import inspect
import re
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import get_args

import yaml
from typer.main import get_command

import sayline
from deploy.broker.launcher import HOST, free_ports
from sayline import formats, models
from sayline.cli.app import app
from sayline.worker.handlers import default_topics
from sayline.worker.monitoring import Metrics, Vitals, serving_endpoints
from sayline_schemas import messages, streams
from sayline_training.cli import app as training_app
from tests.support import ROOT, get

CALLABLES = {
    "sayline": """
        Generator.load Generator.generate Generator.alternatives
        Punctuator.load Punctuator.punctuate Punctuator.punctuate_all
        Stream Stream.feed Stream.preview Stream.flush
        Translator.load Translator.translate
    """,
    "sayline.formats": " ".join(formats.__all__),
    "sayline_schemas.codec": "decode encode",
}
MESSAGES = [
    messages.ActRequest,
    messages.Response,
    messages.NetworkRequest,
    messages.PunctuatedNetwork,
    messages.Translation,
    streams.StreamState,
]
ROUTES = ["/healthz", "/readyz", "/metrics"]


def surface():
    return sorted({*library(), *message_fields(), *commands(), *names(), *pages(), *chart_values()})


def library():
    yield from (f"python sayline.{name}" for name in sayline.__all__ if getattr(sayline, name))
    for module, paths in CALLABLES.items():
        for path in paths.split():
            owner, _, method = path.partition(".")
            found = getattr(import_module(module), owner)
            signature = inspect.signature(getattr(found, method) if method else found)
            yield from calling(f"python {module}.{path}", signature)


def calling(name, signature):
    """A new parameter keeps these true if it has a default and comes last."""
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    yield requires(name, (each.name for each in parameters if each.default is each.empty))
    for place, each in enumerate(parameters):
        yield f"{name} takes {each.name}"
        if each.kind != each.KEYWORD_ONLY:
            yield f"{name} takes {each.name} at {place}"
    for result in types_in(signature.return_annotation):
        if is_dataclass(result) and result.__module__.startswith("sayline."):
            yield from (f"{name} gives {field.name}" for field in fields(result))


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
    labels = {each.name: f"argument {place}" for place, each in enumerate(arguments, 1)}
    labelled = [(labels.get(each.name) or each.opts[0], each) for each in command.params]
    yield requires(name, sorted(label for label, each in labelled if each.required))
    for label, each in labelled:
        yield from (f"{name} takes {flag}" for flag in (label, *each.secondary_opts))
        for kind in types_in(each.type_descriptor.annotation):
            if issubclass(kind, Enum):
                yield from (f"{name} takes {label}={choice.value}" for choice in kind)
        if each.envvar:
            yield f"{name} reads {each.envvar}"
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(f"{path} {word}", inner)


def names():
    yield from (f"topic {topic}" for topic in default_topics())
    yield from (f"format --from {name}" for name, each in formats.FORMATS.items() if each.reader)
    yield from (f"format --to {name}" for name, each in formats.FORMATS.items() if each.writer)
    for manifest in Path(models.__file__).parent.glob("*/manifest.json"):
        yield f"model {manifest.parent.name}"


def pages():
    [port], vitals = free_ports(1), Vitals()
    with serving_endpoints(HOST, port, vitals, Metrics(vitals)):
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

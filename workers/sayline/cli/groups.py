"""Groups of options that several commands take, declared once as a dataclass."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and call the command with the whole."""
    own = signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

    @wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{each.name: values.pop(each.name) for each in fields(group)})
        command(**values)

    flat = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for p in own
        for each in (signature(p.annotation).parameters.values() if p.name in groups else [p])
    ]
    vars(regrouped)["__signature__"] = signature(command).replace(parameters=flat)
    regrouped.__annotations__ = {each.name: each.annotation for each in flat}
    return regrouped

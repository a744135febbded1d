"""Rasa's NLG protocol: a response's name, arguments and slots become a dialogue act.

The act is the first of these that applies:

1. The argument `act`, which a custom action passes to `dispatcher.utter_message`.
2. The response's line in the `--rasa` file, with arguments and slots filled in.
3. `request(SLOT)` for `utter_ask_SLOT`, which is how Rasa's forms ask.
4. `NAME(argument=value;...)` for `utter_NAME`.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sayline.files import read_lines
from sayline.formats.reading import located
from sayline.server.messages import LONE_SESSION
from sayline_schemas.acts import Act, parse_acts
from sayline_schemas.errors import InputError, describe

Acts = Mapping[str, tuple[Act, ...]]
"""The act of each response, by the response's name. With no act, a response says nothing."""

_BLANK = re.compile(r"\{([^{}]+)\}")
# Rasa's SDK sends these with every message, beside the action's own arguments.
_NOT_FACTS = frozenset(
    {"text", "image", "attachment", "buttons", "elements", "custom", "template", "domain"}
)


class RasaEvent(BaseModel):
    event: str


class RasaLoop(BaseModel):
    name: str | None = None


class RasaTracker(BaseModel):
    """What Sayline reads of a conversation. `active_loop` is the form that is being filled."""

    sender_id: str | None = None
    slots: dict[str, Any] = {}
    events: list[RasaEvent] | None = None
    active_loop: RasaLoop | None = None


class RasaRequest(BaseModel):
    """Rasa asks for the text of the `response` with this name."""

    response: str
    arguments: dict[str, Any] = {}
    tracker: RasaTracker = RasaTracker()


class RasaResponse(BaseModel):
    """The text for Rasa to send. It is empty if the response says nothing."""

    text: str


def read_acts(path: Path) -> Acts:
    """Read a TOML file with lines such as `utter_offer = "offer(port={port})"`."""
    try:
        table = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    acts = {}
    for name, notation in table.items():
        with located(path, name):
            if not isinstance(notation, str):
                raise InputError('give an act in quotes, such as "inform(food={cuisine})"')
            acts[name] = parse_acts(notation) if notation else ()
            values = (item.value or "" for act in acts[name] for item in act.items)
            if any(_BLANK.search(value) and not _BLANK.fullmatch(value) for value in values):
                raise InputError("a {name} must be an item's whole value")
    return acts


def act_request_of(body: bytes, acts: Acts) -> dict[str, Any] | None:
    """Return the `dialogue.acts` message for Rasa's request, or None if there is nothing to say.

    The turn is the number of the bot's messages so far, so a repeated act gets its next wording.
    """
    try:
        request = RasaRequest.model_validate_json(body)
    except ValidationError as error:
        raise InputError(f"not Rasa's NLG request: {describe(error)}") from None
    if not (act := request.arguments.get("act") or _act_of(request, acts)):
        return None
    return {
        "session": request.tracker.sender_id or LONE_SESSION,
        "turn": sum(each.event == "bot" for each in request.tracker.events or ()),
        "act": act,
        "domain": request.arguments.get("domain"),
    }


def _act_of(request: RasaRequest, acts: Acts) -> list[dict[str, Any]]:
    """Return the act as JSON. Values never pass through the notation, so they stay values."""
    arguments = {name: value for name, value in request.arguments.items() if name not in _NOT_FACTS}
    if request.response in acts:
        values = request.tracker.slots | arguments  # even a null argument hides an older slot
        return [_filled(act, values, request.response) for act in acts[request.response]]
    name = request.response.removeprefix("utter_")
    if name.startswith("ask_"):
        form = request.tracker.active_loop and request.tracker.active_loop.name
        slot = name.removeprefix("ask_").removeprefix(f"{form}_" if form else "")
        return [{"type": "request", "items": [{"slot": slot}]}]
    _check_lists(arguments.values(), request.response)
    items = [item for slot, value in arguments.items() for item in _items(slot, "=", value)]
    return [{"type": name, "items": items}]


def _filled(act: Act, values: Mapping[str, Any], response: str) -> dict[str, Any]:
    """Fill in each item whose value is a `{name}`, and leave out those whose slot is not set."""
    items: list[dict[str, Any]] = []
    used = []
    for item in act.items:
        if not (blank := _BLANK.fullmatch(item.value or "")):
            items.append(item.model_dump(exclude_defaults=True))
        elif blank[1] in values:
            items += _items(item.slot, item.op, values[blank[1]])
            used.append(values[blank[1]])
        else:
            raise InputError(f"{response}: its act has {item.value}, which is no slot or argument")
    _check_lists(used, response)
    return {"type": act.type, "items": items}


def _check_lists(values: Iterable[object], response: str) -> None:
    """Refuse two lists in one act. One venue's name could be said with another's food."""
    if sum(isinstance(value, list) and len(value) > 1 for value in values) > 1:
        raise InputError(
            f"{response}: an act cannot tell which values of two lists belong together; "
            "send a response for each"
        )


def _items(slot: str, op: str, value: object) -> list[dict[str, Any]]:
    """Return an item for a value, or one for each in a list."""
    values = value if isinstance(value, list) else [value]
    return [{"slot": slot, "op": op, "value": each} for each in values if each not in (None, "")]

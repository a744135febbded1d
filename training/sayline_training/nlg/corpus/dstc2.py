"""What the system said in a call of the second Dialog State Tracking Challenge."""

from pydantic import AliasPath, BaseModel, Field

from sayline_schemas.acts import Act, Item, Value


class _Act(BaseModel):
    act: str
    slots: list[tuple[str, Value]]


class _Turn(BaseModel):
    acts: list[_Act] = Field(validation_alias=AliasPath("output", "dialog-acts"))
    text: str = Field("", validation_alias=AliasPath("output", "transcript"))


class _Log(BaseModel):
    turns: list[_Turn]


def system_turns(log: object) -> list[tuple[tuple[Act, ...], str]]:
    """The acts and the text of each turn in which the system spoke."""
    turns = _Log.model_validate(log).turns
    return [(tuple(map(_act, turn.acts)), turn.text) for turn in turns if turn.acts and turn.text]


def _act(logged: _Act) -> Act:
    items = (
        Item(slot=value) if slot == "slot" else Item(slot=slot, value=value)
        for slot, value in logged.slots
    )
    return Act(type=logged.act, items=tuple(items))

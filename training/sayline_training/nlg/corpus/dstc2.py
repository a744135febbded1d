"""What the system said in a call of the second Dialog State Tracking Challenge."""

from typing import Annotated

from pydantic import AliasPath, BaseModel, BeforeValidator, Field

from sayline_schemas.act_rows import from_dstc2
from sayline_schemas.acts import Act


class _Turn(BaseModel):
    acts: Annotated[tuple[Act, ...], BeforeValidator(from_dstc2)] = Field(
        validation_alias=AliasPath("output", "dialog-acts")
    )
    text: str = Field("", validation_alias=AliasPath("output", "transcript"))


class _Log(BaseModel):
    turns: list[_Turn]


def system_turns(log: object) -> list[tuple[tuple[Act, ...], str]]:
    """The acts and the text of each turn in which the system spoke."""
    turns = _Log.model_validate(log).turns
    return [(turn.acts, turn.text) for turn in turns if turn.acts and turn.text]

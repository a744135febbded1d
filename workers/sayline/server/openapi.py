"""The OpenAPI schema, generated from the message classes.

The routes leave decoding to the processor, so FastAPI cannot see what they take. They say it here.
"""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from sayline.server.messages import JSON, Refusal
from sayline.server.rasa import RasaRequest
from sayline_schemas.messages import ActRequest, NetworkRequest, PunctuatedNetwork

JSON_LINES = "application/x-ndjson"

_REQUESTS: tuple[type[BaseModel], ...] = (ActRequest, NetworkRequest, RasaRequest)
_OPTIONAL = ("session", "turn")
_REFERENCE = "#/components/schemas/{model}"


def documented(request: type[BaseModel], response: type[BaseModel]) -> dict[str, Any]:
    """Return the arguments that describe a route which takes one message and gives another."""
    body = {"schema": {"$ref": _REFERENCE.format(model=request.__name__)}}
    answered: dict[str, Any] = {"model": response, "description": "The answer."}
    if response is PunctuatedNetwork:
        answered["content"] = {JSON_LINES: {}}
    return {
        "responses": {200: answered, "4XX": {"model": Refusal, "description": "Refused."}},
        "openapi_extra": {"requestBody": {"required": True, "content": {JSON: body}}},
    }


def with_requests(document: dict[str, Any]) -> dict[str, Any]:
    """Add the requests' schemas and the bearer token to FastAPI's document, and return it."""
    classes = [(each, "validation") for each in _REQUESTS]
    _, found = models_json_schema(classes, ref_template=_REFERENCE)  # type: ignore[arg-type]
    schemas = found["$defs"]
    for schema in (schemas[each.__name__] for each in _REQUESTS):
        schema["required"] = [name for name in schema["required"] if name not in _OPTIONAL]
    document["components"]["schemas"] |= schemas
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]
    return document

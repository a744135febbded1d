"""The language layer of a live speech system: generation, punctuation and translation.

The public library is `__all__` here, in `sayline.formats` and in the modules of `sayline.agents`,
and what `sayline_schemas` names. For `Generator`, `Punctuator` and `Translator`, only `load`, `id`
and the methods in the manual are public, and the constructors are not. Every other module may
change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.client.local import LocalClient
    from sayline.client.remote import Client
    from sayline.nlg.generator import Generator
    from sayline.punctuation.punctuator import Punctuator
    from sayline.punctuation.stream import Stream
    from sayline.translation.translator import Translator
    from sayline.worker.processor import RefusedError

__all__ = [
    "Client",
    "Generator",
    "InputError",
    "LocalClient",
    "Punctuator",
    "RefusedError",
    "Stream",
    "Translator",
]

_MODULES = {
    "Client": "sayline.client.remote",
    "Generator": "sayline.nlg.generator",
    "LocalClient": "sayline.client.local",
    "Punctuator": "sayline.punctuation.punctuator",
    "RefusedError": "sayline.worker.processor",
    "Stream": "sayline.punctuation.stream",
    "Translator": "sayline.translation.translator",
}


def __getattr__(name: str) -> object:
    """Import a class on first use, so that commands which need none start quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)

from types import SimpleNamespace

import pytest

from sayline.server.models import Models
from sayline.worker.handlers import TranslationHandler
from sayline.worker.settings import HandlerSettings
from tests.server.servers import serving


@pytest.fixture(scope="session")
def models():
    nlg, punctuation = HandlerSettings(("restaurant",)), HandlerSettings(("english",))
    return Models.load({"nlg": nlg, "punctuation": punctuation})


@pytest.fixture(scope="session")
def server(models):
    with serving(models) as caller:
        yield caller


@pytest.fixture
def shouting():
    """A translation handler whose translator writes a sentence in capitals."""

    def translate(network):
        return SimpleNamespace(text=network.text.upper(), source_text=network.text, unplaced=())

    return TranslationHandler(SimpleNamespace(id="shouting@1", translate=translate))

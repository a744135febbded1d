import pytest

from sayline import Punctuator


@pytest.fixture(scope="session", params=["english", "english-ngram"])
def shipped(request):
    """Each shipped model in turn."""
    return Punctuator.load(request.param)

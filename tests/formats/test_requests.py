import pytest

from sayline.formats.requests import network_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import MAX_COLUMNS, MAX_WORD_LENGTH


@pytest.mark.parametrize(
    ("speech", "arcs"),
    [
        ({"text": " oh\tyes "}, [(("oh", 1),), (("yes", 1),)]),
        ({"nbest": [{"text": "yes"}]}, [(("yes", 1),)]),
        ({"columns": [{"arcs": [["<s>", 0.4]]}]}, [(("<s>", 0.4),)]),
        ({"nbest": []}, []),
    ],
)
def test_text_lists_and_columns_all_give_a_network(speech, arcs):
    assert [column.arcs for column in network_of(NetworkRequest(session="s", **speech))] == arcs


@pytest.mark.parametrize(
    "text", ["a " * (MAX_COLUMNS + 1), "a" * (MAX_WORD_LENGTH + 1)], ids=["words", "letters"]
)
def test_text_past_the_limits_of_a_network_is_refused(text):
    with pytest.raises(InputError, match="of over"):
        network_of(NetworkRequest(session="s", text=text))

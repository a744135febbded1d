"""The requests have the shape that `nlg_request_format` gives them in Rasa 3.6."""

import json
from dataclasses import replace

import pytest

from sayline.server.rasa import act_request_of, read_acts
from sayline_schemas.acts import format_acts
from sayline_schemas.errors import InputError
from sayline_schemas.turns import read_turn
from tests.server.servers import serving

ACTS = """
utter_offer = "inform(name={venue};food={cuisine};area=north)|request(time)"
utter_restart = ""
"""
FROM_THE_SDK = {"text": None, "buttons": [], "elements": [], "custom": {}, "template": None}


def asking(response, arguments=None, **tracker):
    state = {"sender_id": "ann", "slots": {}, "events": [], "active_loop": {}, "paused": False}
    return {
        "response": response,
        "id": None,
        "arguments": FROM_THE_SDK | arguments if arguments else {},
        "tracker": state | tracker,
        "channel": {"name": "collector"},
    }


@pytest.fixture
def acts(tmp_path):
    (path := tmp_path / "acts.toml").write_text(ACTS)
    return read_acts(path)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (asking("utter_goodbye", slots={"name": "Ann"}), "goodbye()"),
        (asking("utter_ask_area"), "request(area)"),
        (asking("utter_ask_my_form_area", active_loop={"name": "my_form"}), "request(area)"),
        (asking("utter_confirm", {"people": 0, "kids": False}), "confirm(people=0;kids=no)"),
        (asking("utter_select", {"food": ["thai", "greek"]}), "select(food=thai;food=greek)"),
        (asking("utter_offer", {"act": "reqmore()"}), "reqmore()"),
        (
            asking("utter_offer", slots={"venue": "Zuni", "cuisine": None, "pin": "1234"}),
            "inform(name=Zuni;area=north)|request(time)",
        ),
        (
            asking("utter_offer", {"venue": "Zuni", "cuisine": None}, slots={"cuisine": "thai"}),
            "inform(name=Zuni;area=north)|request(time)",
        ),
        (
            asking("utter_offer", {"cuisine": "thai"}, slots={"venue": "a)|b(", "cuisine": "x"}),
            'inform(name="a)|b(";food=thai;area=north)|request(time)',
        ),
    ],
)
def test_a_response_becomes_an_act(acts, request_, expected):
    fields = act_request_of(json.dumps(request_).encode(), acts)
    assert format_acts(read_turn(fields["act"])) == expected


@pytest.mark.parametrize("response", ["utter_offer", "utter_inform"])
def test_two_lists_in_one_act_are_refused(acts, response):
    request = asking(response, {"venue": ["Zuni", "Kokkari"], "cuisine": ["thai", "greek"]})
    with pytest.raises(InputError, match="two lists"):
        act_request_of(json.dumps(request).encode(), acts)


def test_rasa_gets_the_text_that_a_worker_gives_for_that_turn(models, acts):
    events = [{"event": "bot", "text": "Hello."}, {"event": "user"}, {"event": "bot"}]
    with serving(replace(models, rasa_acts=acts)) as server:
        turn = {"session": "ann", "turn": 2, "act": "request(area)"}
        text = server.post("/v1/generate", turn).json["text"]
        assert server.post("/rasa", asking("utter_ask_area", events=events)).json == {"text": text}
        assert server.post("/rasa", asking("utter_restart")).json == {"text": ""}
        misnamed = server.post("/rasa", asking("utter_offer", slots={"venue": "Zuni"}))
        assert "{cuisine}, which is no slot or argument" in misnamed.json["error"]["message"]
        assert server.post("/rasa", {"act": "goodbye()"}).refusal == (400, "invalid")
        assert server.post("/rasa", asking("utter_a", {"domain": "x"})).status == 422


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("utter_a: b", "not valid TOML"),
        ("utter_a = 1", "utter_a: give an act in quotes"),
        ('utter_a = "inform("', "utter_a: not a dialogue act"),
        ('utter_a = "inform(time={hour} sharp)"', "whole value"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, line, complaint):
    (path := tmp_path / "acts.toml").write_text(line)
    with pytest.raises(InputError, match=complaint):
        read_acts(path)

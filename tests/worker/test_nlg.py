import json
from itertools import pairwise

import pytest

from sayline.nlg.generator import Generator
from sayline.worker.handlers import NlgHandler, seed_of
from sayline.worker.processor import Streams
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import Record
from sayline_schemas.acts import parse_acts
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest
from tests.replays import topics_after

ACT = "inform(name='Blue Door';food=thai)"


def answer(**fields):
    value = json.dumps({"session": "call", "turn": 3, "act": ACT, "meta": {"n": 1}} | fields)
    topics = topics_after([Record("dialogue.acts", None, value.encode())])
    [response] = topics["dialogue.responses"]
    return unpack(response.value)


def speaker_of(domain):
    return Generator(f"{domain}@1")


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_answer_is_the_generators_for_that_seed(seed):
    generator = Generator.load("restaurant")
    utterance = generator.generate(ACT, seed=seed)
    assert answer(seed=seed) == {
        "v": 1,
        "session": "call",
        "turn": 3,
        "meta": {"n": 1},
        "source": utterance.source,
        "model": generator.id,
        "text": utterance.text,
        "speech": utterance.speech,
        "ssml": utterance.ssml,
        "spans": [span._asdict() for span in utterance.spans],
    }


def test_a_response_spells_a_phone_number_for_the_synthesiser_and_says_where_it_is():
    response = answer(act="inform(name='A&B';phone=01223)")
    values = {
        span["slot"]: response["text"][span["start"] : span["end"]] for span in response["spans"]
    }
    assert values == {"name": "A&B", "phone": "01223"}
    assert "0 1 2 2 3" in response["speech"]
    assert "A&amp;B" in response["ssml"]


def test_the_same_act_on_consecutive_turns_is_worded_differently():
    for session in ("call", "call-17"):
        said = [answer(session=session, turn=turn)["text"] for turn in range(7)]
        assert all(one != other for one, other in pairwise(said))


def test_the_default_seed_never_changes_since_the_wording_rests_on_it():
    assert seed_of(ActRequest(session="call-17", turn=3, act=ACT)) == 2279469059


def test_the_domain_picks_the_model_and_none_means_the_first():
    handler = NlgHandler([speaker_of("hotel"), speaker_of("tv")])
    requests = [ActRequest(session="s", turn=0, act=ACT, domain=d) for d in ("tv", None, "hotel")]
    assert [each.model for [each] in handler.answer(requests, Streams(None))] == [
        "tv@1",
        "hotel@1",
        "hotel@1",
    ]


def test_two_models_of_one_domain_are_refused():
    with pytest.raises(InputError, match="share a domain"):
        NlgHandler([speaker_of("tv"), speaker_of("tv")])


@pytest.mark.parametrize(
    ("fault", "code", "complaint"),
    [
        ({"domain": "zoo"}, "unknown_domain", "only restaurant"),
        ({"act": "inform(name"}, "invalid", "not a dialogue act"),
        ({"v": 2}, "invalid", "upgrade"),
    ],
)
def test_a_failing_act_gets_an_error_in_place_of_text(fault, code, complaint):
    response = answer(**fault)
    error = response.pop("error")
    assert response == {"v": 1, "session": "call", "turn": 3, "meta": {"n": 1}}
    assert error["code"] == code
    assert complaint in error["message"]


def test_each_domain_gets_its_own_model_and_templates(tmp_path):
    files = (tmp_path / "restaurant.json", tmp_path / "hotel.json")
    for file in files:
        file.write_text(json.dumps({"hello()": f"Welcome to the {file.stem}"}))
    handler = NlgHandler.load(HandlerSettings(("restaurant", "hotel"), templates=files))
    requests = [ActRequest(session="s", turn=0, act="hello()", domain=d) for d in ("hotel", None)]
    assert [(r.model.split("@")[0], r.text) for [r] in handler.answer(requests, Streams(None))] == [
        ("hotel", "Welcome to the hotel."),
        ("restaurant", "Welcome to the restaurant."),
    ]
    with pytest.raises(InputError, match="one templates file for all"):
        NlgHandler.load(HandlerSettings(("restaurant",), templates=files))


@pytest.mark.parametrize(("size", "cached"), [(10, 1), (1_000, 0)])
def test_a_repeated_turn_is_cached_only_if_it_is_short(size, cached):
    generator = speaker_of("shop")
    handler, act = NlgHandler([generator]), f"inform(code={'A' * size})"
    requests = [ActRequest(session="call", turn=turn, act=act) for turn in range(2)]
    texts = [response.text for [response] in handler.answer(requests, Streams(None))]
    assert texts == [generator.generate(act).text] * 2
    assert handler._cached_choices.cache_info().currsize == cached
    assert (parse_acts(act) is parse_acts(act)) == bool(cached)

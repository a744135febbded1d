import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline import Generator
from sayline.nlg.corpus import read_rows
from sayline_schemas.acts import format_acts, parse_acts
from sayline_schemas.codec import decode, pack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest
from sayline_schemas.turns import read_turn
from tests.support import run


def unified(intent, slot, **more):
    return {"intent": intent, "domain": "restaurant", "slot": slot, **more}


def action(act, slot, *values):
    return {"act": act, "slot": slot, "values": list(values), "canonical_values": list(values)}


NOTATION = "inform(name=Café Zoë;food=thai)|request(area)"
DSTC2 = [
    {"act": "inform", "slots": [["name", "Café Zoë"], ["food", "thai"]]},
    {"act": "request", "slots": [["slot", "area"]]},
]
UNIFIED = {
    "binary": [unified("request", "area")],
    "categorical": [unified("inform", "food", value="thai")],
    "non-categorical": [unified("inform", "name", value="Café Zoë", start=0, end=8)],
}
FLAT = [
    ["inform", "Restaurant", "name", "Café Zoë"],
    ["request", "restaurant", "area", "?"],
    ["inform", "restaurant", "food", "thai"],
]
SGD = [
    action("inform", "name", "Café Zoë"),
    action("inform", "food", "thai"),
    action("request", "area"),
]
FORMS = [
    DSTC2,
    {"dialog-acts": DSTC2, "transcript": ""},
    UNIFIED,
    {"dialogue_acts": UNIFIED, "speaker": "system"},
    FLAT,
    SGD,
    {"frames": [{"service": "Restaurants_1", "slots": [], "actions": SGD}]},
]


@pytest.mark.parametrize("turn", FORMS)
def test_every_form_is_read_alone_in_a_message_and_in_a_corpus(turn, tmp_path):
    expected = parse_acts(NOTATION)
    assert read_turn(turn) == read_turn(json.dumps(turn, indent=1)) == expected
    assert decode(ActRequest, pack({"session": "s", "turn": 0, "act": turn})).act == expected
    (corpus := tmp_path / "corpus.jsonl").write_text(json.dumps({"act": turn, "text": "Hello."}))
    assert [row.acts for row in read_rows(corpus)] == [expected]


def test_every_form_is_said_alike_by_the_library_and_the_command():
    generator = Generator.load("restaurant")
    text = generator.generate(NOTATION).text
    assert {generator.generate(turn).text for turn in FORMS} == {text}
    done = run("sayline", "generate", stdin="\r\n".join(map(json.dumps, FORMS)))
    assert done.stdout.splitlines() == [text] * len(FORMS)


@pytest.mark.parametrize(
    ("turn", "notation"),
    [
        ([action("REQUEST", "day", "mon", "tue")], "REQUEST(day)|select(day=mon;day=tue)"),
        ([action("OFFER", "name", "A", "B")], "OFFER(name=A;name=B)"),
        ([action("REQ_MORE", ""), {"act": "GOODBYE"}], "REQ_MORE()|GOODBYE()"),
        (
            [["inform", "hotel", "stars", 4], ["bye", "general", "none", "none"]],
            "inform(stars=4)|bye()",
        ),
        ([["request", "hotel", "area", "none"]], "request(area)"),
        ([unified("inform", "phone", value="none")], 'inform(phone="none")'),
        ({"act": "canthelp.exception", "slots": [["name", "A"]]}, "canthelp.exception(name=A)"),
        ('inform(name=none,name!="x y",food=thai)', "inform(name=none;name!=x y;food=thai)"),
    ],
)
def test_each_format_keeps_its_own_meaning(turn, notation):
    assert format_acts(read_turn(turn)) == notation


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ([], "the turn is empty"),
        ({"binary": []}, "the turn is empty"),
        ({"binary": "secret"}, "must be a list"),
        ('[["inform", "secret', "not valid JSON: Unterminated string starting at column 13"),
        ('[["inform", "hotel", "stars", NaN]]', "not valid JSON"),
        ("[" * 5_000, "not valid JSON"),
        ("[" * 10_001, "longer than 10000"),
        ([["bye", "", "", ""]] * 1_025, "more than 1024 rows"),
        ([["inform", "food", "secret"]], r"\[0\]\[3\]: Field required"),
        ([["inform", "hotel", "parking", "none"]], "row 1 has no value"),
        ([action("INFORM", "", "secret")], "row 1 has a value but no slot"),
        ([["inform", "hotel", "area", "a"], ["inform", "taxi", "type", "b"]], "several domains"),
        ({"frames": [{"actions": SGD}] * 2}, "several frames"),
        ([action("OFFER", "name", "A", "B"), action("OFFER", "food", "secret")], "which value is"),
        ([action("OFFER", "id", "1", "2"), action("OFFER", "time", "3", "4")], "which value is"),
        ([*DSTC2, *SGD], r"\[2\].slot: Extra inputs"),
        ([{"act": "inform", "slot": "food", "value": "secret"}], "value: Extra inputs"),
        ([{"type": "inform", "slots": [["food", "secret"]]}], "not a known form"),
        ({"Hotel-Inform": [["Area", "secret"]]}, "not a known form"),
        (7, "not a dialogue act"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(turn, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_turn(turn)
    assert "secret" not in str(refusal.value)


KEYS = "type items act slots slot values value intent domain actions frames binary dialogue_acts"
leaves = st.sampled_from([None, True, 3, "", " ", "?", "none", "slot", "request", "a", "\ud800"])
anything = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=12,
)


@st.composite
def damaged(draw, value):
    """The value, with one part of it replaced by anything."""
    if not (value and isinstance(value, list | dict) and draw(st.integers(0, 5))):
        return draw(anything)
    copy = value.copy()
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[place] = draw(damaged(value[place]))
    return copy


@settings(max_examples=400)
@given(st.sampled_from(FORMS).flatmap(damaged))
def test_a_damaged_turn_is_read_or_refused_cleanly(turn):
    for written in (turn, json.dumps(turn), json.dumps(turn, ensure_ascii=False)[:-1]):
        with contextlib.suppress(InputError):
            assert read_turn(written)

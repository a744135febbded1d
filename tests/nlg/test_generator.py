import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline import Generator, InputError, models
from sayline_schemas.acts import Act, Item

ACT = "inform(name='Blue Door';food=thai;pricerange=cheap)"


@pytest.fixture(scope="module")
def generator():
    return Generator.load("restaurant")


def test_every_wording_is_a_sentence_with_each_value_once(generator):
    for utterance in generator.alternatives(ACT):
        assert [utterance.text.count(v) for v in ("Blue Door", "thai", "cheap")] == [1, 1, 1]
        assert utterance.text[0].isupper()
        assert utterance.text.endswith(".")


@pytest.mark.parametrize("name", ["O'Reilly's", "Café Zoë", "a;b", "{x}", "007", "<food>", "eBay"])
def test_values_come_through_exactly(generator, name):
    for more in ("", ";unknown=1"):  # by the model, and by template
        assert name in generator.generate(f'inform(name="{name}";food=thai{more})').text


def test_seeds_pick_among_the_alternatives_and_zero_picks_the_best(generator):
    alternatives = generator.alternatives(ACT)
    assert generator.generate(ACT) == alternatives[0]
    assert {generator.generate(ACT, seed=seed) for seed in range(20)} == set(alternatives)


def test_the_result_does_not_depend_on_what_was_said_before(generator):
    generator.generate("inform(pricerange=high;food=greek;name=Other)")
    assert generator.alternatives(ACT) == Generator.load("restaurant").alternatives(ACT)


@pytest.mark.parametrize(
    ("name", "food"),
    [
        ("The Elm", "thai"),
        ("Elm", "indian"),
        ("Elm", "fast food"),
        ("Elm", "Tex-Mex!"),
        ("{0}", "}"),
    ],
)
def test_words_agree_with_a_value_whatever_values_came_before(generator, name, food):
    generator.alternatives("inform(name=Oak;food=greek)")
    act = f'inform(name="{name}";food="{food}")'
    assert generator.alternatives(act) == Generator.load("restaurant").alternatives(act)


def test_a_signature_seen_before_does_not_run_the_networks(generator, monkeypatch):
    generator.generate(ACT)
    monkeypatch.delattr("sayline.onnx_graph.Graph.__call__")
    assert "The Elm" in generator.generate("inform(pricerange=high;food=irish;name=The Elm)").text


@pytest.mark.parametrize(
    ("act", "unseen"),
    [
        ("apologise(name=A)", "the act type apologise"),
        ("inform(name=A;parking=yes)", "inform with 1 of parking"),
        ("inform(name=A;food!=thai)", "!="),
        ("inform(name=A;food=a;food=b;food=c)", "inform with 3 of food"),
        ("inform(name=No)", "inform with nothing to say of the name"),
        ("?request(food=thai)", "request with value"),
    ],
)
def test_what_training_has_not_seen_is_said_plainly(generator, act, unseen):
    assert [utterance.source for utterance in generator.alternatives(act)] == ["template"]
    assert generator.explain(act)[-1].unseen == unseen


def test_more_facts_than_any_row_has_are_said_in_few_natural_sentences(generator):
    items = "food=thai;area=soho;near=Elm Park;pricerange=cheap;kidsallowed=no;phone=0123;address=X"
    for said in generator.alternatives(f"inform(name=Opal;{items})"):
        assert set(said.origins) == {"networks"}
        assert len(said.spans) == 7
        assert said.text.count(".") <= 5


def test_only_the_unknown_slot_of_an_act_is_said_plainly(generator):
    said = generator.generate("inform(name=Opal;stars=4;food=thai)")
    assert said.origins == ("networks", "plain")
    assert said.text.endswith(". It has 4 stars.")


@pytest.mark.parametrize(
    ("act", "said", "unsaid"),
    [
        ("inform(name=Opal;allergens='none')", "none", "not know"),
        ("inform(name='None';food=thai)", "None", "no match"),
        ("inform(name=Opal;country='NO')", "NO", "no country"),
        ("inform(name=Opal;kidsallowed='no')", " not ", " no "),
        ('{"type": "inform", "items": [{"slot": "fee", "value": 12.50}]}', "12.50", "?"),
        ('{"type": "inform", "items": [{"slot": "fee", "value": null}]}', "not know", "?"),
    ],
)
def test_values_stay_what_they_are(generator, act, said, unsaid):
    text = generator.generate(act).text
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(
    ("model", "act", "never"),
    [
        ("hotel", "?reqmore()", "help your"),
        ("hotel", "inform_count(type=hotel;count=4;near=X;hasinternet=yes)", r"\bhas\b"),
        ("restaurant", "inform_no_match(food=basque;kidsallowed=yes)", "restaurants.*allows"),
        ("restaurant", "inform_no_match(area=X;goodformeal=lunch)", r"\. .*(X|lunch)"),
        ("restaurant", "inform(name=A;type=restaurant;food=thai)", "nice|great|good"),
        ("restaurant", "inform(name=A;price=9;phone=7)", "number (for A )?is 9"),
        ("laptop", "?compare(name=A;price=1;weight=2;name=B;price=3;weight=4)", "around|only|just"),
    ],
)
def test_the_corpus_slips_praise_and_hedges_are_not_served(model, act, never):
    assert [
        u.text for u in Generator.load(model).alternatives(act) if re.search(never, u.text)
    ] == []


def test_several_acts_are_said_in_order(generator):
    parts = [generator.generate(act).text for act in (ACT, "request(area)")]
    assert generator.generate(f"{ACT}|request(area)").text == " ".join(parts)


def test_a_request_for_two_slots_asks_for_each_in_turn(generator):
    parts = [generator.generate(f"request({slot})").text for slot in ("food", "area")]
    assert generator.generate("request(food;area)").text == " ".join(parts)


def test_a_bare_slot_is_no_question_in_a_type_that_says_what_is_unknown():
    text = Generator.load("tv").generate("inform_no_info(price)").text
    assert text == "I do not know the price."


names = st.sampled_from(["name", "food", "area", "count", "kidsallowed", "type", "Odd slot"])
values = st.sampled_from(["yes", "no", "dontcare", "none", "restaurant", "Qx1", "Qx2", "Qx3."])
items = st.builds(Item, slot=names) | st.builds(
    Item, slot=names, op=st.sampled_from(["=", "=", "!="]), value=values
)
types = ["inform", "inform_count", "inform_no_match", "inform_only_match", "?select", "?confirm"]
types += ["?request", "goodbye", "odd.exception"]
acts = st.builds(Act, type=st.sampled_from(types), items=st.lists(items, max_size=4))


@given(st.lists(acts, min_size=1, max_size=3))
def test_any_turn_gets_a_closed_text_with_every_value_as_often_as_given(generator, turn):
    given_values = [item.value for act in turn for item in act.items]
    for utterance in generator.alternatives(turn):
        assert utterance.text[-1] in ".?"
        for value in ("Qx1", "Qx2", "Qx3."):
            assert utterance.text.count(value) == given_values.count(value)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(Path(models.__file__).with_name("restaurant"), tmp_path / "copy")


def test_a_ban_in_the_domain_file_is_heeded(generator, copy):
    act = "inform(name=A;kidsallowed=no)"
    domain = json.loads((copy / "domain.json").read_text("utf-8"))
    domain["bans"]["kids"] = []
    (copy / "domain.json").write_text(json.dumps(domain), encoding="utf-8-sig")
    corrected = Generator.load(copy)
    assert any("kids" in utterance.text for utterance in generator.alternatives(act))
    assert all("children" in utterance.text for utterance in corrected.alternatives(act))
    assert corrected.id != generator.id


def test_a_phrase_taken_off_the_list_is_never_said(copy):
    lines = (copy / "phrases.tsv").read_text("utf-8").splitlines()
    kept = (line for line in lines if not line.startswith("kids\t"))
    (copy / "phrases.tsv").write_text("\r\n".join(kept), "utf-8")
    said = Generator.load(copy).alternatives("inform(name=A;kidsallowed=no)")
    assert all("children" in utterance.text for utterance in said)


def test_a_slip_in_the_domain_file_is_named(copy):
    (copy / "domain.json").write_text('{"slots": {"food": {"name": []}}}')
    with pytest.raises(InputError, match=r"domain.json: slots.food.name: Extra inputs"):
        Generator.load(copy)


def test_a_bare_slot_in_a_statement_is_asked_for_in_the_networks_words():
    said = Generator.load("restaurant").generate("inform(name=Zuni;pricerange=cheap;food)")
    assert said.origins == ("networks", "networks")
    assert said.text.endswith("?")

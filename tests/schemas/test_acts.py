import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline_schemas.acts import Act, Item, format_acts, parse_acts
from sayline_schemas.errors import InputError


def items(notation):
    (act,) = parse_acts(notation)
    return [(item.slot, item.op, item.value) for item in act.items]


@pytest.mark.parametrize(
    "notation",
    [
        "inform(name='Blue Door';food=thai)",
        'inform(name="Blue Door",food="thai")',
        "inform(name=Blue Door, food=thai)",
        "  inform ( name = 'Blue Door' ; food = thai ; ) ",
        "inform(name[Blue Door], food[thai])",
        " name[Blue Door],food [ thai ] ",
    ],
)
def test_quotes_separators_and_spaces_make_no_difference(notation):
    assert items(notation) == [("name", "=", "Blue Door"), ("food", "=", "thai")]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("'O'Reilly's'", "O'Reilly's"),
        ("O'Reilly's", "O'Reilly's"),
        ("'a;b'", "a;b"),
        ("'x, y=z'", "x, y=z"),
        ("Café Zoë (upstairs)", "Café Zoë (upstairs)"),
        ("007", "007"),
        ("1,000", "1,000"),
        ("12 High Street, Leeds", "12 High Street, Leeds"),
        (r"'it\'s'", "it's"),
    ],
)
def test_values_come_through_as_given(written, value):
    assert items(f"inform(name={written})") == [("name", "=", value)]
    assert items(f"inform(name={written};a=b)") == [("name", "=", value), ("a", "=", "b")]


def test_a_lone_word_after_a_comma_is_a_slot_unless_semicolons_separate_the_items():
    assert items("request(food!=thai,area)") == [("food", "!=", "thai"), ("area", "=", None)]
    assert items("inform(color=black,white;size=2)")[0] == ("color", "=", "black,white")


def test_bare_brackets_inform_and_empty_ones_ask():
    assert parse_acts("star rating[4; or (5) [new]]") == parse_acts(
        "inform(star rating='4; or (5) [new]')"
    )
    assert parse_acts("request(area[])|bye()") == parse_acts("request(area)|bye()")


def test_a_turn_may_hold_several_acts():
    acts = parse_acts("inform(food=thai) | ?request(area)&goodbye()")
    assert [act.type for act in acts] == ["inform", "?request", "goodbye"]


@pytest.mark.parametrize(
    ("notation", "cause"),
    [
        ("", "an act type and . at column 1"),
        ("hello there", "an act type"),
        ("inform(food=thai", "a value, then ; or . at column 13"),
        ("inform(name='Blue Door)", "closing quote"),
        ("inform(food=)", "the value is empty"),
        ("name[Blue Door, food[thai]", "a value, then ] at column 6"),
        ("inform(=thai)", "expected a slot"),
        ("inform() and more", "the end of the act"),
        ("a()" * 17, "more than 16 acts"),
        (f"a({'b;' * 65})", "at most 64"),
        (f"a(b={'c' * 1001})", "at most 1000"),
        (f"a(b={'c' * 10_000})", "longer than 10000"),
    ],
)
def test_a_malformed_act_is_refused_with_its_cause(notation, cause):
    with pytest.raises(InputError, match=cause):
        parse_acts(notation)


values = st.text("ab '\"\\;,=()|é\n", min_size=1, max_size=12).filter(str.strip)
slots = st.sampled_from(["food", "price range"])
an_item = st.builds(Item, slot=slots) | st.builds(
    Item, slot=slots, op=st.sampled_from(["=", "!="]), value=values
)
an_act = st.builds(Act, type=st.sampled_from(["inform", "?select"]), items=st.lists(an_item))


@given(st.lists(an_act, min_size=1, max_size=3).map(tuple))
def test_a_written_turn_reads_back(acts):
    assert parse_acts(format_acts(acts)) == acts


@given(st.text("ab '\"\\;,=!()[]|?", max_size=30))
def test_any_text_is_parsed_or_refused_cleanly(tail):
    with contextlib.suppress(InputError):
        assert parse_acts("a(" + tail)


@pytest.mark.parametrize("start", ["a(b", "a()", "a(b=c)", "a(b=c,d", "a(b='c',d", "a(b='c')"])
def test_a_long_run_of_spaces_is_refused_without_backtracking(start, monkeypatch):
    """At this length, a pattern that takes quadratic time would never finish."""
    monkeypatch.setattr("sayline_schemas.acts.MAX_NOTATION_LENGTH", 10**6)
    with pytest.raises(InputError, match="not a dialogue act"):
        parse_acts(start + " " * 300_000 + "!")

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.nlg.speech import Span, speech, ssml

SLOTS = st.sampled_from(["phone", "postcode", "ref", "time", "date", "price", "name"])
VALUES = st.text("0123456789+-:()#/._ xAZ<&") | st.text(st.characters(exclude_categories=()))


def sentence(slot, value, before="It is ", after="."):
    return before + value + after, [Span(slot, len(before), len(before + value))]


def said(slot, value, english=True):
    return speech(*sentence(slot, value), english).removeprefix("It is ").removesuffix(".")


@pytest.mark.parametrize(
    ("slot", "value", "expected"),
    [
        ("phone", "0123456", "0 1 2 3 4 5 6"),
        ("phone", "999", "9 9 9"),
        ("phone_number", "408-241-3801", "4 0 8, 2 4 1, 3 8 0 1"),
        ("hotelPhone", "(415) 555.0199", "4 1 5, 5 5 5, 0 1 9 9"),
        ("tel", "+44 20 7946 0958", "plus 4 4, 2 0, 7 9 4 6, 0 9 5 8"),
        ("tel", "+44 (0)20 7946", "plus 4 4, (0), 2 0, 7 9 4 6"),
        ("tel", "(+44) 20 7946", "plus 4 4, 2 0, 7 9 4 6"),
        ("phone", "555-0199 ext. 012", "5 5 5, 0 1 9 9, extension 0 1 2"),
        ("phone", "555-0199x12", "5 5 5, 0 1 9 9, extension 1 2"),
        ("phone", "555-0199 or 555-0100", "5 5 5, 0 1 9 9 or 5 5 5, 0 1 0 0"),
        ("phone", "555-0199 (24 hours)", "5 5 5, 0 1 9 9 (24 hours)"),
        ("phone", "030 / 123456", "0 3 0, 1 2 3 4 5 6"),
        ("phone", "020\N{NO-BREAK SPACE}555\N{EN DASH}01", "0 2 0, 5 5 5, 0 1"),
        ("reception", "01223 351880", "0 1 2 2 3, 3 5 1 8 8 0"),
        ("postcode", "cb2 1ab", "c b 2, 1 a b"),
        ("zip", "02134-1001", "0 2 1 3 4, 1 0 0 1"),
        ("postcode", "94108 or 94122", "9 4 1 0 8 or 9 4 1 2 2"),
        ("postcode", "C.B 2, 1 U.F", "C B, 2, 1, U F"),
        ("ref", "A1, B2 and C3", "A 1, B 2 and C 3"),
        ("ref", "AB12", "A B 1 2"),
        ("booking_reference", "XKCDQP", "X K C D Q P"),
        ("order_number", "#007-A/3", "# 0 0 7 dash A slash 3"),
        ("trainID", "TR1234", "T R 1 2 3 4"),
        ("case_id", "2024-03-05", "2 0 2 4 dash 0 3 dash 0 5"),
    ],
)
def test_phone_numbers_and_codes_are_spelled(slot, value, expected):
    assert said(slot, value) == expected


@pytest.mark.parametrize(
    ("slot", "value", "expected"),
    [
        ("date", "2024-03-01", "March 1st, 2024"),
        ("due", "2024-12-12", "December 12th, 2024"),
        ("when", "2024-02-29T10:30:00", "February 29th, 2024 at 10:30 am"),
        ("when", "2024-03-22T00:00Z", "March 22nd, 2024 at 12 am UTC"),
        ("time", "14:30", "2:30 pm"),
        ("leaveAt", "09:05", "9:05 am"),
        ("departs", "19:00:00", "7 pm"),
        ("arrival_time", "00:15", "12:15 am"),
        ("closes", "24:00", "midnight"),
        ("opening_hours", "12:00-17:30", "12 pm to 5:30 pm"),
    ],
)
def test_dates_and_times_are_said_as_people_say_them(slot, value, expected):
    assert said(slot, value) == expected


@pytest.mark.parametrize(
    ("slot", "value"),
    [
        ("price", "12.50"),
        ("phone_price", "199"),
        ("balance", "+1 000 000 000"),
        ("count", "1200"),
        ("number_stops", "12"),
        ("room_number", "101"),
        ("year", "2024"),
        ("rating", "4.5"),
        ("address", "1301 Southpoint Boulevard"),
        ("resolution", "1080p"),
        ("model", "M2 8GB"),
        ("phone", "Nokia 3310"),
        ("phone", "unknown"),
        ("paid", "120"),
        ("ref", "N/A"),
        ("confirmation", "within 24 hours"),
        ("confirmation", "YES"),
        ("dress_code", "FORMAL"),
        ("date", "2023-02-29"),
        ("date", "01-02-2024"),
        ("when", "2024-03-05T14:30+02:00"),
        ("duration", "01:30"),
        ("travel_time", "00:15"),
        ("score", "21:15"),
        ("verse", "13:16"),
        ("time", "12:30"),
        ("time", "7:30"),
        ("time", "25:00"),
        ("time", "14:30:15"),
        ("time", "0:34 am"),
    ],
)
def test_any_other_value_stays_as_it_is(slot, value):
    assert said(slot, value) == value


@pytest.mark.parametrize(("before", "after"), [("At ", " pm."), ("It takes ", "."), ("", " hours")])
def test_a_time_that_its_sentence_explains_stays_as_it_is(before, after):
    assert speech(*sentence("time", "09:30", before, after)) == f"{before}09:30{after}"


def test_only_the_spans_change_whatever_their_order():
    spans = [Span("time", 19, 24), Span("ref", 5, 8), Span("ref", 6, 8)]
    assert speech("Take 007 or 008 at 14:00.", spans) == "Take 0 0 7 or 008 at 2 pm."


@pytest.mark.parametrize(
    ("slot", "value", "expected"),
    [
        ("telefon", "+49 30 1234 x5", "+ 4 9, 3 0, 1 2 3 4, x 5"),
        ("code", "A-07", "A - 0 7"),
        ("date", "2024-03-05", "2024-03-05"),
        ("date", "2024-03-05T14:30", "2024-03-05T14:30"),
        ("time", "14:30", "14:30"),
    ],
)
def test_another_language_gets_no_english_word(slot, value, expected):
    assert said(slot, value, english=False) == expected


def test_ssml_marks_codes_and_dates_and_escapes_the_rest():
    text = "B&B <3>: 07 A1, 2024-03-05, 14:30"
    spans = [Span("name", 0, 7), Span("ref", 9, 14), Span("date", 16, 26), Span("time", 28, 33)]
    assert ssml(text, spans) == (
        "<speak>B&amp;B &lt;3&gt;: "
        '<say-as interpret-as="characters">07</say-as>, '
        '<say-as interpret-as="characters">A1</say-as>, '
        '<say-as interpret-as="date" format="ymd">2024-03-05</say-as>, 2:30 pm</speak>'
    )


@given(SLOTS, VALUES, st.booleans())
def test_ssml_is_well_formed_for_any_value(slot, value, english):
    document = ElementTree.fromstring(ssml(*sentence(slot, value), english))
    assert {each.tag for each in document.iter()} <= {"speak", "say-as"}


@given(SLOTS, VALUES)
def test_spelling_loses_no_letter_or_digit(slot, value):
    assert re.findall(r"\w", said(slot, value, english=False)) == re.findall(r"\w", value)

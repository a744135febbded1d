import math

import pytest

from sayline.nlg.corpus import Row
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.rnnlg_scores import (
    Benchmark,
    Faults,
    References,
    bleu,
    slot_errors,
    values_missing,
)
from sayline_training.nlg.rnnlg_texts import frame_of

ROWS = [
    Row(parse_acts(act), text, "")
    for act, text in [
        ("inform(line=7;to=kew)", "the 7 goes out to kew ."),
        ("inform(to=st ives;line=9)", "for st ives you take the 9"),
        ("inform(line=2;to=bow;late=yes)", "the 2 to bow is running late"),
    ]
]
OWN = [["the 7 goes out to kew"], ["the 9 goes out to st ives"], ["the 2 to bow is running late"]]


def test_rows_of_one_signature_share_references_with_their_own_values():
    assert Benchmark(ROWS).score(OWN).top1.bleu == 1
    assert Benchmark(ROWS).score([*OWN[:2], ["the 2 goes out to bow"]]).top1.bleu < 1


def test_top_5_is_an_average_over_five_texts_and_no_more():
    four = ["the 7", "take the 7", "the 7 it is", "only the 7"]
    report = Benchmark(ROWS).score([[*OWN[0], *four, "unseen"], OWN[1] * 5, OWN[2]])
    assert report.top5.bleu < report.top1.bleu == 1
    assert (report.top1.values_missing.count, report.top5.values_missing.count) == (0, 4)
    assert report.top5.slot_errors.rate == 4 / 22
    assert report.five_distinct == 1 / 3


def test_natural_mode_finds_values_in_any_case_and_ignores_the_final_mark():
    rows = [
        Row(parse_acts("inform(to=St Zoë)"), "This one goes to St Zoë.", ""),
        Row(parse_acts("inform(to=Jo's)"), "We are bound for Jo's!", ""),
    ]
    scores = Benchmark(rows, "natural").score([["We are bound for St Zoë."], [rows[1].text]]).top1
    assert (scores.bleu, scores.slot_errors.count, scores.values_missing.count) == (1, 0, 0)


@pytest.mark.parametrize("outputs", [OWN[:2], [*OWN[:2], []]])
def test_a_row_without_a_text_is_refused(outputs):
    with pytest.raises(ValueError, match="each of the 3 rows"):
        Benchmark(ROWS).score(outputs)


def test_an_ngram_counts_as_often_as_one_reference_has_it():
    assert References(["a b a", "a c"]).match("a a a a").hits == (2, 0, 0, 0)


def test_repeats_may_overlap():
    assert References(["a a a"]).match("a a a a").hits == (3, 2, 1, 0)


def test_a_tie_in_length_goes_to_the_earlier_reference():
    assert References(["a b c", "a"]).match("a b").reference_length == 3


def test_bleu_is_the_mean_precision_less_for_brevity():
    match = References(["a b c d e f"]).match("a b c d x")
    assert bleu([match]) == pytest.approx(math.exp(-1 / 5) * (4 / 5 * 3 / 4 * 2 / 3 / 2) ** 0.25)


def test_with_no_four_words_right_it_is_zero():
    assert bleu([References(["a b c d"]).match("")]) == 0


@pytest.mark.parametrize(
    ("act", "text", "errors", "items"),
    [
        ("inform(name=elm;type=inn;dogs_allowed=no)", "elm loves a dog", 0, 2),
        ("inform(name=elm;dogsallowed=yes)", "it is fine", 2, 2),
        ("inform(name=elm)", "elm has wifi near slot_near", 2, 1),
        ("inform(meal=tea or supper;area=dont_care)", "supper and tea", 0, 1),
        ("?select(meal=tea;meal=supper)", "which", 0, 0),
    ],
)
def test_slot_errors_count_mentions_not_meaning(act, text, errors, items):
    assert slot_errors(text, frame_of(parse_acts(act))) == Faults(errors, items)


@pytest.mark.parametrize(
    ("act", "text", "missing", "items"),
    [
        ("inform(name=kew inn;area=kew;type=hotel)", "Kew Inn is good.", 1, 2),
        ("inform(name=kew inn;area=kew)", "In Kew, try Kew Inn.", 0, 2),
        ("inform(power=9 watt;price=cheap;usb=yes)", "9 watts, cheaply", 0, 2),
        ("?select(meal=tea;meal=supper)", "A teapot?", 2, 2),
    ],
)
def test_a_value_is_missing_unless_it_has_words_of_its_own(act, text, missing, items):
    assert values_missing(text, frame_of(parse_acts(act))) == Faults(missing, items)

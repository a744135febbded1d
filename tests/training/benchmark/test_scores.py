import pytest

from sayline.nlg.corpus import Row
from sayline_schemas.acts import parse_acts
from sayline_training.benchmark import Benchmark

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

import pytest

from benchmarks.reproduction.baselines import class_ngrams, handcrafted, nearest_neighbour
from sayline.nlg.corpus import Row, read_rows
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.rnnlg_scores import Benchmark

ROWS = [
    Row(parse_acts(act), text, "")
    for act, text in [
        ("inform(line=7)", "take the 7 now"),
        ("inform(line=8)", "catch the 8 there"),
        ("inform(line=7;to=kew)", "the 7 goes to kew"),
        ("bye()", "mind the gap"),
    ]
]


@pytest.mark.parametrize(
    ("domain", "published"),
    [("restaurant", 0.4260), ("hotel", 0.5406), ("laptop", 0.3761), ("tv", 0.3919)],
)
def test_the_handcrafted_texts_get_their_published_bleu(data, domain, published):
    path = data / "rnnlg" / domain / "test.json"
    rows, say = read_rows(path), handcrafted(read_rows(path, text_column=2))
    report = Benchmark(rows).score([say(row.acts) for row in rows])
    assert round(report.top1.bleu, 4) == published


def test_the_nearest_neighbour_is_the_same_signature_or_the_most_alike():
    say = nearest_neighbour(ROWS)
    assert sorted(say(parse_acts("inform(line=3)"))) == ["catch the 3 there", "take the 3 now"]
    assert say(parse_acts("inform(to=bow;line=3;day=monday)")) == ["the 3 goes to bow"]


def test_class_ngrams_recombine_the_texts_of_the_class():
    texts = class_ngrams(ROWS, order=2)(parse_acts("inform(line=3)"))
    assert set(texts) == {f"{v} the 3 {end}" for v in ("take", "catch") for end in ("now", "there")}


def test_class_ngrams_put_the_fewest_slot_errors_first_and_repeat_themselves():
    acts = parse_acts("inform(line=3;to=bow;day=monday)")
    assert class_ngrams(ROWS)(acts)[0] == "the 3 goes to bow"
    assert class_ngrams(ROWS, order=2)(acts) == class_ngrams(ROWS, order=2)(acts)

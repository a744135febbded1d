import json

import pytest

from sayline.nlg.corpus import Row
from sayline_schemas.acts import format_acts, parse_acts
from sayline_schemas.errors import InputError
from sayline_training.nlg.corpus import read_corpus, split

ACT, TEXT = "inform(line=7;to=Kew)", "Yes, the 7 goes to Kew."
PAIRS = [(ACT, TEXT), ("request(day)", "Which day?")]


def write(folder, content, name="rows.txt"):
    (folder / name).write_text(content, encoding="utf-8", newline="")
    return folder / name


def pairs(rows):
    return [(format_acts(row.acts), row.text) for row in rows]


def rows_of(written):
    return [Row(parse_acts(act), text, "") for act, text in written]


def test_a_folder_gives_its_own_validation_part_if_it_has_one(tmp_path):
    with pytest.raises(InputError, match=r"no train\.json"):
        read_corpus(tmp_path)
    write(tmp_path, json.dumps(PAIRS), "train.json")
    assert read_corpus(tmp_path).validation == []
    write(tmp_path, "bye(),Bye", "valid.csv")
    corpus = read_corpus(tmp_path)
    assert (pairs(corpus.training), pairs(corpus.validation)) == (PAIRS, [("bye()", "Bye")])


def test_a_tenth_is_set_aside_by_act_whatever_the_order():
    rows = rows_of((f"inform(line={n % 50})", f"text {n}") for n in range(200))
    corpus = split(rows)
    assert (len(corpus.training), len(corpus.validation)) == (180, 20)
    assert not {row.acts for row in corpus.training} & {row.acts for row in corpus.validation}
    assert split(rows[::-1]).validation[::-1] == corpus.validation
    assert split(rows, seed=1).validation != corpus.validation


def test_an_act_that_callers_often_hear_stays_in_training():
    rows = rows_of((f"inform(line={n % 5 if n < 100 else n})", "text") for n in range(400))
    for seed in range(10):
        assert all(int(r.acts[0].items[0].value) >= 100 for r in split(rows, seed).validation)


def test_a_corpus_of_few_acts_is_split_by_text():
    corpus = split(rows_of((f"inform(line={n % 2})", f"text {n}") for n in range(100)))
    assert len(corpus.validation) == 10


@pytest.mark.parametrize("act", ["type{}()", "inform(slot{}=1)"])
def test_the_only_rows_of_a_type_or_a_slot_stay_in_training(act):
    assert split(rows_of((act.format(n), "text") for n in range(100))).validation == []


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("rnnlg/restaurant", (3114, 1039)),
        ("e2e/devel-fixed.no-ol.csv", (4299, 0)),
        ("dstc2/dev.jsonl.xz", (3934, 0)),
    ],
)
def test_the_public_corpora_are_read_whole(data, name, sizes):
    corpus = read_corpus(data / name)
    assert (len(corpus.training), len(corpus.validation)) == sizes

import gzip
import json

import pytest

from sayline_schemas.acts import format_acts, parse_acts
from sayline_schemas.errors import InputError
from sayline_training.nlg.corpus import Row, read_corpus, read_rows
from sayline_training.nlg.corpus.split import split

ACT, TEXT = "inform(line=7;to=Kew)", "Yes, the 7 goes to Kew."
PAIRS = [(ACT, TEXT), ("request(day)", "Which day?")]


def write(folder, content, name="rows.txt"):
    (folder / name).write_text(content, encoding="utf-8", newline="")
    return folder / name


def pairs(rows):
    return [(format_acts(row.acts), row.text) for row in rows]


def rows_of(written):
    return [Row(parse_acts(act), text, "") for act, text in written]


@pytest.mark.parametrize(
    "content",
    [
        f'act,text\n{ACT},"{TEXT}"\nrequest(day),Which day?',
        f'\ufeffAct;Text\r\n"{ACT}";{TEXT}\r\n;\r\nrequest(day);Which day?\r\n\r\n',
        f"id\tUtterance\tDialogue act\tby\n1\t{TEXT}\t{ACT}\tJo\n2\tWhich day?\trequest(day)\n",
        f'mr, ref\n"line[7], to[Kew]", "{TEXT}"\nrequest(day[]), Which day?\n',
        f'Buses (draft),May\n\nDA,sentence\n{ACT},"{TEXT}"\nDA,sentence\nrequest(day),Which day?',
        f'Prompts(2),,\nact,text,\n{ACT},"{TEXT}",\nrequest(day),Which day?,\n',
        f'[Buses]\n{ACT},"{TEXT}"\nrequest(day),Which day?\n',
        f"1\t{TEXT}\tline[7], to[Kew]\n2\tWhich day?\trequest(day)\n",
        "# A banner\n" + json.dumps([[*pair, "unused"] for pair in PAIRS], indent=2),
        "\n\n".join(json.dumps({"act": act, "text": text, "id": 1}) for act, text in PAIRS),
        json.dumps([{"act": act, "text": text} for act, text in PAIRS]),
        "\n".join(map(json.dumps, PAIRS)),
    ],
)
def test_every_way_to_save_the_rows_reads_alike(tmp_path, content):
    assert pairs(read_rows(write(tmp_path, content))) == PAIRS


def test_an_archive_is_read_and_a_row_knows_its_first_line(tmp_path):
    path = tmp_path / "rows.csv.gz"
    path.write_bytes(gzip.compress(b'act,text\nhi(),"Hello,\nyou"\n\nbye(),Bye\n'))
    assert [row.place for row in read_rows(path)] == [f"{path}, line 2", f"{path}, line 5"]


def test_an_act_may_be_a_list_as_in_a_message(tmp_path):
    record = {"act": [{"type": "inform", "items": [{"slot": "line", "value": 7}]}], "text": "A 7."}
    assert pairs(read_rows(write(tmp_path, json.dumps(record)))) == [("inform(line=7)", "A 7.")]


def test_each_system_turn_of_a_dstc2_call_is_a_row(tmp_path):
    acts = [
        {"act": "offer", "slots": [["line", 7]]},
        {"act": "request", "slots": [["slot", "day"]]},
    ]
    spoken = {"output": {"dialog-acts": acts, "transcript": "The 7. When?"}}
    log = {"turns": [{"output": {"dialog-acts": []}}, spoken]}
    for content in (json.dumps({"log": log}), json.dumps(log, indent=1)):
        rows = read_rows(write(tmp_path, content))
        assert pairs(rows) == [("offer(line=7)|request(day)", "The 7. When?")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no act with a text beside it; put a header"),
        ("act,text\n", "no rows; give"),
        ("[]", "no rows; give"),
        ("act,text,ref\nhi(),Hi,Hello", "line 1: column 2 or 3 could be the text; "),
        ("hi(),Hi,by Jo", "line 1: column 2 or 3 could be the text; put a header"),
        ("act,text\nhi(),Hi, you", "line 2: 3 cells in a table of 2 columns; put double quotes"),
        ("act,text,note\nhi(),Hi, you,\n", "line 2: 4 cells in a table of 3 columns"),
        ('act,text\nhi(),"Hi\nbye(),Bye\n', "line 2: a quote is out of place"),
        ("act,text\nhi(),Hi\nbye(),\n", "line 3: the text is empty; fill"),
        ("act,text\n,Hi\n", "line 2: the act is empty; fill"),
        ("hi(,Hi\nbye(),Bye\n", "line 1: not a dialogue act"),
        ('{"act": "hi()", "text": "Hi"}\n{"act": "hi()" "text"}', "line 2: not valid JSON"),
        ('{"act": "hi()", "text": "Hi"}\n\n{"act": "hi()"}', "line 3: no act and text"),
        ('{"act": "hi()", "text": " "}', "line 1: text: it is empty; fill"),
        ('#\n[\n["hi()", "Hi"],\n["hi(", "Hi"]]', "line 4: act: not a dialogue act"),
        ('[\n["hi()", "Hi"],\n["hi()", "Hi"]\n', "line 3: not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"rows\.txt[,:] {message}"):
        read_rows(write(tmp_path, content))


def test_a_file_named_as_json_is_not_tried_as_a_table(tmp_path):
    with pytest.raises(InputError, match="line 1: not valid JSON"):
        read_rows(write(tmp_path, "// prompts", "rows.jsonl"))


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
        ("e2e/devel-fixed.no-ol.csv", (3869, 430)),
        ("dstc2/dev.jsonl.xz", (3541, 393)),
    ],
)
def test_the_public_corpora_are_read_whole(data, name, sizes):
    corpus = read_corpus(data / name)
    assert (len(corpus.training), len(corpus.validation)) == sizes


@pytest.mark.parametrize("value", ["[" * 100_000, "9" * 5_000], ids=["deep", "long"])
def test_json_beyond_the_parser_is_refused_with_its_line(tmp_path, value):
    file = write(tmp_path, f'{{"act": "hi()", "text": "Hi"}}\n{{"act": {value}}}')
    with pytest.raises(InputError, match="line 2: JSON nested too deeply, or a number too long"):
        read_rows(file)

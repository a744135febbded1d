import json
import math

import pytest

from sayline.formats import read
from sayline_schemas.errors import InputError


def log(scores):
    arcs = [{"word": word, "score": score} for word, score in scores.items()]
    turn = {"turn-index": 3, "input": {"batch": {"cnet": [{"start": 0, "end": 1, "arcs": arcs}]}}}
    return {"session-id": "call", "turns": [turn]}


@pytest.mark.parametrize(
    "write",
    [json.dumps, lambda each: json.dumps(each, indent=4), lambda each: json.dumps({"log": each})],
    ids=["one line", "indented", "wrapped"],
)
def test_non_words_become_the_empty_word_and_columns_sum_to_1(write, tmp_path):
    scores = {"<s>": math.log(0.6), "hi": math.log(0.3), "!null": math.log(0.3), "no": -5e9}
    (tmp_path / "log.json").write_text(f"\n{write(log(scores))}\n\n")
    [request] = read(tmp_path / "log.json", "dstc2")
    [column] = request.columns
    assert (request.session, request.seq, column.start, column.end) == ("call", 3, 0, 1)
    assert dict(column.arcs) == pytest.approx({"": 0.75, "hi": 0.25, "no": 0})


def test_indented_logs_may_follow_one_another(tmp_path):
    logs = (json.dumps(log({word: 0}), indent=4) for word in ("hi", "bye"))
    (tmp_path / "logs").write_text("\n".join(logs))
    arcs = [request.columns[0].arcs for request in read(tmp_path / "logs", "dstc2")]
    assert arcs == [(("hi", 1),), (("bye", 1),)]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (json.dumps(log({"hi": math.nan})), r"arcs\[0\]\.score: .* finite"),
        (json.dumps(log({})), "arcs: .* at least 1"),
        (json.dumps(log({"hi": 0}))[:-9], "not valid JSON"),
        ('{"session": "s", "text": "hi"}', "session-id: Field required"),
    ],
)
def test_a_bad_call_is_refused_by_its_line_after_the_good_ones(line, complaint, tmp_path):
    (tmp_path / "calls").write_text(f"{json.dumps(log({'hi': 0}))}\n{line}\n")
    requests = read(tmp_path / "calls", "dstc2")
    assert next(requests).session == "call"
    with pytest.raises(InputError, match=f"line 2: .*{complaint}"):
        next(requests)


def test_all_real_networks_are_read_and_a_raw_log_reads_the_same(data):
    [raw] = (data / "dstc2/raw").glob("*/log.json")
    requests = list(read(data / "dstc2/dev.jsonl.xz", "dstc2"))
    assert len({(each.session, each.seq) for each in requests}) == 3_934
    assert sum(len(each.columns) for each in requests) == 101_169
    assert list(read(raw, "dstc2")) == [
        each for each in requests if each.session == raw.parent.name
    ]

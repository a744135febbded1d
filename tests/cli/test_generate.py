import json

from tests.support import run


def test_acts_from_standard_input_give_one_json_line_each():
    acts = ["goodbye()", "inform_count(type=restaurant;count=7;near=castro)"]
    done = run("sayline", "generate", "--json", "--raw", "--top", 2, stdin="\r\n\r\n".join(acts))
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [record["act"] for record in records] == acts
    assert len(set(records[1]["texts"])) == 2
    assert "7 restaurant -s" in records[1]["texts"][0]


def test_json_has_the_speech_and_the_spans_of_values():
    done = run("sayline", "generate", "--json", "--model", "plain", "inform(ref=A07)")
    record = json.loads(done.stdout)
    assert (record["texts"], record["speech"]) == (
        ["The reference is A07."],
        ["The reference is A 0 7."],
    )
    assert record["spans"] == [[{"slot": "ref", "start": 17, "end": 20}]]


def test_a_bad_act_is_named_in_one_line_after_the_good_ones_are_said():
    done = run("sayline", "generate", stdin="goodbye()\ninform(food\n")
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 1)
    assert done.stderr.startswith("sayline: standard input, line 2: not a dialogue act")
    assert done.stderr.count("\n") == 1


def test_an_unknown_model_lists_the_choices():
    done = run("sayline", "generate", "goodbye()", "--model", "restaurants")
    assert done.returncode == 2
    assert "english-ngram" in done.stderr


def test_explain_shows_the_costs_and_the_faults_of_candidates():
    act = "inform_count(type=restaurant;count=7;food=thai;kidsallowed=no)"
    shown = run("sayline", "generate", "--explain", act).stdout
    assert all(word in shown for word in ("passes", "fails", "backward", "is banned"))
    record = json.loads(run("sayline", "generate", "--explain", "--json", act).stdout)
    assert "forward" in record["explanation"][0]["verdicts"][0]["costs"]

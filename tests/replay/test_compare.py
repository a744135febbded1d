from dataclasses import replace

import pytest

from sayline.punctuation.stream import SentenceFinder
from sayline.replay.compare import Summary, compare
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.transport import Received, Record
from tests.punctuation.scripted import STOP, scripted
from tests.replay.entries import act, answered, entry, heard

WORD = {"arcs": [["yes", 1.0]]}


def changes(a, b, **options):
    turns = (turn for session in compare(a, b, **options) for turn in session.turns)
    return [(turn.label, *turn.changes) for turn in turns]


def said(turn=0, time=0, **fields):
    return entry("dialogue.responses", time, turn=turn, **fields)


def network(stop, text="Yes.", word=WORD):
    marks = {"arcs": [[".", stop], ["", 1 - stop]], "punctuation": True}
    return entry("translation.networks", seq=0, column=0, text=text, columns=[word, marks])


@pytest.mark.parametrize(
    ("other", "found"),
    [
        ([said(text="Where?", source="model", model="another", time=9)], ()),
        ([said(text="Where?", source="model")] * 2, ()),
        ([said(text="Which area?", source="model")], ("wording",)),
        ([said(text="Area?", source="template")], ("wording", "source")),
        ([said(error={"code": "invalid", "message": "no"})], ("error",)),
        ([said(text=7)], ("error",)),
        ([], ("missing",)),
    ],
)
def test_a_sentence_is_compared_by_what_the_caller_would_notice(other, found):
    first = [act(0), said(text="Where?", source="model")]
    assert changes(first, [act(0), *other]) == [("turn 0", *found)]
    assert changes([act(0), *other], first) == [("turn 0", *found)]


@pytest.mark.parametrize(
    ("other", "found"),
    [
        (network(0.90001), ()),
        (network(0.7), ("probability",)),
        (network(0.4, "Yes"), ("marks", "probability")),
        (network(0.9, word={"arcs": [["no", 1.0]]}), ("words",)),
    ],
)
def test_a_network_is_compared_gap_by_gap(other, found):
    assert changes([network(0.9)], [other]) == [("seq 0", *found)]


def test_sentences_that_end_at_different_words_are_one_turn_until_they_agree_again():
    speech = [heard(0, "a b c d e", more=True), heard(1, "f g")]
    a, b = (
        answered(speech, punctuation=PunctuationHandler(SentenceFinder(scripted(**stops), 1)))
        for stops in ({"a": STOP, "e": STOP}, {"b": STOP, "c": STOP, "e": STOP})
    )
    [session] = compare(a, b)
    assert [(turn.a.text, turn.b.text, bool(turn.changes)) for turn in session.turns] == [
        ("A. B c d e.", "A b. C. D e.", True),
        ("F g.", "F g.", False),
    ]


def test_a_lost_lone_network_is_missing_and_spares_its_neighbours():
    whole = answered([heard(seq, "thank you") for seq in range(3)])
    assert changes(whole, whole[:3] + whole[4:]) == [("seq 0",), ("seq 1", "missing"), ("seq 2",)]


def test_a_request_that_is_made_twice_needs_two_answers():
    whole = answered([entry("asr.networks", text="yes")] * 2)
    assert changes(whole, whole[:-1]) == [("seq 0",), ("seq 0", "missing")]
    assert changes(whole, whole + whole[-1:]) == [("seq 0",), ("seq 0",)]


def test_requests_without_a_key_or_a_number_may_be_answered_in_any_order():
    keyed = [heard(0, word) for word in ("yes", "no")]
    keyless = [replace(each, record=replace(each.record, key=None)) for each in keyed]
    assert changes(answered(keyless), answered(keyless[::-1])) == [("seq 0",)] * 2
    assert changes(answered(keyed), answered(keyed[::-1])) == [("seq 0", "words")] * 2


def test_dead_letters_are_turns_and_a_failed_act_is_one_turn():
    unreadable = Received(Record("asr.networks", b"call", b"\xff"), 0, 0, 2)
    result = answered([act(0, "inform(("), heard(1, None, time=1), unreadable])
    assert changes(result, result) == [("turn 0",), ("seq 1",), ("unreadable message",)]
    assert changes(result, result[:-1])[-1] == ("unreadable message", "error")


def test_only_an_answer_from_before_the_recording_needs_no_request():
    replayed = answered([act(1)])
    assert changes([said(0, text="Hello."), *replayed], replayed) == [("turn 1",)]
    assert ("turn 5", "missing") in changes(replayed, [*replayed, said(5, text="Boo.")])


def test_an_answer_is_missed_even_where_no_request_was_recorded():
    answers = [said(turn, text="Yes.") for turn in range(2)]
    assert changes(answers, answers[:1]) == [("turn 0",), ("turn 1", "missing")]


def summary_of(a, b, **options):
    summary = Summary(**options)
    for session in compare(a, b):
        summary.add(session)
    return summary


def test_the_gate_allows_a_share_of_changes_and_those_it_is_told_to_ignore():
    a = [said(turn, text="Yes.") for turn in range(10)]
    b = [said(0, text="No."), *a[1:]]
    assert summary_of(a, b).failures(0.09, None) == ["1 of 10 turns changed"]
    assert summary_of(a, b).failures(0.1, None) == []
    assert summary_of(a, b, ignored=["wording"]).failures(0, None) == []


def test_latency_counts_only_when_given_a_limit():
    quick = [act(0), said(text="Yes.", time=0.01)]
    summary = summary_of(quick, [quick[0], replace(quick[1], time=0.05)])
    assert summary.b.latency(0.95) == pytest.approx(0.05, rel=0.01)
    assert [len(summary.failures(0, limit)) for limit in (None, 0.045, 0.035)] == [0, 0, 1]


def test_a_limit_on_latency_is_not_met_by_answers_without_requests():
    answers = [said(text="Yes.")]
    [fault] = summary_of(answers, answers).failures(0, 1)
    assert "latency is unknown" in fault

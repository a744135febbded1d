"""Messages that once stalled a worker. Each is now refused before the work, or costs little."""

import re
import tracemalloc
from dataclasses import replace

import msgpack
import pytest
from pydantic import ValidationError

from sayline.formats import nbest
from sayline.nlg.generator import Generator
from sayline.punctuation.punctuator import Punctuator
from sayline.worker import processor as answering
from sayline.worker.dead_letters import notes_on
from sayline.worker.handlers import MAX_TURN_ITEMS, NlgHandler
from sayline.worker.loop import Worker
from sayline.worker.punctuation import MAX_CHUNK_WORDS, MAX_LONE_WORDS, PunctuationHandler
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import Record
from sayline_schemas.codec import decode, pack, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, Hypothesis, NetworkRequest, PunctuatedNetwork
from tests.worker.memory import MemoryBroker, MemoryTransport


@pytest.fixture(scope="module")
def punctuation():
    return PunctuationHandler.load(HandlerSettings(models=("english",)))


@pytest.fixture(scope="module")
def nlg():
    return NlgHandler.load(HandlerSettings(models=("restaurant",)))


def message(encoding="msgpack", **fields):
    return Record("in", b"s", pack({"session": "s", **fields}, encoding))


def served(handler, *records):
    """The answers' fields, and the code and reason of each dead letter."""
    broker = MemoryBroker()
    broker.write(records)
    transport = MemoryTransport(broker, "in", "group")
    Worker(handler, "out", "dead").run(transport, transport.is_caught_up)
    letters = ["{code}: {reason}".format(**notes_on(each)) for each in broker.topics["dead"]]
    return [unpack(each.value) for each in broker.topics["out"]], letters


def forbidden(*_):
    pytest.fail("the work was begun")


def turns(count):
    return [{"arcs": [["yes", 1]], "speaker": place % 2} for place in range(count)]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"text": "so " * 15_000}, "over 10,000 words in a message"),
        ({"columns": turns(MAX_LONE_WORDS + 1)}, "over 10,000 words in a message"),
        ({"text": "Yes. " * 10_000, "more": True, "meta": {"a": "x" * 200_000}}, "over 500 words"),
        ({"nbest": [{"text": "so " * 501}], "partial": True}, "over 500 words"),
        ({"text": "Yes. " * 500, "more": True, "meta": {"a": "x" * 200_000}}, "meta: "),
        ({"columns": turns(5_000), "meta": {"a": "x" * 200_000}}, "meta: "),
    ],
)
def test_too_much_speech_is_refused_before_the_work(punctuation, monkeypatch, fields, reason):
    monkeypatch.setattr(punctuation, "answer", forbidden)
    _, [letter] = served(punctuation, message(**fields))
    assert letter.startswith(f"too_large: {reason}")


def test_the_last_message_of_a_stream_has_the_limit_of_a_stream(punctuation):
    first, last = message(text="so", more=True), message(seq=1, text="so " * 501)
    _, [letter] = served(punctuation, first, last)
    assert "over 500 words" in letter


def test_speech_at_the_limits_is_answered_and_empty_columns_are_no_words(punctuation):
    meta = {"a": "x" * 5_000}
    columns = [{"arcs": [["Yes.", 1]]}, {"arcs": [["", 0.6], ["a", 0.4]]}] * MAX_CHUNK_WORDS
    lone = message(text="Yes. " * MAX_LONE_WORDS, meta={"a": "x" * 500_000})
    stream = message(columns=columns, more=True, meta=meta), message(flush=0)
    (whole, *sentences), letters = served(punctuation, lone, *stream)
    assert (len(whole["columns"]), letters) == (MAX_LONE_WORDS, [])
    assert [each["meta"] for each in sentences] == [meta] * MAX_CHUNK_WORDS


def test_answers_that_each_repeat_a_long_session_are_limited_in_all(punctuation):
    columns = [{**column, "arcs": [["Yes.", 1]]} for column in turns(2_500)]
    answers, [letter] = served(punctuation, message(session="🙂" * 1_000, columns=columns))
    assert not answers
    assert letter.startswith("too_large: the answers come to over 16,000,000 bytes")


def test_an_oversize_message_is_not_even_decoded(nlg, monkeypatch):
    monkeypatch.setattr(answering, "decode", forbidden)
    monkeypatch.setattr(answering, "unpack", forbidden)
    record = message("json", turn=0, act="goodbye()")
    _, [letter] = served(nlg, replace(record, value=record.value + b" " * 30_000_000))
    assert letter.startswith("too_large: the message is over 1,000,000 bytes")


BAD_COLUMNS = [{"arcs": [0] * 100}] * 100


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (NetworkRequest, {"columns": BAD_COLUMNS}),
        (NetworkRequest, {"nbest": [0] * 1_000}),
        (NetworkRequest, {"text": "", "meta": {"a": [b""] * 1_000}}),
        (
            PunctuatedNetwork,
            {"seq": 0, "column": 0, "model": "", "text": "", "columns": BAD_COLUMNS},
        ),
        (ActRequest, {"turn": 0, "act": [{"act": "inform", "slots": [0] * 20_000}]}),
    ],
)
def test_faults_are_not_collected_by_the_thousand(kind, fields):
    with pytest.raises(ValidationError) as refusal:
        kind.model_validate({"session": "s", **fields})
    assert refusal.value.error_count() <= 2  # a list that stopped at once is too short, too


@pytest.mark.parametrize(
    "value",
    [
        pytest.param((b"\xdc" + (30_000).to_bytes(2)) * 500 + bytes(30_000), id="false lengths"),
        pytest.param(msgpack.packb({"a": [{}] * 990_000}), id="a million maps"),
    ],
)
def test_a_few_bytes_cannot_claim_much_memory(value):
    tracemalloc.start()
    try:
        with pytest.raises(InputError):
            unpack(value)
        assert tracemalloc.get_traced_memory()[1] < 40_000_000
    finally:
        tracemalloc.stop()


def test_hypotheses_that_each_add_new_words_are_refused_early(monkeypatch):
    cells, costs = [], nbest._costs

    def counted(columns, words):
        cells.append(len(columns) * len(words))
        assert sum(cells) < 5_000_000
        return costs(columns, words)

    monkeypatch.setattr(nbest, "_costs", counted)
    texts = (" ".join(f"w{n}" for n in range(at * 550, at * 550 + 1_000)) for at in range(50))
    with pytest.raises(InputError, match="hypotheses times columns"):
        nbest.align([Hypothesis(text=text) for text in texts])


def test_the_longest_real_list_is_aligned():
    words = [f"w{n}" for n in range(50)]
    texts = ([*words[: n % 50], f"x{n}", *words[n % 50 + 1 :]] for n in range(1_000))
    assert len(nbest.align([Hypothesis(text=" ".join(text)) for text in texts])) == 50


def test_a_turn_of_too_many_items_is_answered_with_an_error_before_any_search(nlg, monkeypatch):
    monkeypatch.setattr(Generator, "parts", forbidden)
    act = "|".join(
        ["inform(name=a;food=b;area=c;near=d;name=e;price=f;phone=g;name=h;food=i)"] * 16
    )
    [answer], _ = served(nlg, message(turn=0, act=act))
    assert answer["error"] == {
        "code": "too_large",
        "message": f"act: over {MAX_TURN_ITEMS} items; split the turn",
    }


def test_an_act_in_json_has_the_same_limit_on_length_as_the_notation():
    items = [{"slot": f"s{number}", "value": "x" * 1_000} for number in range(11)]
    with pytest.raises(InputError, match="longer than 10000 characters"):
        decode(ActRequest, message(turn=0, act=[{"type": "inform", "items": items}]).value)


@pytest.mark.parametrize("model", ["restaurant", "plain"])
def test_no_value_is_made_into_a_pattern_which_python_would_keep(model, monkeypatch):
    generator, patterns, compile_ = Generator.load(model), [], re._compile
    monkeypatch.setattr(re, "_compile", lambda *how: patterns.append(how[0]) or compile_(*how))
    text = generator.generate("inform(name='a secret';food='b secret';colour='c secret')").text
    assert text.count("secret") == 3
    assert "secret" not in str(patterns)


def test_a_long_text_goes_through_the_tagger_a_little_at_a_time(monkeypatch):
    punctuator, sizes = Punctuator.load("english"), []
    run = punctuator.model._run
    monkeypatch.setattr(
        punctuator.model, "_run", lambda ids, at: sizes.append(ids[..., 0].size) or run(ids, at)
    )
    punctuator.punctuate("so " * 3_000)
    assert 0 < max(sizes) <= 2_048

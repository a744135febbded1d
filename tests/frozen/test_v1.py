"""What version 1 wrote must open for ever. Add to `v1`, but never change or remake its files."""

import json
import shutil
from pathlib import Path

import msgpack
import pytest

from deploy.broker.launcher import HOST, free_ports
from sayline import Generator, Punctuator, Translator
from sayline.replay.recording import read_recording
from sayline.worker.dead_letters import Letter, Origin
from sayline.worker.processor import Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import decode
from sayline_schemas.messages import (
    ActRequest,
    NetworkRequest,
    PunctuatedNetwork,
    Response,
    Translation,
)
from sayline_schemas.networks import Column
from tests.support import run

V1 = Path(__file__).parent / "v1"
YES = Column(arcs=[("yes", 0.75), ("", 0.25)], start=0.5, end=1.0)
NOT_OBAN = {"slot": "port", "op": "!=", "value": "Oban"}
MESSAGES = {
    "act-notation": ActRequest(
        session="café",
        turn=3,
        act=[
            {"type": "inform", "items": [{"slot": "name", "value": "Sea Otter"}, NOT_OBAN]},
            {"type": "request", "items": [{"slot": "port"}]},
        ],
        domain="ferries",
        seed=7,
        meta={"leg": [1, None]},
    ),
    "act-list": ActRequest(session="s", turn=0, act="inform(port!=Oban;name)"),
    "response": Response(
        session="s", turn=3, source="model", model="ferries@0a1b2c", text="Hello."
    ),
    "response-error": Response(session="s", turn=4, error={"code": "invalid", "message": "why"}),
    "network-columns": NetworkRequest(session="s", seq=4, columns=[YES], more=True),
    "network-nbest": NetworkRequest(
        session="s",
        nbest=[{"text": "yes", "probability": 0.75}, {"text": "yet", "log_score": -2.5}],
    ),
    "network-text": NetworkRequest(session="s", seq=5, text="we sail", partial=True),
    "network-flush": NetworkRequest(session="s", flush=5),
    "punctuated": PunctuatedNetwork(
        session="s",
        seq=4,
        column=2,
        model="tagger@0a1b2c",
        text="Yes.",
        columns=[YES, Column(arcs=[(".", 1.0)], punctuation=True)],
        partial=True,
    ),
    "translation": Translation(
        session="s", seq=4, column=2, model="en-de@0a1b2c", text="Ja.", source_text="Yes."
    ),
}


@pytest.mark.parametrize("encoding", ["msgpack", "json"])
@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_means_what_it_meant(name, encoding):
    message = MESSAGES[name]
    frozen = decode(type(message), (V1 / f"messages/{name}.{encoding}").read_bytes())
    assert frozen == message
    # A renamed field would be ignored on both sides, and leave them equal.
    written = json.loads((V1 / f"messages/{name}.json").read_bytes())
    assert frozen.model_fields_set == written.keys()


@pytest.mark.parametrize("encoding", ["msgpack", "json"])
@pytest.mark.parametrize("model", ["ngram", "tagger"])
def test_a_stream_resumes_and_gives_back_its_held_columns(model, encoding):
    handler = PunctuationHandler.load(HandlerSettings(models=(str(V1 / "models" / model),)))
    streams = Streams({"deck": (V1 / f"stream-state.{encoding}").read_bytes()})
    last = NetworkRequest(session="deck", seq=3, text="yes it is calm")
    [[held, new]] = handler.answer([last], streams)
    assert (held.seq, held.column, held.text) == (1, 5, "Is the sea calm today?")
    assert [column for column in held.columns if not column.punctuation] == [
        *(Column(arcs=[(word, 1.0)]) for word in ("is", "the", "sea", "calm")),
        Column(arcs=[("today", 0.75), ("", 0.25)], start=3.5, end=4.0),
    ]
    assert (new.text, streams.changes) == ("Yes, it is calm.", {"deck": None})


def test_a_dead_letter_leads_back_to_its_message():
    stored = json.loads((V1 / "dead-letter.json").read_bytes())
    headers = tuple((name, value.encode()) for name, value in stored["headers"])
    record = Record("dead", stored["key"].encode(), stored["value"].encode(), headers)
    letter = Letter.of(Received(record, partition=0, offset=0))
    assert letter.origin == Origin("dialogue.acts", 5, 42)
    assert (letter.session, letter.code) == ("deck", "unknown_domain")
    assert letter.reason == "domain: this worker serves only ferries"


@pytest.mark.parametrize("name", ["recording.jsonl", "recording.jsonl.gz"])
def test_a_recording_gives_back_its_bytes(name):
    first, second, third = read_recording(V1 / name)
    value = msgpack.packb({"session": "pier-4", "turn": 1, "act": "goodbye()"})
    assert first == Received(Record("dialogue.acts", b"pier-4", value), 4, 17, 1893456000.25)
    assert second.record == Record("asr.networks", None, b"\xff", (("a", b"x"), ("b", b"\xfe")))
    assert third.record.value == b'{"session": "pier-4", "text": "hello"}'


@pytest.fixture(scope="module")
def ferries(tmp_path_factory):
    folder = shutil.copytree(V1 / "models/ferries", tmp_path_factory.mktemp("v1") / "ferries")
    run("sayline-train", "upgrade", folder, check=True)
    return folder


def test_an_upgraded_generator_keeps_its_words(ferries):
    generator = Generator.load(ferries)
    said = generator.generate("inform(name='Sea Otter';port=Ullapool;takes_cars=no)")
    assert (generator.domain, said.source) == ("ferries", "model")
    assert said.text == "The Sea Otter sails to Ullapool and does not take cars."


def test_a_file_of_templates_keeps_its_words(ferries):
    generator = Generator.load(ferries, templates=V1 / "templates.json")
    acts = ["inform(name=Opal;dress_code=formal;deck!=sun)", "warn(has_bar=no)", "request(berth)"]
    assert [generator.generate(act).text for act in acts] == [
        "Opal expects formal dress. It has no sun deck.",
        "Please note that there is no bar on board.",
        "Would you like a berth?",
    ]


def test_a_translator_keeps_its_id_and_its_words():
    translator = Translator.load(V1 / "models/translator")
    text = translator.translate("Is the sea calm today? We sail to Oban.").text
    assert translator.id == "tiny-marian-en-deu@a71cb4"
    assert text == "Ist die See heute ruhig? Wir fahren nach Oban."


@pytest.mark.parametrize("model_id", ["ngram@519e02", "tagger@36db66"])
def test_a_punctuator_keeps_its_id_and_its_marks(model_id):
    punctuator = Punctuator.load(V1 / "models" / model_id.partition("@")[0])
    text = punctuator.punctuate("is the sea calm today yes it is calm we sail to oban").text
    assert punctuator.id == model_id
    assert text == "Is the sea calm today? Yes, it is calm. We sail to Oban."


@pytest.mark.parametrize(
    ("kind", "file"), [("nlg", "ferries/forward.onnx"), ("punctuation", "tagger/tagger.onnx")]
)
def test_a_worker_refuses_a_model_with_one_wrong_bit(tmp_path, kind, file):
    damaged = shutil.copytree(V1 / "models", tmp_path / "models") / file
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    [port] = free_ports(1)
    options = ["--model", damaged.parent, "--bootstrap-servers", f"{HOST}:{port}"]
    done = run("sayline", "worker", kind, *options, timeout=60)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert f"{damaged}: the checksum is wrong" in line

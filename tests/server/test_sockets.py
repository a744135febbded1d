import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from socket import SHUT_RDWR

import pytest
from websockets import ConnectionClosed

from sayline.formats import FORMATS, read
from sayline.server import sockets
from sayline.worker.in_order import answer_in_order
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline_schemas.codec import encode
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.faults.traffic import SPEECH
from tests.formats.test_every_reader import SAMPLES
from tests.server.servers import Stalling, by_a_worker, hear, say, serving, texts


def chunks(words, size):
    starts = range(0, len(words), size)
    return [{"text": " ".join(words[at : at + size]), "more": True} for at in starts]


def as_on_a_topic(messages, session):
    numbered = [{"session": session, "seq": seq} | each for seq, each in enumerate(messages)]
    return [*numbered, {"session": session, "flush": len(messages) - 1}]


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(PATIENCE_SECONDS)
    return closed.value.rcvd.code


def test_a_stream_gets_a_workers_bytes(server, models):
    messages = as_on_a_topic(chunks(SPEECH, 7), "talk")
    messages.insert(1, {"session": "talk", "seq": 1, "text": "for", "partial": True})
    expected = by_a_worker(models.handlers["punctuation"], messages)
    assert [frame.encode() for frame in server.stream(messages)] == expected


def test_sockets_at_once_do_not_mix_even_in_one_session(server, models):
    speeches = [chunks(SPEECH[start : start + 30], 3) for start in range(12)]
    names = [f"talk-{number % 4}" for number in range(len(speeches))]
    with ThreadPoolExecutor(len(speeches)) as pool:
        heard = pool.map(server.stream, speeches, [f"?session={name}" for name in names])
    for frames, speech, name in zip(heard, speeches, names, strict=True):
        expected = by_a_worker(models.handlers["punctuation"], as_on_a_topic(speech, name))
        assert [frame.encode() for frame in frames] == expected


@pytest.mark.parametrize("end", [{"flush": 0}, {"text": ""}])
def test_a_socket_goes_on_after_the_end_of_a_speech(server, end):
    messages = [{"text": "thank you", "more": True}, end, {"text": "good night", "more": True}]
    assert texts(server.stream(messages)) == ["Thank you.", "Good night."]


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ("not JSON", "invalid"),
        (b"\xff", "invalid"),
        ({"text": 7}, "invalid"),
        ({"text": "no", "session": "another"}, "invalid"),
        ({"text": "no", "seq": 0}, "out_of_order"),
        ({"text": "no", "seq": 2**70}, "invalid"),
        ({"text": "no " * 501}, "too_large"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_frame_gets_an_error_and_loses_no_word(server, bad, code):
    error, *rest = server.stream([{"text": "thank", "more": True}, bad, {"text": "you"}])
    assert (json.loads(error)["error"]["code"], texts(rest)) == (code, ["Thank you."])


def test_an_idle_stream_is_flushed_even_if_it_reports_pauses(models):
    with serving(models, flush_after=0.2) as server, server.socket() as socket:
        say(socket, "thank you")
        assert hear(socket)["text"] == "Thank you."
        say(socket, "and then the")
        for _ in patiently():
            socket.send(json.dumps({"pause": 0.01, "more": True}))
            with suppress(TimeoutError):
                assert json.loads(socket.recv(0.05))["text"].startswith("And then the")
                break


@pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].result_reader])
def test_a_recognisers_own_frames_give_what_its_file_does(server, models, name, tmp_path):
    (file := tmp_path / "call").write_text(SAMPLES[name], encoding="utf-8")
    requests, handler = read(file, name, pauses=True), models.handlers["punctuation"]
    answers = answer_in_order(handler, requests, file, stream=True, messages=False)
    frames = server.stream(SAMPLES[name].splitlines(), f"?from={name}&session=call")
    assert frames
    assert frames == [encode(answer, "json").decode() for answer in answers]


def test_a_recognisers_last_partial_is_not_lost(server):
    error, partial, final = server.stream([{"else": 1}, {"partial": "thank you"}], "?from=vosk")
    assert "not Vosk's JSON" in error
    assert json.loads(partial)["partial"]
    assert texts([final]) == ["Thank you."]


@pytest.mark.parametrize("kind", ["text", "partial"])
def test_a_recognisers_refused_result_does_not_replace_its_partial(server, kind):
    frames = server.stream([{"partial": "thank you"}, {kind: "no " * 501}], "?from=vosk")
    _, error, final = map(json.loads, frames)
    assert (error["error"]["code"], final["text"]) == ("too_large", "Thank you.")


def test_a_partial_that_the_recogniser_takes_back_is_not_said(server):
    [only] = server.stream([{"partial": "thank you"}, {"text": ""}], "?from=vosk")
    assert json.loads(only)["partial"]


def test_a_flush_takes_no_number(server):
    with server.socket() as socket:
        for seq in range(2):
            say(socket, "thank you")
            socket.send(json.dumps({"flush": seq}))
            assert hear(socket)["seq"] == seq


def test_a_socket_with_too_many_channels_is_closed(server):
    with server.socket("?from=deepgram") as socket:
        for index in range(sockets.MAX_CHANNELS + 1):
            silence = {"alternatives": [{"transcript": ""}]}
            socket.send(json.dumps({"channel": silence, "channel_index": [index, 99]}))
        assert (hear(socket)["error"]["code"], close_code(socket)) == ("too_large", 1008)


@pytest.mark.parametrize("query", ["?from=kaldi", "?session="])
def test_a_bad_query_is_explained(server, query):
    with server.socket(query) as socket:
        assert (hear(socket)["error"]["code"], close_code(socket)) == ("invalid", 1008)


def test_translations_come_in_order_and_hold_up_no_sentence(models, shouting):
    handler = Stalling(shouting)
    with serving(models, translation=handler) as server, server.socket() as socket:
        say(socket, "slow down", more=False)
        say(socket, "thank", partial=True)
        say(socket, "thank you", more=False)
        first, _, second = (hear(socket)["text"] for _ in range(3))
        socket.send("")
        handler.released.set()
        assert texts(socket) == [first.upper(), second.upper()]


def test_a_socket_over_the_limit_is_refused_until_one_vanishes(models):
    with serving(models, max_streams=1) as server, server.socket() as first:
        say(first, "thank")
        with server.socket() as second:
            assert (hear(second)["error"]["code"], close_code(second)) == ("busy", 1013)
        first.close_socket()  # with no closing handshake
        server.wait_for_metric("sayline_open_streams 0.0")
        assert texts(server.stream([{"text": "thank you"}])) == ["Thank you."]


def test_a_frame_that_is_too_large_ends_only_its_socket(models):
    with serving(models) as server, server.socket() as socket:
        say(socket, "thank you")
        server.wait_for_metric('sayline_messages_total{outcome="held"} 1.0')
        with suppress(ConnectionClosed):
            socket.send(" " * (MAX_RECORD_BYTES + 1))
        server.wait_for_metric('sayline_messages_total{outcome="answered"} 1.0')  # the flush
        server.wait_for_metric("sayline_open_streams 0.0")


def test_a_client_that_stops_reading_frees_its_stream(models, monkeypatch):
    monkeypatch.setattr(sockets, "SEND_SECONDS", 0.2)
    with serving(models) as server, server.socket(max_queue=1, close_timeout=0) as socket:

        def flood():
            while True:
                say(socket, "yes", more=False, meta={"padding": "x" * 500_000})

        server.wait_for_metric("sayline_open_streams 1.0")
        with ThreadPoolExecutor() as pool:
            flooding = pool.submit(flood)
            server.wait_for_metric("sayline_open_streams 0.0")
            socket.socket.shutdown(SHUT_RDWR)
            with suppress(ConnectionClosed):
                list(socket)
        assert isinstance(flooding.exception(), ConnectionClosed)

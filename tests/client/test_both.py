"""What `Client` and `LocalClient` must do alike."""

import asyncio
import threading
from functools import partial

import pytest

from sayline import Generator, InputError, LocalClient, Punctuator, RefusedError, Stream
from sayline.client import stream as stream_module
from sayline.worker.handlers import default_seed
from sayline_schemas.networks import Column
from tests.brokers import PATIENCE_SECONDS
from tests.client.workers import FLUSH_AFTER, in_loop, texts

ACT = "inform(name=Zuni;food=thai)"


@pytest.fixture(params=["local", "kafka"])
def new_client(request):
    if request.param == "local":
        return partial(LocalClient, flush_after=FLUSH_AFTER, timeout=PATIENCE_SECONDS)
    return request.getfixturevalue("running").client


@pytest.fixture
def session(unique):
    return unique("café")


@in_loop
async def test_a_repeated_act_gets_the_wordings_of_turns_numbered_from_0(new_client, session):
    generator, said = Generator.load("restaurant"), []
    async with new_client() as client:
        for _ in range(3):
            said.append(await client.say(session, ACT, meta={"call": 7}))
            await client.say("another", ACT)
        best = await client.say(session, ACT, seed=0)
    expected = [generator.generate(ACT, seed=default_seed(session, n)).text for n in range(3)]
    assert [each.text for each in said] == expected
    assert [each.meta for each in said] == [{"call": 7}] * 3
    assert best.text == generator.generate(ACT).text


@in_loop
async def test_turns_at_the_same_time_each_get_their_own_answer(new_client, session):
    async with new_client() as client:
        turns = [
            client.say(f"{session}{n % 7}", f"inform(name=N{n}x;food=thai)") for n in range(60)
        ]
        responses = await asyncio.gather(*turns)
    assert [f"N{n}x" in each.text for n, each in enumerate(responses)] == [True] * 60


@in_loop
async def test_a_bad_turn_raises_and_the_next_is_answered(new_client, session):
    async with new_client() as client:
        with pytest.raises(InputError, match=r"^act: "):
            await client.say(session, "inform(name")
        with pytest.raises(InputError, match=r"^session: "):
            await client.say("", ACT)
        with pytest.raises(RefusedError, match="serves only restaurant") as unknown:
            await client.say(session, ACT, domain="bank")
        with pytest.raises(RefusedError) as large:
            await client.say(session, ACT, meta={"x": "y" * 1_000_000})
        assert (unknown.value.code, large.value.code) == ("unknown_domain", "too_large")
        assert "Zuni" in (await client.say(session, ACT)).text


@in_loop
async def test_a_stream_gives_the_sentences_that_the_library_gives(new_client, session):
    column = Column(arcs=(("no", 0.8), ("know", 0.2)), start=3.0, end=3.2)
    chunks = [("thank you are", "Al"), ("there any comments", "Al"), ([column], "Bo")]
    library = Stream(Punctuator.load())
    expected = [each for words, who in chunks for each in library.feed(words, speaker=who)]
    async with new_client() as client, client.stream(session) as stream:
        for words, who in chunks:
            await stream.feed(words, speaker=who)
    got = [(each.text, each.speaker, each.columns, each.meta) async for each in stream]
    assert got == [(it.text, it.speaker, it.columns, None) for it in expected + library.flush()]
    assert len(got) == 3


@in_loop
async def test_held_words_come_out_at_a_pause_a_flush_and_when_idle(new_client, session):
    async with new_client() as client, client.stream(session) as stream:
        await stream.feed("are there any comments")
        await stream.feed(pause=1)
        await stream.feed("thank you")
        await stream.flush()
        await stream.flush()
        await stream.feed("thank you")
        got = [(await anext(stream)).text for _ in range(3)]
        assert got == ["Are there any comments?", "Thank you.", "Thank you."]
        await stream.feed("thank you")
    assert await texts(stream) == ["Thank you."]


@in_loop
async def test_a_partial_is_answered_and_then_replaced(new_client, session):
    async with new_client() as client, client.stream(session) as stream:
        await stream.feed("tank", partial=True)
        await stream.feed("thank you")
    got = [(each.text, each.partial) async for each in stream]
    assert got == [("Tank", True), ("Thank you.", False)]


@in_loop
async def test_close_ends_an_iteration_that_is_waiting(new_client, session):
    async with new_client() as client, client.stream(session) as stream:
        reading = asyncio.create_task(texts(stream))
        await asyncio.gather(stream.close(), stream.close())
        assert await reading == []
        with pytest.raises(InputError, match="the stream is closed"):
            await stream.feed("hello")


@in_loop
async def test_a_refused_last_chunk_is_raised_and_no_other_word_is_lost(new_client, session):
    async with new_client() as client, client.stream(session) as stream:
        await stream.feed("thank you")
        await stream.feed("word " * 501)
    got = []
    for _ in range(2):
        try:
            got.append((await anext(stream)).text)
        except RefusedError as error:
            got.append(error.code)
    assert sorted(got + await texts(stream)) == ["Thank you.", "too_large"]


@in_loop
async def test_an_abandoned_stream_leaves_nothing_to_the_next(new_client, session):
    async def abandon():
        async with client.stream(session) as stream:
            await stream.feed("good morning")
            fed.set()
            await asyncio.Event().wait()

    fed = asyncio.Event()
    async with new_client() as client:
        task = asyncio.create_task(abandon())
        await fed.wait()
        with pytest.raises(InputError, match="a stream already"):
            await client.stream(session).__aenter__()
        task.cancel()
        await asyncio.wait([task])
        async with client.stream(session) as stream:
            await stream.feed("thank you")
        assert await texts(stream) == ["Thank you."]


@in_loop
async def test_a_stream_that_nobody_reads_stops_taking_speech(new_client, session, monkeypatch):
    async def talk():
        while True:
            await stream.feed("hello", partial=True)

    monkeypatch.setattr(stream_module, "MAX_UNREAD", 3)
    async with new_client() as client, client.stream(session) as stream:
        with pytest.raises(RuntimeError, match="iterate while you feed"):
            await talk()


@in_loop
async def test_closing_the_client_fails_its_streams_and_stops_its_threads(new_client, session):
    async def listen():
        async with client.stream(session) as stream:
            await stream.feed("well")
            fed.set()
            await texts(stream)

    fed = asyncio.Event()
    async with new_client() as client:
        task = asyncio.create_task(listen())
        await fed.wait()
    with pytest.raises(ConnectionError, match="closed"):
        await task
    with pytest.raises(RuntimeError, match="async with"):
        await client.say(session, ACT)
    assert [each for each in threading.enumerate() if each.name.startswith("sayline-")] == []

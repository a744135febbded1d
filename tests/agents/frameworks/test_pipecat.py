import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from pipecat.frames.frames import (
    EndWorkerFrame,
    ErrorFrame,
    InterimTranscriptionFrame,
    InterruptionFrame,
    StartFrame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    TTSSpeakFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.settings import TTSSettings
from pipecat.services.tts_service import TTSService
from pipecat.workers.runner import WorkerRunner

from sayline import LocalClient
from sayline.agents.pipecat import ActFrame, ActProcessor, SentenceProcessor
from tests.agents.support import STUCK, StuckClient, soon
from tests.brokers import PATIENCE_SECONDS

pytestmark = pytest.mark.anyio

PATIENT = {"max_wait": PATIENCE_SECONDS, "timeout": PATIENCE_SECONDS}
PHONE = "inform(name=Zuni;phone=01223)"


class Tap(FrameProcessor):
    """Passes frames on and keeps them. A test can also push frames from it."""

    def __init__(self):
        super().__init__()
        self.frames, self._unread = [], asyncio.Queue()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        self.frames.append(frame)
        self._unread.put_nowait(frame)
        await self.push_frame(frame, direction)

    async def push(self, *frames):
        for frame in frames:
            await self.push_frame(frame)

    async def next_of(self, kind):
        while not isinstance(frame := await soon(self._unread.get()), kind):
            pass
        return frame

    def texts(self, kind):
        return [frame.text for frame in self.frames if isinstance(frame, kind)]


class Synthesiser(TTSService):
    def __init__(self):
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(push_start_frame=True, push_stop_frames=True, settings=settings)
        self.texts = []

    async def run_tts(self, text, context_id):
        self.texts.append(text)
        yield TTSAudioRawFrame(bytes(960), self.sample_rate, 1, context_id=context_id)


@asynccontextmanager
async def running(*processors):
    """Run a pipeline between two taps, and end it after the block."""
    first, last = Tap(), Tap()
    worker = PipelineWorker(Pipeline([first, *processors, last]))
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    run = asyncio.create_task(runner.run())
    await last.next_of(StartFrame)
    try:
        yield first, last
    finally:
        await worker.stop_when_done()
        await soon(run)


def heard(text, **fields):
    return TranscriptionFrame(text, "caller", "2026-01-01T00:00:00Z", **fields)


async def test_acts_are_spoken_in_order_with_their_codes_spelled_out(client):
    async with running(ActProcessor(client, "call")) as (first, last):
        await first.push(ActFrame(PHONE), TTSSpeakFrame("Well."), ActFrame("?request(food)"))
    phone, well, food = last.texts(TTSSpeakFrame)
    assert "0 1 2 2 3" in phone
    assert well == "Well."
    assert "food" in food


async def test_an_act_names_its_domain():
    async with (
        LocalClient(["restaurant", "hotel"]) as client,
        running(ActProcessor(client, "call")) as (first, last),
    ):
        await first.push(ActFrame("inform(name=Ritz;dogsallowed=yes)", "hotel"))
        assert "dogs" in (await last.next_of(TTSSpeakFrame)).text


async def test_a_bad_act_is_reported_and_the_next_is_spoken(client):
    async with running(ActProcessor(client, "call")) as (first, last):
        await first.push(ActFrame("inform("), ActFrame(PHONE))
        assert "not a dialogue act" in (await first.next_of(ErrorFrame)).error
    assert len(last.texts(TTSSpeakFrame)) == 1


async def test_an_interruption_drops_the_acts_not_yet_spoken(client):
    client = StuckClient(client)
    async with running(ActProcessor(client, "call")) as (first, last):
        await first.push(ActFrame(STUCK), ActFrame("?request(food)"))
        await soon(client.is_stuck.wait())
        await first.push(InterruptionFrame(), ActFrame(PHONE))
    [spoken] = last.texts(TTSSpeakFrame)
    assert "Zuni" in spoken


async def test_an_uninterruptible_act_is_spoken_through_an_interruption(client):
    act = ActFrame(PHONE)
    act.interruptible = False
    async with running(ActProcessor(client, "call")) as (first, last):
        await first.push(act, InterruptionFrame())
        assert not (await last.next_of(TTSSpeakFrame)).interruptible


async def test_transcriptions_are_joined_until_the_user_pauses(client):
    async with running(SentenceProcessor(client, "call", **PATIENT)) as (first, last):
        await first.push(VADUserStartedSpeakingFrame(), heard("what is the phone number"))
        await first.push(heard("of the hotel", finalized=True), VADUserStoppedSpeakingFrame())
        frame = await last.next_of(TranscriptionFrame)
    assert frame.text == "What is the phone number of the hotel?"
    assert (frame.user_id, frame.finalized) == ("caller", True)
    assert last.texts(InterimTranscriptionFrame)[-1] == "what is the phone number of the hotel"


async def test_no_interruption_loses_the_users_words(client):
    async with running(SentenceProcessor(client, "call", **PATIENT)) as (first, last):
        await last.pause_processing_frames()  # so that the sentence waits in its queue
        for text in ["i am looking for a", "cheap restaurant"]:
            await first.push(heard(text), InterruptionFrame())
            await last.next_of(InterruptionFrame)
        await last.resume_processing_frames()
    assert last.texts(TranscriptionFrame) == ["I am looking for a cheap restaurant."]


async def test_held_words_come_out_before_the_pipeline_ends(client):
    async with running(SentenceProcessor(client, "call", **PATIENT)) as (first, last):
        await first.push(heard("i am looking for a"))
    assert last.texts(TranscriptionFrame) == ["I am looking for a."]


async def test_words_go_on_unpunctuated_after_an_error():
    async with running(SentenceProcessor(LocalClient(), "call")) as (first, last):
        await first.push(heard("hello"))
        assert "not open" in (await first.next_of(ErrorFrame)).error
    assert last.texts(TranscriptionFrame) == ["hello"]


async def test_pipecats_own_turn_detection_gets_the_whole_turn(client):
    user, turns = LLMUserAggregator(LLMContext()), asyncio.Queue()
    user.add_event_handler("on_user_turn_stopped", lambda *its: turns.put_nowait(its[-1].content))
    async with running(SentenceProcessor(client, "call", **PATIENT), user) as (first, _):
        await first.push(heard("hello there i want a cheap", finalized=True))
        await first.next_of(InterruptionFrame)  # the held words still interrupt the agent
        await first.push(heard("restaurant", finalized=True))
        assert await soon(turns.get()) == "Hello there. I want a cheap restaurant."


async def test_the_manuals_example(example):
    stt, tts, output = Tap(), Synthesiser(), Tap()
    transport = SimpleNamespace(input=Tap, output=lambda: output)
    run = asyncio.create_task(example("Pipecat")["run_agent"](transport, stt, tts, "call"))
    await output.next_of(StartFrame)
    await stt.push(heard("what is the"), heard("phone number", finalized=True))
    await output.next_of(TTSAudioRawFrame)
    await stt.push_frame(EndWorkerFrame(), FrameDirection.UPSTREAM)
    await soon(run)
    [spoken] = tts.texts
    assert "0 1 2 2 3" in spoken

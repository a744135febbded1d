import asyncio

import pytest
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, AgentSession, APIError, stt, tts
from livekit.agents.stt import SpeechData, SpeechEvent, SpeechEventType
from livekit.agents.testing import fake_job_context
from livekit.agents.voice import io

from sayline import LocalClient
from sayline.agents.livekit import SaylineAgent
from tests.agents.support import STUCK, StuckClient, soon
from tests.brokers import PATIENCE_SECONDS

pytestmark = pytest.mark.anyio

PHONE = "inform(name=Zuni;phone=01223)"
START, END = (
    SpeechEvent(SpeechEventType.START_OF_SPEECH),
    SpeechEvent(SpeechEventType.END_OF_SPEECH),
)


class Recogniser(stt.STT):
    """Gives the events, or raises the errors, that the test has put in its script."""

    def __init__(self):
        super().__init__(capabilities=stt.STTCapabilities(streaming=True, interim_results=True))
        self.script = asyncio.Queue()

    def push(self, *events):
        for event in events:
            self.script.put_nowait(event)

    def stream(self, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return RecogniserStream(stt=self, conn_options=conn_options)

    async def _recognize_impl(self, buffer, **options):
        raise NotImplementedError


class RecogniserStream(stt.RecognizeStream):
    async def _run(self):
        while not isinstance(event := await self._stt.script.get(), Exception):
            self._event_ch.send_nowait(event)
        raise event


class Synthesiser(tts.TTS):
    def __init__(self):
        capabilities = tts.TTSCapabilities(streaming=False)
        super().__init__(capabilities=capabilities, sample_rate=16_000, num_channels=1)
        self.texts = []

    def synthesize(self, text, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        self.texts.append(text)
        return Synthesis(tts=self, input_text=text, conn_options=conn_options)


class Synthesis(tts.ChunkedStream):
    async def _run(self, emitter):
        emitter.initialize(
            request_id="request", sample_rate=16_000, num_channels=1, mime_type="audio/pcm"
        )
        emitter.push(bytes(3_200))


class Loudspeaker(io.AudioOutput):
    def __init__(self):
        super().__init__(label="test", capabilities=io.AudioOutputCapabilities(pause=False))
        self.has_played, self._is_playing = asyncio.Event(), False

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        self._is_playing = True

    def flush(self):
        super().flush()
        if self._is_playing:
            self._is_playing = False
            self.on_playback_finished(playback_position=0.1, interrupted=False)
            self.has_played.set()

    def clear_buffer(self):
        self.flush()


class Listener(SaylineAgent):
    def __init__(self, client):
        super().__init__(client, "call", max_wait=PATIENCE_SECONDS, timeout=PATIENCE_SECONDS)
        self.turns = asyncio.Queue()

    async def on_user_turn_completed(self, turn_ctx, new_message):
        self.turns.put_nowait(new_message.text_content)


@pytest.fixture
async def session():
    """A session in which the recogniser says when the user starts and stops."""
    turn_handling = {"turn_detection": "stt", "endpointing": {"min_delay": 0}}
    session = AgentSession(
        stt=Recogniser(),
        tts=Synthesiser(),
        vad=None,
        turn_handling=turn_handling,
        aec_warmup_duration=None,
        session_close_transcript_timeout=0,
    )
    session.output.audio = Loudspeaker()
    yield session
    await soon(session.aclose())


async def started(session, client):
    await session.start(agent := Listener(client))
    return agent


def heard(text, kind=SpeechEventType.FINAL_TRANSCRIPT):
    return SpeechEvent(kind, alternatives=[SpeechData("en", text, speaker_id="caller")])


def transcripts_of(session):
    session.on("user_input_transcribed", (transcripts := asyncio.Queue()).put_nowait)
    return transcripts


async def test_acts_are_spoken_in_order_with_their_codes_spelled_out(client, session):
    agent = await started(session, client)
    await soon(asyncio.gather(agent.say(PHONE), agent.say("?request(food)")))
    phone, food = session.tts.texts
    assert "0 1 2 2 3" in phone
    assert "food" in food
    assert session.history.messages()[-1].text_content == food


async def test_an_act_takes_a_domain_and_the_sessions_options(session):
    async with LocalClient(["restaurant", "hotel"]) as client:
        agent = await started(session, client)
        await soon(agent.say("inform(name=Ritz;dogsallowed=yes)", "hotel", add_to_chat_ctx=False))
    assert "dogs" in session.tts.texts[0]
    assert not session.history.messages()


async def test_a_bad_act_is_reported_and_the_next_is_spoken(client, session, caplog):
    agent = await started(session, client)
    await soon(asyncio.gather(agent.say("inform("), agent.say(PHONE)))
    assert "not a dialogue act" in caplog.text
    assert len(session.tts.texts) == 1


async def test_the_user_interrupts_an_act_and_keeps_their_words(client, session):
    agent = await started(session, client := StuckClient(client))
    speech = agent.say(STUCK)
    await soon(client.is_stuck.wait())
    session.stt.push(START, heard("i am looking for a"))
    assert (await soon(speech)).interrupted
    session.stt.push(heard("cheap restaurant"), END)
    assert await soon(agent.turns.get()) == "I am looking for a cheap restaurant."
    assert not session.tts.texts


async def test_an_act_in_livekits_queue_is_spoken_after_an_interruption(client, session):
    agent = await started(session, client := StuckClient(client))
    _, queued = agent.say(STUCK), agent.say(PHONE)
    await soon(client.is_stuck.wait())
    session.stt.push(START, heard("i am looking for a"), END)
    assert not (await soon(queued)).interrupted
    assert "Zuni" in session.tts.texts[0]


async def test_an_unfinished_sentence_keeps_the_turn_open(client, session):
    agent, transcripts = await started(session, client), transcripts_of(session)
    session.stt.push(START, heard("hello there i want a cheap"), END)
    session.stt.push(START, heard("rest", SpeechEventType.INTERIM_TRANSCRIPT))
    session.stt.push(heard("restaurant"), END)
    assert await soon(agent.turns.get()) == "Hello there. I want a cheap restaurant."
    events = [transcripts.get_nowait() for _ in range(transcripts.qsize())]
    assert [(each.transcript, each.is_final) for each in events] == [
        ("hello there i want a cheap", False),
        ("hello there i want a cheap rest", False),
        ("hello there i want a cheap restaurant", False),
        ("Hello there. I want a cheap restaurant.", True),
    ]
    assert {each.speaker_id for each in events} == {"caller"}


async def test_transcripts_are_joined_while_the_user_speaks(client, session):
    agent, transcripts = await started(session, client), transcripts_of(session)
    session.stt.push(START, heard("so", SpeechEventType.INTERIM_TRANSCRIPT))
    await soon(transcripts.get())  # the session now knows that the user speaks
    session.stt.push(heard("what is the phone number"), heard("of the hotel"), END)
    assert await soon(agent.turns.get()) == "What is the phone number of the hotel?"


async def test_held_words_outlive_the_recognisers_failure(client, session):
    agent = await started(session, client)
    session.stt.push(START, heard("i am looking for a"), END, APIError("lost", retryable=False))
    assert await soon(agent.turns.get()) == "I am looking for a."


async def test_words_go_on_unpunctuated_after_an_error(session, caplog):
    agent = await started(session, LocalClient())
    session.stt.push(START, heard("hello"), END)
    assert await soon(agent.turns.get()) == "hello"
    assert "not open" in caplog.text


async def test_the_manuals_example(example, session):
    loudspeaker = session.output.audio
    with fake_job_context() as ctx:
        await example("LiveKit Agents")["start_agent"](ctx, session)
        session.stt.push(START, heard("what is the"), heard("phone number"), END)
        await soon(loudspeaker.has_played.wait())
        await soon(session.aclose())
        for callback in ctx._shutdown_callbacks:
            await callback("the call ended")
    [spoken] = session.tts.texts
    assert "0 1 2 2 3" in spoken

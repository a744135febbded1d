"""`SaylineAgent`: a LiveKit agent that hears whole sentences, and says dialogue acts."""

import asyncio
import logging
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import replace
from typing import Any

from sayline.agents.sentences import (
    DEFAULT_MAX_WAIT,
    DEFAULT_TIMEOUT,
    SentenceAggregator,
    Transcript,
)
from sayline.client.turns import AbstractClient
from sayline.extras import needing
from sayline_schemas.turns import WrittenTurn

with needing("livekit"):
    from livekit.agents import Agent, ModelSettings, UserStateChangedEvent, utils
    from livekit.agents.stt import SpeechEvent, SpeechEventType
    from livekit.agents.voice import SpeechHandle
    from livekit.rtc import AudioFrame

__all__ = ["SaylineAgent"]

log = logging.getLogger(__name__)  # LiveKit sets up the standard library's logging

_TRANSCRIPTS = (
    SpeechEventType.INTERIM_TRANSCRIPT,
    SpeechEventType.PREFLIGHT_TRANSCRIPT,
    SpeechEventType.FINAL_TRANSCRIPT,
)


class SaylineAgent(Agent):
    """An `Agent` whose final transcripts are whole, punctuated sentences, and that has `say`.

    `session` is Sayline's name for the call, such as the job's id. `kwargs` are those of `Agent`.
    """

    def __init__(
        self,
        client: AbstractClient,
        session: str,
        *,
        max_wait: float = DEFAULT_MAX_WAIT,
        timeout: float = DEFAULT_TIMEOUT,
        instructions: str = "",
        **kwargs: Any,
    ) -> None:
        super().__init__(instructions=instructions, **kwargs)
        self._sayline, self._sayline_session = client, session
        self._max_wait, self._timeout = max_wait, timeout

    def say(self, act: WrittenTurn, domain: str | None = None, **options: Any) -> SpeechHandle:
        """Say a turn, as `AgentSession.say` says a text, and with the same `options`.

        The speech is queued before its words are known. So turns keep their order, and an
        interruption also cancels a turn that is still being generated. A failure is logged.
        """

        async def speech() -> AsyncIterator[str]:
            try:
                response = await self._sayline.say(self._sayline_session, act, domain)
            except Exception as error:  # if this raised, LiveKit would wait for the text for ever
                log.error("an act was not said: %r", error)
            else:
                yield response.speech or ""

        return self.session.say(speech(), **options)

    async def stt_node(
        self, audio: AsyncIterable[AudioFrame], model_settings: ModelSettings
    ) -> AsyncIterator[SpeechEvent]:
        """Yield the recogniser's events, with its final transcripts joined and punctuated."""
        session = self.session
        sentences = SentenceAggregator[SpeechEvent](
            self._sayline, self._sayline_session, _report, self._max_wait, self._timeout
        )

        def follow_user(event: UserStateChangedEvent) -> None:
            sentences.set_speaking(event.new_state == "speaking")

        async def listen() -> None:
            try:
                async for event in Agent.default.stt_node(self, audio, model_settings):
                    sentences.add(_transcript_of(event))
            finally:
                sentences.close()

        sentences.set_speaking(session.user_state == "speaking")
        session.on("user_state_changed", follow_user)
        listening = asyncio.create_task(listen())
        try:
            async for transcript in sentences:
                yield _event_of(transcript)
            await listening  # raises the recogniser's error, now that the held words are out
        finally:
            session.off("user_state_changed", follow_user)
            await utils.aio.cancel_and_wait(listening)


def _transcript_of(event: SpeechEvent) -> Transcript[SpeechEvent]:
    if event.type not in _TRANSCRIPTS or not event.alternatives:
        return Transcript(event)
    best = event.alternatives[0]
    is_final = event.type is SpeechEventType.FINAL_TRANSCRIPT
    return Transcript(event, best.text, is_final, best.speaker_id)


def _event_of(transcript: Transcript[SpeechEvent]) -> SpeechEvent:
    event = transcript.source
    if not transcript.text:
        return event
    if event.type is SpeechEventType.FINAL_TRANSCRIPT and not transcript.is_final:
        event = replace(event, type=SpeechEventType.INTERIM_TRANSCRIPT)
    # The other alternatives and the words' times are for the last chunk only, so they are left out.
    best = replace(event.alternatives[0], text=transcript.text, words=None)
    return replace(event, alternatives=[best])


async def _report(error: Exception) -> None:
    log.warning("the words go on without punctuation: %r", error)

"""Two Pipecat processors.

`SentenceProcessor` follows the recogniser, and `ActProcessor` comes before the synthesiser.
"""

import asyncio
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from sayline.agents.sentences import (
    DEFAULT_MAX_WAIT,
    DEFAULT_TIMEOUT,
    SentenceAggregator,
    Transcript,
)
from sayline.client.turns import AbstractClient
from sayline.extras import needing
from sayline_schemas.turns import WrittenTurn

with needing("pipecat"):
    from pipecat.frames.frames import (
        DataFrame,
        EndFrame,
        Frame,
        InterimTranscriptionFrame,
        StartFrame,
        StopFrame,
        TranscriptionFrame,
        TTSSpeakFrame,
        VADUserStartedSpeakingFrame,
        VADUserStoppedSpeakingFrame,
    )
    from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

__all__ = ["ActFrame", "ActProcessor", "SentenceProcessor"]

_Transcription: TypeAlias = TranscriptionFrame | InterimTranscriptionFrame


@dataclass
class ActFrame(DataFrame):
    """A turn for `ActProcessor` to say. `domain` picks one of several models."""

    act: WrittenTurn
    domain: str | None = None


class ActProcessor(FrameProcessor):
    """Turns each `ActFrame` into a `TTSSpeakFrame`.

    Pipecat itself handles an interruption, by cancelling `process_frame` and dropping the queued
    acts. It also turns an exception into an `ErrorFrame`, and goes on with the next act.
    """

    def __init__(self, client: AbstractClient, session: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._client, self._session = client, session

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, ActFrame):
            response = await self._client.say(self._session, frame.act, frame.domain)
            speech = TTSSpeakFrame(response.speech or "")
            speech.interruptible = frame.interruptible
            await self.push_frame(speech)
        else:
            await self.push_frame(frame, direction)


class SentenceProcessor(FrameProcessor):
    """Joins `TranscriptionFrame`s into frames of whole, punctuated sentences.

    An interruption empties a processor's queue, and it comes just when the user's first words do.
    So this processor has no queue (direct mode), and its final frames are not interruptible.
    """

    def __init__(
        self,
        client: AbstractClient,
        session: str,
        *,
        max_wait: float = DEFAULT_MAX_WAIT,
        timeout: float = DEFAULT_TIMEOUT,
        **kwargs: Any,
    ) -> None:
        super().__init__(enable_direct_mode=True, **kwargs)
        self._sentences = SentenceAggregator[_Transcription](
            client, session, self._report, max_wait, timeout
        )
        self._pushing: asyncio.Task[None] | None = None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, _Transcription) and direction is FrameDirection.DOWNSTREAM:
            is_final = isinstance(frame, TranscriptionFrame)
            self._sentences.add(Transcript(frame, frame.text, is_final, frame.user_id))
            return
        if isinstance(frame, StartFrame):
            self._pushing = self.create_task(self._push_sentences())
        elif isinstance(frame, VADUserStartedSpeakingFrame | VADUserStoppedSpeakingFrame):
            self._sentences.set_speaking(isinstance(frame, VADUserStartedSpeakingFrame))
        elif isinstance(frame, EndFrame | StopFrame) and self._pushing:
            self._sentences.close()
            await self._pushing
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await super().cleanup()
        if self._pushing:
            await self.cancel_task(self._pushing)

    async def _push_sentences(self) -> None:
        async for transcript in self._sentences:
            await self.push_frame(_frame_of(transcript))

    async def _report(self, error: Exception) -> None:
        await self.push_error(f"the words go on without punctuation: {error!r}", error)


def _frame_of(transcript: Transcript[_Transcription]) -> Frame:
    source, text = transcript.source, transcript.text
    if transcript.is_final:
        frame = replace(source, text=text)
    else:
        frame = InterimTranscriptionFrame(
            text, source.user_id, source.timestamp, source.language, source.result
        )
    frame.interruptible = not transcript.is_final
    frame.metadata, frame.transport_source = source.metadata, source.transport_source
    return frame

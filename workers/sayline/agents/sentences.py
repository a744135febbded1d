"""Joining a recogniser's final transcripts into whole sentences, for any voice agent.

1. Final transcripts are held. Until they leave, they are shown as interim ones.
2. When the user pauses, all the held words are punctuated.
3. If they end in a complete sentence, they leave at once. If not, they wait for more words, and
   leave after `max_wait` seconds without any.

Held words always leave together. An agent may end the user's turn on any final transcript, so a
sentence that left early could be answered without the words after it.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Generic, TypeVar

from sayline.client.turns import AbstractClient

DEFAULT_MAX_WAIT = 1.0
"""Seconds that an unfinished sentence waits for its next words."""

DEFAULT_TIMEOUT = 2.0
"""Seconds to wait for the punctuator, before the words go on without marks."""

_PAUSE = 0.5  # the shortest silence at which a stream asks whether its sentence is complete

Source = TypeVar("Source")


@dataclass(frozen=True, slots=True)
class Transcript(Generic[Source]):
    """A recogniser's words. `source` is the framework's own frame or event for the last of them."""

    source: Source
    text: str = ""
    is_final: bool = False
    speaker: str | None = None


class _Signal(Enum):
    SPEAKING = auto()
    SILENT = auto()
    WAITED = auto()
    CLOSED = auto()


class SentenceAggregator(Generic[Source]):
    """Takes one user's transcripts. Iterate over it to get them back as whole sentences.

    No input method waits, so an interruption cannot cancel one and lose its words. If punctuation
    fails, `on_error` is called and the words go on as they came.
    """

    def __init__(
        self,
        client: AbstractClient,
        session: str,
        on_error: Callable[[Exception], Awaitable[None]],
        max_wait: float = DEFAULT_MAX_WAIT,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self._client, self._session, self._on_error = client, session, on_error
        self._max_wait, self._timeout = max_wait, timeout
        self._inbox: asyncio.Queue[Transcript[Source] | _Signal] = asyncio.Queue()
        self._held: list[Transcript[Source]] = []
        self._punctuated: str | None = None  # the held words, once they have been punctuated

    def add(self, transcript: Transcript[Source]) -> None:
        """Take a transcript. One without words comes back unchanged."""
        self._inbox.put_nowait(transcript)

    def set_speaking(self, is_speaking: bool) -> None:
        """Take the voice detector's verdict. Without one, a pause follows each final transcript."""
        self._inbox.put_nowait(_Signal.SPEAKING if is_speaking else _Signal.SILENT)

    def close(self) -> None:
        """End the iteration, once it has yielded the held words."""
        self._inbox.put_nowait(_Signal.CLOSED)

    async def __aiter__(self) -> AsyncIterator[Transcript[Source]]:
        is_speaking = expects_final = False
        deadline = None
        while (event := await self._next(deadline)) is not _Signal.CLOSED:
            if event is _Signal.WAITED:
                yield await self._release()
            elif isinstance(event, _Signal):
                is_speaking = event is _Signal.SPEAKING
            elif not event.text.strip():
                yield event
                continue
            else:
                if self._held and self._held[-1].speaker != event.speaker:
                    yield await self._release()
                yield replace(event, text=_joined([*self._held, event]), is_final=False)
                expects_final = not event.is_final
                if event.is_final:
                    self._held.append(event)
                    self._punctuated = None

            is_paused = self._held and not is_speaking
            if is_paused and not expects_final and await self._punctuate():
                yield await self._release()
            now = asyncio.get_running_loop().time()
            deadline = now + self._max_wait if is_paused and self._held else None
        if self._held:
            yield await self._release()

    async def _next(self, deadline: float | None) -> Transcript[Source] | _Signal:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._inbox.get()
        except TimeoutError:
            return _Signal.WAITED

    async def _release(self) -> Transcript[Source]:
        """Return all the held words as one final transcript."""
        if self._punctuated is None:
            await self._punctuate()
        transcript = replace(self._held[-1], text=self._punctuated or _joined(self._held))
        self._held, self._punctuated = [], None
        return transcript

    async def _punctuate(self) -> bool:
        """Punctuate the held words, and return whether they need wait for no more.

        Each call has a new stream, so a failure leaves nothing behind that could join later words.
        """
        try:
            async with asyncio.timeout(self._timeout), self._client.stream(self._session) as stream:
                for transcript in self._held:
                    await stream.feed(transcript.text)
                await stream.feed(pause=_PAUSE)
                await stream.feed("", partial=True)  # its answer has the words that are unfinished
            answers = [answer async for answer in stream]
        except Exception as error:
            await self._on_error(error)
            self._punctuated = _joined(self._held)
            return True
        self._punctuated = " ".join(answer.text for answer in answers if not answer.partial)
        return not any(answer.text for answer in answers if answer.partial)


def _joined(transcripts: list[Transcript[Source]]) -> str:
    return " ".join(transcript.text.strip() for transcript in transcripts)

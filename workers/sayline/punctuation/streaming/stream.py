"""One speaker's stream, for programs that use the library."""

from collections.abc import Sequence

from sayline.punctuation.punctuator import Punctuator, as_network
from sayline.punctuation.streaming.limits import DEFAULT_LOOKAHEAD, DEFAULT_MAX_WORDS
from sayline.punctuation.streaming.sentences import Sentence, SentenceFinder
from sayline_schemas.networks import Column
from sayline_schemas.streams import Held


class Stream:
    """Takes speech in chunks, numbered from 0, and gives it back in sentences."""

    def __init__(
        self,
        punctuator: Punctuator,
        lookahead: int = DEFAULT_LOOKAHEAD,
        max_words: int = DEFAULT_MAX_WORDS,
    ) -> None:
        self._finder = SentenceFinder(punctuator, lookahead, max_words)
        self._held = Held()
        self._seq = 0

    def feed(self, speech: str | Sequence[Column]) -> list[Sentence]:
        """Add a chunk, and get the sentences that it confirms. They will never change."""
        sentences, self._held = self._finder.advance(self._held, self._seq, as_network(speech))
        self._seq += 1
        return sentences

    def preview(self, speech: str | Sequence[Column] = "") -> Sentence:
        """The held words and a guess at the next chunk, for a caption. It changes nothing."""
        return self._finder.preview(self._held, self._seq, as_network(speech))

    def flush(self) -> list[Sentence]:
        """End the speech, and get all that was held. The next chunk begins a new speech."""
        sentences, self._held = self._finder.finish(self._held), Held()
        return sentences

"""What one network may cost. The work is counted, not timed, so every machine refuses alike."""

from collections.abc import Sequence

from sayline.translation.engine import Engine, Target, check_sentence_length
from sayline.translation.limits import (
    MAX_NETWORK_ARCS,
    MAX_NETWORK_TOKENS,
    MAX_NETWORK_WORDS,
    MAX_STEPS,
    MAX_TOKENS_SIDE_BY_SIDE,
    TOKENS_TO_DOUBLE_A_STEP,
)
from sayline.translation.sources import Source, consensus_text
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column


def check_network(columns: Sequence[Column], text: str) -> None:
    """Refuse a network whose paths would take too long to find."""
    if sum(len(word.split()) or 1 for each in columns for word, _ in each.arcs) > MAX_NETWORK_ARCS:
        raise _over(MAX_NETWORK_ARCS, "arcs")
    if max(len(each.split()) for each in (text, consensus_text(columns))) > MAX_NETWORK_WORDS:
        raise _over(MAX_NETWORK_WORDS, "words")


def check_tokens(engine: Engine, sentences: Sequence[Sequence[Source]]) -> None:
    """Refuse sentences that would take too long to translate. Each counts by its longest path."""
    lengths = [max(len(engine.tokens_of(path.text)) for path in paths) for paths in sentences]
    check_sentence_length(max(lengths, default=0))
    if sum(lengths) > MAX_NETWORK_TOKENS:
        raise _over(MAX_NETWORK_TOKENS, "tokens")


class MeteredEngine:
    """An engine for one network. It refuses to go on once the decoder's steps are used up."""

    def __init__(self, engine: Engine) -> None:
        self.can_read = engine.can_read
        self._engine = engine
        self._steps_left: float = MAX_STEPS

    def translate(self, texts: Sequence[str]) -> list[Target]:
        """The texts are decoded side by side, so they cost what the longest does."""
        longest = max(len(self._engine.tokens_of(text)) for text in texts)
        if len(texts) > 1 and longest > MAX_TOKENS_SIDE_BY_SIDE:
            return [target for text in texts for target in self.translate([text])]
        weight = 1 + longest / TOKENS_TO_DOUBLE_A_STEP
        targets = self._engine.translate(texts, max(1, int(self._steps_left / weight)))
        self._steps_left -= weight * max(target.steps for target in targets)
        if self._steps_left < 0:
            raise _over(MAX_STEPS, "steps of the decoder")
        return targets


def _over(limit: int, what: str) -> InputError:
    return InputError(f"over {limit:,} {what}; send the speech as a stream")

"""Making each training text ask a question if its act does, and only then.

Writers forget question marks, and confirm without asking. They also add idle questions, which
have no value in them, such as "How does that sound?" after an offer. Such rows are mended, so
that training can still use the rest of their words.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sayline.nlg import english
from sayline.nlg.meaning import (
    Function,
    Words,
    function_of,
    slot_of,
)
from sayline.nlg.phrases import START, sentences
from sayline_training.nlg.delexicalise import Example

ASKING = (Function.REQUEST, Function.CONFIRMATION, Function.QUESTION)
_TELLING = (Function.STATEMENT, Function.COUNT, Function.FAILURE)
_USUALLY = 2 / 3
_LEAST_SIGHTINGS = 4
_SELDOM = 0.1

_Sentences = list[Words]
"""Sentences, each with its mark."""


def mark_sentences(examples: Sequence[Example]) -> list[_Sentences]:
    """Give each sentence the mark that sentences with its opening or its ending usually have.

    If the corpus seldom has closing marks, English word order decides instead.
    """
    texts = [list(sentences(example.words, example.mark)) for example in examples]
    if sum(bool(example.mark) for example in examples) < _USUALLY * len(examples):
        asks = english.is_question
        return [[_marked(s, s[-1] == "?" or asks(s[:-1])) for s in text] for text in texts]
    seen: Counter[Words] = Counter()
    asked: Counter[Words] = Counter()
    for sentence in (sentence for text in texts for sentence in text if sentence[-1]):
        seen.update(_cues(sentence))
        asked.update(_cues(sentence) if sentence[-1] == "?" else ())

    def is_question(sentence: Words) -> bool:
        shares = [asked[s] / seen[s] for s in _cues(sentence) if seen[s] >= _LEAST_SIGHTINGS]
        return max(shares, default=sentence[-1] == "?") >= (
            _SELDOM if sentence[-1] == "?" else _USUALLY
        )

    return [[_marked(sentence, is_question(sentence)) for sentence in text] for text in texts]


def _cues(sentence: Words) -> set[Words]:
    """Return how each clause of a sentence opens, and how the sentence ends."""
    words = sentence[:-1]
    starts = [0, *(at + 1 for at, word in enumerate(words) if word in ",;:")]
    return {*((START, *words[at : at + 2]) for at in starts), (*words[-2:], "")}


def _marked(sentence: Words, asks: bool) -> Words:
    return (*sentence[:-1], "?" if asks else ".")


def asking_types(examples: Sequence[Example], texts: Sequence[_Sentences]) -> set[str]:
    """Return the types of turn that ask: by their name, or because most of their texts do.

    An offer may be put as a question ("How about 3 pm?"). An idle question after it does not count.
    """
    shares = defaultdict(list)
    for example, text in zip(examples, texts, strict=True):
        is_idle = "offer" in example.meaning.acts and _is_idle_question(text[-1])
        shares[example.meaning.acts].append(text[-1][-1] == "?" and not is_idle)

    def asks(types: Words) -> bool:
        functions = [function_of(name) for name in types]
        if "select" in types or any(function in ASKING for function in functions):
            return True
        is_habit = sum(shares[types]) >= _USUALLY * len(shares[types])
        return is_habit and ("offer" in types or not all(f in _TELLING for f in functions))

    return {"|".join(types) for types in shares if asks(types)}


def mend_questions(
    examples: Sequence[Example], texts: Sequence[_Sentences], asking: set[str]
) -> Iterator[Example]:
    """Remove idle questions, and end each confirmation with the corpus's usual question."""
    closings = Counter(
        text[-1]
        for example, text in zip(examples, texts, strict=True)
        if _confirms(example) and len(text) > 1 and _is_idle_question(text[-1])
    )
    for example, text in zip(examples, texts, strict=True):
        mark = "?" if example.meaning.type in asking else "."
        if any(map(slot_of, example.words)) or mark == ".":
            kept = [s for s in text[:-1] if not _is_idle_question(s)]
            is_idle = mark == "." and _is_idle_question(text[-1]) and kept
            text = kept if is_idle else [*kept, text[-1]]
        if mark == "?" and text[-1][-1] != "?" and _confirms(example):
            if example.mark and closings:
                text = [*text, closings.most_common(1)[0][0]]
            else:  # with no mark of its own, "you want thai food" may well be a question
                text = [*text[:-1], _marked(text[-1], not example.mark)]
        words = tuple(word for sentence in text for word in sentence)
        meaning = example.meaning._replace(mark=mark)
        yield replace(example, meaning=meaning, words=words[:-1], mark=words[-1])


def _confirms(example: Example) -> bool:
    return all(function_of(name) == Function.CONFIRMATION for name in example.meaning.acts)


def _is_idle_question(sentence: Words) -> bool:
    return sentence[-1] == "?" and not any(map(slot_of, sentence))

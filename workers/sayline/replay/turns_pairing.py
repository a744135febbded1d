"""Giving two recordings' answers the same places, where they answer the same thing."""

from collections import Counter
from dataclasses import replace

from sayline.replay.turns import Answer, Place, Side
from sayline.replay.turns_columns import word_columns

Answers = dict[Place, Answer]


def paired(a: Side, b: Side) -> tuple[Answers, Answers]:
    keyless = a.keyless or b.keyless
    in_a, in_b = (_by_content(side.answers) if keyless else side.answers for side in (a, b))
    shared = in_a.keys() & in_b.keys()
    return _spans(in_a, shared) if a.streams else in_a, _spans(in_b, shared) if b.streams else in_b


def _by_content(answers: Answers) -> Answers:
    """Requests without a key are answered in any order, so order cannot tell namesakes apart."""
    counts, again = Counter[Place](), {}
    for place in sorted(answers, key=lambda place: _content(answers[place])):
        name = place._replace(again=0)
        again[place] = counts[name]
        counts[name] += 1
    return {place._replace(again=again[place]): answer for place, answer in answers.items()}


def _content(answer: Answer) -> tuple[object, ...]:
    words = [column.arcs for column in word_columns(answer.columns)]
    return words, answer.text, answer.error.code if answer.error else ""


def _spans(answers: Answers, shared: set[Place]) -> Answers:
    """Two models may end a stream's sentences at different words. Join them until they agree."""
    spans: Answers = {}
    starts: dict[str, Place] = {}
    for place, answer in answers.items():
        if place.kind == "nlg" or place.partial or place.failed:
            spans[place] = answer
        elif place in shared or place.kind not in starts:
            spans[place], starts[place.kind] = answer, place
        else:
            span = spans[starts[place.kind]]
            text, columns = f"{span.text} {answer.text}", span.columns + answer.columns
            spans[starts[place.kind]] = replace(span, text=text, columns=columns)
    return spans

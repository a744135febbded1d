import asyncio
from contextlib import asynccontextmanager

import pytest

from sayline import LocalClient
from sayline.agents.sentences import SentenceAggregator, Transcript

SPEAKING, SILENT = True, False
FOR_EVER = 1_000


def final(text, speaker=None):
    return Transcript(text, text, True, speaker)


def interim(text):
    return Transcript(text, text)


class Errors(list):
    async def __call__(self, error):
        self.append(error)


async def aggregate(client, events, errors=None, **options):
    """All that comes out, if the events come with no time between them and then the call ends."""
    errors = Errors() if (expect_none := errors is None) else errors
    sentences = SentenceAggregator(client, "call", errors, max_wait=FOR_EVER, **options)
    for event in events:
        (sentences.set_speaking if isinstance(event, bool) else sentences.add)(event)
    sentences.close()
    transcripts = [each async for each in sentences]
    assert not (expect_none and errors)
    return transcripts


def locally(events, errors=None):
    async def run():
        async with LocalClient() as client:
            return await aggregate(client, events, errors, timeout=FOR_EVER)

    return asyncio.run(run())


def finals(transcripts):
    return [each.text for each in transcripts if each.is_final]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param(
            [final("hello"), final("what is the phone number")],
            ["Hello.", "What is the phone number?"],
            id="a complete sentence does not wait",
        ),
        pytest.param(
            [final("i am looking for a"), final("cheap restaurant")],
            ["I am looking for a cheap restaurant."],
            id="an unfinished one waits",
        ),
        pytest.param(
            [final("hello there i want a cheap"), final("restaurant")],
            ["Hello there. I want a cheap restaurant."],
            id="no sentence leaves ahead of held words",
        ),
        pytest.param(
            [
                SPEAKING,
                final("what is the phone number"),
                final("of the hotel"),
                SILENT,
                final("yes"),
            ],
            ["What is the phone number of the hotel?", "Yes."],
            id="nothing leaves while the user speaks",
        ),
        pytest.param(
            [
                SPEAKING,
                final("what is the phone number"),
                interim("of"),
                SILENT,
                final("of the hotel"),
            ],
            ["What is the phone number of the hotel?"],
            id="the recogniser may be behind the voice detector",
        ),
        pytest.param(
            [final("i am looking for a", "Ann"), final("hello", "Bo")],
            ["I am looking for a.", "Hello."],
            id="speakers stay apart",
        ),
        pytest.param(
            [final("We want thai. FOOD, please!")],
            ["We want thai. FOOD, please!"],
            id="a recogniser's marks are kept",
        ),
        pytest.param([interim("hello")], [], id="a guess is never final"),
    ],
)
def test_final_transcripts(events, expected):
    assert finals(locally(events)) == expected


def test_interim_transcripts_begin_with_the_held_words():
    transcripts = locally([final("i want a"), interim("cheap"), final(""), final("cheap hotel")])
    assert [(each.text, each.is_final) for each in transcripts] == [
        ("i want a", False),
        ("i want a cheap", False),
        ("", True),
        ("i want a cheap hotel", False),
        ("I want a cheap hotel.", True),
    ]
    assert transcripts[-1].source == "cheap hotel"


@pytest.mark.parametrize("guess", [[], [interim("never confirmed")]])
def test_an_unfinished_sentence_leaves_after_max_wait(guess):
    async def run():
        async with LocalClient() as client:
            sentences = SentenceAggregator(client, "call", Errors(), 0.01, FOR_EVER)
            for each in [final("i am looking for a"), *guess]:
                sentences.add(each)
            return await anext(each.text async for each in sentences if each.is_final)

    assert asyncio.run(asyncio.wait_for(run(), 60)) == "I am looking for a."


def test_refused_words_go_on_as_they_came_and_the_next_are_punctuated():
    errors, long = Errors(), " ".join(["word"] * 501)
    assert finals(locally([final(long), final("hello")], errors)) == [long, "Hello."]
    assert [error.code for error in errors] == ["too_large"]


def test_words_go_on_when_no_worker_answers():
    class Silent:
        @asynccontextmanager
        async def stream(self, _):
            yield await asyncio.Future()

    errors = Errors()
    transcripts = asyncio.run(aggregate(Silent(), [final("hello")], errors, timeout=0.01))
    assert finals(transcripts) == ["hello"]
    assert list(map(type, errors)) == [TimeoutError]

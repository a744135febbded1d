import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.formats import write
from sayline.formats.cues import cues_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import PunctuatedNetwork
from sayline_schemas.networks import Column
from tests.support import run


def speech(text, start=0.0, pace=0.25, **fields):
    """A network whose words take `pace` seconds each."""
    columns = [
        Column(arcs=((word, 1.0),), start=start + pace * place, end=start + pace * (place + 1))
        for place, word in enumerate(text.split())
    ]
    return network(text, columns, **fields)


def network(text, columns, **fields):
    return PunctuatedNetwork(
        session="s", seq=0, column=0, model="m", text=text, columns=columns, **fields
    )


def test_both_formats_escape_their_markup_and_leave_partials_out():
    networks = [speech("no", partial=True), speech(""), speech("<i> R&D --> {x}", 3_723.5)]
    assert list(write(networks, "srt")) == [
        "1",
        "01:02:03,500 --> 01:02:04,500",
        "&lt;i&gt; R&D --&gt; &#123;x}",
        "",
    ]
    assert list(write(networks, "vtt")) == [
        "WEBVTT",
        "",
        "01:02:03.500 --> 01:02:04.500",
        "&lt;i&gt; R&amp;D --&gt; {x}",
        "",
    ]


def test_a_cue_ends_with_its_sentence_and_stays_a_second_if_it_may():
    cues = cues_of([speech("Ask Mr. Li today. Why?")])
    assert [(*cue.lines, cue.start, cue.end) for cue in cues] == [
        ("Ask Mr. Li today.", 0, 1),
        ("Why?", 1, 2),
    ]


def test_a_long_sentence_is_cut_at_its_comma_and_into_even_lines():
    text = "When the last train had gone, we all walked home along the river in the pouring rain."
    assert [cue.lines for cue in cues_of([speech(text, pace=0.5)])] == [
        ("When the last train had gone,",),
        ("we all walked home along the", "river in the pouring rain."),
    ]


def test_a_long_pause_ends_a_cue_and_an_untimed_word_follows_on():
    columns = [*speech("one").columns, Column(arcs=(("two", 1.0),)), *speech("three", 3.0).columns]
    cues = cues_of([network("One, two three.", columns)])
    assert [(*cue.lines, cue.start) for cue in cues] == [("One, two", 0), ("three.", 3)]


def test_segments_with_no_times_fill_the_pause_that_they_are_in():
    untimed = network("Really?", [Column(arcs=(("really", 1.0),))])
    cues = cues_of([untimed, speech("Quite.", 5.0), untimed, speech("Truly.", 5.5), untimed])
    assert [cue.start for cue in cues] == [0, 5, 5.25, 5.5, 5.75]


@given(
    st.lists(
        st.sampled_from(["a", "word,", "end.", "--", "é" * 20, "x" * 50]), min_size=1, max_size=80
    ),
    st.sampled_from([0, 0.1, 1, 9]),
)
def test_cues_keep_every_word_and_the_limits(words, pace):
    cues = list(cues_of([speech(" ".join(words), pace=pace)]))
    lines = [line for cue in cues for line in cue.lines]
    assert " ".join(lines).split() == words
    assert all(len(line) <= 42 or " " not in line for line in lines)
    assert all(len(cue.lines) <= 2 and 0 <= cue.end - cue.start <= 7.001 for cue in cues)
    assert all(cue.end <= following.start for cue, following in pairwise(cues))


@pytest.mark.parametrize(
    ("networks", "cause"),
    [
        ([network("Hi.", [Column(arcs=(("hi", 1.0),))])], "captions need times;"),
        ([speech("Hi.", 1e300)], "captions need times from 0"),
        ([speech("Hi.", 5.0), speech("Hi.")], "its times go back"),
    ],
)
def test_missing_or_impossible_times_are_refused(networks, cause):
    with pytest.raises(InputError, match=f"s, segment 1: {cause}"):
        list(write(networks, "srt"))


def test_captions_have_the_marks_of_the_text_in_the_same_places(data):
    speech = data / "watson-speeches/dem-debate-2016-02-11-wisco/00000-00300.json.xz"
    command = ["punctuate", speech, "--model", "english-ngram", "--from", "watson", "--stream"]
    text, captions = (run("sayline", *command, "--to", to).stdout for to in ("text", "vtt"))
    assert re.sub("WEBVTT|.* --> .*", "", captions).split() == text.split() != []

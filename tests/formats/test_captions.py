import re
from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from sayline.formats import write
from sayline.formats.captions import cues_of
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


def network(text, columns, session="s", **fields):
    return PunctuatedNetwork(
        session=session, seq=0, column=0, model="m", text=text, columns=columns, **fields
    )


def test_both_formats_escape_their_markup_and_leave_partials_out():
    networks = [
        speech("no", partial=True),
        speech(""),
        speech("<i> R&D --> {\\b} < 5", 3_723.5, 0.1),
    ]
    assert list(write(networks, "srt")) == [
        "1",
        "01:02:03,500 --> 01:02:04,500",
        "&lt;i> R&D --&gt; &#123;\\b} < 5",
        "",
    ]
    assert list(write(networks, "vtt")) == [
        "WEBVTT",
        "",
        "01:02:03.500 --> 01:02:04.500",
        "&lt;i&gt; R&amp;D --&gt; {\\b} &lt; 5",
        "",
    ]


def test_a_cue_ends_with_its_sentence_and_stays_a_second_if_it_may():
    cues = cues_of([speech("Ask Mr. Li today. Why not?")])
    assert [(*cue.lines, cue.start, cue.end) for cue in cues] == [
        ("Ask Mr. Li today.", 0, 1),
        ("Why not?", 1, 2),
    ]


def test_a_long_sentence_is_cut_at_its_comma_and_into_even_lines():
    text = "When the last train had gone, we all walked home along the river in the pouring rain."
    assert [cue.lines for cue in cues_of([speech(text, pace=0.5)])] == [
        ("When the last train had gone,",),
        ("we all walked home along the", "river in the pouring rain."),
    ]


def test_a_long_pause_ends_a_cue_and_an_untimed_word_follows_on():
    columns = [*speech("one").columns, Column(arcs=(("two", 1.0),)), *speech("three", 4.0).columns]
    cues = cues_of([network("One, two three.", columns)])
    assert [(*cue.lines, cue.start) for cue in cues] == [("One, two", 0), ("three.", 4)]


def test_segments_with_no_times_fill_the_pause_that_they_are_in():
    untimed = network("Really?", [Column(arcs=(("really", 1.0),))])
    cues = cues_of([untimed, speech("Quite.", 5.0), untimed, speech("Truly.", 5.5), untimed])
    assert [cue.start for cue in cues] == [0, 5, 5.25, 5.5, 5.75]


@given(
    st.lists(
        st.sampled_from(["a", "word,", "end.", "--", "é" * 20, "x" * 50]), min_size=1, max_size=80
    ),
    st.sampled_from([0, 0.1, 1, 9]),
    st.sampled_from([list, iter]),
)
def test_cues_keep_every_word_and_the_limits(words, pace, given_as):
    cues = list(cues_of(given_as([speech(" ".join(words), pace=pace)])))
    lines = [line for cue in cues for line in cue.lines]
    assert " ".join(lines).split() == words
    assert all(len(line) <= 42 or " " not in line for line in lines)
    assert all(len(cue.lines) <= 2 and 0.249 <= cue.end - cue.start <= 7.001 for cue in cues)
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


def shown(networks):
    return [(*cue.lines, round(cue.start, 3), round(cue.end, 3)) for cue in cues_of(networks)]


def test_a_lone_sign_stays_with_its_word():
    assert shown([speech("- Is it far ? - Not at all .", pace=0.5)]) == [
        ("- Is it far ?", 0.5, 2),
        ("- Not at all .", 3, 4.5),
    ]


def test_a_sentence_that_would_flash_by_joins_the_one_before():
    assert shown([speech("We are off. Bye.")]) == [("We are off. Bye.", 0, 1)]


def test_a_speaker_may_talk_over_a_long_turn():
    turn = speech("Hello there. All is well. Goodbye now.", pace=2, speaker="A")
    assert shown([turn, speech("Mhm.", 3.0, speaker="B")]) == [
        ("Hello there.", 0, 3),
        ("Mhm.", 3, 4),
        ("All is well.", 4, 10),
        ("Goodbye now.", 10, 14),
    ]


def test_channels_that_a_pipe_gives_one_after_the_other_are_refused():
    networks = [speech("Bye.", 300.0, session="call/A"), speech("Hi.", session="call/B")]
    with pytest.raises(InputError, match="its channels from a file"):
        list(cues_of(iter(networks)))


def test_a_small_overlap_is_trimmed():
    networks = [speech("Mind the gap.", pace=1), speech("Doors closing.", 1.8, 1)]
    assert shown(networks) == [("Mind the gap.", 0, 2), ("Doors closing.", 2, 3.8)]


def test_a_long_sound_label_has_a_cue_of_its_own():
    cues = shown([speech("[bell rings] ♪ la la ♪ Come [coughs] in.", pace=0.5)])
    assert [cue[0] for cue in cues] == ["[bell rings]", "♪ la la ♪", "Come [coughs] in."]


def test_each_format_marks_a_speaker_in_its_own_way():
    said = [("Ready?", "0"), ("Are you?", "0"), ("Yes.", "Ann <B>")]
    networks = [speech(text, 2.0 * n, speaker=who) for n, (text, who) in enumerate(said)]
    assert list(write(networks, "srt"))[2::4] == [
        "[Speaker 0]: Ready?",
        "Are you?",
        "[Ann &lt;B>]: Yes.",
    ]
    assert list(write(networks, "vtt"))[3::3] == [
        "<v Speaker 0>Ready?",
        "<v Speaker 0>Are you?",
        "<v Ann &lt;B&gt;>Yes.",
    ]


def test_the_channels_of_a_call_are_merged_and_an_interruption_waits():
    agent = [
        speech("How can I help?", 0, 0.5, session="call/A"),
        speech("Sure.", 5.0, session="call/A"),
    ]
    cues = cues_of([*agent, speech("Hello?", 0.25, session="call/B")])
    assert [(cue.speaker, *cue.lines, cue.start, cue.end) for cue in cues] == [
        ("Channel A", "How can I help?", 0, 1),
        ("Channel B", "Hello?", 1, 1.25),
        ("Channel A", "Sure.", 5, 6),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "渡船每天早上七点从北岸出发\uff0c如果风太大或者雾太浓就会停航\uff0c请大家提前查看码头的通知。",
        "フェリーは毎朝七時に北の岸から出発しますが風が強い日や霧が濃い日には運休になることがあります。",
        "เรือข้ามฟากออกจากฝั่งเหนือทุกเช้าเวลาเจ็ดโมงแต่จะหยุดวิ่งเมื่อลมแรงหรือหมอกลงจัดเกินไป",
    ],
)
def test_lines_wrap_in_scripts_without_spaces(text):
    lines = [line for cue in cues_of([speech(text, pace=6)]) for line in cue.lines]
    assert "".join(lines) == text
    assert all(cell_len(line) <= 42 and line[0].isalpha() for line in lines)


def test_a_live_cue_does_not_wait_for_the_next():
    def live():
        yield speech("All aboard.")
        pytest.fail("the writer asked for more before it wrote the cue")

    lines = ["1", "00:00:00,000 --> 00:00:01,000", "All aboard.", ""]
    assert list(islice(write(live(), "srt"), 4)) == lines

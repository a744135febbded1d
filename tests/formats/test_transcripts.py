"""What the readers of transcripts pass on: every word, who said it, and the pauses."""

import json

import pytest

from sayline.formats import read
from sayline.formats.text import is_sound_label
from sayline.formats.transcripts import Word, with_times
from sayline.punctuation.consensus import best_entry
from sayline_schemas.errors import InputError
from tests.formats.test_results import FLUX, TURN, aws, deepgram, item, results, text, timed
from tests.support import run


def voiced(requests):
    return [(best_entry(c), c.speaker) for request in requests for c in request.columns]


def google_word(word, start, **more):
    return {"word": word, "startTime": f"{start}s", "endTime": f"{start + 0.5}s", **more}


def google(transcript, words, **more):
    return {"alternatives": [{"transcript": transcript, "words": words}], **more}


@pytest.mark.parametrize("token", ["[MUSIC]", "[bell rings]", "(soft wind)", "♪ la ♪", "[sighs]."])
def test_a_sound_label_is_one_column(reading, token):
    [request] = reading("whisper", {"text": f"[BLANK_AUDIO] so {token} yes"})
    assert list(map(best_entry, request.columns)) == ["so", token, "yes"]
    assert is_sound_label(token)


@pytest.mark.parametrize(
    "token", ["[PII]", "[NAME_1]", "[ADDRESS]", "[redacted]", "Rule(2)", "(a)"]
)
def test_a_redaction_tag_is_a_word(reading, token):
    assert text(reading("aws", aws(token))[0]) == token
    assert not is_sound_label(token)


@pytest.mark.parametrize("flags", [[], ["--stream"], ["--repunctuate"]])
def test_labels_and_tags_come_out_as_they_went_in(flags):
    said = ["[bell rings]", "(soft wind)", "thank you [PII]", "♪ row, row ♪", "[MUSIC]"]
    stdin = json.dumps({"segments": [{"text": each} for each in said]})
    done = run(
        "sayline", "punctuate", "--model=english-ngram", "--from=whisper", *flags, stdin=stdin
    )
    assert " ".join(done.stdout.split()).replace("you,", "you") == (
        "[bell rings] (soft wind) Thank you [PII]. ♪ row, row ♪ [MUSIC]"
    )


def test_timed_words_are_kept_where_the_text_is_empty(reading):
    words = [{"word": "hi", "start": 0, "end": 1}]
    assert timed(reading("vosk", {"text": "", "result": words})[0]) == [("hi", 0, 1)]


def test_a_lone_sign_takes_no_time(reading):
    [request] = reading("whisper", {"text": " - Far ? - No.", "start": 2, "end": 4})
    assert timed(request) == [("-", 2, 2), ("Far", 2, 3), ("?", 3, 3), ("-", 3, 3), ("No.", 3, 4)]


def test_a_long_transcript_finds_its_times_though_it_spells_words_otherwise():
    heard = [Word(word, n, n + 1) for n, word in enumerate(["pay", "ten", "dollars"] * 5_000)]
    assert with_times(["Pay", "$10."] * 5_000, heard)[-2:] == [
        Word("Pay", 14_997, 14_998),
        Word("$10.", 14_998, 15_000),
    ]


SPEAKERS = [
    ("whisper", {"segments": [{"text": "hi", "speaker": "1"}, {"text": "yes", "speaker": "2"}]}),
    (
        "whisper",
        {"chunks": [], "speakers": [{"text": "hi", "speaker": 1}, {"text": "yes", "speaker": 2}]},
    ),
    (
        "assemblyai",
        {"utterances": [{"text": "hi", "speaker": "1"}, {"text": "yes", "speaker": "2"}]},
    ),
    ("azure", {"phrases": [{"text": "hi", "speaker": 1}, {"text": "yes", "speaker": 2}]}),
    ("speechmatics", {"results": [item("hi", speaker="1"), item("yes", speaker="2")]}),
    (
        "deepgram",
        {
            "channel": {
                "alternatives": [
                    {
                        "transcript": "",
                        "words": [{"word": "hi", "speaker": 1}, {"word": "yes", "speaker": 2}],
                    }
                ]
            }
        },
    ),
    (
        "aws",
        {
            "results": {
                "items": [
                    {"type": "pronunciation", "content": "hi", "speaker_label": "1"},
                    {"type": "speaker-change"},
                    {"type": "pronunciation", "content": "yes", "speaker_label": "2"},
                ]
            }
        },
    ),
    (
        "google",
        {
            "results": [
                google(
                    "hi yes",
                    [{"word": "hi", "speakerLabel": "1"}, {"word": "yes", "speakerLabel": "2"}],
                )
            ]
        },
    ),
    (
        "watson",
        {
            "results": [
                {
                    "final": True,
                    "alternatives": [
                        {"transcript": "hi yes", "timestamps": [["hi", 0, 1], ["yes", 1, 2]]}
                    ],
                }
            ],
            "speaker_labels": [{"from": 0, "speaker": 1}, {"from": 1, "speaker": 2}],
        },
    ),
    ("ctm", "r A 0 1 hi -4.5 lex 1\nr A 1 1 yes NA 2"),
    ("srt", "1\n0:01,0 --> 0:02,0\n[1]: hi\n\n2\n0:02,0 --> 0:03,0\n[2]: yes"),
    ("vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v 1>hi</v>\n<v.loud 2>yes"),
]


@pytest.mark.parametrize(("name", "document"), SPEAKERS)
def test_speakers_are_passed_on(reading, name, document):
    assert voiced(reading(name, document)) == [("hi", "1"), ("yes", "2")]


@pytest.mark.parametrize("speaker", ["1", None])
def test_watsons_live_speakers_come_in_the_message_after_their_words(reading, speaker):
    log = []
    for start, word in enumerate(["hi", "yes"]):
        alternatives = [{"transcript": word, "timestamps": [[word, start, start + 1]]}]
        log += [{"results": [{"final": it, "alternatives": alternatives}]} for it in (False, True)]
        log += [{"speaker_labels": [{"from": start, "speaker": 1}]}] * bool(speaker)
    finals = [each for each in reading("watson", *log) if not each.partial]
    assert voiced(finals) == [("hi", speaker), ("yes", speaker)]


def test_whisper_cpps_changes_of_speaker_are_numbered_turns(reading):
    segments = [{"text": "hi", "speaker_turn_next": True}, {"text": "yes", "speaker": "?"}]
    assert voiced(reading("whisper", {"transcription": segments})) == [
        ("hi", "Turn 1"),
        ("yes", "Turn 2"),
    ]


@pytest.mark.parametrize(
    ("name", "documents", "pauses"),
    [
        ("vosk", [{"text": "hi"}, {"text": ""}], [0.5]),
        ("deepgram", [deepgram("hi"), deepgram("yes", speech_final=True)], [None, 0.5]),
        ("deepgram", [deepgram("hi"), {"type": "UtteranceEnd", "channel": [0, 1]}], [None, 1]),
        ("deepgram", [FLUX | {"event": "EndOfTurn", "transcript": "hi"}], [1]),
        ("aws", [aws("hi", IsPartial=True), aws("hi")], [None, 0.5]),
        ("google", [results("hi", isFinal=True)], [0.5]),
        ("google", [results("hi"), {"speechEventType": "SPEECH_ACTIVITY_END"}], [None, 0.5]),
        ("watson", [results("hi", final=True)], [0.5]),
        ("azure", [{"RecognitionStatus": "Success", "DisplayText": "hi"}], [0.5]),
        (
            "assemblyai",
            [TURN | {"words": [{"text": "hi", "start": 0, "end": 400}]}]
            + [{"type": "Silence", "end_ms": end} for end in (1_400, 2_400, 3_400)],
            [0.5, 1, 2],
        ),
        (
            "speechmatics",
            [{"message": "AddTranscript", "results": [item("hi")]}, {"message": "EndOfUtterance"}],
            [None, 0.5],
        ),
    ],
)
def test_the_end_of_speech_is_a_pause(reading, name, documents, pauses):
    assert [each.pause for each in reading(name, *documents, pauses=True)] == pauses


def test_a_notice_of_silence_does_not_replace_a_partial(reading):
    requests = reading("google", results("hi", stability=0.5), {"speechEventType": 1}, pauses=True)
    assert [(text(each), each.partial) for each in requests] == [("hi", True), ("hi", False)]


def test_bad_input_does_not_lose_the_partial_before_it(tmp_path):
    (tmp_path / "log").write_text('{"partial": "hi"}\n{"text": ')
    requests = read(tmp_path / "log", "vosk")
    assert [next(requests).partial, next(requests).partial] == [True, False]
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        next(requests)


def test_googles_last_result_names_the_speakers_of_a_recording(reading):
    said = [google(word, [google_word(word, n)]) for n, word in enumerate(["hi", "yes"])]
    tagged = [google_word("hi", 0, speakerTag=1), google_word("yes", 1, speakerTag=2)]
    for transcript in ("", "hi yes"):
        requests = reading("google", {"results": [*said, google(transcript, tagged)]})
        assert voiced(requests) == [("hi", "1"), ("yes", "2")]


@pytest.mark.parametrize("count", [30, pytest.param(360, marks=pytest.mark.slow)])
def test_googles_live_results_repeat_all_earlier_words(tmp_path, count):
    """A result is 10 seconds, so 360 are an hour."""
    words = []
    with (tmp_path / "call").open("w") as file:
        for turn in range(count):
            starts = [turn * 10 + n * 0.375 for n in range(25)]
            words += [google_word("so", start, speakerTag=1 + turn % 2) for start in starts]
            print(json.dumps({"results": [google("so " * 25, words, isFinal=True)]}), file=file)
    columns = [column for each in read(tmp_path / "call", "google") for column in each.columns]
    assert [(f"{each.start}s", int(each.speaker)) for each in columns] == [
        (word["startTime"], word["speakerTag"]) for word in words
    ]


def test_each_file_of_a_google_batch_is_a_recording(reading):
    files = {
        "gs://b/one.flac": {"inlineResult": {"transcript": results("hi")}},
        "gs://b/two.flac": {"transcript": results("yes")},
    }
    requests = reading("google", {"response": {"results": files}}, {"metadata": {}})
    assert [(each.session, text(each)) for each in requests] == [
        ("b:one.flac", "hi"),
        ("b:two.flac", "yes"),
    ]


@pytest.mark.parametrize(
    ("name", "document", "cause"),
    [
        ("google", {"results": {"gs://b/a": {"error": {"code": 3}}}}, "reports an error"),
        ("google", {"results": {"gs://b/a": {"uri": "gs://b/out"}}}, "in Cloud Storage"),
        ("google", {"name": "12", "metadata": {"progressPercent": 40}}, "has not finished"),
        ("assemblyai", {"status": "processing", "text": None}, "has not finished"),
        ("deepgram", {"type": "Error", "code": "INTERNAL"}, "reports an error"),
        ("azure", {"RecognitionStatus": "Error"}, "reports an error"),
        ("speechmatics", {"message": "Error"}, "reports an error"),
        ("watson", {"error": "timed out"}, "reports an error"),
        ("vosk", '{"result": [{"conf" : 1,000000}]}', "decimal commas"),
    ],
)
def test_a_failed_recognition_is_not_taken_for_silence(reading, name, document, cause):
    with pytest.raises(InputError, match=cause):
        reading(name, document)


def test_hugging_faces_chunks_are_segments_or_words(reading):
    chunks = [{"text": " Go on.", "timestamp": [0, 2]}, {"text": " Why?", "timestamp": [2, None]}]
    assert list(map(timed, reading("whisper", {"text": "", "chunks": chunks}))) == [
        [("Go", 0, 1), ("on.", 1, 2)],
        [("Why?", 2, 2.4)],
    ]
    pieces = enumerate([" Send", " an", " e", "-mail."])
    chunks = [{"text": piece, "timestamp": [n, n + 1]} for n, piece in pieces]
    assert list(map(timed, reading("whisper", {"chunks": chunks}))) == [
        [("Send", 0, 1), ("an", 1, 2), ("e-mail.", 2, 4)]
    ]


@pytest.mark.parametrize("formats", [True, False])
def test_a_turn_of_assemblyai_counts_once_whether_or_not_it_is_formatted(reading, formats):
    turns = []
    for order, word in enumerate(["hi", "yes", "bye"]):
        turn = TURN | {"turn_order": order}
        turns.append(turn | {"transcript": word, "turn_is_formatted": False})
        turns += [turn | {"transcript": f"{word.title()}."}] * formats
    finals = [text(each) for each in reading("assemblyai", *turns) if not each.partial]
    assert finals == (["Hi.", "Yes.", "Bye."] if formats else ["hi", "yes", "bye"])


def test_a_mark_of_speechmatics_joins_its_word_across_messages(reading):
    opening = item("¿", type="punctuation", attaches_to="next")
    closing = item("?", 2, 2, type="punctuation", is_eos=True)
    messages = [[opening, item("Es", 0.5, 1)], [item("lejos", 1, 2)], [closing]]
    requests = reading(
        "speechmatics", *({"message": "AddTranscript", "results": m} for m in messages)
    )
    assert [timed(each) for each in requests if not each.partial] == [
        [("¿Es", 0.5, 1), ("lejos?", 1, 2)]
    ]


def test_chinese_words_get_no_spaces_between_them(reading):
    items = [item("渡船", 0, 1), item("到了", 1, 2), item("。", type="punctuation")]
    assert timed(reading("speechmatics", {"results": items})[0]) == [("渡船到了。", 0, 2)]


def test_ctms_alternations_make_columns(reading):
    rivals = ["* * <ALT_BEGIN>", "1 1 it's 0.2", "* * <ALT>", "1 0.5 it 0.6", "1.5 0.5 is 0.6"]
    optional = ["* * <ALT_BEGIN>", "* * @", "* * <ALT>", "2 1 um", "* * <ALT_END>"]
    [request] = reading("ctm", *(f"r A {line}" for line in [*rivals, "* * <ALT_END>", *optional]))
    assert timed(request) == [("it", 1, 1.5), ("is", 1.5, 2), ("", None, None)]
    assert dict(request.columns[1].arcs) == pytest.approx({"is": 0.75, "it's": 0.25})


def test_captions_lose_their_markup_and_keep_their_words(reading):
    cues = "1\n00:00:01,000 --> 00:00:03,000 X1:4\n{\\an8}<i>R&D &lt; 3</i>\n12\n\n2\n"
    first, second = reading(
        "srt", cues + "01:00:00,5 --> 01:00:01,000\n<font color=red>a <5</font>"
    )
    assert text(first) == "R&D < 3 12"
    assert timed(second) == [("a", 3600.5, 3600.75), ("<5", 3600.75, 3601)]


def test_rolling_captions_give_each_word_once_at_its_own_time(reading):
    cues = [
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n",
        "00:00.000 --> 00:02.000 align:start\n \nall<00:00.500><c> aboard</c>\n",
        "00:02.000 --> 00:02.010\nall aboard\n \n",
        "00:02.010 --> 00:03.000\nall aboard\nplease\n",
    ]
    assert list(map(timed, reading("vtt", *cues))) == [
        [("all", 0, 0.5), ("aboard", 0.5, 2)],
        [("please", 2.01, 3)],
    ]


@pytest.mark.parametrize("times", ["00:00:03,000 -> 00:00:04,000", "00:00:03,000 -->"])
def test_a_cues_broken_times_are_not_taken_for_words(reading, times):
    with pytest.raises(InputError, match="line 6: times that cannot be read"):
        reading("srt", "1\n00:00:01,000 --> 00:00:02,000\nhi\n\n2", times, "yes")

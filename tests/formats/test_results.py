"""Each vendor's shapes, in small documents of our own."""

import json
import re

import pytest

from sayline.punctuation.consensus import best_entry
from sayline_schemas.errors import InputError
from tests.support import run

TIMED = [("café", 0.0, 0.5), ("open", 0.5, 1.25)]


def words(word="word", start="start", end="end", time=float, **more):
    return [{word: w, start: time(s), end: time(e), **more} for w, s, e in TIMED]


def vosk(text):
    return {"text": text}


def deepgram(transcript, **more):
    return {"type": "Results", "channel": {"alternatives": [{"transcript": transcript}]}, **more}


def aws(content, **more):
    alternatives = [{"Items": [{"Type": "pronunciation", "Content": content}]}]
    return {"Transcript": {"Results": [{"Alternatives": alternatives, **more}]}}


def results(transcript, **more):
    return {"results": [{"alternatives": [{"transcript": transcript}], **more}]}


SAID = {"transcript": "café open"}
AWS_ITEMS = [
    {"type": "pronunciation", "start_time": str(start), "end_time": str(end)}
    | {"alternatives": [{"content": word, "confidence": "0.25"}]}
    for word, start, end in TIMED
]
AWS_CHANNEL = {"channel_label": "ch_0", "items": AWS_ITEMS}
AWS_LIVE = words("Content", "StartTime", "EndTime", Type="pronunciation", Confidence=0.25)
GOOGLE_WORDS = words("word", "startOffset", "endOffset", "{}s".format, confidence=0.25)
DEEPGRAM = {"alternatives": [SAID | {"words": words(confidence=0.25)}]}
WATSON = SAID | {"timestamps": TIMED, "confidence": 0.25}
OFFSETS = [
    {"text": token, "offsets": {"from": start, "to": end}}
    for token, start, end in [
        ("[_BEG_]", 0, 0),
        (" caf", 0, 300),
        ("é", 300, 500),
        (" open", 500, 1250),
    ]
]
IN_MILLISECONDS = words("text", time=lambda seconds: int(seconds * 1000))
TURN = {"type": "Turn", "turn_order": 0, "end_of_turn": True, "turn_is_formatted": True}
FLUX = {"type": "TurnInfo", "turn_index": 0, "audio_window_start": 0, "audio_window_end": 3}


def azure(text, offset, duration, unit):
    spans = [(word, round(start * unit), round((end - start) * unit)) for word, start, end in TIMED]
    return [dict(zip((text, offset, duration), span, strict=True)) for span in spans]


def item(content, start=0.0, end=0.0, speaker="UU", **more):
    alternatives = [{"content": content, "speaker": speaker}]
    return {"start_time": start, "end_time": end, "alternatives": alternatives, **more}


AZURE_BATCH = azure("displayText", "offsetInTicks", "durationInTicks", 10**7)
AZURE_FAST = azure("text", "offsetMilliseconds", "durationMilliseconds", 1000)
AZURE_LIVE = {"Display": "café open", "Words": azure("Word", "Offset", "Duration", 10**7)}
DOCUMENTS = [
    ("whisper", {"transcription": [{"text": " café open", "tokens": OFFSETS}]}),
    ("whisper", {"text": " café open", "start": 0, "end": 2, "tokens": [7], "words": words()}),
    (
        "whisper",
        {"text": "café open", "start": 0, "end": 2, "words": [[s, e, w, 1] for w, s, e in TIMED]},
    ),
    ("deepgram", FLUX | SAID | {"event": "EndOfTurn", "words": words()}),
    ("assemblyai", {"text": "café open", "words": IN_MILLISECONDS}),
    (
        "assemblyai",
        {"audio_url": "", "utterances": [{"text": "café open", "words": IN_MILLISECONDS}]},
    ),
    ("assemblyai", TURN | SAID | {"words": IN_MILLISECONDS}),
    (
        "azure",
        {"recognizedPhrases": [{"nBest": [{"display": "café open", "displayWords": AZURE_BATCH}]}]},
    ),
    ("azure", {"combinedPhrases": [], "phrases": [{"text": "café open", "words": AZURE_FAST}]}),
    ("azure", {"RecognitionStatus": "Success", "DisplayText": "café open", "NBest": [AZURE_LIVE]}),
    ("speechmatics", {"results": [item(*each) for each in TIMED]}),
    ("vosk", {"text": "café open", "result": words(conf=0.25), "spk": []}),
    ("whisper", {"segments": [{"text": " café open", "words": words(probability=0.25)}]}),
    ("whisper", {"text": "café open", "words": words(probability=0.25)}),
    (
        "whisper",
        {
            "segments": [{"text": "café open", "start": 0, "end": 2}],
            "words": words(confidence=0.25),
        },
    ),
    ("deepgram", {"results": {"channels": [DEEPGRAM]}}),
    ("deepgram", {"type": "Results", "channel": DEEPGRAM, "is_final": True}),
    ("aws", {"results": {"items": AWS_ITEMS}}),
    ("aws", {"results": {"items": [], "channel_labels": {"channels": [AWS_CHANNEL]}}}),
    ("aws", {"Transcript": {"Results": [{"Alternatives": [{"Items": AWS_LIVE}]}]}}),
    ("google", {"response": {"results": [{"alternatives": [SAID | {"words": GOOGLE_WORDS}]}]}}),
    ("watson", {"results": [{"final": True, "alternatives": [WATSON]}]}),
]
VENDORS = sorted({name for name, _ in DOCUMENTS})


def timed(request):
    return [(best_entry(column), column.start, column.end) for column in request.columns]


def text(request):
    return " ".join(filter(None, map(best_entry, request.columns)))


@pytest.mark.parametrize(("name", "document"), DOCUMENTS)
def test_doubtful_words_and_their_times_are_kept_however_the_file_is_saved(reading, name, document):
    indented = json.dumps(document, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    for saved in (f"\ufeff{indented}\r\n\r\n{indented}", indented * 2, [document] * 2):
        assert [(each.seq, timed(each)) for each in reading(name, saved)] == [
            (0, TIMED),
            (1, TIMED),
        ]


@pytest.mark.parametrize(("name", "document"), DOCUMENTS)
def test_bad_input_gets_one_line_with_its_place_and_cause(reading, name, document):
    line = json.dumps(document)
    end = re.search(r"1\.25|1250(0000)?|750(0000)?", line)[0]
    cases = [(name, line.replace(end, "NaN"), "finite"), (name, line[:-9], "cut short")]
    cases += [(name, line.replace(end, "-1"), "or equal to 0"), (name, "[" * 10**5, "too deeply")]
    cases += [(other, line, f"give --from {name}") for other in [*VENDORS, "ctm"] if other != name]
    for source, bad, cause in [*cases, (name, "café open", "--from")]:
        with pytest.raises(InputError, match=f"^[^\n]*talk, line 2: [^\n]*{cause}") as refusal:
            reading(source, "", bad)
        assert "open" not in str(refusal.value).partition("talk, line 2: ")[2]


@pytest.mark.parametrize(
    ("name", "partial", "final", "notice"),
    [
        ("vosk", lambda t: {"partial": t}, vosk, {"partial": ""}),
        (
            "deepgram",
            lambda t: deepgram(t, is_final=False),
            deepgram,
            {"type": "SpeechStarted", "channel": [0, 1]},
        ),
        (
            "deepgram",
            lambda t: FLUX | {"event": "EagerEndOfTurn", "transcript": t},
            lambda t: FLUX | {"event": "EndOfTurn", "transcript": t},
            {"type": "Connected"},
        ),
        (
            "assemblyai",
            lambda t: TURN | {"end_of_turn": False, "transcript": t},
            lambda t: TURN | {"transcript": t},
            {"type": "Begin"},
        ),
        (
            "azure",
            lambda t: {"Text": t},
            lambda t: {"RecognitionStatus": "Success", "DisplayText": t},
            {"RecognitionStatus": "InitialSilenceTimeout"},
        ),
        ("aws", lambda t: aws(t, IsPartial=True), aws, {"Transcript": {"Results": []}}),
        (
            "google",
            lambda t: results(t, stability=0.1),
            lambda t: results(t, isFinal=True),
            {"speechEventType": 1},
        ),
        (
            "watson",
            lambda t: results(t, final=False),
            lambda t: results(t, final=True),
            {"state": "listening"},
        ),
    ],
)
def test_a_final_replaces_its_partials_and_a_last_partial_is_not_lost(
    reading, name, partial, final, notice
):
    requests = reading(name, notice, partial("a"), partial("b"), final("c"), notice, partial("d"))
    assert [(each.seq, text(each), each.partial) for each in requests] == [
        (0, "a", True),
        (0, "b", True),
        (0, "c", False),
        (1, "d", True),
        (1, "d", False),
    ]


def test_googles_interim_results_are_one_partial(reading):
    parts = [*results("to be", stability=0.9)["results"], *results(" or", stability=0.1)["results"]]
    assert text(reading("google", {"results": parts})[0]) == "to be or"


@pytest.mark.parametrize(
    ("name", "documents"),
    [
        ("deepgram", [deepgram("a", channel_index=[n, 3]) for n in (1, 2, 1)]),
        ("aws", [aws("a", ChannelId=n) for n in "121"]),
        ("google", [results("a", channelTag=n) for n in (1, 2, 1)]),
        ("ctm", [f"talk {n} 0 1 a" for n in "121"]),
    ],
)
def test_each_channel_is_a_session(reading, name, documents):
    places = [(each.session, each.seq) for each in reading(name, *documents)]
    assert places == [("talk/1", 0), ("talk/2", 0), ("talk/1", 1)]


@pytest.mark.parametrize("offset", [0, 700, -90_000])
def test_n_best_scores_in_the_hundreds_make_a_valid_network(reading, offset):
    rival = {"text": "the café opened", "confidence": offset + 310}
    best = {"text": "café open", "confidence": offset + 311, "result": words()}
    [request] = reading("vosk", {"alternatives": [rival, best]})
    assert timed(request) == [("", None, None), *TIMED]
    assert dict(request.columns[2].arcs) == pytest.approx({"open": 0.731, "opened": 0.269}, 0.001)


def test_n_best_lists_without_scores_make_a_valid_network_that_the_first_leads(reading):
    alternatives = [SAID | {"words": GOOGLE_WORDS}, *[{"transcript": "café"}] * 9]
    [request] = reading("google", {"results": [{"alternatives": alternatives}]})
    assert timed(request) == TIMED
    assert dict(request.columns[1].arcs) == pytest.approx({"open": 0.5, "": 0.5}, 0.01)


def test_whispers_pieces_join_as_in_its_text_and_untimed_words_share_their_segment(reading):
    pieces = [(" An", 0, 1), (" e", 1, 2), ("-mail.", 2, 3)]
    pieces = [{"word": word, "start": start, "end": end} for word, start, end in pieces]
    segments = [
        {"text": " An e-mail.", "words": pieces},
        {"text": " Rule 5(2)", "start": 4, "end": 5},
    ]
    assert list(map(timed, reading("whisper", {"segments": segments}))) == [
        [("An", 0, 1), ("e-mail.", 1, 3)],
        [("Rule", 4, 4.5), ("5(2)", 4.5, 5)],
    ]


def test_watsons_transcript_leads_and_its_slots_add_rivals(reading):
    stamps = [["so", 0, 1], ["%HESITATION", 1, 2], ["Two", 3, 4], ["ten", 4, 5], ["dollars", 5, 6]]
    rivals = [{"word": "two", "confidence": 0.6}, {"word": "too", "confidence": 0.2}]
    result = {
        "final": True,
        "alternatives": [{"transcript": "so %HESITATION I Two $10. ", "timestamps": stamps}],
        "word_alternatives": [{"start_time": 3, "end_time": 4, "alternatives": rivals}],
    }
    [request] = reading("watson", {"results": [result]})
    assert timed(request) == [("so", 0, 1), ("I", 2, 3), ("Two", 3, 4), ("$10.", 4, 6)]
    assert dict(request.columns[2].arcs) == pytest.approx({"Two": 0.75, "too": 0.25})


def test_ctm_drops_comments_and_non_words(reading):
    lines = [
        "\ufeff;; by us\r",
        "r A 0 0.5 café 0.2\r",
        "\r",
        "r A 0.5 0 <sil>",
        "r\tA 0.5 0.75 open(2) NA lex s1",
    ]
    assert list(map(timed, reading("ctm", *lines))) == [TIMED]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("r A 0.5", "not a line of CTM"),
        ("r A 0 -1 a", "duration: "),
        ("r A 0 1 a nan", "confidence: .*finite"),
        ("r A 0,5 1 a", "a time with a decimal comma"),
        ("r A * * <ALT>", "<ALT> out of place"),
        ("r A * * <ALT_BEGIN>", "<ALT_BEGIN> without its <ALT_END>"),
    ],
)
def test_a_bad_line_of_ctm_is_named(reading, line, cause):
    with pytest.raises(InputError, match=f"line 2: {cause}"):
        reading("ctm", "r A 0 1 a", line)


def test_input_past_a_limit_is_refused(reading, monkeypatch):
    monkeypatch.setattr("sayline.formats.reading.MAX_DOCUMENT_LENGTH", 9)
    with pytest.raises(InputError, match="line 1: a document of over 9 characters"):
        reading("vosk", vosk("a"))


@pytest.mark.parametrize(("flags", "lines"), [(["--stream"], 1), ([], 2)])
def test_a_segments_end_is_no_sentences_end_in_a_stream(flags, lines):
    log = [{"partial": "eye"}, vosk("i want to"), vosk("talk about the economy")]
    command = ["punctuate", "--model", "english-ngram", "--from", "vosk", *flags]
    done = run("sayline", *command, stdin="\n".join(map(json.dumps, log)))
    assert len(done.stdout.splitlines()) == lines
    assert re.sub(r"\W+", " ", done.stdout).strip().lower() == "i want to talk about the economy"


@pytest.mark.parametrize("texts", [["it was(2)"], ["it was(2)", "it was"]])
def test_a_pronunciations_number_is_dropped(texts, reading):
    [request] = reading("vosk", {"alternatives": [{"text": t, "confidence": 1} for t in texts]})
    assert [column.arcs for column in request.columns] == [(("it", 1),), (("was", 1),)]


def test_a_whisper_word_without_times_gets_the_pause_that_it_is_in(reading):
    first, last = {"word": "in", "start": 0, "end": 1}, {"word": "too", "start": 2, "end": 3}
    [request] = reading(
        "whisper", {"text": "in 2014 too", "words": [first, {"word": "2014"}, last]}
    )
    timed = [(each.arcs[0][0], each.start, each.end) for each in request.columns]
    assert timed == [("in", 0, 1), ("2014", 1, 2), ("too", 2, 3)]


def test_an_opening_mark_of_aws_joins_the_next_word(reading):
    opening, closing = ({"type": "punctuation", "content": mark} for mark in "¿?")
    items = [each for word in AWS_ITEMS for each in (opening, word, closing)]
    [request] = reading("aws", {"results": {"items": items}})
    timed = [(each.arcs[0][0], each.start, each.end) for each in request.columns]
    assert timed == [(f"¿{word}?", start, end) for word, start, end in TIMED]

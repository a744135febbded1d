import math

import pytest

from sayline.punctuation.model import Case
from sayline_schemas.errors import InputError
from sayline_training.punctuation.transcript import read_transcript


def read(folder, text, name="text", marks=",.?"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_transcript(folder / name, marks)


def words_by_recording(text):
    return [recording.words.tolist() for recording in text.by_recording()]


def test_running_text_is_one_turn_whatever_its_lines(tmp_path):
    text = read(tmp_path, "(Well -- I joined\nNATO's. Why ?")
    assert words_by_recording(text) == [["well", "i", "joined", "nato's", "why"]]
    assert text.marks.tolist() == [",", "", "", ".", "?"]
    assert text.cases[1:4].tolist() == [Case.CAPITALISED, Case.AS_GIVEN, Case.UPPER]
    assert text.begins_sentence().tolist() == [True, False, False, False, True]


def test_each_row_of_a_tsv_file_is_a_turn_in_its_last_field(tmp_path):
    text = read(tmp_path, "1\tUSER\tYes please\n1\tSYSTEM\t?\n\n1\tUSER\tThanks!\n", "calls.tsv")
    assert words_by_recording(text) == [["yes", "please", "thanks"]]
    assert text.marks.tolist() == ["", "?", "."]


def test_a_turn_with_no_recording_and_speaker_stands_alone(tmp_path):
    text = read(tmp_path, "A\tYes please.\nThanks!\n", "calls.tsv")
    assert words_by_recording(text) == [["yes", "please"], ["thanks"]]


@pytest.mark.parametrize(
    "table",
    [
        "recording\tspeaker\tstart\tend\tword\tmark\n"
        "a\tAnn\t0\t0.5\tNo\t.\na\tBo\t1.25\t1.5\tWell\t,\na\tBo\t\t\tyes\t\nb\tBo\t0\t1\tHi\t.\n",
        '\N{BOM}Word,Start,End,Speaker,Recording\r\nNo.,0,0.5,Ann,a\r\n"Well,",1.25,1.5,Bo,a\r\n'
        "yes,,,BO,a\r\nHi.,0,1,Bo,b\r\n",
        "Our calls\n\nrecording;speaker;start;end;text\n"
        "a;Ann;0;0,5;No.\na;Bo;1,25;1,5;Well,\na;Bo;;;yes\nb;Bo;0;1;Hi.\n",
    ],
    ids=["tabs", "a spreadsheet's commas", "semicolons under a title"],
)
def test_a_table_gives_timed_words_with_their_speakers(table, tmp_path):
    text = read(tmp_path, table, "calls.csv")
    assert words_by_recording(text) == [["no", "well", "yes"], ["hi"]]
    assert text.marks.tolist() == [".", ",", "", "."]
    assert text.ends_turn().tolist() == [True, False, True, True]
    assert text.pauses() == pytest.approx([0.75, math.nan, math.nan, math.nan], nan_ok=True)


def test_labelled_tokens_become_the_words_that_recognisers_write(tmp_path):
    text = read(tmp_path, "mr.\tO\nlee\tCOMMA\nit\tO\n's\tO\n\tPERIOD\nis\tO\nn't\tQUESTION\n")
    assert text.words.tolist() == ["mr", "lee", "it's", "isn't"]
    assert text.marks.tolist() == ["", ",", ".", "?"]


def test_a_sign_counts_as_the_nearest_of_the_marks_asked_for(tmp_path):
    assert read(tmp_path, "No! Why? So, then", marks=".!").marks.tolist() == ["!", ".", "", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "give punctuated text"),
        ("a b", "give punctuated"),
        ("a\tO\nb\tDASH", "line 2: no label"),
        ("word,start\nyes.,soon", "line 2: give start and end in seconds"),
        ("speaker,start\nAnn,1", "line 1: name a column word or text"),
    ],
)
def test_a_file_that_can_teach_nothing_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_line_break_in_a_cell_parts_words(tmp_path):
    assert read(tmp_path, 'speaker,text\nAnn,"Yes\nplease."').words.tolist() == ["yes", "please"]

import pytest

from sayline.punctuation.model import Case
from sayline_schemas.errors import InputError
from sayline_training.punctuation.transcript import read_transcript


def read(folder, text, name="text", marks=",.?"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_transcript(folder / name, marks)


def test_running_text_is_one_turn_whatever_its_lines(tmp_path):
    text = read(tmp_path, "(Well -- I joined\nNATO's. Why ?")
    assert text.turns() == [["well", "i", "joined", "nato's", "why"]]
    assert text.marks == [",", "", "", ".", "?"]
    assert text.cases[1:4] == [Case.CAPITALISED, Case.AS_GIVEN, Case.UPPER]
    assert text.begins_sentence().tolist() == [True, False, False, False, True]


def test_each_row_of_a_tsv_file_is_a_turn_in_its_last_field(tmp_path):
    text = read(tmp_path, "1\tUSER\tYes please\n1\tSYSTEM\t?\n\n1\tUSER\tThanks!\n", "calls.tsv")
    assert text.turns() == [["yes", "please"], ["thanks"]]
    assert text.marks == ["", "", "."]


def test_labelled_tokens_become_the_words_that_recognisers_write(tmp_path):
    text = read(tmp_path, "mr.\tO\nlee\tCOMMA\nit\tO\n's\tO\n\tPERIOD\nis\tO\nn't\tQUESTION\n")
    assert text.words == ["mr", "lee", "it's", "isn't"]
    assert text.marks == ["", ",", ".", "?"]


def test_a_sign_counts_as_the_nearest_of_the_marks_asked_for(tmp_path):
    assert read(tmp_path, "No! Why? So, then", marks=".!").marks == ["!", ".", "", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "give punctuated text"),
        ("a b", "give punctuated"),
        ("a\tO\nb\tDASH", "line 2: no label"),
    ],
)
def test_a_file_that_can_teach_nothing_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)

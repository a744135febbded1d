import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.files import STDIN
from sayline.nlg.corpus import read_rows, read_templates, write_table
from sayline_schemas.acts import format_acts
from sayline_schemas.errors import InputError

ACT, TEXT = "inform(line=7;to=Kew)", "Yes, the 7 goes to Kew."
PAIRS = [(ACT, TEXT), ("request(day)", "Which day?")]


def write(folder, content, name="rows.txt"):
    (folder / name).write_text(content, encoding="utf-8", newline="")
    return folder / name


def pairs(rows):
    return [(format_acts(row.acts), row.text) for row in rows]


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "rows.xlsx")
    return folder / "rows.xlsx"


def table_of(texts):
    file = io.StringIO()
    rows = [("hi()", text, "owner", 3, "") for text in texts]
    write_table(file, ["act", "text", "source", "count", "check"], rows)
    return file.getvalue()


def cells_of(table):
    return list(csv.reader(io.StringIO(table.removeprefix("\ufeff"), newline="")))


@pytest.mark.parametrize(
    "content",
    [
        f'act,text\n{ACT},"{TEXT}"\nrequest(day),Which day?',
        f'\ufeffAct;Text\r\n"{ACT}";{TEXT}\r\n;\r\nrequest(day);Which day?\r\n\r\n',
        f"id\tUtterance\tDialogue act\tby\n1\t{TEXT}\t{ACT}\tJo\n2\tWhich day?\trequest(day)\n",
        f'mr, ref\n"line[7], to[Kew]", "{TEXT}"\nrequest(day[]), Which day?\n',
        f'Buses (draft),May\n\nDA,sentence\n{ACT},"{TEXT}"\nDA,sentence\nrequest(day),Which day?',
        f'Prompts(2),,\nact,text,\n{ACT},"{TEXT}",\nrequest(day),Which day?,\n',
        f'[Buses]\n{ACT},"{TEXT}"\nrequest(day),Which day?\n',
        f"1\t{TEXT}\tline[7], to[Kew]\n2\tWhich day?\trequest(day)\n",
        "# A banner\n" + json.dumps([[*pair, "unused"] for pair in PAIRS], indent=2),
        "\n\n".join(json.dumps({"act": act, "text": text, "id": 1}) for act, text in PAIRS),
        json.dumps([{"act": act, "text": text} for act, text in PAIRS]),
        "\n".join(map(json.dumps, PAIRS)),
    ],
)
def test_every_way_to_save_the_rows_reads_alike(tmp_path, content):
    assert pairs(read_rows(write(tmp_path, content))) == PAIRS


def test_an_archive_is_read_and_a_row_knows_its_first_line(tmp_path):
    path = tmp_path / "rows.csv.gz"
    path.write_bytes(gzip.compress(b'act,text\nhi(),"Hello,\nyou"\n\nbye(),Bye\n'))
    assert [row.location for row in read_rows(path)] == [f"{path}, line 2", f"{path}, line 5"]


def test_an_act_may_be_a_list_as_in_a_message(tmp_path):
    record = {"act": [{"type": "inform", "items": [{"slot": "line", "value": 7}]}], "text": "A 7."}
    assert pairs(read_rows(write(tmp_path, json.dumps(record)))) == [("inform(line=7)", "A 7.")]


def test_each_system_turn_of_a_dstc2_call_is_a_row(tmp_path):
    acts = [
        {"act": "offer", "slots": [["line", 7]]},
        {"act": "request", "slots": [["slot", "day"]]},
    ]
    spoken = {"output": {"dialog-acts": acts, "transcript": "The 7. When?"}}
    log = {"turns": [{"output": {"dialog-acts": []}}, spoken]}
    for content in (json.dumps({"log": log}), json.dumps(log, indent=1)):
        rows = read_rows(write(tmp_path, content))
        assert pairs(rows) == [("offer(line=7)|request(day)", "The 7. When?")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no act with a text beside it; put a header"),
        ("act,text\n", "no rows; give"),
        ("act,source,count\nhi(),owner,3", "no act with a text beside it"),
        ("[]", "no rows; give"),
        ("act,text,ref\nhi(),Hi,Hello", "line 1: column 2 or 3 could be the text; "),
        ("hi(),Hi,by Jo", "line 1: column 2 or 3 could be the text; put a header"),
        ("act,text\nhi(),Hi, you", "line 2: 3 cells in a table of 2 columns; put double quotes"),
        ("act,text,note\nhi(),Hi, you,\n", "line 2: 4 cells in a table of 3 columns"),
        ("act,text,note\nhi(),Sorry, no bikes.", "line 2: the text seems to go on after a ','"),
        ("act,text,note\nhi(),At 8 a.m., I think.", "line 2: the text seems to go on"),
        ("act,text,note\nhi(),Sorry,no bikes.", "line 2: the text seems to go on"),
        ("act,text,note\nhi(),It costs 1,200", "line 2: the text seems to go on"),
        ("act, text, note\nhi(), Sorry, no bikes.", "line 2: the text seems to go on"),
        ("act;text;note\nhi();Sorry; no bikes.", "line 2: the text seems to go on after a ';'"),
        ("act,text,Text 2\nhi(),Hi.,\nbye(),Bye.,Ciao", "line 3: column 3 holds a second text"),
        ("act,text,alternative\nhi(),Hi.,Hello.", "line 2: column 3 holds a second text"),
        ("act,text,\nhi(),Hi.,Good morning", "line 2: column 3 holds a second text"),
        ("hi(),Hi.,\nbye(),Bye.,See you.", "line 2: column 3 holds a second text"),
        ('act,text\nhi(),"Hi\nbye(),Bye\n', "line 2: a quote is out of place"),
        ("act,text\nhi(),Hi\nbye(),\n", "line 3: the text is empty; fill"),
        ("act,text\n,Hi\n", "line 2: the act is empty; fill"),
        ("hi(,Hi\nbye(),Bye\n", "line 1: not a dialogue act"),
        ('{"act": "hi()", "text": "Hi"}\n{"act": "hi()" "text"}', "line 2: not valid JSON"),
        ('{"act": "hi()", "text": "Hi"}\n\n{"act": "hi()"}', "line 3: no act and text"),
        ('{"act": "hi()", "text": " "}', "line 1: text: it is empty; fill"),
        ('#\n[\n["hi()", "Hi"],\n["hi(", "Hi"]]', "line 4: act: not a dialogue act"),
        ('[\n["hi()", "Hi"],\n["hi()", "Hi"]\n', "line 3: not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"rows\.txt[,:] {message}"):
        read_rows(write(tmp_path, content))


def test_a_file_named_as_json_is_not_tried_as_a_table(tmp_path):
    with pytest.raises(InputError, match="line 1: not valid JSON"):
        read_rows(write(tmp_path, "// prompts", "rows.jsonl"))


@pytest.mark.parametrize("value", ["[" * 100_000, "9" * 5_000], ids=["deep", "long"])
def test_json_beyond_the_parser_is_refused_with_its_line(tmp_path, value):
    file = write(tmp_path, f'{{"act": "hi()", "text": "Hi"}}\n{{"act": {value}}}')
    with pytest.raises(InputError, match="line 2: JSON nested too deeply, or a number too long"):
        read_rows(file)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('act,text,note\nhi(),"Hi, you", a note.', "Hi, you"),
        ('act,text,note\nhi(),Hi,"short, warm."', "Hi"),
        ("act,text,note\nhi(),Hi,Jo likes it", "Hi"),
        ("act, text, note\nhi(), Hi., a note", "Hi."),
        ("act,text,count\nhi(),Gate 4,12", "Gate 4"),
        ("Act,Wording,Notes\nhi(),Hi,Jo likes it", "Hi"),
        ("Akt,Antwort\nhi(),Hallo", "Hallo"),
        ("act,variant,text\nhi(),B,Hi", "Hi"),
        ("act,text\nhi(),'Tis the season.", "'Tis the season."),
    ],
)
def test_what_only_resembles_a_fault_is_read(tmp_path, content, text):
    assert pairs(read_rows(write(tmp_path, content))) == [("hi()", text)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_each_encoding_that_a_spreadsheet_saves_is_read(tmp_path, encoding):
    path = tmp_path / "rows.txt"
    path.write_bytes("act\ttext\r\nhi()\tZoë has £3 — “all”.\r\n".encode(encoding))
    assert pairs(read_rows(path)) == [("hi()", "Zoë has £3 — “all”.")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"act,text\nhi(),\x81", "line 2: not text in UTF-8, UTF-16 or Windows-1252; save"),
        (b"\xef\xbb\xbfact,text\nhi(),Zo\xeb", "line 2: not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", "line 1: not text"),
        (b"PK\x03\x04 cut short", "not an .xlsx workbook, or a damaged one"),
    ],
)
def test_bytes_that_are_no_text_and_no_workbook_are_refused(tmp_path, data, message):
    (tmp_path / "rows").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / "rows")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hi(),Hi")))
    assert [row.location for row in read_templates(STDIN)] == ["standard input, line 1"]


def test_every_visible_sheet_with_a_table_is_read(tmp_path):
    path = workbook(
        tmp_path,
        About=[["Prompts for the bus line"]],
        Answers=[["Draft"], [], [None, "Act", "Text", "Uses"], [None, ACT, TEXT, 3]],
        hidden=[["bye()", "An old wording."]],
        Questions=[PAIRS[1]],
    )
    rows = read_rows(path)
    assert pairs(rows) == PAIRS
    assert rows[0].location == f"{path}, sheet Answers, row 4"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["hi()"], "the text is empty"),
        (["hi()", 0.75], "the text is stored as a number, a date or an error"),
        (["hi()", "#NAME?"], "the text is stored as a number, a date or an error"),
        (["hi()", "Hi.", "Good morning."], "column 3 holds a second text"),
    ],
)
def test_a_bad_row_of_a_workbook_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"sheet Bus, row 2: {message}"):
        read_rows(workbook(tmp_path, Bus=[["act", "text"], row]))


def test_a_json_number_keeps_its_digits(tmp_path):
    content = '[[{"act": "inform", "slots": [["fare", 12.50]]}, "It is 12.50."]]'
    assert read_rows(write(tmp_path, content))[0].acts[0].items[0].value == "12.50"


def test_names_in_braces_stay(tmp_path):
    [row] = read_rows(write(tmp_path, "confirm(from={from}),From {from}?"))
    assert (row.acts[0].items[0].value, row.text) == ("{from}", "From {from}?")


def test_rnnlgs_quoted_none_is_not_known(tmp_path):
    (path := tmp_path / "train.json").write_text("""[["inform(phone='none')", "no number"]]""")
    assert read_rows(path)[0].acts[0].items[0].special


def test_an_rnnlg_file_has_handcrafted_texts_too(tmp_path):
    path = write(tmp_path, '[["bye()", "see you", "goodbye"]]')
    assert pairs(read_rows(path, text_column=2)) == [("bye()", "goodbye")]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("rnnlg/restaurant/train.json", 3114),
        ("e2e/devel-fixed.no-ol.csv", 4299),
        ("dstc2/dev.jsonl.xz", 3934),
    ],
)
def test_the_public_corpora_are_read_whole(data, name, count):
    assert len(read_rows(data / name)) == count


CONVERTED = [
    *("=1+1", "+44 20", "-5 degrees.", "@home", "\tHi", "\rHi", "'Tis", "'007"),
    *("007", "3/4", "12.50", "1e5", "9:30 am", "3 May", "50%", "£12", "(5)", "TRUE", "#N/A"),
]
KEPT = [TEXT, 'Say "yes"; or no.', "Two\nlines", "Sorry", "From {from}?", "Zoë has 3 bikes."]


def test_a_cell_that_a_spreadsheet_would_convert_gets_an_apostrophe():
    _, *rows = cells_of(table_of(CONVERTED + KEPT))
    assert [row[1] for row in rows] == [f"'{text}" for text in CONVERTED] + KEPT
    assert rows[-1] == ["hi()", KEPT[-1], "owner", "3", ""]


def test_a_written_table_comes_back_unchanged_however_it_was_saved_again(tmp_path):
    table = table_of(CONVERTED + KEPT)
    with (tmp_path / "excel.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(cells_of(table))
    escaped = [[cell.replace("\r", "_x000D_") for cell in row] for row in cells_of(table)]
    for path in (write(tmp_path, table), tmp_path / "excel.csv", workbook(tmp_path, Bus=escaped)):
        assert [row.text for row in read_rows(path)] == CONVERTED + KEPT


@given(st.text("a1=' ,;\t\n\"./").map(str.rstrip).filter(bool))
def test_any_text_comes_back_unchanged(tmp_path_factory, text):
    path = write(tmp_path_factory.getbasetemp(), table_of([text]))
    assert pairs(read_rows(path)) == [("hi()", text)]


@pytest.mark.parametrize("templates", [{}, {"a=no": 'it says "a=no": no', "bye()": "Bye."}])
def test_an_object_of_strings_is_templates(tmp_path, templates):
    assert read_templates(write(tmp_path, json.dumps(templates))) == templates


def test_any_other_file_of_templates_is_a_corpus(tmp_path):
    assert pairs(read_templates(write(tmp_path, json.dumps({"act": ACT, "text": TEXT})))) == [
        (ACT, TEXT)
    ]
    assert pairs(read_templates(workbook(tmp_path, Bus=PAIRS))) == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"a=no": "x",\n"a=no": "y"}', "line 3: the key 'a=no' is already on line 2; keep"),
        ('{\n"a=no": ["x", "y"]}', "line 2: the template for 'a=no' is not text"),
        ('{\n"a=no": "x"\n"b=no": "y"}', "line 3: not valid JSON"),
    ],
)
def test_bad_templates_are_refused_by_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_templates(write(tmp_path, content))

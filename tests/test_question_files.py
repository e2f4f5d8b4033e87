import gzip
import json
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localqa import InputError
from localqa.question_files import read_pairs, read_questions
from localqa.text_files import MAX_LINE_LENGTH

PAIRS = [("Who founded Acme, the firm?", ["Ada Muñoz", "Bo"]), ("Is Bo a founder?", True)]


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    directory = tmp_path_factory.mktemp("questions")

    def save(name, content):
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return directory / name

    return save


def read_outcomes(file):
    return [(entry.line, entry.error or entry.row["question"]) for entry in read_questions(file)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_marks_line_ends_blank_lines_and_gzip_change_nothing(write, ending, compress):
    text = ending.join(["\ufeffone?", "", "  two\u2028halves ", '{"Question": "three"}', "[Big Fish] stars who"])
    expected = [(1, "one?"), (3, "two\u2028halves"), (4, "three"), (5, "[Big Fish] stars who")]
    assert read_outcomes(write("q.txt", compress(text.encode()))) == expected


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (b'{"question": "cut', "not valid JSON"),
        (b'{"text": "who?"}', 'no "question"'),
        (b'{"question": 7}', 'no "question"'),
        (b'["who?"]', "one JSON object a line"),
        (b'  "question": "from an indented file",', "not valid JSON"),
        (b"[" * 900_000, "nested too deeply"),
        (b'{"question": "Why?", "id": ' + b"[" * 100 + b"]" * 100 + b"}", "the limit is 100 levels"),
        (b"```jsonl", "code fence"),
        (b"caf\x81?", "not UTF-8"),
        (b"x" * (MAX_LINE_LENGTH * 2 + 5), "longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_reported_and_its_neighbours_are_read(write, line, error):
    first, bad, last = read_outcomes(write("q.jsonl", b"first\n" + line + b"\nlast"))
    assert (first, bad[0], last) == ((1, "first"), 2, (3, "last"))
    assert error in bad[1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", 'question,answers\n"Who founded Acme, the firm?",Ada Muñoz|Bo\nIs Bo a founder?,yes\n'),
        (
            "p.CSV",
            "Pairs\n\nAnswer; Question;\nAda Muñoz | Bo;Who founded Acme, the firm?;\n;;\nTRUE;Is Bo a founder?;",
        ),
        ("p.tsv", 'question\tanswers\nWho founded Acme, the firm?\t["Ada Muñoz", "Bo"]\nIs Bo a founder?\ttrue'),
        ("p.jsonl", "\n".join(json.dumps({"question": question, "answers": gold}) for question, gold in PAIRS)),
    ],
)
def test_every_layout_gives_the_same_pairs(write, name, text):
    assert [(row["question"], row["answers"]) for row in read_pairs(write(name, text))] == PAIRS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("name", ["p.csv", "p.csv.gz"])
def test_the_encodings_that_excel_writes_give_the_same_pairs(write, encoding, name):
    text = "sep=;\r\nquestion;answers\r\nWho founded Acme, the firm?;Ada Muñoz|Bo\r\nIs Bo a founder?;TRUE\r\n"
    content = gzip.compress(text.encode(encoding)) if name.endswith(".gz") else text.encode(encoding)
    assert [(row["question"], row["answers"]) for row in read_pairs(write(name, content))] == PAIRS
    assert read_outcomes(write("q.txt", "Who’s Zoë?\r\n".encode(encoding))) == [(1, "Who’s Zoë?")]


def test_a_workbook_gives_its_stored_values(tmp_path):
    workbook, messages = openpyxl.Workbook(), []
    workbook.active["A1"] = "A cover sheet"
    workbook.create_sheet("empty")
    workbook.create_sheet("hidden").append(["question"])
    workbook["hidden"].sheet_state = "hidden"
    sheet = workbook.create_sheet("pairs")
    values = [8848.86, 10295909, date(1990, 3, 4), datetime(1990, 3, 4, 12, 30), "#N/A"]
    rows = [
        ("Question", "Answers"),
        (PAIRS[0][0], "Ada Muñoz|Bo"),
        PAIRS[1],
        (),
        *(("What?", value) for value in values),
    ]
    for row_index, row in enumerate(rows, 3):
        for column_index, value in enumerate(row, 2):
            sheet.cell(row_index, column_index, value)
    workbook.save(tmp_path / "p.XLSX")
    pairs = [(row["question"], row["answers"]) for row in read_pairs(tmp_path / "p.XLSX", messages.append)]
    assert pairs == PAIRS + [("What?", [text]) for text in ("8848.86", "10295909", "1990-03-04", "1990-03-04T12:30:00")]
    assert messages == ["line 11: a cell has the error #N/A"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "8848.86") for cell in ("8848,86", "8.848,86", "8,848.86", "8\u00a0848,86", "8848.86")),
        *((cell, "1234567") for cell in ("1,234,567", "1.234.567", "1 234 567")),
        *((cell, "1990-03-25") for cell in ("25.03.1990", "3/25/1990 0:00", "1990-03-25 00:00:00", "25-Mar-1990")),
        ("\u22120,125", "-0.125"),
        ("１２．５", "12.5"),
        ("10²", "10²"),
        ("8.84886E+03", "8.84886E+03"),
        ("1.234", "1.234"),
        ("32936", "32936"),
        ('["3,5"]', "3,5"),
        ("Paris, Texas", "Paris, Texas"),
    ],
)
def test_spreadsheet_formats_are_normalized(write, cell, expected):
    assert read_pairs(write("p.csv", f"question;answers\nWhat is it?;{cell}"))[0]["answers"] == [expected]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("How high?;1,234", "line 2: the number 1,234 could be 1234 or 1.234"),
        ("How many?;1.234\nHow high?;2,5", "line 2: the number 1.234 could be"),
        ("How many?;1,23457E+11", "has rounded the number"),
        ("When was it built?;1990\nWhen was Bo born?;32936", "line 3: 32936 looks like a spreadsheet's date serial"),
        ("What is Bo's date of birth?;32936,5", "date serial"),
        ("How deep?;(12.5)", "could be a negative number"),
        ("When?;25-Mar-90", "has no century"),
    ],
)
def test_an_ambiguous_answer_is_reported_but_its_question_can_be_asked(write, rows, message):
    file = write("p.csv", f"question;answers\n{rows}")
    with pytest.raises(InputError, match=message):
        read_pairs(file)
    assert not any(entry.error for entry in read_questions(file))


def test_no_answer_differs_from_an_unknown_one(write):
    rows = read_pairs(write("p.csv", "question,answers\nWho?,null\nWhen?,\nWhich lake?,No\n"))
    assert [row.get("answers", "unknown") for row in rows] == [None, "unknown", ["No"]]


def test_dates_are_read_as_spreadsheets_write_them_unless_ambiguous(write):
    messages = []
    file = write("p.csv", "question;answers\nWhen?;1990/03/04|4 Mar 1990|March 4, 1990|Expo 1990\nWhen?;04/03/1990")
    assert read_pairs(file, messages.append)[0]["answers"] == ["1990-03-04"] * 3 + ["Expo 1990"]
    assert "line 3: the date 04/03/1990" in messages[0]


def test_a_row_of_totals_is_not_a_question(write):
    file = write("p.csv", "question,answers\nTotal area of Chad?,2\nTotal,2")
    assert read_outcomes(file) == [(2, "Total area of Chad?"), (3, "a row of totals, not a question")]


def test_bad_rows_are_named_by_line(write):
    file = write("p.csv", 'question,answers\n"Two\nlines?",a\nWho, then?,b\n,c\nGood?,d\n"Open quote,e\n')
    messages = []
    assert [row["line"] for row in read_pairs(file, messages.append)] == [2, 6]
    assert [message.split(":")[0] for message in messages] == ["line 4", "line 5", "line 7"]
    with pytest.raises(InputError, match=r"line 4: 3 cells under 2 columns.*2 more"):
        read_pairs(file)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "Who?,Ada\n", "no header row"),
        ("p.csv", "question,answer,answers\n", "two `answers` columns"),
        ("p.xlsx", "question,answers\n", "as a workbook"),
        ("p.jsonl", "", "no questions with"),
        ("p.txt", "question,answers\nWho?,Ada\n", r"\*\.csv"),
        ("p.jsonl", '{"question": "Who?", "answers": [{"value": "Ada"}]}', "labels, values or IRIs"),
        ("p.jsonl", '{"question": "Who?", "answer_regex": "("}', "not a regular expression"),
        ("p.jsonl.gz", gzip.compress(b"Who?\n" * 99)[:-9], "Can't read"),
    ],
)
def test_an_unusable_file_names_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_pairs(write(name, content))


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_pairs(tmp_path / "absent.jsonl")


@given(st.lists(st.binary().map(lambda line: b"x" + line.replace(b"\n", b"").replace(b"\r", b""))))
def test_any_bytes_give_one_entry_a_line(write, lines):
    assert [line for line, _ in read_outcomes(write("any.txt", b"\n".join(lines)))] == list(range(1, len(lines) + 1))


@given(st.text().filter(str.strip))
def test_any_question_survives_json_lines(write, question):
    assert read_outcomes(write("any.jsonl", json.dumps({"question": question}))) == [(1, question.strip())]

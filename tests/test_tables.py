"""Tables in the JSON reply, frames, exports and the command's output, from constructed results."""

import csv
import io
import json
import pickle
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from localqa import Answer, Column, InputError, Result, Step, Table, Term
from localqa.answers.cells import sort_row_indices
from localqa.answers.text import clean
from localqa.cli.output import OutputOptions, print_reply
from localqa.export import FORMATS, write_export
from localqa.export.markdown import format_markdown_table
from localqa.store.schema import XSD

EX = "http://example.org/"


def make_literal(value, datatype="integer", **fields):
    return Answer(value, value, kind="literal", datatype=datatype and XSD + datatype, **fields)


def make_cell(name, relation, term):
    return Answer.from_term(term, ((Step(Term(EX + name, name), Term(EX + relation, relation), term),),))


def make_row(name, salary):
    department = make_cell(name, "department", Term(EX + "Sales", "Sales"))
    salary_term = salary and Term(str(salary), f"{salary:,}", "literal", XSD + "integer")
    return Answer(EX + name, name), department, salary_term and make_cell(name, "salary", salary_term)


def make_result(columns, rows):
    answers = {cell.value: cell for row in reversed(rows) for cell in row if cell}
    return Result("?", "answered", answers=tuple(answers.values()), table=Table(tuple(columns), tuple(rows)))


def make_column_table(*cells):
    return Table((Column("x"),), tuple(zip(cells)))


STAFF = make_result(
    [Column("employee"), Column("department"), Column("salary", "EUR")],
    [make_row("Ada", 152000), make_row("東京", None), make_row("Cy", 9000)],
)


def test_default_table_mirrors_the_answers():
    first, second = Answer(EX + "a", "a"), Answer(EX + "b", "b")
    result = Result("?", "answered", answers=(first,))
    assert result.table == Table((Column("answer"),), ((first,),))
    assert replace(pickle.loads(pickle.dumps(result)), answers=(second,)).table.rows == ((second,),)
    assert replace(result, status="no_answer", answers=()).to_dict()["table"] is None
    assert replace(STAFF, confidence=1).table is STAFF.table


def test_json_cell_has_its_own_evidence_or_the_index_of_an_equal_answer():
    reply = json.loads(json.dumps(STAFF.to_dict()))
    assert reply["table"]["columns"][2] == {"name": "salary", "unit": "EUR"}
    rows = reply["table"]["rows"]
    assert rows[1][2] is None
    evidence = [reply["answers"][row[1]["answer"]] if "answer" in row[1] else row[1] for row in rows]
    assert [cell["paths"][0][0]["subject"]["label"] for cell in evidence] == ["Ada", "東京", "Cy"]
    assert ["paths" in row[1] for row in rows] == [False, True, True]
    assert rows[0][2].keys() == {"value", "label", "kind", "datatype", "language", "answer"}


@pytest.mark.parametrize(
    ("datatype", "values", "dtype", "expected"),
    [
        ("integer", ["4000123456789012345", "-1"], pl.Int64, [4000123456789012345, -1]),
        ("decimal", ["+10295909"], pl.Int64, [10295909]),
        ("integer", [str(2**70)], pl.Decimal(38, 0), [Decimal(2**70)]),
        ("integer", [str(10**40)], pl.String, None),
        ("integer", ["01234"], pl.String, None),
        ("integer", ["1", "many"], pl.String, None),
        ("decimal", ["1.00049", "2"], pl.Float64, [1.00049, 2.0]),
        ("decimal", ["0.5", str(2**53 + 1)], pl.Decimal(38, 1), [Decimal("0.5"), Decimal(2**53 + 1)]),
        ("double", ["1E3", "INF"], pl.Float64, [1000.0, float("inf")]),
        ("boolean", ["true", "0"], pl.Boolean, [True, False]),
        ("date", ["1969-07-20"], pl.Date, [date(1969, 7, 20)]),
        ("date", ["1969-07-20", "-0052-09-18"], pl.String, None),
        ("date", ["1931-02-30"], pl.String, None),
        ("gYear", ["1969"], pl.Int64, [1969]),
        (
            "dateTime",
            ["2024-03-05T12:30:00+02:00"],
            pl.Datetime("us", "UTC"),
            [datetime(2024, 3, 5, 10, 30, 0, 0, UTC)],
        ),
        ("dateTime", ["2024-03-05T12:30:00"], pl.Datetime("us"), [datetime(2024, 3, 5, 12, 30)]),
        ("dateTime", ["2024-03-05T12:30:00", "2024-03-05T12:30:00Z"], pl.String, None),
        ("dateTime", ["2024-03-05T12:30:00.123456789Z"], pl.String, None),
        (None, ["10115"], pl.String, None),
    ],
)
def test_frame_column_has_a_type_that_holds_every_value(datatype, values, dtype, expected):
    series = make_column_table(None, *(make_literal(value, datatype) for value in values)).to_polars()["x"]
    assert (series.dtype, series.to_list()) == (dtype, [None, *(expected or values)])


@given(st.lists(st.integers() | st.decimals(-(10**25), 10**25) | st.decimals(-99, 99, places=2), min_size=1))
def test_frame_alters_no_number(numbers):
    series = make_column_table(*(make_literal(f"{Decimal(number):f}", "decimal") for number in numbers)).to_polars()[
        "x"
    ]
    assert [Decimal(str(value)) for value in series] == numbers


def test_frame_has_labels_or_iris_and_mixed_columns_are_strings():
    assert STAFF.table.to_polars().rows() == [("Ada", "Sales", 152000), ("東京", "Sales", None), ("Cy", "Sales", 9000)]
    assert STAFF.table.to_polars(labels=False)["employee"][0] == EX + "Ada"
    mixed_table = make_column_table(make_literal("7"), make_literal("1969-07-20", "date"), Answer(EX + "a", "a"))
    assert mixed_table.to_polars()["x"].to_list() == ["7", "1969-07-20", "a"]
    assert Table((Column("x"), Column("x")), ()).to_polars().schema == {"x": pl.String, "x 2": pl.String}


def test_mixed_units_and_padded_dates_get_their_own_columns(capsys):
    rows = [
        (make_literal("500", unit="ft"), make_literal("1931-01-01T00:00:00Z", "dateTime", precision="year")),
        (make_literal("200", unit="m"), make_literal("-0043-03-15T00:00:00Z", "dateTime", precision="day")),
    ]
    result = make_result([Column("height"), Column("built")], rows)
    print_reply(result, OutputOptions(table_format="csv"))
    lines = capsys.readouterr().out.splitlines()
    assert lines == [
        "height,height unit,built,built precision",
        "500,ft,1931-01-01T00:00:00Z,year",
        "200,m,-0043-03-15T00:00:00Z,day",
    ]
    assert result.table.to_polars().columns == lines[0].split(",")


def test_sort_compares_by_value_and_puts_missing_cells_last():
    lengths = [make_literal("500", unit="ft"), None, make_literal("200", unit="m"), make_literal("9", unit="m")]
    assert (sort_row_indices(lengths, False), sort_row_indices(lengths, True)) == ([3, 0, 2, 1], [2, 0, 3, 1])
    dates = [make_literal(value, "date") for value in ("1969-07-20", "-0043-03-15", "-0426-01-01", "1969-02-01")]
    assert sort_row_indices(dates, False) == [2, 1, 3, 0]
    assert sort_row_indices([make_literal(str(2**63 + 1)), make_literal(str(2**63))], False) == [1, 0]


def test_text_is_aligned_and_shows_the_evidence_of_the_first_row(capsys):
    print_reply(STAFF, OutputOptions())
    assert capsys.readouterr().out.splitlines() == [
        "#  employee  department   salary",
        "1  Ada       Sales       152,000",
        "2  東京      Sales             -",
        "3  Cy        Sales         9,000",
        "",
        "Evidence for row 1 (--row N shows another row's, --explain all):",
        "  employee: Ada",
        "  department: Sales",
        "    Ada —department→ Sales",
        "  salary: 152,000",
        "    Ada —salary→ 152,000",
    ]


def test_evidence_of_any_row_can_be_selected(capsys):
    print_reply(STAFF, OutputOptions(limit=1, row_numbers=(2, 3)))
    text = capsys.readouterr().out
    assert ("Cy —salary→ 9,000" in text, "salary: not in the graph" in text, "Ada —" in text) == (True, True, False)
    print_reply(STAFF, OutputOptions(explain=True))
    assert capsys.readouterr().out.count("—department→") == 3
    with pytest.raises(InputError, match="no row 4: the reply has 3 rows"):
        print_reply(STAFF, OutputOptions(row_numbers=(4,)))


@pytest.mark.parametrize(
    ("table_format", "expected"),
    [
        ("csv", "employee,department,salary (EUR)\r\nAda,Sales,152000\r\n東京,Sales,\r\n"),
        ("tsv", "employee\tdepartment\tsalary (EUR)\nAda\tSales\t152000\n東京\tSales\t\n"),
        ("markdown", "| employee | department | salary |\n| --- | --- | --: |\n| Ada | Sales | 152,000 |\n"),
    ],
)
def test_table_format_prints_only_the_table_to_standard_output(table_format, expected, capsys):
    print_reply(replace(STAFF, truncated=True, notes=("Of this dump.",)), OutputOptions(table_format=table_format))
    output, messages = capsys.readouterr()
    assert output.startswith(expected) and "Note" not in output
    assert "more rows than these 3" in messages and "Of this dump." in messages


def test_exports_have_every_cell_and_its_evidence(tmp_path):
    files = {suffix: write_export(STAFF, tmp_path / f"staff{suffix}") for suffix in FORMATS}
    for suffix in (".csv", ".tsv", ".md", ".svg"):
        assert "Cy —department→ Sales" in files[suffix].read_text()
    row = list(csv.DictReader(io.StringIO(files[".csv"].read_text())))[2]
    assert (row["salary (EUR)"], row["evidence"]) == ("9000", "Cy —department→ Sales | Cy —salary→ 9,000")
    assert pl.read_parquet(files[".parquet"]).equals(STAFF.table.to_polars())
    assert json.loads(pl.read_parquet_metadata(files[".parquet"])["units"]) == {"salary": "EUR"}
    assert len(STAFF.to_rdflib()) == 5
    assert set(STAFF.to_rdflib()) < set(rdflib.Graph().parse(files[".ttl"]))


@given(st.text(min_size=1) | st.sampled_from(["a|b", "a\\|b", "<b>x</b>", "[a](b)", "`", "a\nb"]))
def test_any_label_stays_text_in_a_markdown_table(label):
    table = Table((Column(label), Column("b")), ((Answer("x", label), None),))
    tokens = MarkdownIt().enable("table").parse(format_markdown_table(table))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert ["".join(part.content for part in cell) for cell in cells[::2]] == [clean(label).strip()] * 2

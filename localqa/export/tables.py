"""A result's table as CSV, TSV or Parquet."""

import csv
import io
import json
from collections.abc import Iterable

from localqa.answers.columns import Row, flatten_columns, get_cell_text
from localqa.answers.spreadsheet import escape_formula
from localqa.answers.text import clean, format_path
from localqa.result import ANSWER_COLUMNS, Answer, Result, Table

ANSWER_HEADER = ("label", "value", "description", "evidence", "precision", "unit")


def get_table(result: Result) -> Table:
    """Return the table of `result`, or an empty one if it has no answer."""
    return result.table or Table(ANSWER_COLUMNS, ())


def format_delimited_table(table: Table, delimiter: str = ",") -> str:
    """Format the table alone: labels for entities and lexical forms for literals."""
    return _format_records(_flatten_table(table), delimiter)


def format_delimited_result(result: Result, delimiter: str = ",") -> str:
    """Format the table with the evidence of each row. A single column is expanded to `ANSWER_HEADER`."""
    table = get_table(result)
    if len(table.columns) == 1:
        return _format_records([ANSWER_HEADER, *(_make_answer_record(cell) for (cell,) in table.rows)], delimiter)
    evidence = ["evidence", *map(_format_evidence, table.rows)]
    records = ([*cells, text] for cells, text in zip(_flatten_table(table), evidence, strict=True))
    return _format_records(records, delimiter)


def serialize_parquet(table: Table) -> bytes:
    """Serialize `table.to_polars()`. The file's metadata has the columns' `units`, as a JSON object."""
    units = {column.name: column.unit for column in flatten_columns(table.columns, table.rows) if column.unit}
    buffer = io.BytesIO()
    table.to_polars().write_parquet(buffer, metadata={"units": json.dumps(units)})
    return buffer.getvalue()


def _flatten_table(table: Table) -> list[tuple[str, ...]]:
    text_columns = [
        [column.heading, *(get_cell_text(cell) if cell else "" for cell in cells)]
        for column, cells in flatten_columns(table.columns, table.rows).items()
    ]
    return list(zip(*text_columns, strict=True))


def _make_answer_record(cell: Answer | None) -> tuple[str, ...]:
    if cell is None:
        return ("",) * len(ANSWER_HEADER)
    return cell.label, cell.value, cell.description, _format_evidence((cell,)), cell.precision or "", cell.unit or ""


def _format_evidence(row: Row) -> str:
    paths = (format_path(path) for cell in row if cell for path in cell.paths)
    quotations = (f"“{passage.text}”" for cell in row if cell for passage in cell.passages)
    return " | ".join(dict.fromkeys([*paths, *quotations]))


def _format_records(records: Iterable[Iterable[str]], delimiter: str) -> str:
    """CSV has CRLF line ends, as RFC 4180 says. TSV has LF, for line-oriented tools."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator="\r\n" if delimiter == "," else "\n")
    writer.writerows([escape_formula(clean(text)) for text in record] for record in records)
    return buffer.getvalue()

"""Read a table, as cells of text, from a CSV or TSV file or from a spreadsheet workbook."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time
from os import PathLike, fspath
from typing import NamedTuple

lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from localqa.errors import InputError
from localqa.text_files import check_text, read_lines

DELIMITERS = ",;\t"
_CSV_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_WORKBOOK_NAME = re.compile(r"\.(xlsx|xlsm|xlsb|xls|ods)$", re.IGNORECASE)
_MAX_EXACT_INTEGER = 2**53

type HeaderPredicate = Callable[[list[str]], bool]


class TableRow(NamedTuple):
    """`line` counts from 1. A row with an `error` could not be read reliably, but has the cells that were parsed."""

    line: int
    cells: list[str]
    error: str | None = None


class TableFile(NamedTuple):
    """`rows` follow `header`, and include blank ones. `delimiter` is None for a workbook."""

    header: TableRow
    rows: Iterator[TableRow]
    delimiter: str | None


def is_table_file(path: str | PathLike[str]) -> bool:
    """Return whether `path` has the suffix of a CSV file, a TSV file or a workbook."""
    return bool(_CSV_NAME.search(fspath(path)) or _WORKBOOK_NAME.search(fspath(path)))


def read_table(path: str | PathLike[str], is_header: HeaderPredicate) -> TableFile | None:
    """Return the table that starts at the first row whose cells satisfy `is_header`, or None if there is none.

    Rows above the header, such as a title, are skipped. In a workbook, all visible sheets are searched.
    Any other file is read as CSV, with the delimiter that reveals the header. `-` is standard input.
    """
    name = fspath(path)
    return _read_workbook(name, is_header) if _WORKBOOK_NAME.search(name) else _read_csv(name, is_header)


def _read_csv(name: str, is_header: HeaderPredicate) -> TableFile | None:
    lines = read_lines(name)
    for line_number, line in enumerate(lines, 1):
        headers = {delimiter: cells for delimiter in DELIMITERS if is_header(cells := _split_line(line, delimiter))}
        if headers:
            delimiter = max(headers, key=lambda delimiter: len(headers[delimiter]))
            header = TableRow(line_number, headers[delimiter])
            return TableFile(header, _iter_csv_rows(lines, delimiter, header), delimiter)
    return None


def _split_line(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return []


def _iter_csv_rows(lines: Iterator[str], delimiter: str, header: TableRow) -> Iterator[TableRow]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line_number = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield TableRow(line_number, [], f"not valid CSV ({error}); check its quotes")
        else:
            yield TableRow(line_number, cells, _find_row_error(cells, len(header.cells)))


def _find_row_error(cells: list[str], column_count: int) -> str | None:
    try:
        check_text("".join(cells))
    except InputError as error:
        return str(error)
    if any(map(str.strip, cells[column_count:])):
        return f"{len(cells)} cells under {column_count} columns; put quotes around text with a delimiter"
    return None


def _read_workbook(name: str, is_header: HeaderPredicate) -> TableFile | None:
    try:
        with open(name, "rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for metadata in workbook.sheets_metadata:
                if metadata.visible == SheetVisibleEnum.Visible:
                    rows = _iter_sheet_rows(workbook.get_sheet_by_name(metadata.name, load_merged_cells=False))
                    if header := next((row for row in rows if is_header(row.cells)), None):
                        return TableFile(header, rows, None)
    except OSError as error:
        raise InputError(f"Can't read {name}: {error.strerror or error}.") from error
    except CalamineError as error:
        raise InputError(f"Can't read {name} as a workbook: {error}.") from error
    return None


def _iter_sheet_rows(sheet: CalamineSheet) -> Iterator[TableRow]:
    if not sheet.height:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for line_number, values in enumerate(rows, 1):
        errors = (f"a cell has the error {value.value}" for value in values if isinstance(value, CellError))
        yield TableRow(line_number, list(map(_format_cell, values)), next(errors, None))


def _format_cell(value: object) -> str:
    """Format the stored value, not the displayed one: dates in ISO 8601, and numbers in full with a decimal point."""
    match value:
        case bool():
            return str(value).upper()
        case float() if value.is_integer() and abs(value) <= _MAX_EXACT_INTEGER:
            return str(int(value))
        case datetime():
            return (value.date() if value.time() == time() else value).isoformat()
        case _:
            return value.value if isinstance(value, CellError) else str(value)

"""Answers and tables as Polars frames."""

import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import polars

from localqa.answers.cells import FLOAT_DATATYPES, parse_date, parse_number
from localqa.answers.columns import Column, Row, flatten_columns, get_cell_text
from localqa.answers.terms import Answer
from localqa.answers.text import format_path
from localqa.store.schema import XSD

MAX_DECIMAL_DIGIT_COUNT = 38
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_INTEGER = re.compile(r"[+-]?[0-9]+")
_ZERO_PADDED = re.compile(r"0[0-9]+")  # an identifier, which would lose its zeros as a number

TypedValues = tuple[Sequence[Any], polars.DataType]


def build_answer_frame(answers: Sequence[Answer]) -> polars.DataFrame:
    """One row for each answer, with its paths and passages as lists of text."""
    field_names = ("value", "label", "description", "kind", "datatype", "language", "precision", "unit")
    columns = {name: [getattr(answer, name) for answer in answers] for name in field_names}
    columns["paths"] = [[format_path(path) for path in answer.paths] for answer in answers]
    columns["passages"] = [[passage.text for passage in answer.passages] for answer in answers]
    text_list = polars.List(polars.String)
    schema = {**dict.fromkeys(field_names, polars.String()), "paths": text_list, "passages": text_list}
    return polars.DataFrame(columns, schema=schema)


def build_table_frame(columns: Sequence[Column], rows: Sequence[Row], labels: bool = True) -> polars.DataFrame:
    """A column is of strings unless another type holds all its values exactly."""
    flat_columns = flatten_columns(columns, rows)
    return polars.DataFrame({column.name: _build_series(cells, labels) for column, cells in flat_columns.items()})


def _build_series(column_cells: Row, labels: bool) -> polars.Series:
    cells = [cell for cell in column_cells if cell]
    typed_values = (_convert_numbers(cells) or _convert_dates(cells) or _convert_booleans(cells)) if cells else None
    values, dtype = typed_values or ([get_cell_text(cell, labels) for cell in cells], polars.String())
    remaining = iter(values)
    return polars.Series([next(remaining) if cell else None for cell in column_cells], dtype=dtype)


def _convert_numbers(cells: Sequence[Answer]) -> TypedValues | None:
    numbers = [number for cell in cells if (number := parse_number(cell)) is not None]
    if len(numbers) < len(cells) or any(_ZERO_PADDED.fullmatch(cell.value) for cell in cells):
        return None
    is_float = [cell.datatype in FLOAT_DATATYPES for cell in cells]
    if not any(is_float) and all(_INTEGER.fullmatch(cell.value) for cell in cells):
        fits_int64 = all(-(2**63) <= number < 2**63 for number in numbers)
        return (list(map(int, numbers)), polars.Int64()) if fits_int64 else _convert_decimals(numbers)
    if all(flag or Decimal(repr(float(number))) == number for flag, number in zip(is_float, numbers, strict=True)):
        return list(map(float, numbers)), polars.Float64()
    return _convert_decimals(numbers)


def _convert_decimals(numbers: Sequence[Decimal]) -> TypedValues | None:
    if not all(number.is_finite() for number in numbers):
        return None
    scale = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
    if scale + max(0, *(number.adjusted() + 1 for number in numbers)) > MAX_DECIMAL_DIGIT_COUNT:
        return None
    return [Decimal(f"{number:.{scale}f}") for number in numbers], polars.Decimal(MAX_DECIMAL_DIGIT_COUNT, scale)


def _convert_dates(cells: Sequence[Answer]) -> TypedValues | None:
    """A BCE date stays text: Python can't hold it, and dumps differ on whether there is a year zero."""
    if all(cell.datatype == XSD + "gYear" and re.fullmatch(r"[0-9]{4,9}", cell.value) for cell in cells):
        return [int(cell.value) for cell in cells], polars.Int64()
    dates = list(map(parse_date, cells))
    dtypes = {
        polars.Datetime("us", "UTC" if value.tzinfo else None) if isinstance(value, datetime) else polars.Date()
        for value in dates
    }
    return (dates, dtypes.pop()) if None not in dates and len(dtypes) == 1 else None


def _convert_booleans(cells: Sequence[Answer]) -> TypedValues | None:
    if all(cell.datatype == XSD + "boolean" and cell.value in _BOOLEANS for cell in cells):
        return [_BOOLEANS[cell.value] for cell in cells], polars.Boolean()
    return None

"""The fields of a question row that control scoring."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from localqa.errors import InputError

Row = Mapping[str, Any]

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def has_gold(row: Row) -> bool:
    """Whether the correct reply to `row` is known, even if it is "no answer"."""
    return "answers" in row or is_answerable(row)


def is_answerable(row: Row) -> bool:
    return "answer_regex" in row or (row["answers"] is not None if "answers" in row else bool(row.get("rows")))


def parse_scoring_fields(row: Row) -> dict[str, Any]:
    """Return `row` with its scoring fields typed, as a CSV file has them as text. Raise InputError for a bad one."""
    parsers = {
        "rows": _parse_rows,
        "ordered": _parse_boolean,
        "order_ties": _parse_boolean,
        "tolerance": _parse_tolerance,
        "label_regex": _parse_regex,
    }
    parsed = {name: parse(name, row[name]) for name, parse in parsers.items() if row.get(name) is not None}
    return {name: value for name, value in row.items() if name not in parsers} | parsed


def _parse_rows(name: str, value: Any) -> list[list[Any]]:
    try:
        rows = json.loads(value) if isinstance(value, str) else value
    except ValueError, RecursionError:
        rows = None
    is_table = isinstance(rows, list) and all(isinstance(row, list) and 0 < len(row) == len(rows[0]) for row in rows)
    if not is_table or any(isinstance(cell, list | dict) for row in rows for cell in row):
        raise InputError(f'"{name}" must be a JSON list of equally long lists of labels, values, IRIs or null')
    return list(rows)


def _parse_boolean(name: str, value: Any) -> bool:
    if (text := str(value).strip().casefold()) not in _BOOLEANS:
        raise InputError(f'"{name}" must be true or false')
    return _BOOLEANS[text]


def _parse_tolerance(name: str, value: Any) -> float:
    try:
        tolerance = float(str(value).replace(",", "."))
    except ValueError:
        tolerance = math.nan
    if not 0 <= tolerance < math.inf:
        raise InputError(f'"{name}" must be a relative error of at least 0, such as 0.01')
    return tolerance


def _parse_regex(name: str, value: Any) -> str:
    try:
        re.compile(value)
    except (re.error, TypeError) as error:
        raise InputError(f'"{name}" is not a regular expression ({error})') from error
    return str(value)

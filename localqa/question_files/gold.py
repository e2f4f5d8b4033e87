"""Validate and normalize the gold fields of a question file."""

import re
from typing import Any

from localqa.errors import InputError
from localqa.question_files.entries import Entry, Row
from localqa.question_files.json_values import is_json, parse_json
from localqa.question_files.spreadsheet_values import (
    check_date_cell,
    is_comma_decimal,
    normalize_date,
    normalize_number,
)

ANSWER_SEPARATOR = "|"
_ANSWER_FIELDS = ("answers", "world_answers")
_YES_NO_QUESTION = re.compile(r"(is|are|was|were|do|does|did|has|have|had|can)\b", re.IGNORECASE)


def parse_gold(entry: Entry, uses_decimal_comma: bool) -> Row:
    """Return the row of `entry` with parsed answers. `uses_decimal_comma` applies to its whole file."""
    row = dict(entry.row)
    if not isinstance(row.get("sparql") or "", str):
        raise InputError('"sparql" must be text')
    if "answer_regex" in row:
        _check_pattern(row["answer_regex"])
    for field in row.keys() & _ANSWER_FIELDS:
        value = _parse_cell(row[field], row["question"], uses_decimal_comma) if entry.is_table_row else row[field]
        row[field] = _parse_answers(value, row["question"])
    if isinstance(row.get("answers"), list):
        row["answers"] = list(map(normalize_date, row["answers"]))
    return row


def has_decimal_comma(entry: Entry) -> bool:
    """Return whether an answer cell of `entry` has a number whose comma can only be a decimal separator."""
    return entry.is_table_row and any(map(is_comma_decimal, _split_cell(entry.row.get("answers", ""))))


def _parse_cell(cell: str, question: str, uses_decimal_comma: bool) -> Any:
    """Spreadsheets do not reformat a cell with JSON, so its values are taken literally."""
    if is_json(cell):
        return parse_json(cell)
    answers = [normalize_number(answer, uses_decimal_comma) for answer in _split_cell(cell)]
    for answer in answers:
        check_date_cell(answer, question)
    return answers


def _split_cell(cell: str) -> list[str]:
    return [answer.strip() for answer in cell.split(ANSWER_SEPARATOR) if answer.strip()]


def _check_pattern(pattern: Any) -> None:
    try:
        re.compile(pattern)
    except (re.error, TypeError) as error:
        raise InputError(f'"answer_regex" is not a regular expression ({error})') from error


def _parse_answers(value: Any, question: str) -> list[str] | bool | None:
    values = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(item, str | int | float) for item in values):
        raise InputError("answers must be labels, values or IRIs, alone or in a list")
    answers = [str(item).strip() for item in values]
    booleans = {"true": True, "false": False} | ({"yes": True, "no": False} if _YES_NO_QUESTION.match(question) else {})
    if len(answers) == 1 and answers[0].casefold() in booleans:
        return booleans[answers[0].casefold()]
    return answers or None

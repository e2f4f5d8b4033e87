"""Read questions, with or without gold answers, from text lines, JSON Lines, CSV or a workbook."""

from collections.abc import Callable
from os import PathLike, fspath

from localqa.errors import InputError
from localqa.question_files.entries import GOLD_FIELDS, Entry, Row, make_entry, read_questions
from localqa.question_files.gold import has_decimal_comma, parse_gold

__all__ = ["Entry", "Row", "read_pairs", "read_questions"]


def read_pairs(path: str | PathLike[str], on_bad_row: Callable[[str], object] | None = None) -> list[Row]:
    """Return rows with `question` and `line`, and where known `sparql` and `answers` (strings, a boolean or None).

    An invalid row raises an `InputError` that names its line, unless `on_bad_row` is given to receive the message.
    """
    entries = list(read_questions(path))
    uses_decimal_comma = any(map(has_decimal_comma, entries))
    entries = [
        entry if entry.error else make_entry(entry.line, parse_gold, entry, uses_decimal_comma) for entry in entries
    ]
    rows = [entry.row | {"line": entry.line} for entry in entries if not entry.error]
    messages = [entry.format_error() for entry in entries if entry.error]
    if messages and not (rows and on_bad_row):
        suffix = f" (and {len(messages) - 1} more bad rows)" if len(messages) > 1 else ""
        raise InputError(f"{fspath(path)}, {messages[0]}{suffix}")
    if not any(field in row for row in rows for field in GOLD_FIELDS):
        raise InputError(
            f"{fspath(path)} has no questions with `answers` or `sparql`. Use JSON Lines, *.csv or *.xlsx."
        )
    if on_bad_row:
        for message in messages:
            on_bad_row(message)
    return rows

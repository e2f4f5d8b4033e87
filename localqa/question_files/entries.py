"""Parse each line or table row of a question file into named fields."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

from localqa.errors import InputError
from localqa.question_files.json_values import is_json, parse_json
from localqa.table_files import TableRow, is_table_file, read_table
from localqa.text_files import check_text, read_lines

Row = dict[str, Any]

GOLD_FIELDS = ("answers", "rows", "sparql", "world_answers", "answer_regex")
_FIELD_SYNONYMS = {"questions": "question", "answer": "answers"}
_TOTAL_LABEL = re.compile(r"(?:grand |sub)?total:?", re.IGNORECASE)
_COMMENT = re.compile(r"```|//|/\*")


@dataclass(frozen=True, slots=True)
class Entry:
    """The `row` of one line, or its `error`. With `is_table_row`, the fields are unparsed cell text."""

    line: int
    row: Row
    error: str | None = None
    is_table_row: bool = False

    def format_error(self) -> str:
        return f"line {self.line}: {self.error}"


def read_questions(path: str | PathLike[str]) -> Iterator[Entry]:
    """Lazily yield an entry for each line of `path` that is not blank. `-` is standard input."""
    name = fspath(path)
    if is_table_file(name):
        return _iter_table_entries(name)
    return (make_entry(number, _parse_line, line) for number, line in enumerate(read_lines(name), 1) if line.strip())


def make_entry(line: int, parse_row: Callable[..., Row], *arguments: Any) -> Entry:
    """Return an entry with the result of `parse_row(*arguments)`, or with the message of its `InputError`."""
    try:
        return Entry(line, parse_row(*arguments))
    except InputError as error:
        return Entry(line, {}, str(error))


def _parse_line(line: str) -> Row:
    check_text(line)
    _check_not_comment(line)
    text = line.strip()
    if not is_json(text):
        return {"question": text}
    fields = parse_json(text)
    if not isinstance(fields, dict):
        raise InputError('expected one JSON object a line, like {"question": "..."}')
    return _require_question({_normalize_field_name(name): value for name, value in fields.items()})


def _iter_table_entries(name: str) -> Iterator[Entry]:
    table = read_table(name, lambda cells: "question" in map(_normalize_field_name, cells))
    if not table:
        raise InputError(f"{name} has no header row with a `question` column.")
    fields = list(map(_normalize_field_name, table.header.cells))
    for field in ("question", *GOLD_FIELDS):
        if fields.count(field) > 1:
            raise InputError(f"{name}, line {table.header.line}: there are two `{field}` columns.")
    for row in table.rows:
        if row.error or (any(map(str.strip, row.cells)) and list(map(_normalize_field_name, row.cells)) != fields):
            yield replace(make_entry(row.line, _parse_table_row, fields, row), is_table_row=True)


def _parse_table_row(fields: list[str], row: TableRow) -> Row:
    if row.error:
        raise InputError(row.error)
    cells = [cell.strip() for cell in row.cells]
    _check_not_comment("".join(cells))
    values = _require_question({field: cell for field, cell in zip(fields, cells, strict=False) if field and cell})
    if _TOTAL_LABEL.fullmatch(values["question"]):
        raise InputError("a row of totals, not a question")
    return values


def _check_not_comment(text: str) -> None:
    if _COMMENT.match(text):
        raise InputError("a comment or code fence, not a question")


def _normalize_field_name(name: str) -> str:
    folded_name = name.strip().casefold()
    return _FIELD_SYNONYMS.get(folded_name, folded_name)


def _require_question(row: Row) -> Row:
    question = row.get("question")
    if not isinstance(question, str) or not question.strip():
        raise InputError('no "question" text')
    return row | {"question": question.strip()}

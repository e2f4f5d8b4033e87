"""Results as JSON-ready data."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from localqa.answers.terms import Answer, Term

_TERM_FIELDS = ("value", "label", "kind", "datatype", "language")
_OPTIONAL_TERM_FIELDS = ("precision", "unit")  # omitted where None, as most terms have neither


def to_json_data(value: Any) -> Any:
    """Convert dataclasses to dicts and tuples to lists, recursively."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Term):
        return _serialize_term(value)
    if isinstance(value, tuple | list):
        return [to_json_data(item) for item in value]
    if not is_dataclass(value):
        return value
    data = {name: to_json_data(getattr(value, name)) for name in _get_field_names(value.__class__)}
    if isinstance(value, Answer):
        return {name: item for name, item in data.items() if item is not None or name not in _OPTIONAL_TERM_FIELDS}
    return data


def serialize_rows(rows: Sequence[Sequence[Answer | None]], answers: Sequence[Answer]) -> list[list[Any]]:
    """Serialize table cells. A cell that equals one of `answers` has its index, `answer`, in place of the evidence."""
    indices = {answer.value: index for index, answer in enumerate(answers)}

    def serialize_cell(cell: Answer) -> Any:
        index = indices.get(cell.value)
        if index is not None and (cell is answers[index] or cell == answers[index]):
            return _serialize_term(cell) | {"answer": index}
        return to_json_data(cell)

    return [[cell and serialize_cell(cell) for cell in row] for row in rows]


def _serialize_term(term: Term | Answer) -> dict[str, Any]:
    data = {name: getattr(term, name) for name in _TERM_FIELDS}
    return data | {name: value for name in _OPTIONAL_TERM_FIELDS if (value := getattr(term, name)) is not None}


@cache
def _get_field_names(dataclass_type: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(dataclass_type))

"""The typed values of table cells, and their sort order."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from functools import cache

from localqa.answers.terms import Answer
from localqa.store.schema import DBPEDIA_UNIT, XSD
from localqa.store.vocabulary import load_units

FLOAT_DATATYPES = {XSD + "double", XSD + "float"}
_NUMERIC_DATATYPE = re.compile(
    rf"{re.escape(XSD)}(decimal|double|float|integer|long|int|short|byte|\w+Integer|unsigned\w+)|{DBPEDIA_UNIT}.+"
)
_DATE = re.compile(r"\+?(-?[0-9]{1,100})(?:-([0-9]{2}))?(?:-([0-9]{2}))?(.*)")
_DATE_DATATYPES = {XSD + name for name in ("date", "dateTime", "gYear", "gYearMonth")}

SortKey = tuple[int, tuple[str | Decimal | int, ...]]


def parse_number(cell: Answer) -> Decimal | None:
    """Return the exact value of a cell with a numeric datatype, or None."""
    if not (cell.unit or _NUMERIC_DATATYPE.fullmatch(cell.datatype or "")):
        return None
    try:
        number = Decimal(cell.value)
    except InvalidOperation:
        return None
    return None if number.is_snan() or "_" in cell.value or abs(number.adjusted()) > 10_000 else number


def parse_date(cell: Answer) -> date | None:
    """Return a `date` or `datetime`, or None where Python's types can't hold the cell's value exactly."""
    try:
        if cell.datatype == XSD + "date":
            return date.fromisoformat(cell.value)
        if cell.datatype == XSD + "dateTime" and not re.search(r"\.[0-9]{6}0*[1-9]", cell.value):
            instant = datetime.fromisoformat(cell.value)
            return instant.astimezone(UTC) if instant.tzinfo else instant
    except ValueError, OverflowError:
        pass
    return None


def is_numeric_column(cells: Sequence[Answer | None]) -> bool:
    return any(cells) and all(parse_number(cell) is not None for cell in cells if cell)


def sort_row_indices(cells: Sequence[Answer | None], descending: bool) -> list[int]:
    """Return the indices of one column's `cells` in stable sorted order, with missing cells last."""
    keys = {index: _make_sort_key(cell) for index, cell in enumerate(cells) if cell}
    missing_indices = [index for index, cell in enumerate(cells) if cell is None]
    return sorted(keys, key=keys.__getitem__, reverse=descending) + missing_indices


def _make_sort_key(cell: Answer) -> SortKey:
    """Numbers, converted to SI units, precede dates, which precede text."""
    if (number := parse_number(cell)) is not None and not number.is_nan():
        factor = _get_unit_factors().get(cell.unit or "", 1)
        return 0, (number if factor == 1 else number * Decimal(str(factor)),)
    if cell.precision or cell.datatype in _DATE_DATATYPES:
        instant = parse_date(cell)
        if match := _DATE.match(instant.isoformat() if instant else cell.value):
            return 1, (int(match[1]), int(match[2] or 1), int(match[3] or 1), match[4])
    return 2, ((cell.label or cell.value).casefold(),)


@cache
def _get_unit_factors() -> dict[str, float]:
    return {unit.symbol: unit.factor for unit in load_units().values()}

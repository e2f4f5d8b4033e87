"""Table columns, and their flat form for formats whose cells hold one value each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from localqa.answers.terms import Answer, is_padded_date

Row = tuple[Answer | None, ...]


@dataclass(frozen=True, slots=True)
class Column:
    """`unit` is the symbol of the unit that all values of the column are in, if there is one."""

    name: str
    unit: str | None = None

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def flatten_columns(columns: Sequence[Column], rows: Sequence[Row]) -> dict[Column, Row]:
    """Return the cells of each column, under unique names.

    Where values alone would mislead, a column is followed by `NAME unit` (mixed units) or `NAME precision`.
    """
    flat_columns: dict[Column, Row] = {}
    for index, column in enumerate(columns):
        for flat_column, cells in _expand_column(column, tuple(row[index] for row in rows)):
            used_names = {other.name for other in flat_columns}
            names = (f"{flat_column.name} {number}" if number > 1 else flat_column.name for number in count(1))
            flat_columns[Column(next(name for name in names if name not in used_names), flat_column.unit)] = cells
    return flat_columns


def get_cell_text(cell: Answer, labels: bool = True) -> str:
    """Return a literal's lexical form, or an entity's label, or without `labels` its IRI."""
    return (cell.label or cell.value) if labels and cell.kind == "iri" else cell.value


def _expand_column(column: Column, cells: Row) -> Iterator[tuple[Column, Row]]:
    units = {cell.unit or column.unit for cell in cells if cell and cell.kind == "literal"} or {column.unit}
    yield Column(column.name, next(iter(units)) if len(units) == 1 else None), cells
    if len(units) > 1:
        yield Column(f"{column.name} unit"), tuple(cell and _make_text(cell.unit or column.unit) for cell in cells)
    if any(cell and is_padded_date(cell) for cell in cells):
        yield Column(f"{column.name} precision"), tuple(cell and _make_text(cell.precision) for cell in cells)


def _make_text(text: str | None) -> Answer | None:
    return Answer(text, text, kind="literal") if text else None

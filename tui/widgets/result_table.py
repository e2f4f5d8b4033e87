"""The table of answers or query rows, with a cell cursor, sortable columns and horizontal scrolling."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from localqa.answers.cells import is_numeric_column, sort_row_indices
from localqa.answers.text import format_qualifiers
from localqa.result import ANSWER_COLUMNS, Answer
from localqa.result import Table as TableData
from localqa.tui.drawing.spans import Line, Role, Span, measure_width, pad_line
from localqa.tui.widgets.table import GAP_WIDTH, MEASURED_ROW_COUNT, Rows, Table, divide_width

MIN_TEXT_COLUMN_WIDTH = 20  # columns scroll rather than get narrower than this; numbers are never truncated


class ResultTable(Table):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "sort", "Sort")]

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._unsorted_data = self.data = TableData(ANSWER_COLUMNS, ())
        self.column = 0
        self.sort_column: int | None = None
        self._is_descending = False
        self._first_visible_column = 0
        self._number_widths: dict[int, int] = {}  # by the index of each numeric column
        self._has_details = False

    @property
    def cell(self) -> Answer | None:
        """The cell under the cursor."""
        return self.data.rows[self.row][self.column] if self.data.rows and self.data.columns else None

    @property
    def is_multi_column(self) -> bool:
        return len(self.data.columns) > 1

    def show_data(self, data: TableData) -> None:
        """Show `data` unsorted. A single column is followed by its cells' descriptions."""
        self._unsorted_data = self.data = data
        self.column, self.sort_column, self._first_visible_column = 0, None, 0
        columns = list(zip(*data.rows, strict=True))
        self._has_details = len(columns) == 1 and any(cell and _format_detail(cell) for cell in columns[0])
        self._number_widths = {
            index: max(len(data.columns[index].name), *(len(cell.label) for cell in cells if cell))
            for index, cells in enumerate(columns)
            if self.is_multi_column and is_numeric_column(cells[:MEASURED_ROW_COUNT])
        }
        self._show_rows()

    def action_sort(self) -> None:
        """Cycle the cursor's column through ascending, descending and the original order."""
        if not (self.data.rows and self.data.columns):
            return
        is_sorted, rows = self.sort_column == self.column, self._unsorted_data.rows
        if is_sorted and self._is_descending:
            self.sort_column, self.data = None, self._unsorted_data
        else:
            self.sort_column, self._is_descending = self.column, is_sorted
            row_indices = sort_row_indices([row[self.column] for row in rows], self._is_descending)
            self.data = TableData(self.data.columns, tuple(rows[index] for index in row_indices))
        self._show_rows()
        self.post_message(self.Moved(self, self.row))

    def action_move_horizontally(self, direction: int) -> None:
        self._move_to_column(self.column + direction)

    def on_click(self, event: events.Click) -> None:
        """Select the column, and sort by it if the header was clicked. `Table.on_click` then selects the row."""
        if offset := event.get_content_offset(self):
            right_edge = 0
            for index, width in self._get_column_widths().items():
                right_edge += width + GAP_WIDTH
                if offset.x < right_edge:
                    self._move_to_column(index)
                    break
            if offset.y == 0:
                self.action_sort()

    def _move_to_column(self, column: int) -> None:
        if column != self.column and 0 <= column < len(self.data.columns):
            self.column = column
            self.refresh()
            self.post_message(self.Moved(self, self.row))

    def _show_rows(self) -> None:
        header = ["Answer"] if self.data.columns == ANSWER_COLUMNS else [column.name for column in self.data.columns]
        if self.sort_column is not None:
            header[self.sort_column] += " ▼" if self._is_descending else " ▲"
        header = [name.rjust(self._number_widths.get(index, 0)) for index, name in enumerate(header)]
        self.show(
            Rows([*header, "Description"] if self._has_details else header, len(self.data.rows), self._make_cells)
        )

    def _make_cells(self, row_index: int) -> list[Line]:
        row = self.data.rows[row_index]
        cells = [self._make_cell(index, cell) for index, cell in enumerate(row)]
        return [*cells, [Span(_format_detail(row[0]) if row[0] else "", "faint")]] if self._has_details else cells

    def _make_cell(self, column: int, cell: Answer | None) -> Line:
        iri = cell.value if cell and cell.kind == "iri" else None
        role: Role = "strong" if not self.is_multi_column else "entity" if iri else "value"
        span = Span(cell.label or cell.value, role, iri) if cell else Span("-", "faint")
        return [*pad_line([], self._number_widths.get(column, 0) - measure_width([span])), span]

    def _get_column_widths(self) -> dict[int, int]:
        """Return the widths of the columns that fit, scrolled so that they include the cursor's."""
        if not self.is_multi_column:
            return super()._get_column_widths()
        total_width = self.scrollable_content_region.width
        min_widths = [
            width if index in self._number_widths else min(width, MIN_TEXT_COLUMN_WIDTH)
            for index, width in enumerate(self._content_widths)
        ]
        start = min(self._first_visible_column, self.column)
        while start < self.column and _measure_columns(min_widths[start : self.column + 1]) > total_width:
            start += 1
        end = self.column + 1
        while end < len(min_widths) and _measure_columns(min_widths[start : end + 1]) <= total_width:
            end += 1
        self._first_visible_column = start
        widths = {index: min_widths[index] for index in range(start, end)}
        text_columns = [index for index in widths if index not in self._number_widths]
        number_width = sum(width + GAP_WIDTH for index, width in widths.items() if index in self._number_widths)
        text_widths = divide_width([self._content_widths[index] for index in text_columns], total_width - number_width)
        return widths | dict(zip(text_columns, text_widths, strict=True))

    def _get_cursor_range(self, cells: Sequence[Line]) -> range:
        if not self.is_multi_column:
            return super()._get_cursor_range(cells)
        index = self.column - self._first_visible_column
        start = sum(map(len, cells[:index]))
        return range(start, start + len(cells[index]))

    def _get_iris(self) -> list[str]:
        return [self.cell.value] if self.cell and self.cell.kind == "iri" else []


def _measure_columns(widths: Sequence[int]) -> int:
    return sum(widths) + GAP_WIDTH * (len(widths) - 1)


def _format_detail(answer: Answer) -> str:
    """Return an entity's description, or a literal's qualifiers, such as the year of a population."""
    has_single_path = answer.kind == "literal" and len(answer.paths) == 1 and answer.paths[0]
    return format_qualifiers(answer.paths[0][-1]) if has_single_path else answer.description

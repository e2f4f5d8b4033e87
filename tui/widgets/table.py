"""A table that builds only the visible rows, so that its speed does not depend on the row count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from localqa.tui.drawing.spans import Line, Span, measure_width, pad_line, truncate_line
from localqa.tui.widgets.canvas import BrowseRequested, Canvas

GAP_WIDTH = 2
MEASURED_ROW_COUNT = 200


@dataclass(frozen=True, slots=True)
class Rows:
    header: Sequence[str] = ()
    count: int = 0
    get_cells: Callable[[int], Sequence[Line]] = lambda _: ()


class Table(Canvas, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Browse"),
        Binding("up", "move(-1)", "Up", show=False),
        Binding("down", "move(1)", "Down", show=False),
        Binding("left", "move_horizontally(-1)", "Left", show=False),
        Binding("right", "move_horizontally(1)", "Right", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("home", "first", "First", show=False),
        Binding("end", "last", "Last", show=False),
    ]

    @dataclass
    class Moved(Message):
        table: Table
        row: int

    class ExitedTop(Message):
        """Up was pressed on the first row."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows = Rows()
        self.row = 0
        self._entity_index = 0
        self._content_widths: list[int] = []

    def show(self, rows: Rows, row: int = 0) -> None:
        self.rows, self.row, self._entity_index = rows, row, 0
        measured_rows = {*range(min(rows.count, MEASURED_ROW_COUNT)), *range(rows.count)[-1:]}
        columns = zip(self._make_header(), *map(rows.get_cells, measured_rows), strict=True)
        self._content_widths = [max(map(measure_width, column)) for column in columns]
        self.virtual_size = Size(0, rows.count + 1)
        self.scroll_home(animate=False, immediate=True)
        self.refresh(layout=True)
        self.call_after_refresh(self._show_cursor)

    def render_line(self, y: int) -> Strip:
        row = y - 1 + self.scroll_offset.y
        if y and row >= self.rows.count:
            return self.make_strip([])
        cells = self._fit_cells(self.rows.get_cells(row) if y else self._make_header())
        line = pad_line([span for cell in cells for span in cell], self.scrollable_content_region.width)
        return self.make_strip(line, self._get_cursor_range(cells) if y and row == self.row else range(0))

    def action_open(self) -> None:
        if iris := self._get_iris():
            self.post_message(BrowseRequested(iris[min(self._entity_index, len(iris) - 1)]))

    def action_move_horizontally(self, direction: int) -> None:
        self._entity_index = max(min(self._entity_index + direction, len(self._get_iris()) - 1), 0)
        self.refresh()

    def action_move(self, row_count: int) -> None:
        if row_count == -1 and self.row == 0:
            self.post_message(self.ExitedTop())
        self._move_to_row(self.row + row_count)

    def action_page(self, direction: int) -> None:
        self._move_to_row(self.row + direction * max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self._move_to_row(0)

    def action_last(self) -> None:
        self._move_to_row(self.rows.count - 1)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y > 0:
            self._move_to_row(offset.y - 1 + self.scroll_offset.y)
            if event.chain == 2:
                self.action_open()

    def _make_header(self) -> list[Line]:
        return [[Span(name, "heading")] for name in self.rows.header]

    def _get_column_widths(self) -> dict[int, int]:
        """Return the width of each visible column, by index."""
        return dict(enumerate(divide_width(self._content_widths, self.scrollable_content_region.width)))

    def _fit_cells(self, cells: Sequence[Line]) -> list[Line]:
        widths = self._get_column_widths()
        return [pad_line(truncate_line(cells[index], width), width + GAP_WIDTH) for index, width in widths.items()]

    def _get_cursor_range(self, cells: Sequence[Line]) -> range:
        """Return the indices of the highlighted spans: the whole row, or the selected one of several entities."""
        spans = [span for cell in cells for span in cell]
        entity_indices = [index for index, span in enumerate(spans) if span.iri]
        if len(entity_indices) < 2:
            return range(len(spans) + 1)
        index = entity_indices[min(self._entity_index, len(entity_indices) - 1)]
        return range(index, index + 1)

    def _get_iris(self) -> list[str]:
        cells = self.rows.get_cells(self.row) if self.rows.count else ()
        return [span.iri for cell in cells for span in cell if span.iri]

    def _move_to_row(self, row: int) -> None:
        row = max(min(row, self.rows.count - 1), 0)
        if row != self.row:
            self.row = row
            self._show_cursor()
            self.refresh()
            self.post_message(self.Moved(self, row))

    def _show_cursor(self) -> None:
        # Two lines high, because the header covers the first visible line.
        self.scroll_to_region(Region(0, self.row, 1, 2), animate=False, immediate=True)


def divide_width(content_widths: Sequence[int], total_width: int) -> list[int]:
    """Give narrow columns their content width, and divide the rest of `total_width` equally among the wide ones."""
    widths, remaining_width = list(content_widths), total_width - GAP_WIDTH * (len(content_widths) - 1)
    for assigned_count, index in enumerate(sorted(range(len(widths)), key=content_widths.__getitem__)):
        widths[index] = max(min(content_widths[index], remaining_width // (len(widths) - assigned_count)), 1)
        remaining_width -= widths[index]
    return widths

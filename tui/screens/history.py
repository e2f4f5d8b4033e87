"""The dialog that searches the history and asks a question again."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input

from localqa.formatting import format_count
from localqa.tui.drawing.spans import Line, Span, truncate_line
from localqa.tui.notifications import report_errors
from localqa.tui.screens.dialog import Dialog
from localqa.tui.state.history import Entry, History
from localqa.tui.widgets.table import Rows, Table

OUTCOME_WIDTH = 18


class HistoryDialog(Dialog[str]):
    TITLE = "History"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "ask", "Ask again", priority=True),
        Binding("ctrl+l", "clear", "Clear all"),
        Binding("ctrl+t", "toggle_saving", "Turn on/off"),
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]

    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history
        self._entries: list[Entry] = []
        self._search = Input(placeholder="Search questions and answers")
        self._table = Table("history")
        self._table.can_focus = False
        self._is_confirming_clear = False

    def compose_content(self) -> Iterable[Widget]:
        return self._search, self._table

    def on_mount(self) -> None:
        self._show_entries()

    def on_input_changed(self) -> None:
        self._show_entries()

    def action_move(self, rows: int) -> None:
        self._table.action_move(rows)

    def action_ask(self) -> None:
        if self._entries:
            self.dismiss(self._entries[self._table.row].question)

    def action_clear(self) -> None:
        if not self._is_confirming_clear:
            self._is_confirming_clear = True
            self.query_one(".dialog").border_subtitle = "Press ctrl+l again to delete the whole history"
            return
        with report_errors(self):
            self._history.clear()
        self._show_entries()

    def action_toggle_saving(self) -> None:
        with report_errors(self):
            self._history.toggle()
        self._show_entries()

    def _show_entries(self) -> None:
        self._is_confirming_clear = False
        self._entries = entries = self._history.search(self._search.value)
        self._table.show(Rows(("Question", "Answer", "Asked"), len(entries), lambda row: _make_cells(entries[row])))
        state = "saved as you ask" if self._history.is_enabled else "off: new questions are not saved"
        self.query_one(".dialog").border_subtitle = f"{format_count(len(entries), 'question')} · {state}"


def _make_cells(entry: Entry) -> list[Line]:
    outcome = truncate_line([Span(entry.outcome, "faint")], OUTCOME_WIDTH)
    return [[Span(entry.question)], outcome, [Span(entry.time.partition("T")[0], "faint")]]

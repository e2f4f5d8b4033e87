"""The body of the main screen. A wide terminal shows every pane; a narrow one the answers and one other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from localqa.execute.query_result import QueryResult
from localqa.formatting import format_count
from localqa.result import Answer, Column, Facts, Result
from localqa.result import Table as TableData
from localqa.tui.drawing.evidence import draw_evidence
from localqa.tui.drawing.reading import draw_reading
from localqa.tui.drawing.spans import Span, wrap_line
from localqa.tui.widgets.drawing import Draw, Drawing
from localqa.tui.widgets.facts import FactsTable
from localqa.tui.widgets.query_editor import QueryEditor
from localqa.tui.widgets.result_table import ResultTable
from localqa.tui.widgets.suggestions import Suggestion, Suggestions
from localqa.tui.widgets.table import Table

PANE_TITLES = {"evidence": "F2 Evidence", "reading": "F3 Reading", "sparql": "F4 SPARQL"}


class Panes(Container):
    class TopicChanged(Message):
        """The pane beside the answers needs the facts of `topic`."""

    def __init__(self) -> None:
        super().__init__(classes="-welcome")
        self.answers, self.suggestions = ResultTable("answers"), Suggestions()
        self.evidence, self.reading, self.editor = Drawing("evidence"), Drawing("reading"), QueryEditor()
        self.topic_facts = FactsTable("topic")
        self.result: Result | QueryResult | None = None
        self._active_pane = "evidence"

    def compose(self) -> ComposeResult:
        yield Vertical(self.suggestions, self.answers, self.reading, id="left")
        yield Vertical(self.evidence, self.topic_facts, self.editor, id="right")

    def on_mount(self) -> None:
        self.suggestions.border_title = "What could be asked"
        self.editor.border_subtitle = "^j run · ^o copy"
        self.reset()

    def reset(self) -> None:
        self.result = None
        self.set_classes("-welcome")
        self.evidence.show(_make_placeholder("The facts behind an answer appear here."))
        self.reading.show(_make_placeholder("How a question was read appears here."))
        self.switch_pane("evidence")
        self.post_message(self.TopicChanged())

    @property
    def first_pane(self) -> Widget:
        return self.answers if self.has_class("-answered") else self.suggestions

    @property
    def selected_value(self) -> str | None:
        """The value of the cell that the user moved the cursor to, if any."""
        table = self.answers
        has_moved = (table.row or table.column) and self.has_class("-answered")
        return table.cell.value if has_moved and table.cell and isinstance(self.result, Result) else None

    @property
    def topic(self) -> str | None:
        """The entity under the cursor, else the first one in its row, else the first one that the question names."""
        if not isinstance(self.result, Result):
            return None
        cells = (self.answers.cell, *self.answers.data.rows[self.answers.row]) if self.result.answers else ()
        iris = [cell.value for cell in cells if cell and cell.kind == "iri"]
        return next(iter(iris or [link.value for link in self.result.links if link.kind == "entity"]), None)

    def get_sorted_result(self) -> Result | QueryResult | None:
        """Return `result` with its rows and answers in the displayed order."""
        result, data = self.result, self.answers.data
        if result is None or self.answers.sort_column is None or not self.has_class("-answered"):
            return result
        if isinstance(result, QueryResult):
            rows = tuple(tuple(cell.to_term() if cell else None for cell in row) for row in data.rows)
            return replace(result, rows=rows) if result.rows else result
        values = dict.fromkeys(cell.value for row in data.rows for cell in row if cell)
        positions = {value: position for position, value in enumerate(values)}
        answers = sorted(result.answers, key=lambda answer: positions.get(answer.value, len(positions)))
        return replace(result, answers=tuple(answers), table=data)

    def show_topic(self, page: Facts | None) -> None:
        self.set_class(page is not None, "-topic")
        if page:
            self.topic_facts.show_page(page)

    def show_result(self, result: Result, query: str) -> None:
        self.result = result
        self.reading.show(partial(draw_reading, result))
        self.editor.load_text(query)
        self._set_state(answered=bool(result.answers))
        if result.answers and result.table:
            self._show_table(result.table, "row" if len(result.table.columns) > 1 else "answer", result.truncated)
            self._show_evidence()
        else:
            self.evidence.show(_make_placeholder("There is no answer, so there is no evidence."))
            self.switch_pane("reading")

    def show_rows(self, result: QueryResult) -> None:
        self.result = result
        header, rows = result.get_table()
        cells = tuple(tuple(Answer.from_term(term) if term else None for term in row) for row in rows)
        self._set_state(answered=True)
        self._show_table(TableData(tuple(map(Column, header)), cells), "row", result.truncated)
        self.evidence.show(_make_placeholder("These rows come from your own query, so they have no paths."))

    def show_suggestions(self, groups: Mapping[str, Sequence[Suggestion]]) -> None:
        self.suggestions.show(groups)

    def focus_pane(self, pane: str) -> None:
        self.remove_class("-welcome")
        self.switch_pane(pane)
        self.screen.set_focus(self.query_one(f"#{pane}"))

    def switch_pane(self, pane: str) -> None:
        self._active_pane = pane
        for name in PANE_TITLES:
            self.set_class(name == pane, f"-{name}")
            self.query_one(f"#{name}").border_title = self._format_title(name)

    def on_resize(self, _: events.Resize) -> None:
        self.call_after_refresh(lambda: self.switch_pane(self._active_pane))

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget.id in PANE_TITLES:
            self.switch_pane(event.widget.id)

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is self.answers:
            self._show_cursor_position()
            self._show_evidence()
            self.post_message(self.TopicChanged())

    def _format_title(self, pane: str) -> Content:
        if self.screen.has_class("-wide"):
            return Content(PANE_TITLES[pane])
        tabs = [
            Content.styled(f" {title} ", "reverse" if name == pane else "not bold")
            for name, title in PANE_TITLES.items()
        ]
        return Content(" ").join(tabs)

    def _set_state(self, *, answered: bool) -> None:
        if answered and not self.has_class("-answered") and isinstance(self.result, Result):
            self.switch_pane("evidence")
        self.remove_class("-welcome")
        self.set_class(answered, "-answered").set_class(not answered, "-declined").remove_class("-table")
        self.post_message(self.TopicChanged())

    def _show_table(self, data: TableData, noun: str, truncated: bool) -> None:
        self.answers.show_data(data)
        self.set_class(self.answers.is_multi_column, "-table")
        self.answers.border_title = ("First " if truncated else "") + format_count(len(data.rows), noun)
        self.answers.border_subtitle = ""
        if self.answers.is_multi_column and data.rows:
            self._show_cursor_position()

    def _show_cursor_position(self) -> None:
        table = self.answers
        position = f"{table.row + 1:,} of {table.rows.count:,}"
        column = f" · column {table.column + 1} of {len(table.data.columns)}" if table.is_multi_column else ""
        table.border_subtitle = position + column

    def _show_evidence(self) -> None:
        if isinstance(self.result, Result) and self.result.answers:
            cell = self.answers.cell
            missing = _make_placeholder("The graph has no value for this cell.")
            self.evidence.show(partial(draw_evidence, self.result, cell) if cell else missing)


def _make_placeholder(text: str) -> Draw:
    return partial(wrap_line, [Span(text, "faint")])

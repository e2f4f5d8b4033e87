"""An entity's description and facts, with back and forward navigation."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer

from localqa.errors import LocalQAError
from localqa.result import Facts
from localqa.tui.drawing.spans import Line, Span, wrap_line
from localqa.tui.drawing.summary import draw_failure, draw_status
from localqa.tui.widgets.canvas import BrowseRequested, to_content
from localqa.tui.widgets.drawing import Drawing
from localqa.tui.widgets.facts import PAGE_SIZE, FactsTable
from localqa.tui.widgets.table import Table
from localqa.tui.worker import jobs
from localqa.tui.worker.process import Worker

MAX_BREADCRUMB_COUNT = 4


@dataclass(slots=True)
class Visit:
    page: Facts
    row: int = 0


class BrowserScreen(Screen[None]):
    AUTO_FOCUS = "#facts"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Close"),
        Binding("b,backspace,alt+left", "navigate(-1)", "Back"),
        Binding("f,alt+right", "navigate(1)", "Forward"),
        Binding("n", "change_page(1)", "Next page"),
        Binding("p", "change_page(-1)", "Previous"),
        Binding("c", "copy", "Copy IRI", show=False),
    ]

    def __init__(self, lookup: Worker, iri: str) -> None:
        super().__init__()
        self._lookup, self._initial_iri = lookup, iri
        self._visits: list[Visit] = []
        self._visit_index = -1
        self._about, self._table = Drawing("about"), FactsTable("facts")
        self._about.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self._about, self._table, Footer(compact=True, show_command_palette=False))

    def on_mount(self) -> None:
        self._about.show(partial(draw_status, self._initial_iri, "Looking it up…"))
        self._fetch(self._initial_iri)

    def on_browse_requested(self, event: BrowseRequested) -> None:
        self._fetch(event.iri)

    def on_table_moved(self, event: Table.Moved) -> None:
        self._visits[self._visit_index].row = event.row

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        direction = parameters[0] if parameters and isinstance(parameters[0], int) else 0
        if action == "navigate":
            return 0 <= self._visit_index + direction < len(self._visits) or None
        if action in ("change_page", "copy"):
            page = self._visits[self._visit_index].page if self._visits else None
            return page is not None and 0 <= page.offset + direction * PAGE_SIZE < max(page.total, 1)
        return True

    def action_navigate(self, direction: int) -> None:
        self._visit_index += direction
        self._show()

    def action_change_page(self, direction: int) -> None:
        page = self._visits[self._visit_index].page
        self._fetch(page.item.value, page.offset + direction * PAGE_SIZE)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._visits[self._visit_index].page.item.value)

    @work(exclusive=True)
    async def _fetch(self, iri: str, offset: int | None = None) -> None:
        """With `offset`, replace the page of the current visit. Without it, add a visit."""
        try:
            page = await self._lookup.call(jobs.get_facts, iri, offset or 0, PAGE_SIZE)
        except LocalQAError as error:
            self._about.show(partial(draw_failure, iri, error))
            return
        if offset is None:
            self._visits[self._visit_index + 1 :] = [Visit(page)]
            self._visit_index += 1
        else:
            self._visits[self._visit_index] = Visit(page)
        self._show()

    def _show(self) -> None:
        visit = self._visits[self._visit_index]
        page = visit.page
        names = [visit.page.item.label for visit in self._visits[: self._visit_index + 1]]
        self._about.border_title = to_content(" › ".join(names[-MAX_BREADCRUMB_COUNT:]))
        self._about.show(partial(_draw_about, page))
        self._table.show_page(page, visit.row)
        self._table.border_subtitle = "─▶ its own facts · ◀─ facts that mention it"
        self.refresh_bindings()


def _draw_about(page: Facts, width: int) -> list[Line]:
    item = page.item
    title = wrap_line([Span(item.label, "strong"), Span(f"  {item.value}", "faint")], width)
    return title + wrap_line([Span(item.description)], width) if item.description else title

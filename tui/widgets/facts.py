"""A page of one entity's facts, in both directions."""

from localqa.formatting import format_count
from localqa.result import Facts, Step
from localqa.tui.drawing.spans import Line, Span, make_term_span
from localqa.tui.drawing.walks import make_qualifier_lines, make_relation_line
from localqa.tui.widgets.canvas import to_content
from localqa.tui.widgets.table import Rows, Table

PAGE_SIZE = 100


class FactsTable(Table):
    def show_page(self, page: Facts, row: int = 0) -> None:
        header = ("Relation", "Value", "Qualifiers" if any(step.qualifiers for step in page.facts) else "")
        self.show(Rows(header, len(page.facts), lambda row: _make_cells(page, page.facts[row])), row)
        self.border_title = to_content(f"{page.item.label}: {_format_page_range(page)}")


def _make_cells(page: Facts, step: Step) -> list[Line]:
    is_outgoing = step.subject.value == page.item.value
    arrow = Span("─▶ " if is_outgoing else "◀─ ", "faint")
    qualifiers = [span for line in make_qualifier_lines(step) for span in (Span(", ", "faint"), *line)][1:]
    return [
        [arrow, *make_relation_line(step)],
        [make_term_span(step.object if is_outgoing else step.subject)],
        qualifiers,
    ]


def _format_page_range(page: Facts) -> str:
    if page.total <= PAGE_SIZE:
        return format_count(page.total, "fact")
    return f"facts {page.offset + 1:,} to {page.offset + len(page.facts):,} of {page.total:,}"

"""A question's interpretation: its links, template, sub-questions and alternatives."""

from collections.abc import Iterator

from rich.cells import cell_len

from localqa.result import Alternative, Link, Result, SubQuestion
from localqa.tui.drawing.spans import Line, Span, make_term_span, pad_line, truncate_line, wrap_line

MAX_ALTERNATIVE_COUNT = 3
KIND_WIDTH = len("relation  ")


def highlight_question(result: Result) -> Line:
    """Return the question with each linked span in the role of its link's kind."""
    line, position = [], 0
    for link in sorted(result.links, key=lambda link: (link.start, -link.end)):
        if link.start >= position:
            line.append(Span(result.question[position : link.start]))
            line.append(Span(result.question[link.start : link.end], link.kind))
            position = link.end
    return [*line, Span(result.question[position:])]


def draw_reading(result: Result, width: int) -> list[Line]:
    lines = _draw_links(result, width) or [[Span("No word was linked to the graph.", "faint")]]
    if result.interpretation:
        lines += [[], *wrap_line([Span(result.interpretation)], width, [Span("Read as   ", "heading")])]
    if result.template:
        lines += wrap_line([Span(result.template)], width, [Span("Template  ", "heading")])
    if result.decomposition:
        lines += [[], [Span("Sub-questions", "heading")], *_draw_sub_question(result.decomposition, "", "", width)]
    if result.answers and result.alternatives:
        lines += [[], [Span("Other readings", "heading"), Span("  F5 chooses one", "faint")]]
        lines += [
            truncate_line(_draw_alternative(reading), width) for reading in result.alternatives[:MAX_ALTERNATIVE_COUNT]
        ]
    return lines


def _draw_alternative(reading: Alternative) -> Line:
    preview = Span(f" → {', '.join(reading.preview)}" if reading.preview else "", "faint")
    return [Span(f"{reading.probability:>4.0%}  ", "faint"), Span(reading.text), preview]


def _draw_links(result: Result, width: int) -> list[Line]:
    column_width = min(max((cell_len(link.text) for link in result.links), default=0), width // 3)
    lines = []
    for link in sorted(result.links, key=lambda link: link.start):
        words = pad_line(truncate_line([Span(link.text, link.kind)], column_width), column_width + 2)
        lines += wrap_line(_draw_link_target(link), width, [*words, Span(link.kind.ljust(KIND_WIDTH), "faint")])
    return lines


def _draw_link_target(link: Link) -> Line:
    iri = link.value if link.kind in ("entity", "class") else None
    description = [Span(f"  {link.description}", "faint")] if link.description else []
    return [Span(link.label or link.value, "plain", iri), *description]


def _draw_sub_question(part: SubQuestion, corner: str, margin: str, width: int) -> Iterator[Line]:
    title = [Span(part.text), Span(f"  {part.operation}", "faint")]
    inner = [Span(margin + ("│ " if part.parts else "  "), "line")]
    yield from wrap_line(title, width, [Span(corner, "line")], inner)
    yield from wrap_line(_draw_answers(part), width, [*inner, Span("= ", "faint")], [*inner, Span("  ")])
    for number, child in enumerate(part.parts, 1):
        connector, below = ("╰─ ", "   ") if number == len(part.parts) else ("├─ ", "│  ")
        yield from _draw_sub_question(child, margin + connector, margin + below, width)


def _draw_answers(part: SubQuestion) -> Line:
    names = [span for term in part.answers for span in (Span(", "), make_term_span(term))][1:]
    omitted_count = part.count - len(part.answers)
    if not names:
        return [Span(f"{omitted_count:,} found" if omitted_count else "nothing", "faint")]
    return [*names, Span(f" and {omitted_count:,} more", "faint")] if omitted_count > 0 else names

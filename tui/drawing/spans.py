"""Text spans with a role in place of markup, so that no dump or question can inject styles or control codes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from rich.cells import cell_len, chop_cells, set_cell_size

from localqa.answers.text import clean
from localqa.result import Term

Role = Literal[
    "plain", "strong", "faint", "line", "heading", "answer", "highlight", "quote", "warning", "error",
    "entity", "class", "relation", "value", "operator",
]  # fmt: skip
MIN_TEXT_WIDTH = 8  # in cells, regardless of the prefix width


@dataclass(frozen=True, slots=True)
class Span:
    """`iri` is set if the span is an entity that can be browsed."""

    text: str
    role: Role = "plain"
    iri: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", clean(self.text))


Line = list[Span]


def make_term_span(term: Term, role: Role | None = None) -> Span:
    if term.kind == "iri":
        return Span(term.label or term.value, role or "entity", term.value)
    return Span(term.label or term.value, role or "value")


def measure_width(line: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in line)


def pad_line(line: Line, width: int, filler: str = " ") -> Line:
    return [*line, Span(filler * (width - measure_width(line)), "line")]


def truncate_line(line: Line, width: int) -> Line:
    """Truncate `line` to `width` cells, with an ellipsis."""
    if measure_width(line) <= width:
        return line
    spans: Line = []
    for span in line:
        available_width = width - measure_width(spans)
        if cell_len(span.text) >= available_width:
            return (
                [*spans, replace(span, text=set_cell_size(span.text, available_width - 1) + "…")]
                if available_width > 0
                else spans
            )
        spans.append(span)
    return spans


def wrap_line(
    line: Line, width: int, first_prefix: Line | None = None, continuation_prefix: Line | None = None
) -> list[Line]:
    """Wrap `line` at `width` cells. `continuation_prefix` defaults to blanks as wide as `first_prefix`."""
    first_prefix = first_prefix or []
    continuation_prefix = (
        pad_line([], measure_width(first_prefix)) if continuation_prefix is None else continuation_prefix
    )
    available_width = max(width - measure_width(first_prefix), MIN_TEXT_WIDTH)
    lines: list[Line] = [[]]
    used_width = 0
    for word in _split_words(line, available_width):
        if used_width + cell_len(word.text.rstrip()) > available_width:
            lines.append([])
            used_width = 0
        if used_width or word.text.strip():
            lines[-1].append(word)
            used_width += cell_len(word.text)
    return [[*(continuation_prefix if index else first_prefix), *words] for index, words in enumerate(lines)]


def _split_words(line: Line, available_width: int) -> Iterator[Span]:
    """An entity span is not split if it fits in `available_width`."""
    for span in line:
        is_atomic = span.iri and cell_len(span.text) <= available_width
        for word in [span.text] if is_atomic else re.findall(r"\S+\s*|\s+", span.text):
            yield from (replace(span, text=part) for part in chop_cells(word, available_width))

"""Split paths into connected walks, partitioned by whether they end at the answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from localqa.answers.text import EXTRACTED_MARK, format_term
from localqa.result import Path, Step, Term
from localqa.tui.drawing.spans import Line, Span, make_term_span


@dataclass(frozen=True, slots=True)
class Walks:
    """`incoming` walks end at the answer; `others` do not."""

    incoming: list[Path]
    others: list[Path]


def partition_walks(paths: Iterable[Path], answer: str | None) -> Walks:
    walks = list(dict.fromkeys(walk for path in paths for walk in _split_path(path, answer)))
    incoming = [walk for walk in walks if walk[-1].end.value == answer]
    return Walks(incoming, [walk for walk in walks if walk[-1].end.value != answer])


def _split_path(path: Path, answer: str | None) -> Iterator[Path]:
    """Split `path` where consecutive steps are not connected, and at `answer`."""
    start = 0
    for index in range(1, len(path) + 1):
        end_value = path[index - 1].end.value
        if index == len(path) or end_value == answer or end_value != path[index].start.value:
            yield path[start:index]
            start = index


def make_node_span(term: Term, answer: str | None) -> Span:
    return make_term_span(term, "answer" if term.value == answer else None)


def make_relation_line(step: Step) -> Line:
    mark = [Span(f" {EXTRACTED_MARK}", "warning")] if step.extracted else []
    return [Span(format_term(step.predicate), "relation"), *mark]


def get_stroke(step: Step) -> str:
    return "╌" if step.extracted else "─"


def make_qualifier_lines(step: Step) -> list[Line]:
    return [
        [Span(f"{format_term(part.predicate)}: ", "faint"), make_term_span(part.object)] for part in step.qualifiers
    ]

"""The summary under the question box: the question, the confidence and the notes."""

from localqa.errors import LocalQAError
from localqa.execute.query_result import QueryResult
from localqa.result import Result
from localqa.tui.drawing.reading import highlight_question
from localqa.tui.drawing.spans import Line, Role, Span, measure_width, pad_line, truncate_line, wrap_line

BAR_WIDTH = 10
LOW_CONFIDENCE = 0.6
WELCOME = "Answers come from the store alone, with the facts behind them. Type a question, or press ↓ for examples."


def draw_welcome(width: int) -> list[Line]:
    return wrap_line([Span(WELCOME, "faint")], width)


def draw_summary(result: Result, width: int) -> list[Line]:
    lines = _join_left_and_right(highlight_question(result), _draw_confidence(result) if result.answers else [], width)
    if not result.answers:
        lines += _draw_message("No answer. ", result.reason or "", "warning", width)
    elif result.interpretation:
        lines.append(truncate_line([Span(f"Read as: {result.interpretation}", "faint")], width))
    return lines + _draw_notes(result.notes, width)


def draw_query_summary(result: QueryResult, width: int) -> list[Line]:
    return [[Span("Your query", "strong")], *_draw_notes(result.notes, width)]


def draw_failure(title: str, error: LocalQAError, width: int) -> list[Line]:
    return [truncate_line([Span(title)], width), *_draw_message(f"{error.title}. ", str(error), "error", width)]


def draw_status(title: str, status: str, width: int) -> list[Line]:
    return [truncate_line([Span(title)], width), [Span(status, "faint")]]


def _draw_confidence(result: Result) -> Line:
    filled = round(result.confidence * BAR_WIDTH)
    bar = [
        Span("■" * filled, "warning" if result.confidence < LOW_CONFIDENCE else "answer"),
        Span("·" * (BAR_WIDTH - filled), "line"),
    ]
    return [Span("confidence ", "faint"), *bar, Span(f" {result.confidence:.0%}", "strong")]


def _join_left_and_right(left: Line, right: Line, width: int) -> list[Line]:
    left_width = width - measure_width(right)
    first, *rest = wrap_line(left, left_width - 2)
    return [[*pad_line(first, left_width), *right], *rest]


def _draw_notes(notes: tuple[str, ...], width: int) -> list[Line]:
    return [line for note in notes for line in wrap_line([Span(note)], width, [Span("▸ ", "warning")])]


def _draw_message(title: str, text: str, role: Role, width: int) -> list[Line]:
    return wrap_line([Span(title, role), Span(text)], width)

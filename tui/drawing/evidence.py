"""An answer's evidence: its paths, its passages and the values compared."""

from collections.abc import Sequence
from dataclasses import replace

from localqa.answers.text import split_passage
from localqa.formatting import format_count, format_first_items
from localqa.result import Answer, Passage, Path, Result
from localqa.tui.drawing.boxes import draw_boxes
from localqa.tui.drawing.spans import Line, Span, make_term_span, measure_width, pad_line, truncate_line, wrap_line
from localqa.tui.drawing.tree import draw_tree
from localqa.tui.drawing.walks import Walks, make_node_span, make_relation_line, partition_walks

MAX_BOXED_WALK_COUNT = 3
MAX_DRAWN_PATH_COUNT = 300
MAX_SOURCE_COUNT = 3


def draw_evidence(result: Result, answer: Answer, width: int) -> list[Line]:
    answer = _normalize_answer_value(answer)
    sections = [
        _draw_paths(answer, width),
        _add_heading(
            "Quoted from text", [line for passage in answer.passages for line in _draw_passage(passage, width)]
        ),
        _add_heading("Values compared", _draw_compared(result.compared, answer.value, width)),
    ]
    lines = [line for section in sections if section for line in (*section, [])]
    if not lines:
        lines = [*wrap_line([Span("No fact in the store matches: the answer rests on that.", "faint")], width), []]
    sources = format_first_items([source.text for source in result.sources], MAX_SOURCE_COUNT)
    return lines + wrap_line([Span(f"From {sources}", "faint")], width) if sources else lines


def _normalize_answer_value(answer: Answer) -> Answer:
    """Use the lexical form of the stored triple, which can differ from the query's result: +5 for 5."""
    objects = (step.object for path in answer.paths[:1] for step in reversed(path) if answer.kind == "literal")
    matching_term = next((term for term in objects if term.kind == "literal" and term.label == answer.label), answer)
    return replace(answer, value=matching_term.value)


def _draw_paths(answer: Answer, width: int) -> list[Line]:
    walks = partition_walks(answer.paths[:MAX_DRAWN_PATH_COUNT], answer.value)
    if not walks.incoming and len(answer.paths) > 1 and _is_number(answer.value):
        heading = f"Worked out from {format_count(len(answer.paths), 'path')}"
        return _add_heading(heading, _draw_path_tree(answer.paths, None, width))
    boxed = _try_draw_boxes(walks, answer.value, width) if len(answer.paths) <= MAX_DRAWN_PATH_COUNT else []
    return boxed or _draw_path_tree(answer.paths, answer.value, width)


def _try_draw_boxes(walks: Walks, answer: str, width: int) -> list[Line]:
    """Draw the walks to `answer` as boxes and the rest as a tree. Return no lines if the boxes do not fit."""
    boxed_walks, other_walks = (walks.incoming, walks.others) if walks.incoming else (walks.others, [])
    if len(boxed_walks) == len(other_walks) == 1 and other_walks[0][0].start.value == answer:
        joined_boxes = draw_boxes([boxed_walks[0] + other_walks[0]], answer)
        if max(map(measure_width, joined_boxes)) <= width:
            return joined_boxes
    if len(boxed_walks) > MAX_BOXED_WALK_COUNT or len({walk[-1].end.value for walk in boxed_walks}) != 1:
        return []
    boxes = draw_boxes(boxed_walks, answer)
    if max(map(measure_width, boxes)) > width:
        return []
    return boxes + draw_tree(Walks([], other_walks), answer, width)


def _draw_compared(paths: Sequence[Path], answer: str, width: int) -> list[Line]:
    """Draw an aligned line for each literal value, or a tree if any value is an entity."""
    facts = [path[-1] for path in paths[:MAX_DRAWN_PATH_COUNT] if path]
    if not facts or any(fact.object.kind == "iri" for fact in facts):
        return _draw_path_tree(paths, answer, width)
    names = [truncate_line([make_node_span(fact.subject, answer)], width // 2) for fact in facts]
    column_width = max(map(measure_width, names))
    lines = []
    for name, fact in zip(names, facts, strict=True):
        arrow = [Span("── ", "line"), *make_relation_line(fact), Span(" ─▶ ", "line")]
        lines += wrap_line([*arrow, make_term_span(fact.object)], width, pad_line(name, column_width + 1))
    return lines + _draw_omitted_count(paths, width)


def _draw_path_tree(paths: Sequence[Path], answer: str | None, width: int) -> list[Line]:
    return draw_tree(partition_walks(paths[:MAX_DRAWN_PATH_COUNT], answer), answer, width) + _draw_omitted_count(
        paths, width
    )


def _draw_omitted_count(paths: Sequence[Path], width: int) -> list[Line]:
    omitted_count = len(paths) - MAX_DRAWN_PATH_COUNT
    return (
        wrap_line([Span(f"… and {omitted_count:,} more, which an export holds", "faint")], width)
        if omitted_count > 0
        else []
    )


def _draw_passage(passage: Passage, width: int) -> list[Line]:
    before, highlight, after = split_passage(passage)
    sentence = [Span(f"“{before}", "quote"), Span(highlight, "highlight"), Span(f"{after}”", "quote")]
    source = [Span("— ", "faint"), Span(passage.source_label or passage.source, "entity", passage.source)]
    bar = [Span("┃ ", "warning")]
    return [*wrap_line(sentence, width, bar, bar), *wrap_line(source, width, bar, bar)]


def _add_heading(heading: str, lines: list[Line]) -> list[Line]:
    return [[Span(heading, "heading")], *lines] if lines else []


def _is_number(text: str) -> bool:
    return text.lstrip("+-").replace(".", "", 1).isdecimal()

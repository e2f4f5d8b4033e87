"""A few walks as boxes and arrows, left to right. Several walks must end at the same node, and converge on it.

╭───────────────╮  director       ╭─────────╮
│ James Cameron │◀─────────────┬──┤ Titanic │
╰───────────────╯              │  ╰─────────╯
╭───────────────╮  cast member │
│ Kate Winslet  │◀─────────────╯
╰───────────────╯
"""

from collections.abc import Iterable
from itertools import zip_longest

from localqa.result import Path, Step, Term
from localqa.tui.drawing.spans import Line, Span, measure_width, pad_line
from localqa.tui.drawing.walks import get_stroke, make_node_span, make_qualifier_lines, make_relation_line

Block = list[Line]
ARROW_ROW = 1


def draw_boxes(walks: list[Path], answer: str | None) -> Block:
    last = _draw_box(walks[0][-1].end, answer, has_left_tail=all(walk[-1].backward for walk in walks))
    if len(walks) == 1:
        return _join_horizontally(_draw_open_walk(walks[0], answer), last)
    rows = [_draw_open_walk(walk, answer) for walk in walks]
    width = max(map(_measure_block, rows))
    rows = [_draw_open_walk(walk, answer, width - _measure_block(row)) for walk, row in zip(walks, rows, strict=True)]
    return _join_horizontally([line for row in rows for line in row], _draw_junction(rows), last)


def _draw_open_walk(walk: Path, answer: str | None, extra_width: int = 0) -> Block:
    """Draw `walk` without its last box, and with its last arrow `extra_width` cells longer."""
    blocks = []
    for index, step in enumerate(walk):
        has_left_tail = index > 0 and walk[index - 1].backward
        blocks.append(_draw_box(step.start, answer, has_left_tail=has_left_tail, has_right_tail=not step.backward))
        blocks.append(_draw_arrow(step, extra_width if index == len(walk) - 1 else 0))
    return _join_horizontally(*blocks)


def _draw_box(term: Term, answer: str | None, *, has_left_tail: bool, has_right_tail: bool = False) -> Block:
    """`has_left_tail` and `has_right_tail` say that an arrow starts at that side."""
    name = make_node_span(term, answer)
    is_answer = name.role == "answer"
    top, sides, bottom = ("┏━┓", "┃┨┠", "┗━┛") if is_answer else ("╭─╮", "│┤├", "╰─╯")

    def make_border(text: str) -> Span:
        return Span(text, "answer" if is_answer else "line")

    def draw_horizontal_border(parts: str) -> Line:
        return [make_border(parts[0] + parts[1] * (measure_width([name]) + 2) + parts[2])]

    return [
        draw_horizontal_border(top),
        [
            make_border(sides[1 if has_left_tail else 0] + " "),
            name,
            make_border(" " + sides[2 if has_right_tail else 0]),
        ],
        draw_horizontal_border(bottom),
    ]


def _draw_arrow(step: Step, extra_width: int) -> Block:
    captions = [[Span("  "), *line] for line in (make_relation_line(step), *make_qualifier_lines(step))]
    shaft = get_stroke(step) * (_measure_block(captions) + 1 + extra_width)
    return [captions[0], [Span(f"◀{shaft}" if step.backward else f"{shaft}▶", "line")], *captions[1:]]


def _draw_junction(rows: list[Block]) -> Block:
    marks = []
    for index, row in enumerate(rows):
        above, joint, below = "│", "┤", "│"
        if index == 0:
            above, joint = " ", "┬──"
        elif index == len(rows) - 1:
            joint, below = "╯", " "
        marks += [" " + above, "─" + joint, *[" " + below] * (len(row) - ARROW_ROW - 1)]
    return [[Span(mark, "line")] for mark in marks]


def _join_horizontally(*blocks: Block) -> Block:
    widths = list(map(_measure_block, blocks))
    rows: Iterable[tuple[Line, ...]] = zip_longest(*blocks, fillvalue=[])
    return [[*cells for cells in map(pad_line, row, widths, strict=False)] for row in rows]


def _measure_block(block: Block) -> int:
    return max(map(measure_width, block))

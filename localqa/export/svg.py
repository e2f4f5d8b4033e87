"""The evidence as an SVG diagram: boxes for terms, labelled arrows for triples, and passages below."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from html import escape

from rich.cells import cell_len, set_cell_size

from localqa.answers.text import EXTRACTED_MARK, clean, format_path, format_qualifiers, format_term, split_passage
from localqa.export.layout import NodeKey, NodePosition, compute_layout, get_node_keys
from localqa.formatting import format_first_items
from localqa.result import Passage, Path, Result, Step

MAX_PATH_COUNT = 60
MAX_PASSAGE_COUNT = 10
MAX_LABEL_WIDTH = 48
MAX_LISTED_ANSWER_COUNT = 5
# In pixels.
CHARACTER_WIDTH, LINE_HEIGHT = 7.9, 18
BOX_HEIGHT, ROW_HEIGHT = 30, 56
MARGIN, MIN_WIDTH = 24, 640
PADDING = 20  # Added to the width of a name or a caption.
CURVE_WIDTH, STUB_WIDTH = 70, 12  # of an edge: beyond its caption, and before its curve
NAME_OFFSET, RELATION_OFFSET, QUALIFIER_OFFSET = 4, -6, 16  # from an edge down to the baseline
HEAD = """<style>
text { font: 13px monospace; fill: #1f2933; white-space: pre }
.title { font-weight: bold } .note, .qualifier { fill: #616e7c } .highlight { font-weight: bold; fill: #0b6b3a }
.relation { fill: #1d4f91 } .relation, .qualifier { text-anchor: middle } .name { text-anchor: middle }
rect { fill: #f1f4f8; stroke: #7b8794 } rect.answer { fill: #dff5e7; stroke: #0b6b3a; stroke-width: 2 }
rect.page { fill: #fff; stroke: none } path.fact { fill: none; stroke: #7b8794; stroke-width: 1.3 }
.extracted { stroke-dasharray: 5 4 }
</style>
<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto">
<path d="M0 0L8 4L0 8z" fill="#52606d"/></marker>
<rect class="page" width="100%" height="100%"/>"""
_NOT_XML = re.compile("[\ufffe\uffff]")


def to_svg(result: Result) -> str:
    paths = result.get_paths()
    graph = _Graph(paths[:MAX_PATH_COUNT], {cell.value for cell in result.get_cells()})
    width = max(graph.width + 2 * MARGIN, MIN_WIDTH)
    page = _Page(width)
    page.write(result.question, "title")
    page.write(_format_summary(result), "note")
    page.draw(graph)
    for passage in result.get_passages()[:MAX_PASSAGE_COUNT]:
        page.quote(passage)
    if len(paths) > MAX_PATH_COUNT:
        page.write(f"The first {MAX_PATH_COUNT} of {len(paths):,} paths.", "note")
    return page.to_svg()


def _format_summary(result: Result) -> str:
    if result.status != "answered":
        return f"No answer. {result.reason or ''}"
    rows = result.table.rows if result.table else ()
    labels = [" · ".join(cell.label if cell else "-" for cell in row) for row in rows]
    return f"Answer: {format_first_items(labels, MAX_LISTED_ANSWER_COUNT)}"


class _Page:
    """Blocks stacked from the top down."""

    def __init__(self, width: float) -> None:
        self.width = width
        self.bottom: float = MARGIN
        self.elements: list[str] = []

    def write(self, text: str, style: str) -> None:
        for line in self._wrap_text(clean(text)):
            self._append_line(_escape_xml(line), style)

    def quote(self, passage: Passage) -> None:
        before, answer, after = split_passage(passage)
        start, end = len(before) + 1, len(before) + 1 + len(answer)
        for line in self._wrap_text(f"“{before}{answer}{after}”"):
            left, right = max(start, 0), max(end, 0)
            head, highlight, tail = map(_escape_xml, (line[:left], line[left:right], line[right:]))
            self._append_line(f'{head}<tspan class="highlight">{highlight}</tspan>{tail}')
            start, end = start - len(line), end - len(line)
        self.write(f"— {passage.source_label or passage.source}", "note")
        self.bottom += LINE_HEIGHT

    def draw(self, graph: _Graph) -> None:
        self.elements += [f'<g transform="translate({MARGIN} {self.bottom + LINE_HEIGHT})">', *graph.render(), "</g>"]
        self.bottom += LINE_HEIGHT + graph.height

    def to_svg(self) -> str:
        size = f'width="{self.width:.0f}" height="{self.bottom + MARGIN:.0f}"'
        return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', HEAD, *self.elements, "</svg>\n"])

    def _wrap_text(self, text: str) -> list[str]:
        return textwrap.wrap(text, int((self.width - 2 * MARGIN) / CHARACTER_WIDTH), drop_whitespace=False)

    def _append_line(self, markup: str, style: str = "quote") -> None:
        self.bottom += LINE_HEIGHT
        self.elements.append(f'<text class="{style}" x="{MARGIN}" y="{self.bottom}">{markup}</text>')


class _Graph:
    def __init__(self, paths: list[Path], answers: set[str]) -> None:
        self.answers = answers
        self.positions = compute_layout(paths)
        self.edges: dict[tuple[NodeKey, NodeKey], list[Step]] = defaultdict(list)
        for step in dict.fromkeys(step for path in paths for step in path):
            self.edges[get_node_keys(step)].append(step)
        self.edges_by_caption: dict[tuple[float, float], list[list[Step]]] = defaultdict(list)
        self.in_degrees = Counter(self._order_by_column(*edge)[1] for edge in self.edges)
        self.box_width = (
            _measure_max_width(format_term(position.term) for position in self.positions.values()) + PADDING
        )
        self.column_gap = (
            _measure_max_width(text for steps in self.edges.values() for text in _format_captions(steps))
            + PADDING
            + CURVE_WIDTH
        )
        self.width = max((self._get_left(position) + self.box_width for position in self.positions.values()), default=0)
        self.height = max(((position.row + 1) * ROW_HEIGHT for position in self.positions.values()), default=0)

    def render(self) -> Iterator[str]:
        for (subject, object_), steps in self.edges.items():
            yield from self._render_edge(subject, object_, steps)
        yield from self._render_edge_labels()
        for position in self.positions.values():
            style = "answer" if position.term.value in self.answers else "node"
            x, y = self._get_left(position), _get_center_y(position)
            size = f'width="{self.box_width:.0f}" height="{BOX_HEIGHT}"'
            yield f'<rect class="{style}" x="{x:.0f}" y="{y - BOX_HEIGHT / 2}" {size} rx="6"/>'
            yield _render_caption(format_term(position.term), "name", x + self.box_width / 2, y + NAME_OFFSET)

    def _render_edge(self, subject: NodeKey, object_: NodeKey, steps: list[Step]) -> Iterator[str]:
        """An edge is a curve and a horizontal segment, which has the caption and is at the end with fewer edges."""
        left, right = self._order_by_column(subject, object_)
        x1, y1 = self._get_left(self.positions[left]) + self.box_width, _get_center_y(self.positions[left])
        x2, y2 = self._get_left(self.positions[right]), _get_center_y(self.positions[right])
        segment_width = self.column_gap - CURVE_WIDTH
        if self.in_degrees[right] > 1:
            curve_start, curve_end, caption = x1 + segment_width, x2 - STUB_WIDTH, (x1 + segment_width / 2, y1)
        else:
            curve_start, curve_end, caption = x1 + STUB_WIDTH, x2 - segment_width, (x2 - segment_width / 2, y2)
        curve_middle = (curve_start + curve_end) / 2
        points = [(x1, y1), (curve_start, y1), (curve_middle, y1), (curve_middle, y2), (curve_end, y2), (x2, y2)]
        line = "M{} L{} C{} {} {} L{}".format(*(f"{x:.0f},{y:.0f}" for x, y in points[:: 1 if left == subject else -1]))
        style = "fact extracted" if any(step.extracted for step in steps) else "fact"
        facts = _escape_xml("; ".join(format_path((step,)) for step in steps))
        yield f'<path class="{style}" d="{line}" marker-end="url(#arrow)"><title>{facts}</title></path>'
        self.edges_by_caption[caption].append(steps)

    def _render_edge_labels(self) -> Iterator[str]:
        """Edges that share a segment have one caption. Qualifiers in which they differ are only in the tooltips."""
        for (x, y), edges in self.edges_by_caption.items():
            yield _render_caption(
                _format_captions([step for steps in edges for step in steps])[0], "relation", x, y + RELATION_OFFSET
            )
            qualifiers = {_format_captions(steps)[1] for steps in edges}
            if len(qualifiers) == 1 and (shared := qualifiers.pop()):
                yield _render_caption(shared, "qualifier", x, y + QUALIFIER_OFFSET)

    def _order_by_column(self, first: NodeKey, second: NodeKey) -> tuple[NodeKey, NodeKey]:
        return (first, second) if self.positions[first].column <= self.positions[second].column else (second, first)

    def _get_left(self, position: NodePosition) -> float:
        return position.column * (self.box_width + self.column_gap)


def _format_captions(steps: list[Step]) -> tuple[str, str]:
    relations = (format_term(step.predicate) + (f" {EXTRACTED_MARK}" if step.extracted else "") for step in steps)
    return ", ".join(dict.fromkeys(relations)), "; ".join(filter(None, map(format_qualifiers, steps)))


def _render_caption(text: str, style: str, x: float, y: float) -> str:
    if cell_len(text) <= MAX_LABEL_WIDTH:
        return f'<text class="{style}" x="{x:.0f}" y="{y:.0f}">{_escape_xml(text)}</text>'
    truncated = set_cell_size(text, MAX_LABEL_WIDTH - 1) + "…"
    return f"<g><title>{_escape_xml(text)}</title>{_render_caption(truncated, style, x, y)}</g>"


def _get_center_y(position: NodePosition) -> float:
    return position.row * ROW_HEIGHT + BOX_HEIGHT / 2


def _measure_max_width(texts: Iterator[str]) -> float:
    return min(max(map(cell_len, texts), default=0), MAX_LABEL_WIDTH) * CHARACTER_WIDTH


def _escape_xml(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text), quote=False)

"""Walks as a tree, which suits any number of them and any width. Walks that end at the answer converge on it.

James Cameron
╰◀─ director ─────╮
Kate Winslet      │
╰◀─ cast member ──┤
                  ╰─ Titanic
"""

from dataclasses import dataclass, field

from localqa.result import Path, Step, Term
from localqa.tui.drawing.spans import Line, Span, measure_width, pad_line, wrap_line
from localqa.tui.drawing.walks import Walks, get_stroke, make_node_span, make_qualifier_lines, make_relation_line

INDENT = 4


@dataclass(slots=True)
class TreeNode:
    term: Term
    children: dict[Step, TreeNode] = field(default_factory=dict)


def draw_tree(walks: Walks, answer: str | None, width: int) -> list[Line]:
    if len(walks.incoming) > 1:
        lines = _Tree(answer, width).draw_converging(walks)
        if lines:
            return lines
    return _Tree(answer, width).draw_plain(walks)


class _Tree:
    def __init__(self, answer: str | None, width: int) -> None:
        self.answer = answer
        self.width = width
        self.roots: dict[str, TreeNode] = {}
        self.nodes: dict[str, TreeNode] = {}
        self.lines: list[Line] = []
        self.open_rows: set[int] | None = None

    def draw_plain(self, walks: Walks) -> list[Line]:
        self._insert_walks(walks.incoming, self.roots)
        self._insert_walks(walks.others, self.nodes)
        self._draw_roots()
        return self.lines

    def draw_converging(self, walks: Walks) -> list[Line]:
        """Return no lines if the connector that joins the walks does not fit in the width."""
        self._insert_walks(walks.incoming, self.roots)
        target = walks.incoming[0][-1].end
        target_node = self.nodes[target.value] = TreeNode(target)
        self._insert_walks(walks.others, self.nodes)
        ends: set[int] = set()
        self.open_rows = ends
        self._draw_roots()
        connector_column = max(map(measure_width, self.lines)) + 1
        first, self.open_rows = min(ends), None
        self.lines = [
            _add_connector(line, row - first, row in ends, connector_column) for row, line in enumerate(self.lines)
        ]
        self._write([make_node_span(target, self.answer)], " " * connector_column + "╰─ ")
        self._draw_children(target_node, " " * (connector_column + 3))
        return self.lines if max(map(measure_width, self.lines)) <= self.width else []

    def _insert_walks(self, walks: list[Path], starts: dict[str, TreeNode]) -> None:
        for walk in walks:
            first = walk[0].start
            node = starts.get(first.value) or self.roots.setdefault(first.value, TreeNode(first))
            self.nodes.setdefault(first.value, node)
            for step in walk:
                node = node.children.setdefault(step, TreeNode(step.end))
                if node.term.kind == "iri":
                    self.nodes.setdefault(node.term.value, node)

    def _draw_roots(self) -> None:
        for root in self.roots.values():
            self._write([make_node_span(root.term, self.answer)], "")
            self._draw_children(root, "")

    def _draw_children(self, node: TreeNode, margin: str) -> None:
        for number, (step, child) in enumerate(node.children.items(), 1):
            corner, below = ("╰", " ") if number == len(node.children) else ("├", "│")
            inner = margin + below.ljust(INDENT)
            self._draw_step(step, margin + corner, inner)
            for qualifier in make_qualifier_lines(step):
                self._write(qualifier, inner + ("│ " if child.children else "  "))
            self._draw_children(child, inner)

    def _draw_step(self, step: Step, corner: str, inner: str) -> None:
        stroke = get_stroke(step)
        tail, head = (f"◀{stroke} ", f" {stroke * 2}") if step.backward else (f"{stroke * 2} ", f" {stroke}▶")
        if self.open_rows is not None and step.end.value == self.answer:
            self.open_rows.add(len(self.lines))
            self.lines.append([Span(corner + tail, "line"), *make_relation_line(step), Span(head, "line")])
        else:
            arrow = [*make_relation_line(step), Span(head + " ", "line")]
            self._write([*arrow, make_node_span(step.end, self.answer)], corner + tail, inner + "  ")

    def _write(self, line: Line, margin: str, continuation_margin: str | None = None) -> None:
        continuation_margin = margin.replace("╰─", "  ") if continuation_margin is None else continuation_margin
        self.lines += wrap_line(line, self.width - 2, [Span(margin, "line")], [Span(continuation_margin, "line")])


def _add_connector(line: Line, rows_below_first: int, is_end: bool, connector_column: int) -> Line:
    if is_end:
        return [*pad_line(line, connector_column, "─"), Span("┤" if rows_below_first else "╮", "line")]
    return [*pad_line(line, connector_column), Span("│", "line")] if rows_below_first > 0 else line

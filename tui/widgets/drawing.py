"""A widget that redraws for its width, with a cursor that moves among the entities in it."""

from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.strip import Strip

from localqa.tui.drawing.spans import Line, measure_width
from localqa.tui.widgets.canvas import BrowseRequested, Canvas

Draw = Callable[[int], list[Line]]


class Hotspot(NamedTuple):
    row: int
    position: int
    left: int
    right: int
    iri: str


class Drawing(Canvas, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Browse"),
        Binding("left", "move_horizontally(-1)", "Previous entity", show=False),
        Binding("right", "move_horizontally(1)", "Next entity", show=False),
        Binding("up", "move_vertically(-1)", "Up", show=False),
        Binding("down", "move_vertically(1)", "Down", show=False),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._draw: Draw = lambda _: []
        self._width = 0
        self._lines: list[Line] = []
        self._hotspots: list[Hotspot] = []
        self._cursor = 0

    @property
    def hotspot(self) -> Hotspot | None:
        return self._hotspots[min(self._cursor, len(self._hotspots) - 1)] if self._hotspots else None

    def show(self, draw: Draw) -> None:
        self._draw, self._width, self._cursor = lru_cache(maxsize=2)(draw), 0, 0
        self._fit(self.scrollable_content_region.width)
        self.scroll_home(animate=False, immediate=True)
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._draw(width)) if width else 0

    def on_resize(self) -> None:
        self._fit(self.scrollable_content_region.width)

    def _fit(self, width: int) -> None:
        if width > 0 and width != self._width:
            self._width, self._lines = width, self._draw(width)
            self._hotspots = [hotspot for row, line in enumerate(self._lines) for hotspot in _find_hotspots(row, line)]
            self.virtual_size = Size(width, len(self._lines))

    def render_line(self, y: int) -> Strip:
        row, hotspot = y + self.scroll_offset.y, self.hotspot
        line = self._lines[row] if row < len(self._lines) else []
        if self.has_focus and hotspot and hotspot.row == row:
            return self.make_strip(line, range(hotspot.position, hotspot.position + 1))
        return self.make_strip(line)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or self.hotspot is not None

    def action_open(self) -> None:
        if self.hotspot:
            self.post_message(BrowseRequested(self.hotspot.iri))

    def action_move_horizontally(self, direction: int) -> None:
        if 0 <= self._cursor + direction < len(self._hotspots):
            self._move_to(self._hotspots[self._cursor + direction])

    def action_move_vertically(self, direction: int) -> None:
        """Move to the nearest entity above or below, or scroll by a line if none is in view."""
        current, top = self.hotspot, self.scroll_offset.y
        reachable_rows = range(top - 1, top + self.size.height + 1)
        reachable = (hotspot for hotspot in self._hotspots if hotspot.row in reachable_rows)
        candidates = [hotspot for hotspot in reachable if current and (hotspot.row - current.row) * direction > 0]
        if current and candidates:
            self._move_to(
                min(candidates, key=lambda hotspot: (hotspot.row * direction, abs(hotspot.left - current.left)))
            )
        else:
            self.scroll_relative(y=direction, animate=False, immediate=True)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            for hotspot in self._hotspots:
                if hotspot.row == offset.y + self.scroll_offset.y and hotspot.left <= offset.x < hotspot.right:
                    self.post_message(BrowseRequested(hotspot.iri))

    def _move_to(self, hotspot: Hotspot) -> None:
        self._cursor = self._hotspots.index(hotspot)
        self.scroll_to_region(Region(0, hotspot.row, 1, 1), animate=False, immediate=True)
        self.refresh()


def _find_hotspots(row: int, line: Line) -> list[Hotspot]:
    return [
        Hotspot(row, position, measure_width(line[:position]), measure_width(line[: position + 1]), span.iri)
        for position, span in enumerate(line)
        if span.iri
    ]

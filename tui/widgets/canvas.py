"""The base class of widgets that show spans. Only the visible lines are rendered."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, get_args

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from localqa.answers.text import clean
from localqa.tui.drawing.spans import Line, Role


@dataclass
class BrowseRequested(Message):
    """The user asked to browse the entity `iri`."""

    iri: str


class Canvas(ScrollView):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"role--{role}" for role in (*get_args(Role), "cursor")}

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._get_role_style = cache(self._look_up_style)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._get_role_style.cache_clear()

    def make_strip(self, line: Line, cursor: range = range(0)) -> Strip:
        """`cursor` holds the indices of the spans that are under the cursor."""
        segments = [
            Segment(span.text, self._get_role_style(span.role, index in cursor)) for index, span in enumerate(line)
        ]
        return Strip(segments).adjust_cell_length(self.size.width, self._get_role_style("plain", False)).simplify()

    def _look_up_style(self, role: Role, under_cursor: bool) -> Style:
        style = self.get_component_rich_style(f"role--{role}")
        return style + self.get_component_rich_style("role--cursor") if under_cursor else style


def to_content(text: str, style: str = "") -> Content:
    """Wrap `text` for Textual's widgets, which parse a plain string as markup."""
    return Content.styled(clean(text), style) if style else Content(clean(text))

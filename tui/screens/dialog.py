"""The base class of dialogs."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Footer


class Dialog[Outcome](ModalScreen[Outcome | None]):
    """Escape dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Close")]

    def compose_content(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.compose_content(), classes="dialog")
        frame.border_title = self.TITLE
        yield from (frame, Footer(compact=True, show_command_palette=False))

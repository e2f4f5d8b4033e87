"""The dialog that selects another reading of the last question."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from localqa.conversation import Turn
from localqa.result import Alternative, Result
from localqa.tui.screens.dialog import Dialog
from localqa.tui.widgets.canvas import to_content

MAX_PREVIEW_COUNT = 3


@dataclass(frozen=True, slots=True)
class Choice:
    reading: str
    remember: bool


class ReadingsDialog(Dialog[Choice]):
    TITLE = "Readings"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose(False)", "Answer with this", priority=True),
        Binding("r", "choose(True)", "Answer and remember"),
    ]

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self._turn = turn
        self._current = _get_current_reading(turn.result)
        current_ids = [current.reading for current in self._current]
        self._readings = [
            *self._current,
            *(other for other in turn.result.alternatives if other.reading not in current_ids),
        ]

    def compose_content(self) -> Iterable[Widget]:
        yield Static(to_content(self._turn.result.question, "bold"))
        if self._readings:
            yield OptionList(*(_format_prompt(reading, reading in self._current) for reading in self._readings))
        else:
            yield Static("No reading of this question fits the graph.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A question with an anaphor, such as "she", depends on its context, so no correction is stored for it."""
        meant = self._turn.meant
        has_anaphora = any(reference.phrase in meant.bindings for reference in meant.references)
        return action != "choose" or (bool(self._readings) and not (parameters[0] and has_anaphora))

    def on_option_list_option_selected(self) -> None:
        self.action_choose(False)

    def action_choose(self, remember: bool) -> None:
        self.dismiss(Choice(self._readings[self.query_one(OptionList).highlighted or 0].reading, remember))


def _get_current_reading(result: Result) -> list[Alternative]:
    if not (result.answers and result.reading):
        return []
    preview = tuple(answer.label for answer in result.answers[:MAX_PREVIEW_COUNT])
    return [Alternative(result.reading, result.interpretation or result.question, preview, result.confidence)]


def _format_prompt(reading: Alternative, is_current: bool) -> Content:
    return Content.assemble(
        f"{reading.probability:>4.0%}  ",
        to_content(reading.text, "bold"),
        "\n      → ",
        to_content(", ".join(reading.preview) or "nothing"),
        ("  (shown now)" if is_current else "", "italic"),
    )

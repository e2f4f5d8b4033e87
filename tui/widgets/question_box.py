"""The question input and its completion list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, OptionList

from localqa.answers.text import clean
from localqa.tui.widgets.canvas import to_content
from localqa.tui.worker.completion import Completion

MAX_LIST_WIDTH = 90
LIST_FRAME_WIDTH = 4


class CompletionList(OptionList, can_focus=False):
    """An overlay under the question box, which keeps the focus and forwards keys to it."""

    completions: Sequence[Completion] = ()

    def show_completions(self, completions: Sequence[Completion], column: int = 0) -> None:
        if not (completions or self.completions):
            return
        self.completions = completions
        self.display = bool(completions)
        self.border_subtitle = "tab"
        lines = [
            Content.assemble(
                to_content(completion.item.label, "bold"), "  ", to_content(completion.item.description, "dim")
            )
            for completion in completions
        ]
        self.set_options(lines)
        self.highlighted = None
        screen_width = self.app.size.width
        width = min(
            max((line.cell_length for line in lines), default=0) + LIST_FRAME_WIDTH, MAX_LIST_WIDTH, screen_width
        )
        self.styles.width = width
        self.styles.offset = (max(min(column, screen_width - width), 0), -1)


class QuestionBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", show=False),
        Binding("up", "up", "Earlier question", show=False),
        Binding("down", "down", "Later question", show=False),
        Binding("escape", "close_list", "Close the list", show=False),
    ]

    @dataclass
    class Asked(Message):
        question: str
        bindings: dict[str, list[str]]

    class Typed(Message):
        """The text before the cursor may have names to complete."""

    class ExitedBottom(Message):
        """Down was pressed with no later history entry."""

    def __init__(self, completion_list: CompletionList, get_history: Callable[[], list[str]]) -> None:
        super().__init__(placeholder="Ask a question in English", id="question", select_on_focus=False)
        self.cursor_blink = False
        self.completion_list = completion_list
        self._get_history = get_history
        self._history_index = -1
        self._draft = ""
        self._programmatic_value: str | None = ""  # the argument of `set_text`, until the user types
        self._entity_bindings: dict[str, list[str]] = {}

    @property
    def text_before_cursor(self) -> str:
        return self.value[: self.cursor_position]

    def set_text(self, text: str, cursor: int | None = None) -> None:
        """Set the text without offering completions for it."""
        self.value = self._programmatic_value = clean(text)
        self.cursor_position = len(text) if cursor is None else cursor
        self._update_completion_list(())

    def show_completions(self, prefix: str, completions: Sequence[Completion]) -> None:
        if prefix == self.text_before_cursor and self.has_focus and self.value != self._programmatic_value:
            self._update_completion_list(completions)

    def _update_completion_list(self, completions: Sequence[Completion]) -> None:
        start = completions[0].start if completions else 0
        self.completion_list.show_completions(completions, cell_len(self.value[:start]) - self.scroll_offset.x)

    def on_input_changed(self) -> None:
        if self.value != clean(self.value):
            self.value = clean(self.value)
        elif self.value != self._programmatic_value:
            self._history_index, self._programmatic_value = -1, None
            self.post_message(self.Typed())

    def on_blur(self) -> None:
        self._update_completion_list(())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.completion_list.completions) or action not in ("complete", "close_list")

    async def action_submit(self) -> None:
        if self.completion_list.highlighted is not None:
            self.action_complete()
        elif question := self.value.strip():
            bindings = {name: iris for name, iris in self._entity_bindings.items() if name in question}
            self.post_message(self.Asked(question, bindings))
            self._history_index, self._entity_bindings = -1, {}
            self.set_text("")

    def action_complete(self) -> None:
        """Insert a completion. Its IRI is bound only if the user highlighted one of several homonyms."""
        completions, highlighted_index = self.completion_list.completions, self.completion_list.highlighted
        completion = completions[highlighted_index or 0]
        name = clean(completion.item.label)
        if (
            highlighted_index is not None
            and sum(other.item.label == completion.item.label for other in completions) > 1
        ):
            self._entity_bindings[name] = [completion.item.value]
        completed = self.value[: completion.start] + name
        self.set_text(completed + self.value[self.cursor_position :], len(completed))

    def action_close_list(self) -> None:
        self._programmatic_value = self.value
        self._update_completion_list(())

    def action_up(self) -> None:
        if self.completion_list.completions:
            self.completion_list.action_cursor_up()
        else:
            self._load_history_entry(self._history_index + 1)

    def action_down(self) -> None:
        if self.completion_list.completions:
            self.completion_list.action_cursor_down()
        elif self._history_index >= 0:
            self._load_history_entry(self._history_index - 1)
        else:
            self.post_message(self.ExitedBottom())

    def _load_history_entry(self, history_index: int) -> None:
        questions = self._get_history()
        if self._history_index < 0:
            self._draft = self.value
        if history_index < len(questions):
            self._history_index = history_index
            self.set_text(questions[history_index] if history_index >= 0 else self._draft)

"""Suggested questions and readings, for the first screen and for a declined question."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from localqa.result import Alternative, Facts
from localqa.tui.widgets.canvas import to_content
from localqa.tui.widgets.table import Table

MAX_QUESTION_COUNT = 6
# Relations whose names are not nouns, and so don't fit "What is the … of".
_NOT_A_NOUN = re.compile(r"^(?:has|is|was) |\b(?:by|from|or)\b|(?:\b(?:of|in|at|to|for|on|as|with|type|label|ID)|ed)$")


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    bindings: Mapping[str, Sequence[str]] | None = None


Suggestion = Question | Alternative


class Suggestions(OptionList):
    @dataclass
    class Chosen(Message):
        suggestion: Suggestion

    def __init__(self) -> None:
        super().__init__(id="suggestions")
        self._suggestions: dict[Option, Suggestion] = {}

    def show(self, groups: Mapping[str, Sequence[Suggestion]]) -> None:
        self._suggestions = {}
        options: list[Option] = []
        for heading, group in groups.items():
            if group:
                gap = Content("\n" if options else "")
                options.append(Option(gap + to_content(heading, "bold"), disabled=True))
                group_options = {Option(_format_prompt(suggestion)): suggestion for suggestion in group}
                self._suggestions |= group_options
                options += group_options
        self.set_options(options)
        self.highlighted = 1 if options else None

    def action_cursor_up(self) -> None:
        if (self.highlighted or 0) <= 1:
            self.post_message(Table.ExitedTop())
        else:
            super().action_cursor_up()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.post_message(self.Chosen(self._suggestions[event.option]))


def generate_questions(page: Facts) -> list[Question]:
    """Generate a question for each of the first relations of `page.item`."""
    item = page.item
    relations = dict.fromkeys(step.predicate.label for step in page.facts if step.subject.value == item.value)
    nouns = [relation for relation in relations if not _NOT_A_NOUN.search(relation)][:MAX_QUESTION_COUNT]
    return [Question(f"What is the {noun} of {item.label}?", {item.label: [item.value]}) for noun in nouns]


def _format_prompt(suggestion: Suggestion) -> Content:
    preview = ", ".join(suggestion.preview) if isinstance(suggestion, Alternative) else ""
    return Content.assemble("  ", to_content(suggestion.text), to_content(preview and f"  → {preview}", "dim"))

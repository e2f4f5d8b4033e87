"""The dialog that lists the key bindings."""

from collections.abc import Iterable

from textual.widget import Widget

from localqa.tui.drawing.spans import Line, Span, wrap_line
from localqa.tui.screens.dialog import Dialog
from localqa.tui.widgets.drawing import Drawing

KEY_WIDTH = 14
HELP = {
    "Asking": {
        "enter": "Ask. Follow-ups work: “where did she die?”, “and Germany?”, “which of them are French?”",
        "tab": "Complete a name. Move to a homonym with ↑ ↓ first to select it",
        "↑ ↓": "Earlier questions; ↓ on a new line goes to the answers",
        "escape": "Stop a running question or query, or go back to the question box",
        "ctrl+n": "New topic: forget the conversation",
        "f8": "Search, clear or turn off the history",
    },
    "Checking an answer": {
        "f2 f3 f4": "The evidence, how the question was read, the SPARQL; tab also moves between panes",
        "f5": "Other readings: enter answers with one, r also remembers it",
        "← → ctrl+s": "In the answers: select a cell, and sort by its column",
        "ctrl+j": "Run the SPARQL as you have edited it",
        "ctrl+o": "Copy the SPARQL",
        "ctrl+e": "Export answers (CSV, TSV, Parquet, JSON) or evidence (Turtle, Markdown, SVG)",
    },
    "Browsing": {
        "enter": "Open the entity under the cursor, in any pane",
        "f6": "Find an entity by name",
        "b f": "Back and forward",
        "n p": "Next and previous page of facts",
        "c": "Copy the entity's IRI",
    },
    "Anywhere": {"ctrl+p": "Commands and themes", "f1": "This help", "ctrl+q": "Quit"},
}


class HelpDialog(Dialog[None]):
    TITLE = "Help"

    def compose_content(self) -> Iterable[Widget]:
        yield Drawing("help")

    def on_mount(self) -> None:
        self.query_one(Drawing).show(_draw_help)


def _draw_help(width: int) -> list[Line]:
    lines: list[Line] = []
    for heading, keys in HELP.items():
        lines += [[], [Span(heading, "heading")]]
        for key, description in keys.items():
            lines += wrap_line([Span(description)], width, [Span(f"  {key}".ljust(KEY_WIDTH), "relation")])
    return lines[1:]

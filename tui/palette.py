"""The commands and the entity search of the command palette."""

import asyncio
from collections.abc import Iterator
from functools import partial

from textual.app import SystemCommand
from textual.command import Hit, Hits, Provider
from textual.content import Content

from localqa.tui.notifications import report_errors
from localqa.tui.screens.main import MainScreen
from localqa.tui.widgets.canvas import BrowseRequested, to_content
from localqa.tui.worker import jobs

COMMANDS = {
    "focus_pane('evidence')": ("Evidence", "The paths behind the selected answer (F2)"),
    "focus_pane('reading')": ("Reading", "How the question was read (F3)"),
    "focus_pane('sparql')": ("SPARQL", "See and edit the query (F4)"),
    "readings": ("Other readings", "Answer with another reading, and have it remembered (F5)"),
    "run_query": ("Run the SPARQL", "As you have edited it (ctrl+j)"),
    "copy_query": ("Copy the SPARQL", "To the terminal's clipboard (ctrl+o)"),
    "export": ("Export", "Answers as CSV, TSV, Parquet or JSON; evidence as Turtle, Markdown or SVG (ctrl+e)"),
    "app.find": ("Find an entity", "Browse its facts (F6)"),
    "history": ("History", "Search, clear or turn off (F8)"),
    "new_topic": ("New topic", "Forget the conversation (ctrl+n)"),
    "app.help": ("Help", "The keys (F1)"),
}


def get_commands(screen: MainScreen) -> Iterator[SystemCommand]:
    for action, (title, description) in COMMANDS.items():
        if screen.check_action(action, ()):
            yield SystemCommand(title, description, partial(screen.run_action, action))


class EntityProvider(Provider):
    """Searches the store's entities by name."""

    async def search(self, query: str) -> Hits:
        screen = self.screen
        if not isinstance(screen, MainScreen):
            return
        with report_errors(screen):
            # Each key cancels the previous search, and a cancelled call would kill the worker.
            items = await asyncio.shield(screen.session.lookup.call(jobs.find, query))
            for rank, item in enumerate(items, 1):
                content = Content.assemble(to_content(item.label), "  ", to_content(item.description, "not bold dim"))
                yield Hit(
                    1 / rank, content, partial(screen.post_message, BrowseRequested(item.value)), text=content.plain
                )

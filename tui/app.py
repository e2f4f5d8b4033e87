"""The application: opens a store, or shows the setup screen, and saves the settings."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.screen import Screen
from textual.theme import Theme

from localqa.errors import LocalQAError
from localqa.tui import themes
from localqa.tui.notifications import report_errors
from localqa.tui.palette import EntityProvider, get_commands
from localqa.tui.screens.help import HelpDialog
from localqa.tui.screens.main import MainScreen
from localqa.tui.screens.setup import SetupScreen
from localqa.tui.session import Session
from localqa.tui.state.history import History
from localqa.tui.state.settings import Settings
from localqa.tui.worker import jobs

MIN_WIDE_COLUMN_COUNT = 140


class LocalQAApp(App[None]):
    TITLE = "localqa"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Help"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, store: Path, state_directory: Path) -> None:
        """`state_directory` holds the history and the settings."""
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (MIN_WIDE_COLUMN_COUNT, "-wide")]
        self.settings = Settings(state_directory / "settings.json")
        self.history = History(state_directory / "history.jsonl", self.settings)
        self.session = Session(store)

    def on_mount(self) -> None:
        for theme in (themes.NO_COLOR,) if self.no_color else (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        theme_name = self.settings.theme if self.settings.theme in self.available_themes else themes.DARK.name
        self.theme = self._initial_theme = themes.NO_COLOR.name if self.no_color else theme_name
        self.theme_changed_signal.subscribe(self, self._save_theme)
        self._open_store()

    async def on_unmount(self) -> None:
        await self.session.close()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, MainScreen):
            yield from get_commands(screen)
        yield from (command for command in super().get_system_commands(screen) if command.title != "Keys")

    def action_help(self) -> None:
        if not isinstance(self.screen, HelpDialog):
            self.push_screen(HelpDialog())

    def action_find(self) -> None:
        self.push_screen(CommandPalette([EntityProvider], placeholder="Find an entity by name…"))

    def _save_theme(self, theme: Theme) -> None:
        if not self.no_color and theme.name != (self.settings.theme or self._initial_theme):
            self.settings.theme = theme.name
            with report_errors(self):
                self.settings.save()

    @work
    async def _open_store(self) -> None:
        """Show the main screen first, so that input is accepted while the store opens."""
        while True:
            screen = MainScreen(self.session, self.history)
            await self.push_screen(screen)
            try:
                screen.start(await self.session.lookup.call(jobs.count_triples))
            except LocalQAError as error:
                error_message = str(error)
            else:
                return
            await self.session.close()
            while len(self.screen_stack) > 1:
                await self.pop_screen()
            self.session = Session(await self.push_screen_wait(SetupScreen(self.session.store, error_message)))

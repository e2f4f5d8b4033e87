"""The first screen when there is no store: try the demo, or load a dump."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import Screen
from textual.suggester import Suggester
from textual.widgets import Footer, Input, OptionList, ProgressBar, Static

from localqa.errors import LocalQAError
from localqa.formatting import format_duration, format_size
from localqa.progress import Progress
from localqa.tui.widgets.canvas import to_content
from localqa.tui.worker import jobs
from localqa.tui.worker.process import Worker

CHOICES = (
    "Try the demo graph: films, people and places, ready in seconds",
    "Load a dump: RDF or Wikidata JSON, a file or a directory",
)


class PathSuggester(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        directory, prefix = os.path.split(os.path.expanduser(value))
        try:
            names = [name for name in os.listdir(directory or ".") if prefix and name.startswith(prefix)]
        except OSError, ValueError:
            return None
        return value + min(names)[len(prefix) :] if names else None


class SetupScreen(Screen[Path]):
    """Dismissed with the path of the store that it built."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "Stop or go back")]

    def __init__(self, store: Path, error_message: str) -> None:
        super().__init__()
        self._error_message = error_message
        self._loader = Worker(store)
        self._loader.on_progress = self._show_progress
        self._choices = OptionList(*CHOICES)
        self._dump = Input(
            placeholder="Path; → completes it", suggester=PathSuggester(use_cache=False, case_sensitive=True)
        )
        self._bar = ProgressBar(show_percentage=False, show_eta=False)
        self._status = Static()

    def compose(self) -> ComposeResult:
        frame = Vertical(
            Static(to_content(self._error_message)),
            self._choices,
            self._dump,
            self._status,
            self._bar,
            classes="dialog",
        )
        frame.border_title = "Welcome to localqa"
        self._dump.border_title = "Dump"
        yield from (frame, Footer(compact=True))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.set_class(event.option_index == 1, "-dump")
        if event.option_index == 1:
            self._dump.focus()
        else:
            self._load(partial(self._loader.call, jobs.load_demo))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if dump := event.value.strip():
            self._load(partial(self._loader.call, jobs.load, Path(os.path.expanduser(dump)).absolute()))

    def action_back(self) -> None:
        if self.has_class("-loading"):
            self.workers.cancel_node(self)
            self._finish_loading("Stopped. Loading the same dump again resumes it.", "bold")
        else:
            self.remove_class("-dump")
            self._choices.focus()

    async def on_unmount(self) -> None:
        await self._loader.close()

    @work
    async def _load(self, job: Callable[[], Awaitable[Path]]) -> None:
        self._set_loading(True)
        self._status.update("Starting…")
        self._bar.update(total=None)
        try:
            self.dismiss(await job())
        except LocalQAError as error:
            self._finish_loading(f"{error.title}: {error}", "$text-error")

    def _finish_loading(self, message: str, style: str) -> None:
        self._set_loading(False)
        self._status.update(to_content(message, style))
        (self._dump if self.has_class("-dump") else self._choices).focus()

    def _set_loading(self, loading: bool) -> None:
        self.set_class(loading, "-loading")
        self._choices.disabled = self._dump.disabled = loading

    def _show_progress(self, progress: Progress) -> None:
        self._status.update(to_content(_format_progress(progress)))
        self._bar.update(total=progress.total, progress=progress.done)


def _format_progress(progress: Progress) -> str:
    if not (progress.done and progress.unit):
        return f"{progress.stage}…"
    done = format_size(progress.done) if progress.unit == "bytes" else f"{progress.done:,} {progress.unit}"
    remaining = f", {format_duration(progress.seconds_left)} left" if progress.seconds_left else ""
    return f"{progress.stage}: {done}{remaining}"

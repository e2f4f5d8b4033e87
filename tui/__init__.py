"""The terminal interface."""

from pathlib import Path

lazy from platformdirs import user_state_path

lazy from localqa.store.layout import get_store_path
lazy from localqa.tui.app import LocalQAApp


def run(store: Path | None = None) -> None:
    """Open a store, by default the user's, and return when the user quits."""
    LocalQAApp(get_store_path(store).absolute(), user_state_path("localqa")).run()

"""Options and JSON output that the commands share."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

lazy from localqa.store.layout import get_default_store

MAX_COUNT = 1_000_000_000


def _resolve_store(context: click.Context, _: click.Parameter, store: Path | None) -> Path | None:
    """`--store` can be given before or after the command's name."""
    while store is None and context.parent:
        context = context.parent
        store = context.params.get("store")
    return store and Path(os.path.expanduser(store))


def _resolve_store_or_default(context: click.Context, parameter: click.Parameter, store: Path | None) -> Path:
    return _resolve_store(context, parameter, store) or get_default_store()


def _make_store_option[Command: Callable[..., Any]](
    callback: Callable[..., Path | None],
) -> Callable[[Command], Command]:
    return click.option(
        "--store",
        type=click.Path(path_type=Path),
        metavar="DIR",
        callback=callback,
        help="The store's directory. Default: $LOCALQA_STORE, else your data directory.",
    )


store_option = _make_store_option(_resolve_store_or_default)  # passes `store: Path`
optional_store_option = _make_store_option(_resolve_store)  # passes `store: Path | None`
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def format_json_line(data: Any) -> str:
    """Serialize `data` on one line, in ASCII, so that terminals and line splitters ignore the text of a dump."""
    return json.dumps(data)


def print_json(data: Any) -> None:
    click.echo(format_json_line(data))


def make_limit_option[Command: Callable[..., Any]](default: int | None, help_text: str) -> Callable[[Command], Command]:
    """Passes `limit`, at least 1."""
    count_range = click.IntRange(1, MAX_COUNT)
    return click.option("--limit", type=count_range, default=default, show_default=True, metavar="N", help=help_text)

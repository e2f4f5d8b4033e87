"""`localqa demo`, `tui` and `completion`."""

import os
import sys
from pathlib import Path
from typing import Any

import click
lazy from click.shell_completion import get_completion_class

from localqa.cli.ask import answer_limit_option, answer_question, explain_option, reading_option
from localqa.cli.options import json_option, optional_store_option
from localqa.cli.output import OutputOptions
from localqa.errors import InputError
lazy from localqa.cli.demo_store import ensure_demo_store
lazy from localqa.store.layout import get_store_path
lazy from localqa.store.leases import pin_current_generation
lazy from localqa.tui import run

DEMO_QUESTION = "Where was the director of Titanic born?"


@click.command()
@click.argument("words", nargs=-1, metavar="[QUESTION]")
@explain_option
@reading_option
@answer_limit_option
@json_option
@optional_store_option
def demo(words: tuple[str, ...], reading: str | None, store: Path | None, **output: Any) -> None:
    """Try localqa on the small graph that comes with it.

    Builds the demo store if needed, never over a store of yours. Then answers QUESTION, or opens the terminal
    interface; without a terminal it answers a question of its own.

    \b
    Example:
      localqa demo "Where was the director of Titanic born?"
    """
    store_directory, output_options = ensure_demo_store(store), OutputOptions(**output)
    if not (words or reading) and output_options == OutputOptions() and _has_terminal():
        run(store_directory)
        return
    if not (words or output_options.as_json):
        click.secho(f"> {DEMO_QUESTION}", fg="green")
    answer_question(store_directory, " ".join(words) if words else DEMO_QUESTION, output_options, reading)


@click.command()
@optional_store_option
def tui(store: Path | None) -> None:
    """Open the terminal interface, as `localqa` alone does.

    \b
    Example:
      localqa tui --store kb
    """
    if not _has_terminal():
        pin_current_generation(get_store_path(store))
        raise InputError("The terminal interface needs a terminal. In a script or a pipe, use `localqa ask`.")
    run(store)


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False), required=False)
@click.pass_context
def completion(context: click.Context, shell: str | None) -> None:
    """Print the completion script for your shell.

    \b
    Examples:
      eval "$(localqa completion bash)"
      localqa completion fish > ~/.config/fish/completions/localqa.fish
    """
    script = get_completion_class(shell or Path(os.environ.get("SHELL", "")).name)
    if script is None:
        raise click.UsageError("Name a shell: bash, zsh or fish.")
    click.echo(script(context.find_root().command, {}, "localqa", "_LOCALQA_COMPLETE").source())

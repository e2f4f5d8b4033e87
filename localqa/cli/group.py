"""The commands. Each one's module is imported on use, and imports the engine only when it runs."""

import sys
from importlib import import_module
from pathlib import Path

import click

from localqa.cli import process
from localqa.cli.interrupts import start_interrupt_watchdog
from localqa.cli.options import optional_store_option
from localqa.errors import LocalQAError
lazy from localqa.cli.start import tui

# Each command and the module that holds it. Help lists them in this order.
COMMANDS = {
    "demo": "start",
    "load": "store_commands",
    "remove": "store_commands",
    "ask": "ask",
    "tui": "start",
    "facts": "browse",
    "paths": "browse",
    "sparql": "sparql",
    "info": "store_commands",
    "export": "store_commands",
    "reindex": "store_commands",
    "eval": "evaluate",
    "templates": "learning",
    "teach": "learning",
    "train": "learning",
    "annotate": "corpus",
    "extract": "corpus",
    "completion": "start",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(import_module(f"localqa.cli.{COMMANDS[cmd_name]}")).values()
        return next(item for item in members if isinstance(item, click.Command) and item.name == cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        # Click would turn both of these into exit code 1, which here means "no answer".
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            process.exit_interrupted()
        except BrokenPipeError:
            process.exit_on_closed_pipe()


@click.group(cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@optional_store_option
@click.version_option(package_name="localqa")
@click.pass_context
def cli(context: click.Context, store: Path | None) -> None:
    """Answer English questions from RDF dumps, offline, with the facts that justify each answer.

    With no command, opens the terminal interface.

    \b
    Examples:
      localqa demo
      localqa load dump.nt.gz --store kb
      localqa ask "Where was the director of Titanic born?" --store kb
    """
    if context.invoked_subcommand is None:
        context.invoke(tui, store=store)


def run() -> None:
    """Run one command. Exit codes: 0 done, 1 no answer, 2 error, 130 interrupted, 141 closed pipe."""
    sys.excepthook = process.handle_uncaught_exception
    process.prepare_streams()
    process.configure_garbage_collector()
    process.limit_blas_threads()
    start_interrupt_watchdog()
    try:
        sys.exit(cli.main(prog_name="localqa", standalone_mode=False))
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "localqa"
        process.exit_with_error(f"{error.format_message()} See `{command} --help`.")
    except click.ClickException as error:
        process.exit_with_error(error.format_message())
    except click.Abort:
        process.exit_interrupted()
    except LocalQAError as error:
        process.exit_with_error(str(error), error.title)
    except OSError as error:
        process.exit_with_error(
            f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        )

"""`localqa facts` and `localqa paths`: browse the graph by name."""

from pathlib import Path

import click

import localqa
from localqa.answers.serialization import to_json_data
from localqa.answers.text import clean
from localqa.cli import process
from localqa.cli.options import MAX_COUNT, json_option, make_limit_option, print_json, store_option
from localqa.cli.report import format_heading, format_styled_path
from localqa.result import Facts


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="NAME")
@click.option("--offset", type=click.IntRange(0, MAX_COUNT), default=0, metavar="N", help="Skip the first N facts.")
@make_limit_option(100, "List at most N facts.")
@json_option
@store_option
def facts(words: tuple[str, ...], offset: int, limit: int, as_json: bool, store: Path) -> None:
    """List the facts about a name or IRI.

    They come in both directions, with their qualifiers.

    \b
    Example:
      localqa facts "Marie Curie"
    """
    with localqa.open(store) as kb:
        page = kb.facts(" ".join(words), offset=offset, limit=limit)
    if as_json:
        print_json(to_json_data(page))
    else:
        _print_facts(page)


def _print_facts(page: Facts) -> None:
    click.echo(f"{format_heading(page.item)}  <{clean(page.item.value)}>")
    for step in page.facts:
        click.echo(f"  {format_styled_path((step,))}")
    end = page.offset + len(page.facts)
    if not page.facts:
        click.echo(f"No facts here; the graph has {page.total:,} about it.", err=True)
    elif end < page.total:
        click.echo(f"Facts {page.offset + 1:,} to {end:,} of {page.total:,}. For more, add --offset {end}.", err=True)


@click.command()
@click.argument("start", metavar="A")
@click.argument("end", metavar="B")
@make_limit_option(10, "List at most N paths.")
@json_option
@store_option
def paths(start: str, end: str, limit: int, as_json: bool, store: Path) -> None:
    """Show how two entities are connected.

    A and B are names or IRIs. The most informative paths come first. Exits with 1 if no path is found.

    \b
    Example:
      localqa paths Titanic Canada
    """
    with localqa.open(store) as kb:
        connecting_paths = kb.paths(start, end, limit=limit)
    if as_json:
        print_json({"from": start, "to": end, "paths": to_json_data(connecting_paths)})
    else:
        click.echo(
            "\n".join(map(format_styled_path, connecting_paths)) or clean(f"No short path connects {start} and {end}.")
        )
    if not connecting_paths:
        raise click.exceptions.Exit(process.NO_ANSWER)

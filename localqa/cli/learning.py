"""`localqa templates`, `teach` and `train`: list and extend a store's question patterns."""

from pathlib import Path

import click

import localqa
from localqa.answers.serialization import to_json_data
from localqa.answers.text import clean
from localqa.cli.asking import print_skipped_rows, resolve_reading
from localqa.cli.options import json_option, make_limit_option, print_json, store_option
from localqa.cli.output import print_message
from localqa.cli.table import print_table
from localqa.formatting import format_count


@click.command()
@click.argument("words", nargs=-1, metavar="[SEARCH]")
@make_limit_option(50, "List at most N templates.")
@json_option
@store_option
def templates(words: tuple[str, ...], limit: int, as_json: bool, store: Path) -> None:
    """List or search the learned wordings and their relation paths.

    \b
    Example:
      localqa templates born
    """
    with localqa.open(store) as kb:
        matches = kb.templates(" ".join(words), limit=limit)
    if as_json:
        print_json(to_json_data(matches))
    elif matches:
        rows = ([item.wording, item.path, item.probability, item.count, item.origin] for item in matches)
        print_table(["wording", "path", "probability", "count", "origin"], rows)
    else:
        click.echo("No template matches.", err=True)


@click.group(no_args_is_help=False)
@store_option
def teach(store: Path) -> None:
    """Add one alias, template or correction to a store, at once.

    What you teach is plain text in the store's `taught` directory, and survives a reload.

    \b
    Examples:
      localqa teach alias "Madame Curie" "Marie Curie"
      localqa teach template 'who helmed $x' director
      localqa teach correction "Who made Titanic?" 1
    """


@teach.command()
@click.argument("alias")
@click.argument("name")
@json_option
@store_option
def alias(alias: str, name: str, as_json: bool, store: Path) -> None:
    """Make ALIAS another name for NAME, which is a name or an IRI.

    \b
    Example:
      localqa teach alias "Madame Curie" "Marie Curie"
    """
    with localqa.open(store) as kb:
        kb.teach_alias(alias, name)
    _print_confirmation(f'"{alias}" now names {name}.', as_json, kind="alias", alias=alias, name=name)


@teach.command()
@click.argument("wording")
@click.argument("path", nargs=-1, required=True, metavar="RELATION...")
@json_option
@store_option
def template(wording: str, path: tuple[str, ...], as_json: bool, store: Path) -> None:
    """Make WORDING ask for a path of relations from the entity named at $x.

    Each RELATION is a name or an IRI; ^ before it walks it backward. Single quotes keep $x from the shell.

    \b
    Example:
      localqa teach template 'what did $x helm' ^director
    """
    with localqa.open(store) as kb:
        kb.teach_template(wording, path)
    _print_confirmation(
        f'"{wording}" now asks for {" / ".join(path)}.', as_json, kind="template", wording=wording, path=path
    )


@teach.command()
@click.argument("question")
@click.argument("choice", metavar="N")
@json_option
@store_option
def correction(question: str, choice: str, as_json: bool, store: Path) -> None:
    """Always answer QUESTION with alternative N of those that `localqa ask` lists for it.

    \b
    Example:
      localqa teach correction "Who made Titanic?" 1
    """
    with localqa.open(store) as kb:
        reading = resolve_reading(kb, question, choice)
        kb.teach_correction(question, reading)
        interpretation = kb.ask(question).interpretation
    _print_confirmation(
        f'"{question}" is now read as: {interpretation}', as_json, kind="correction", question=question, reading=reading
    )


def _print_confirmation(message: str, as_json: bool, **override: object) -> None:
    if as_json:
        print_json(override)
    else:
        click.echo(clean(message))


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@json_option
@store_option
def train(file: str, as_json: bool, store: Path) -> None:
    """Adapt a store to your own questions and answers.

    FILE is JSON Lines or CSV. Answers are labels, values or IRIs. Reports F1 before and after on a held-out part.

    \b
    Example:
      localqa train pairs.csv --store kb
    """
    with localqa.open(store) as kb:
        report = kb.train(file, progress=print_message)
    print_skipped_rows(*report.skipped)
    if as_json:
        print_json(to_json_data(report))
        return
    click.echo(f"Trained on {format_count(report.pairs, 'pair')}.")
    if report.held_out:
        scores = f"{report.before:.3f} before, {report.after:.3f} after"
        click.echo(f"F1 on {format_count(report.held_out, 'held-out question')}: {scores}.")
    else:
        click.echo("They are too few to hold some out, so F1 was not measured.")

"""`annotate` and `extract`: from a file of questions and answers to a hybrid corpus, and to new facts."""

from collections.abc import Iterator
from pathlib import Path

import click

import localqa
from localqa.answers.serialization import to_json_data
from localqa.answers.text import clean, format_path
from localqa.cli.asking import print_skipped_rows
from localqa.cli.options import format_json_line, json_option, print_json, store_option
from localqa.cli.table import print_table
from localqa.errors import InputError
lazy from localqa.corpus.results import Annotation

MAX_PATH_COUNT = 3
_OUTPUT_PATH = click.Path(dir_okay=False, path_type=Path)
_force_option = click.option("--force", is_flag=True, help="Overwrite the output file if it exists.")


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option(
    "--output", "-o", type=_OUTPUT_PATH, help="Write the corpus here as JSON Lines, and print only the counts."
)
@_force_option
@json_option
@store_option
def annotate(file: str, output: Path | None, force: bool, as_json: bool, store: Path) -> None:
    """Align questions and answers with paths and sentences.

    FILE is JSON Lines or CSV. Answers are labels, values, IRIs or whole sentences. Ends with a table of counts.

    \b
    Example:
      localqa annotate pairs.jsonl --output corpus.jsonl
    """
    _check_output(output, force)
    with localqa.open(store) as kb:
        corpus = kb.annotate(file)
    print_skipped_rows(*corpus.skipped)
    annotations_to_print = () if output else corpus.annotations
    if output:
        output.write_text(
            "".join(format_json_line(to_json_data(annotation)) + "\n" for annotation in corpus.annotations),
            encoding="utf-8",
        )
    if as_json:
        print_json({"counts": corpus.counts(), "annotations": to_json_data(annotations_to_print)})
        return
    for line in (line for annotation in annotations_to_print for line in _format_annotation(annotation)):
        click.echo(clean(line))
    print_table(["kind of question", "questions"], corpus.counts().items())


def _format_annotation(annotation: Annotation) -> Iterator[str]:
    yield annotation.question
    for title, terms in (("entities", annotation.entities), ("answers", annotation.answers)):
        yield f"  {title + ':':11}{', '.join(term.label for term in terms) or '-'}"
    yield from (f"  {path.grade + ':':11}{format_path(path.steps)}" for path in annotation.paths[:MAX_PATH_COUNT])
    if passage := annotation.passage:
        yield f"  {'passage:':11}“{passage.text}” — {passage.source_label or passage.source}"
    yield ""


@click.command()
@click.option("--domain", required=True, type=click.Path(allow_dash=True), help="Questions and answers of the domain.")
@click.option("--output", "-o", type=_OUTPUT_PATH, help="Write the Turtle here instead of printing it.")
@_force_option
@json_option
@store_option
def extract(domain: str, output: Path | None, force: bool, as_json: bool, store: Path) -> None:
    """Extract a domain's facts from the store's text.

    They come as Turtle to review and load; the store is not changed. Once loaded, they show as extracted in every path.

    \b
    Example:
      localqa extract --domain pairs.jsonl --output facts.ttl
      localqa load --add facts.ttl
    """
    _check_output(output, force)
    with localqa.open(store) as kb:
        extraction = kb.extract(domain)
    print_skipped_rows(*extraction.skipped)
    if output:
        output.write_text(extraction.to_turtle(), encoding="utf-8")
    if as_json:
        print_json(to_json_data(extraction))
    elif not output:
        click.echo(extraction.to_turtle(), nl=False)
    counts = len(extraction.facts), extraction.seeds, extraction.patterns
    click.echo("New facts: {:,}. Seed sentences: {:,}. Patterns: {:,}.".format(*counts), err=True)


def _check_output(output: Path | None, force: bool) -> None:
    """Validate `output` before the long-running step."""
    if output and output.exists() and not force:
        raise InputError(f"{output} exists. Name another file, or pass --force.")
    if output and not output.absolute().parent.is_dir():
        raise InputError(f"Can't write {output}: its directory does not exist.")

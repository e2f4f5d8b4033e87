"""`localqa ask`: answer one question, or a file of questions."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

import localqa
from localqa.answers.text import clean
from localqa.cli import process
from localqa.cli.asking import ask_or_error, resolve_reading
from localqa.cli.jobs import jobs_option, map_in_order
from localqa.cli.options import MAX_COUNT, json_option, make_limit_option, store_option
from localqa.cli.output import TABLE_FORMATS, OutputOptions, format_reply, print_message, print_reply
from localqa.errors import InputError, LocalQAError
from localqa.result import DEFAULT_LIMIT, Result
lazy from localqa.export import get_export_format, write_export
lazy from localqa.knowledge_base import KnowledgeBase
lazy from localqa.question_files import Entry, read_questions

explain_option = click.option(
    "--explain", is_flag=True, help="Also show the links, template, sub-questions and SPARQL."
)
reading_option = click.option("--reading", metavar="N", help="Answer with alternative N of the reply's list.")
answer_limit_option = make_limit_option(
    None, f"Give at most N answers or rows. Default: {DEFAULT_LIMIT:,}; text shows a few."
)


def _validate_export_path(_: click.Context, __: click.Parameter, file: Path | None) -> Path | None:
    if file:
        get_export_format(file)
    return file


@click.command()
@click.argument("words", nargs=-1, metavar="[QUESTION]")
@click.option(
    "--batch",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="Answer each line of FILE (text, JSON Lines or CSV; gzip or not; - for standard input).",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", *TABLE_FORMATS], case_sensitive=False),
    help="Default: text. The last four print the table alone.",
)
@click.option(
    "--row",
    "row_numbers",
    type=click.IntRange(1, MAX_COUNT),
    multiple=True,
    metavar="N",
    help="Show the evidence for each cell of row N. Can be repeated.",
)
@explain_option
@reading_option
@click.option(
    "--export",
    callback=_validate_export_path,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also save the answers (.csv, .tsv, .parquet, .json) or their evidence (.ttl, .md, .svg).",
)
@answer_limit_option
@jobs_option
@json_option
@store_option
def ask(
    words: tuple[str, ...],
    batch: str | None,
    reading: str | None,
    export: Path | None,
    jobs: int,
    store: Path,
    **output_options: Any,
) -> None:
    """Answer a question, with the facts behind each answer.

    Exits with 0 for an answer, 1 for none and 2 for an error. A batch exits with 0 when every line got a reply.

    \b
    Examples:
      localqa ask "Where was the director of Titanic born?" --explain
      localqa ask "How many films did each director direct?" --format csv
      localqa ask --batch questions.txt --json --jobs 2
    """
    options = _make_output_options(**output_options)
    if batch is None:
        answer_question(store, " ".join(words), options, reading, export)
    elif words or reading or export or options.row_numbers or options.table_format:
        raise click.UsageError("--batch takes no QUESTION, --reading, --export or --row, and prints text or JSON.")
    else:
        _answer_file(store, batch, options, jobs)


def answer_question(
    store: Path, question: str, options: OutputOptions, reading: str | None = None, export: Path | None = None
) -> None:
    try:
        result = _ask_store(store, question, options.limit or DEFAULT_LIMIT, reading)
        if export:
            _save_export(result, export)
    except LocalQAError as error:
        if options.as_json:
            print_reply(Result(question, "error", str(error)), options)
        raise
    print_reply(result, options)
    if result.status != "answered":
        raise click.exceptions.Exit(process.NO_ANSWER if result.status == "no_answer" else process.ERROR)


def _make_output_options(
    output_format: str | None, as_json: bool, explain: bool, limit: int | None, row_numbers: tuple[int, ...]
) -> OutputOptions:
    if as_json and output_format not in (None, "json"):
        raise click.UsageError(f"Give either --json or --format {output_format}.")
    as_json = as_json or output_format == "json"
    table_format = output_format if output_format in TABLE_FORMATS else None
    if (table_format and explain) or (row_numbers and (table_format or as_json)):
        raise click.UsageError(f"{'--row' if row_numbers else '--explain'} needs --format text.")
    if table_format == "parquet" and sys.stdout.isatty():
        raise click.UsageError("Parquet is binary: redirect the output to a file, or use --export FILE.parquet.")
    return OutputOptions(as_json, explain, limit, table_format, row_numbers)


def _ask_store(store: Path, question: str, limit: int, reading: str | None) -> Result:
    if not question.strip():
        raise InputError("The question is empty. Give one in quotes, or a file of them with --batch.")
    with localqa.open(store) as kb:
        return kb.ask(question, limit=limit, reading=reading and resolve_reading(kb, question, reading))


def _save_export(result: Result, file: Path) -> None:
    if result.answers:
        write_export(result, file)
        print_message(f"Saved {file}")
    else:
        print_message(f"There is no answer to save, so {file} was not written.")


def _answer_file(store: Path, file: str, options: OutputOptions, jobs: int) -> None:
    reply = None
    for reply in map_in_order(store, partial(_answer_entry, options), read_questions(file), jobs):
        click.echo(reply)
    if reply is None:
        print_message(f"There are no questions in {'standard input' if file == '-' else file}.")


def _answer_entry(options: OutputOptions, kb: KnowledgeBase, entry: Entry) -> str:
    if entry.error:
        result = Result("", "error", entry.format_error())
    else:
        result = ask_or_error(kb, entry.row["question"], options.limit or DEFAULT_LIMIT)
    reply = format_reply(result, options, **({"id": entry.row["id"]} if "id" in entry.row else {}))
    return reply if options.as_json else f"{click.style(f'> {clean(result.question)}', fg='green')}\n{reply}\n"

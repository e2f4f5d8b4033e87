"""Print a reply in the format that the options select."""

import sys
from dataclasses import dataclass
from typing import Any

import click

from localqa.answers.text import clean
from localqa.cli.options import format_json_line
from localqa.cli.report import ReportOptions, format_context, format_report, format_truncation
from localqa.errors import InputError
from localqa.formatting import format_count
from localqa.result import Result, Table
lazy from localqa.export.markdown import format_markdown_table
lazy from localqa.export.tables import format_delimited_table, serialize_parquet

TABLE_FORMATS = ("csv", "tsv", "markdown", "parquet")


@dataclass(frozen=True, slots=True)
class OutputOptions:
    """Without `limit`, text shows the first few rows and paths. `table_format` is one of `TABLE_FORMATS`."""

    as_json: bool = False
    explain: bool = False
    limit: int | None = None
    table_format: str | None = None
    row_numbers: tuple[int, ...] = ()


def format_reply(result: Result, options: OutputOptions, **extra_fields: Any) -> str:
    """Format `result` as text, or as JSON after `extra_fields`."""
    if options.as_json:
        return format_json_line(extra_fields | result.to_dict())
    limits = {"max_row_count": options.limit, "max_path_count": options.limit} if options.limit else {}
    return format_report(result, ReportOptions(**limits, explain=options.explain, row_numbers=options.row_numbers))


def print_reply(result: Result, options: OutputOptions) -> None:
    """With a `table_format`, only the table goes to standard output, and the rest to standard error."""
    if result.table and (last_row_number := max(options.row_numbers, default=0)) > len(result.table.rows):
        raise InputError(
            f"There is no row {last_row_number}: the reply has {format_count(len(result.table.rows), 'row')}."
        )
    if not (options.table_format and result.table):
        click.echo(format_reply(result, options), err=bool(options.table_format))
        return
    sys.stdout.buffer.write(_serialize_table(result.table, options.table_format))
    sys.stdout.buffer.flush()
    for line in (*format_truncation(result), *format_context(result)):
        click.echo(line, err=True)


def print_message(message: str) -> None:
    click.echo(clean(message), err=True)


def _serialize_table(table: Table, table_format: str) -> bytes:
    if table_format == "parquet":
        return serialize_parquet(table)
    if table_format == "markdown":
        return f"{format_markdown_table(table)}\n".encode()
    return format_delimited_table(table, "\t" if table_format == "tsv" else ",").encode()

"""`localqa sparql`: run a read-only query."""

import sys
from pathlib import Path

import click

from localqa.answers.text import clean
from localqa.cli.options import json_option, make_limit_option, print_json, store_option
from localqa.cli.table import print_table
from localqa.execute.limits import DEFAULT_ROW_LIMIT, DEFAULT_TIMEOUT, MAX_QUERY_LENGTH
from localqa.execute.prefixes import compact_iri
from localqa.result import Term
lazy from localqa.execute.query_result import QueryResult
lazy from localqa.execute.user_query import run_user_query
lazy from localqa.store.leases import pin_current_generation


@click.command()
@click.argument("query", required=False)
@click.option("--file", "-f", type=click.Path(allow_dash=True), metavar="FILE", help="Read the query from FILE.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    show_default=True,
    help="json is the W3C results format.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Stop the query after this long.",
)
@make_limit_option(DEFAULT_ROW_LIMIT, "Give at most N rows.")
@store_option
def sparql(
    query: str | None,
    file: str | None,
    output_format: str,
    as_csv: bool,
    as_json: bool,
    timeout: float,
    limit: int,
    store: Path,
) -> None:
    """Run a read-only SPARQL query; - reads it from standard input.

    The usual prefixes (rdfs, wd, wdt, p, ps, pq, dbr, dbo, ...) need no declaration. SERVICE, FROM, GRAPH and
    updates are refused.

    \b
    Example:
      localqa sparql "SELECT ?film { ?film wdt:P57 wd:Q42574 }" --csv
    """
    if as_csv and as_json:
        raise click.UsageError("Give either --csv or --json.")
    result = run_user_query(pin_current_generation(store), _read_query(query, file), timeout, limit=limit)
    if as_json or output_format == "json":
        print_json(result.to_dict())
    elif as_csv or output_format == "csv":
        sys.stdout.write(result.to_csv())
        sys.stdout.flush()
    else:
        _print_rows(result)
    for note in result.notes:
        click.echo(f"Note: {clean(note)}", err=True)


def _read_query(query: str | None, file: str | None) -> str:
    if (query is None) == (file is None):
        raise click.UsageError("Give either QUERY or --file.")
    if query is not None and query != "-":
        return query
    with click.open_file(file or "-", encoding="utf-8-sig", errors="surrogateescape") as stream:
        return str(stream.read(MAX_QUERY_LENGTH + 1))


def _print_rows(result: QueryResult) -> None:
    header, rows = result.get_table()
    print_table(header, ([term and _format_term(term) for term in row] for row in rows))


def _format_term(term: Term) -> str:
    if term.kind == "iri":
        return compact_iri(term.value)
    return f"{term.value}@{term.language}" if term.language else term.value

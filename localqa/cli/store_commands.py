"""`load`, `remove`, `info`, `export` and `reindex`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

import localqa
from localqa.cli.options import json_option, print_json, store_option
lazy from localqa.cli import load_progress, store_views


def _parse_context_option(value: str) -> tuple[str, str]:
    """Both URL and FILE may contain `=`. Split at the first one that a file follows, else at the last."""
    splits = [(value[:index], value[index + 1 :]) for index in range(1, len(value) - 1) if value[index] == "="]
    if not splits:
        raise click.BadParameter(f"expected URL=FILE, not {value!r}.")
    return next((split for split in splits if os.path.isfile(os.path.expanduser(split[1]))), splits[-1])


@click.command()
@click.argument("dumps", nargs=-1, required=True, metavar="DUMP...", type=click.Path(readable=False, allow_dash=True))
@store_option
@click.option(
    "--keep",
    type=click.Choice(["needed", "all"], case_sensitive=False),
    help="Keep what questions need (the default), or every triple.",
)
@click.option("--add", is_flag=True, help="Extend the store.")
@click.option("--update", is_flag=True, help="Replace the triples of the previously loaded versions of these files.")
@click.option("--replace", is_flag=True, help="Rebuild the store, even if it has other sources.")
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="CLASS",
    help="Keep only members of this class and its subclasses. Repeatable.",
)
@click.option(
    "--predicate",
    "predicates",
    multiple=True,
    metavar="PREDICATE",
    help="Keep only facts with this predicate, and names and types. Repeatable.",
)
@click.option(
    "--exclude-predicate",
    "excluded",
    multiple=True,
    metavar="PREDICATE",
    help="Leave out facts with this predicate. Repeatable.",
)
@click.option(
    "--subset",
    "subset_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A TOML file with the lists classes, predicates and exclude_predicates.",
)
@click.option(
    "--context",
    "contexts",
    multiple=True,
    callback=lambda _context, _option, values: dict(map(_parse_context_option, values)),
    metavar="URL=FILE",
    help="Read the JSON-LD context URL from FILE. Repeatable.",
)
@click.option("--memory", metavar="SIZE", help="The memory to plan for, such as 2GB. Default: 3GB.")
@click.option("--jobs", "-j", type=int, metavar="N", help="The number of parallel jobs. Default: one for each core.")
@click.option("--dry-run", is_flag=True, help="Estimate time and disk from a sample, and change nothing.")
@json_option
def load(
    dumps: tuple[str, ...],
    store: Path,
    classes: tuple[str, ...],
    predicates: tuple[str, ...],
    excluded: tuple[str, ...],
    subset_file: Path | None,
    dry_run: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Build a store from dumps.

    A DUMP is a file, a directory, or - for standard input: N-Triples, N-Quads, Turtle, TriG, RDF/XML, JSON-LD or
    Wikidata's JSON, plain or compressed with gzip, bzip2, xz or zstd, or a zip or tar archive of these. The same
    command resumes an interrupted load.

    \b
    Examples:
      localqa load latest-truthy.nt.bz2 --store kb
      localqa load my-notes.ttl --add --store kb
      localqa load my-notes.ttl --update --store kb
      localqa load latest-all.json.gz --class Q11424 --store films
    """
    subset = localqa.Subset(classes, predicates, excluded)
    if subset_file:
        subset |= localqa.Subset.from_file(subset_file)
    if dry_run:
        estimate = localqa.load(dumps, store, dry_run=True, **options)
        if as_json:
            print_json(estimate.to_dict())
        else:
            store_views.show_estimate(estimate, has_subset=bool(subset))
        return
    with load_progress.display_progress() as progress:
        report = localqa.load(dumps, store, dry_run=False, subset=subset, progress=progress, **options)
    if as_json:
        print_json(report.to_dict())
    else:
        store_views.show_report(report)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False))
@store_option
@json_option
def remove(files: tuple[str, ...], store: Path, as_json: bool) -> None:
    """Remove a source's triples from the store, except those that another source also has.

    FILE is the path that was loaded, a directory of such files, or a source's name in `localqa info`. It need not
    exist any more, and is never deleted.

    \b
    Example:
      localqa remove my-notes.ttl --store kb
    """
    with load_progress.display_progress() as progress:
        report = localqa.remove(files, store, progress=progress)
    if as_json:
        print_json(report.to_dict())
    else:
        store_views.show_removal(report)


@click.command()
@store_option
@click.option("--verify", is_flag=True, help="Also read every file of the store and compare its checksum.")
@json_option
def info(store: Path, verify: bool, as_json: bool) -> None:
    """Show a store's sources, its counts and what was left out.

    \b
    Examples:
      localqa info --store kb
      localqa info --verify --store kb
    """
    description = store_views.describe_store(store, verify)
    if as_json:
        print_json(description)
    else:
        store_views.show_description(description)


@click.command()
@click.argument("file", required=False, type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--output", "-o", type=click.Path(readable=False, allow_dash=True), metavar="FILE", help="The same as FILE."
)
@click.option("--force", is_flag=True, help="Overwrite FILE if it exists.")
@store_option
def export(file: str | None, output: str | None, force: bool, store: Path) -> None:
    """Write the loaded graph as N-Triples.

    It goes to standard output, or to FILE, which is compressed if it ends in .gz, .bz2, .xz or .zst.

    \b
    Examples:
      localqa export --store kb > graph.nt
      localqa export graph.nt.gz --store kb
    """
    if file and output:
        raise click.UsageError("Give either FILE or --output.")
    target = file or output or "-"
    localqa.export_graph(sys.stdout.buffer if target == "-" else target, store, overwrite=force)


@click.command()
@store_option
@json_option
def reindex(store: Path, as_json: bool) -> None:
    """Rebuild the indexes from the store's graph. The dumps are not needed.

    \b
    Example:
      localqa reindex --store kb
    """
    with load_progress.display_progress() as progress:
        manifest = localqa.reindex(store, progress=progress)
    if as_json:
        print_json(manifest.to_dict())
    else:
        click.echo(f"Rebuilt the indexes of {manifest.triples:,} triples.")

"""Print load reports, estimates and store descriptions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from localqa.answers.text import clean
from localqa.errors import StoreError
from localqa.formatting import format_count, format_duration, format_size
from localqa.store.integrity import PARTS, read_file_records, verify_checksums
from localqa.store.layout import get_directory_size
from localqa.store.leases import GenerationLease
from localqa.store.manifest import REJECTS, read_manifest
from localqa.store.taught import OVERRIDES_FILE, get_taught_directory
lazy from localqa.execute.graph import open_graph
lazy from localqa.knowledge_base import KnowledgeBase
lazy from localqa.loaders.estimate import Estimate
lazy from localqa.loaders.report import LoadReport

MAX_LISTED_SOURCES = 40


def show_report(report: LoadReport) -> None:
    if not report.sources and not report.removed_sources:
        _print_line(f"Nothing to do: the store at {report.store} already holds these dumps.")
        return
    added, duration = format_count(report.added, "triple"), format_duration(report.seconds)
    if report.removed_sources:
        _print_line(
            f"Updated {report.store} in {duration}: added {added} and removed {report.removed:,}. "
            f"It now holds {report.triples:,}."
        )
    elif report.added != report.triples:
        _print_line(f"Loaded {added} in {duration} into {report.store}, which now holds {report.triples:,}.")
    else:
        _print_line(f"Loaded {added} in {duration} into {report.store}.")
        _print_dropped(report.manifest.to_dict()["dropped"])
    if report.repaired:
        _print_line(f"Repaired {format_count(report.repaired, 'line')}.")
    if report.invalid_literals:
        literals = format_count(report.invalid_literals, "literal")
        _print_line(f"Kept {literals} with a value that is invalid for its datatype.", err=True)
    if report.rejected:
        _print_line(f"Set aside {format_count(report.rejected, 'bad line')}: see {report.rejects_file}", err=True)
    for file in report.skipped:
        _print_line(f"Skipped {file}: not a dump.", err=True)


def show_removal(report: LoadReport) -> None:
    _print_line(
        f"Removed {format_count(report.removed, 'triple')} in {format_duration(report.seconds)} "
        f"from {report.store}, which now holds {report.triples:,}."
    )
    if not report.removed_sources:
        _print_line("The triples remain, because an identical file was also loaded. `localqa info` lists its path.")


def show_estimate(estimate: Estimate, has_subset: bool) -> None:
    _print_line("An estimate from the start of each dump; nothing was loaded.")
    qualification = " before the subset is cut" if has_subset else ""
    _print_rows(
        [
            ("Triples", f"about {estimate.read:,} read, {estimate.kept:,} kept{qualification}"),
            ("Time", f"about {format_duration(estimate.seconds)}"),
            ("Disk", f"about {format_size(estimate.disk)}, and {format_size(estimate.peak_disk)} while loading"),
            ("Free disk", format_size(estimate.free_disk)),
            ("Memory", f"about {format_size(estimate.memory)}"),
        ]
    )
    if not estimate.fits:
        _print_line("It will not fit on this machine. Consider a subset: see --class and --predicate.")


def describe_store(store: Path, verify: bool) -> dict[str, Any]:
    with GenerationLease(store) as generation:
        manifest = read_manifest(generation)
        return {
            "store": str(store),
            **manifest.to_dict(),
            "bytes": get_directory_size(generation),
            "rejects_file": str(generation / REJECTS) if manifest.rejected else None,
            **({"verified_files": _verify_generation(generation)} if verify else {}),
            "stale_lessons": _list_stale_lessons(store),
        }


def _list_stale_lessons(store: Path) -> list[str]:
    """Only a store with overrides is opened, since that reads its index."""
    if not (get_taught_directory(store) / OVERRIDES_FILE).exists():
        return []
    try:
        with KnowledgeBase(store) as kb:
            return list(kb.list_stale_lessons())
    except StoreError as error:  # the rest of the description helps to diagnose it
        return [f"The lessons could not be checked. {error}"]


def _verify_generation(generation: Path) -> int:
    """Return the number of files that have a checksum. Raise StoreError if the generation can't be used."""
    verify_checksums(generation, *PARTS)
    open_graph(generation)
    return sum(record.checksum is not None for record in read_file_records(generation, *PARTS).values())


def show_description(store: dict[str, Any]) -> None:
    keep_description = "everything" if store["keep"] == "all" else "what questions need"
    libraries = ", ".join(f"{name} {version}" for name, version in store["libraries"].items())
    counts = [(name.capitalize(), f"{count:,}") for name, count in store["index"].items() if isinstance(count, int)]
    _print_rows(
        [
            ("Store", f"{store['store']} ({format_size(store['bytes'])}, format {store['format']})"),
            ("Built", f"{store['created']}, keeping {keep_description}"),
            *([("Libraries", libraries)] if libraries else []),
            ("Vocabularies", ", ".join(store["vocabularies"])),
            *([("Conventions", ", ".join(conventions))] if (conventions := store["index"].get("conventions")) else []),
            ("Triples", f"{store['triples']:,}"),
            *counts,
            *((f"Subset, {name.replace('_', ' ')}", ", ".join(terms)) for name, terms in store["subset"].items()),
            *([("Bad lines", f"{store['rejected']:,}, in {store['rejects_file']}")] if store["rejected"] else []),
        ]
    )
    _print_line("Sources:")
    shown, others = store["sources"][:MAX_LISTED_SOURCES], store["sources"][MAX_LISTED_SOURCES:]
    _print_rows((f"  {source['name']}", _format_source(source)) for source in shown)
    if others:
        _print_line(f"  and {len(others):,} more, which --json lists")
    _print_dropped(store["dropped"])
    if store["stale_lessons"]:
        _print_line("Lessons that are kept but do not apply:")
        for message in store["stale_lessons"]:
            _print_line(f"  {message}")
    if store.get("verified_files"):
        _print_line(f"Verified the checksums of {store['verified_files']:,} files: no damage.")
    elif "verified_files" in store:
        _print_line("This store has no checksums, so it was not verified. `localqa reindex` records them.")


def _format_source(source: dict[str, Any]) -> str:
    tracking = [] if source["tracked"] else ["not tracked"]
    return ", ".join([source["format"], source["date"], f"{source['read']:,} read", *tracking, *source["paths"]])


def _print_dropped(dropped: list[dict[str, Any]]) -> None:
    if dropped:
        _print_line("Left out:")
        _print_rows((f"  {entry['kind']}", f"{entry['triples']:>13,}") for entry in dropped)


def _print_rows(rows: Iterable[tuple[str, str]]) -> None:
    rows = list(rows)
    width = max((len(name) for name, _ in rows), default=0)
    for name, value in rows:
        _print_line(f"{name:{width}}  {value}")


def _print_line(text: str, err: bool = False) -> None:
    click.echo(clean(text), err=err)

"""Carry unit conversions from one generation to the next, without those that came from removed sources."""

from pathlib import Path

from localqa.loaders.limits import Budget
from localqa.loaders.provenance.records import PROVENANCE_FILE, Provenance
from localqa.loaders.provenance.tracking import SelectionInput
from localqa.loaders.select.unit_conversions import write_unit_conversions
from localqa.store.layout import SOURCES_DIRECTORY
from localqa.store.unit_conversions import read_stored_conversions, write_stored_conversions


def update_unit_conversions(
    inputs: list[SelectionInput],
    provenance: Provenance,
    has_removal: bool,
    base: Path | None,
    draft: Path,
    budget: Budget,
) -> None:
    """Write the conversions of `draft`. Its `sources/` gets a copy from the last load with an untracked source."""
    baseline = base / SOURCES_DIRECTORY if base and (base / PROVENANCE_FILE).exists() else base
    has_untracked_input = not all(selection_input.record.is_tracked for selection_input in inputs)
    previous = base
    if base and has_removal and read_stored_conversions(base):
        tracked_files = [record.get_file(draft) for record in provenance.records if record.is_tracked]
        write_unit_conversions(tracked_files, previous := draft, baseline, budget)
    # With `keep="all"` nothing is deferred, so the statements and value nodes are among the accepted triples.
    files = [
        file
        for record, accepted_files, deferred_files in inputs
        for file in (accepted_files if record.keep == "all" else deferred_files)
    ]
    write_unit_conversions(files, draft, previous, budget)
    if source := draft if has_untracked_input else baseline:
        write_stored_conversions(draft / SOURCES_DIRECTORY, read_stored_conversions(source))

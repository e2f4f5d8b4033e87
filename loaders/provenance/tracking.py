"""Save the triples of the sources in one selection, and find those that untracked sources share."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from localqa.execute.graph import open_graph
from localqa.loaders import limits
from localqa.loaders.files import count_rows, save_frame, scan_parquet
from localqa.loaders.provenance.records import SHARED_FILE, Provenance, SourceRecord, scan_stored_triples
from localqa.loaders.provenance.triple_sets import (
    COLUMNS,
    find_equal_triples,
    find_triples_in_graph,
    remove_equal_triples,
)
from localqa.loaders.select.rules import TripleRole

_IS_ACCEPTED = pl.col("role") == TripleRole.ACCEPTED


class SelectionInput(NamedTuple):
    """The staged Parquet files of one record."""

    record: SourceRecord
    accepted_files: list[Path]
    deferred_files: list[Path]

    def scan_rows(self) -> pl.LazyFrame:
        accepted = scan_parquet(self.accepted_files).with_columns(role=pl.lit(int(TripleRole.ACCEPTED), pl.Int8))
        return pl.concat([accepted, scan_parquet(self.deferred_files)]) if self.deferred_files else accepted


def choose_tracked(staged_files: Sequence[tuple[list[Path], list[Path]]]) -> list[bool]:
    """Return which sources to track: the smallest ones, up to `MAX_TRACKED_TRIPLES` in total."""
    row_counts = [sum(map(count_rows, files)) for files in staged_files]
    is_tracked, total_count = [False] * len(row_counts), 0
    for index in sorted(range(len(row_counts)), key=row_counts.__getitem__):
        total_count += row_counts[index]
        is_tracked[index] = total_count <= limits.MAX_TRACKED_TRIPLES
    return is_tracked


def restore_staged_files(record: SourceRecord, generation: Path, directory: Path) -> SelectionInput:
    """Write the staged triples of the tracked `record` to `directory`, to select them again."""
    rows = scan_parquet([record.get_file(generation)]).drop("stored").collect()
    accepted_file, deferred_file = (directory / f"{record.record_id}.{kind}" for kind in ("accepted", "deferred"))
    save_frame(rows.filter(_IS_ACCEPTED).drop("role"), accepted_file)
    save_frame(deferred_rows := rows.filter(~_IS_ACCEPTED), deferred_file)
    return SelectionInput(record, [accepted_file], [deferred_file] if deferred_rows.height else [])


def write_tracked_triples(
    inputs: Sequence[SelectionInput], selected: pl.LazyFrame, has_subset: bool, draft: Path
) -> None:
    """Write the file of each tracked record in `inputs`. `selected` is the result of the selection."""
    tracked_inputs = [selection_input for selection_input in inputs if selection_input.record.is_tracked]
    if not tracked_inputs:
        return
    frames = [selection_input.scan_rows().collect() for selection_input in tracked_inputs]
    is_undecided = pl.lit(has_subset) | ~_IS_ACCEPTED
    undecided_rows = pl.concat(frame.filter(is_undecided).select(COLUMNS) for frame in frames)
    stored_rows = _intersect_exactly(selected, undecided_rows).with_columns(stored=True)
    for selection_input, frame in zip(tracked_inputs, frames, strict=True):
        rows = frame.join(stored_rows, on=COLUMNS, how="left", maintain_order="left")
        rows = rows.with_columns(pl.col("stored").fill_null(~is_undecided))
        rows.write_parquet(selection_input.record.get_file(draft), statistics=False)


def write_shared_triples(
    inputs: Sequence[SelectionInput], selected: pl.LazyFrame, previous: Provenance, base: Path | None, draft: Path
) -> None:
    """Write `SHARED_FILE`. Untracked sources are never removed, so it only grows."""
    old_triples = scan_stored_triples(previous.records, base) if base else scan_parquet([])
    new_triples = scan_stored_triples((selection_input.record for selection_input in inputs), draft)
    shared = [scan_parquet([base / SHARED_FILE] if base and (base / SHARED_FILE).exists() else []).collect()]
    if base and not previous.is_fully_tracked:
        # A triple that is in the graph, but in no tracked record, is from an untracked one.
        shared.append(find_triples_in_graph(remove_equal_triples(new_triples.collect(), old_triples), open_graph(base)))
    if untracked_rows := [source.scan_rows() for source in inputs if not source.record.is_tracked]:
        matches = find_equal_triples(pl.concat(untracked_rows), pl.concat([old_triples, new_triples]).collect())
        shared.append(_intersect_exactly(selected, matches))
    pl.concat(shared).unique().write_parquet(draft / SHARED_FILE, statistics=False)


def _intersect_exactly(selected: pl.LazyFrame, triples: pl.DataFrame) -> pl.DataFrame:
    if triples.is_empty():
        return triples
    return selected.join(triples.lazy(), on=COLUMNS, how="semi").collect(engine="streaming").unique()

"""Build a generation: read the dumps, start a draft, then write the graph and the indexes concurrently."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from localqa.errors import DumpError
from localqa.loaders.draft import Draft, DraftBuilder
from localqa.loaders.export import write_graph_parquet
from localqa.loaders.files import count_rows, read_checkpoint, remove_directory, scan_parquet
from localqa.loaders.graph import GraphWriter
from localqa.loaders.graph_edits import count_triples
from localqa.loaders.index.build import build_indexes, is_index_current
from localqa.loaders.index.conventions.rewriting import can_extend_index
from localqa.loaders.index.removal import TripleRemoval, can_remove_incrementally
from localqa.loaders.limits import Budget
from localqa.loaders.provenance.changes import SourceChanges
from localqa.loaders.provenance.matching import get_dump_paths
from localqa.loaders.provenance.records import Provenance, read_provenance, scan_stored_triples
from localqa.loaders.provenance.triple_sets import COLUMNS
from localqa.loaders.report import LoadReport, merge_dropped
from localqa.loaders.select.subset import Subset
from localqa.loaders.sources import Dump
from localqa.loaders.staging import StagedDump, stage_dump
from localqa.loaders.workspace import Workspace
from localqa.progress import ProgressCallback, Stage
from localqa.store.arrays import INDEX_VERSION
from localqa.store.integrity import find_damaged_files
from localqa.store.layout import STORE_FORMAT, write_json
from localqa.store.manifest import Manifest, Source, get_library_versions, read_manifest, write_manifest


def can_reuse_index(generation: Path) -> bool:
    """Damage must not be copied into a new index, where it would get a valid checksum."""
    return not find_damaged_files(generation, "index") and is_index_current(generation / "index")


@dataclass
class Build:
    """`base` is the generation to start from, if any, and `changes` says which of its sources remain."""

    workspace: Workspace
    dumps: list[Dump]
    base: Path | None
    keep: str
    subset: Subset
    budget: Budget
    progress: ProgressCallback | None
    changes: SourceChanges = field(default_factory=SourceChanges)
    _staged_dumps: dict[Dump, StagedDump] = field(default_factory=dict)

    def read_dumps(self) -> None:
        directory = self.workspace.prepare_step("read", [STORE_FORMAT, self.keep])
        total_bytes = sum(dump.size or 0 for dump in self.dumps) if all(dump.path for dump in self.dumps) else None
        with Stage(self.progress, "Reading", total_bytes, "bytes") as progress:
            for index, dump in enumerate(self.dumps):
                name = dump.fingerprint if dump.path else f"stream-{index}"
                self._staged_dumps[dump] = stage_dump(dump, directory / name, self.keep == "all", self.budget, progress)

    def publish(self, may_be_empty: bool) -> LoadReport:
        """Build the generation from the dumps that were read, and make it current."""
        draft = self._start_draft()
        if not may_be_empty and not count_rows(draft.inserted_files):
            raise DumpError("The dumps contain no triple to keep, so the store was not changed.")
        index_counts = self._write_graph_and_index(draft)
        with Stage(self.progress, "Finishing"):
            provenance, removed_count = read_provenance(draft.directory), count_rows(draft.deleted_files)
            unchanged_count = read_manifest(self.base).triples - removed_count if self.base else 0
            triple_count = count_triples(draft.directory, self.base, unchanged_count, draft.inserted_files)
            new_sources = self._list_new_sources(provenance)
            manifest = self._build_manifest(provenance, new_sources, triple_count, index_counts)
            write_manifest(draft.directory, manifest)
            generation = self.workspace.publish(draft.directory, self.base)
        added_count, store = triple_count - unchanged_count, self.workspace.store
        report = LoadReport(store, generation, manifest, new_sources, added_count)
        return replace(report, removed=removed_count, removed_sources=self.changes.removed)

    def _start_draft(self) -> Draft:
        staged_dumps = [(dump.fingerprint, self._staged_dumps[dump]) for dump in self.dumps]
        run_ids, removed = [staged.run_id for _, staged in staged_dumps], self.changes.removed_fingerprints
        plan = [INDEX_VERSION, self.subset.to_dict(), run_ids, sorted(removed), self.base and self.base.name]
        directory = self.workspace.prepare_step("write", plan)
        settings = self.keep, self.subset, self.budget, self.progress
        return DraftBuilder(directory, staged_dumps, removed, self.base, *settings).build()

    def _write_graph_and_index(self, draft: Draft) -> dict[str, Any]:
        """The graph is written from another thread, so that the main thread receives Ctrl-C."""
        checkpoint_file = draft.directory.parent / "graph.json"
        writer = GraphWriter(draft.inserted_files, draft.directory / "graph", checkpoint_file, self.budget)
        with ThreadPoolExecutor(1) as pool:
            try:
                graph_future = pool.submit(self._write_graph, writer)
                if self.budget.jobs == 1:
                    graph_future.result()
                index_counts = self._write_index(draft)
                graph_future.result()
            finally:
                writer.stop()
        return index_counts

    def _write_graph(self, writer: GraphWriter) -> None:
        with Stage(self.progress, "Writing the graph", writer.total, "triples") as progress:
            writer.write(progress)

    def _write_index(self, draft: Draft) -> dict[str, Any]:
        directory, checkpoint_file = draft.directory / "index", draft.directory.parent / "index.json"
        if (counts := read_checkpoint(checkpoint_file)) and directory.exists():
            return counts
        remove_directory(directory)
        with Stage(self.progress, "Indexing"):
            base, unindexed = self.base, scan_parquet(draft.unindexed_files).collect()
            added = scan_parquet(draft.inserted_files)
            if (
                base
                and can_reuse_index(base)
                and can_remove_incrementally(unindexed, base / "index")
                and can_extend_index(added, base / "index")
            ):
                removal = TripleRemoval(unindexed, frozenset(draft.unused_properties))
                counts = build_indexes(added, directory, base / "index", removal)
            else:
                counts = build_indexes(self._scan_all_triples(draft), directory)
        write_json(checkpoint_file, counts)
        return counts

    def _scan_all_triples(self, draft: Draft) -> pl.LazyFrame:
        if not self.base:
            return scan_parquet(draft.inserted_files)
        if (provenance := read_provenance(draft.directory)).is_fully_tracked:
            return scan_stored_triples(provenance.records, draft.directory)
        old_triples = scan_parquet(write_graph_parquet(self.base, draft.directory.parent / "base"))
        retained_triples = old_triples.join(scan_parquet(draft.unindexed_files), on=COLUMNS, how="anti")
        return pl.concat([retained_triples, scan_parquet(draft.inserted_files)])

    def _list_new_sources(self, provenance: Provenance) -> tuple[Source, ...]:
        """Dumps with one fingerprint are one source, which is tracked if all its records are."""
        untracked_fingerprints = {record.fingerprint for record in provenance.records if not record.is_tracked}
        paths = {source.fingerprint: set(source.paths) for source in self.changes.retained}
        for dump in self.dumps:
            paths.setdefault(dump.fingerprint, set()).update(get_dump_paths(dump))
        sources = {
            dump.fingerprint: replace(
                self._staged_dumps[dump].to_source(dump),
                paths=tuple(sorted(paths[dump.fingerprint])),
                tracked=dump.fingerprint not in untracked_fingerprints,
            )
            for dump in self.dumps
        }
        return tuple(sources.values())

    def _build_manifest(
        self, provenance: Provenance, new_sources: tuple[Source, ...], triple_count: int, index_counts: dict[str, Any]
    ) -> Manifest:
        keep_settings = {record.keep for record in provenance.records} or {self.keep}
        selections, subset = provenance.selections.values(), Subset()
        for selection in selections:
            subset |= Subset(**selection.subset)
        dropped = [record.dropped for record in provenance.records] + [selection.dropped for selection in selections]
        return Manifest(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            keep="all" if keep_settings == {"all"} else "needed",
            triples=triple_count,
            sources=tuple({source.fingerprint: source for source in (*self.changes.retained, *new_sources)}.values()),
            dropped=merge_dropped(kind for kinds in dropped for kind in kinds),
            subset=subset.to_dict(),
            index=index_counts,
            libraries=get_library_versions(),
        )

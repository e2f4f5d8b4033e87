"""The provenance files of a generation, in its `sources/` directory.

provenance.json     a record for each time that a source was read, and the selection that it took part in
RECORD_ID.parquet   the staged triples of a tracked record: s, p, o, `role`, and whether the triple is `stored`
shared.parquet      the triples of tracked records that an untracked record also has
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import polars as pl

from localqa.loaders.files import scan_parquet
from localqa.store.layout import SOURCES_DIRECTORY
from localqa.store.manifest import REJECTS, Dropped, read_manifest

PROVENANCE_FILE = Path(SOURCES_DIRECTORY, "provenance.json")
SHARED_FILE = Path(SOURCES_DIRECTORY, "shared.parquet")


@dataclass(frozen=True)
class SourceRecord:
    """`dropped` counts the triples dropped while reading. `reject_bytes` is the record's part of the rejects file."""

    record_id: str
    fingerprint: str
    selection_id: int
    keep: str
    is_tracked: bool
    dropped: tuple[Dropped, ...]
    reject_bytes: int

    def get_file(self, generation: Path) -> Path:
        return generation / SOURCES_DIRECTORY / f"{self.record_id}.parquet"


@dataclass(frozen=True)
class Selection:
    """One run of the selection step. If `is_joint`, what it kept of one source depended on the other sources."""

    subset: dict[str, list[str]]
    dropped: tuple[Dropped, ...]
    is_joint: bool


@dataclass(frozen=True)
class Provenance:
    """`records` are in the order of their lines in the rejects file."""

    records: tuple[SourceRecord, ...] = ()
    selections: dict[int, Selection] = field(default_factory=dict)

    @property
    def is_fully_tracked(self) -> bool:
        return all(record.is_tracked for record in self.records)

    def find_records(self, fingerprints: Collection[str]) -> list[SourceRecord]:
        return [record for record in self.records if record.fingerprint in fingerprints]

    def find_dependent_records(self, removed_fingerprints: Collection[str]) -> list[SourceRecord]:
        """Return the records to select again without the removed sources. That needs all of a selection's triples."""
        selection_ids = {record.selection_id for record in self.find_records(removed_fingerprints)}
        selection_ids -= self.find_untracked_selections()
        return [
            record
            for record in self.records
            if record.selection_id in selection_ids
            and self.selections[record.selection_id].is_joint
            and record.fingerprint not in removed_fingerprints
        ]

    def find_untracked_selections(self) -> set[int]:
        return {record.selection_id for record in self.records if not record.is_tracked}


def scan_stored_triples(records: Iterable[SourceRecord], generation: Path) -> pl.LazyFrame:
    """Return the triples that the tracked ones of `records` contribute to the graph, as s, p, o."""
    files = [record.get_file(generation) for record in records if record.is_tracked]
    return scan_parquet(files).filter("stored").select("s", "p", "o") if files else scan_parquet([])


def read_provenance(generation: Path | None) -> Provenance:
    if generation is None:
        return Provenance()
    if (generation / PROVENANCE_FILE).exists():
        return msgspec.json.decode((generation / PROVENANCE_FILE).read_bytes(), type=Provenance)
    return _build_untracked_provenance(generation)


def write_provenance(provenance: Provenance, generation: Path) -> None:
    (generation / PROVENANCE_FILE).write_bytes(msgspec.json.encode(provenance))


def _build_untracked_provenance(generation: Path) -> Provenance:
    """Describe a generation from before source tracking. Its first record accounts for all rejects."""
    manifest, rejects_file = read_manifest(generation), generation / REJECTS
    reject_bytes = rejects_file.stat().st_size if rejects_file.exists() else 0
    records = (
        SourceRecord(source.fingerprint, source.fingerprint, 0, manifest.keep, False, (), 0 if index else reject_bytes)
        for index, source in enumerate(manifest.sources)
    )
    return Provenance(tuple(records), {0: Selection(manifest.subset, manifest.dropped, is_joint=True)})

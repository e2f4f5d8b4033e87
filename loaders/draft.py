"""Start a new generation: select its triples, record their sources, and delete those of removed sources."""

import shutil
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from localqa.loaders.files import link_or_copy, read_checkpoint, remove_directory, save_frame, scan_parquet, sync_path
from localqa.loaders.graph_edits import delete_triples, link_graph
from localqa.loaders.limits import Budget
from localqa.loaders.provenance.conversions import update_unit_conversions
from localqa.loaders.provenance.delta import compute_delta
from localqa.loaders.provenance.records import (
    SHARED_FILE,
    Provenance,
    Selection,
    SourceRecord,
    read_provenance,
    scan_stored_triples,
    write_provenance,
)
from localqa.loaders.provenance.tracking import (
    SelectionInput,
    choose_tracked,
    restore_staged_files,
    write_shared_triples,
    write_tracked_triples,
)
from localqa.loaders.select.finish import finish_selection
from localqa.loaders.select.rules import summarize_dropped
from localqa.loaders.select.subset import Subset
from localqa.loaders.staging import StagedDump
from localqa.progress import ProgressCallback, Stage
from localqa.store.layout import SOURCES_DIRECTORY, write_json
from localqa.store.manifest import REJECTS

COPY_BUFFER_BYTES = 1 << 20


class Draft(NamedTuple):
    """An unpublished generation. Its graph still lacks `inserted_files`, and it has no index yet.

    `deleted_files` and `unindexed_files` have the triples of `TripleDelta`.
    """

    directory: Path
    inserted_files: list[Path]
    deleted_files: list[Path]
    unindexed_files: list[Path]
    unused_properties: list[str]


@dataclass
class DraftBuilder:
    """`staged_dumps` pairs each new dump's fingerprint with its files. `base` is the generation to start from."""

    directory: Path
    staged_dumps: list[tuple[str, StagedDump]]
    removed_fingerprints: set[str]
    base: Path | None
    keep: str
    subset: Subset
    budget: Budget
    progress: ProgressCallback | None

    def build(self) -> Draft:
        """Return the draft, reusing that of an interrupted run."""
        draft, checkpoint_file = self.directory / "generation", self.directory / "draft.json"
        if not (checkpoint := read_checkpoint(checkpoint_file)):
            inputs = self._collect_inputs()
            selected_files, selection = self._select(inputs)
            remove_directory(draft)
            (draft / SOURCES_DIRECTORY).mkdir(parents=True)
            with Stage(self.progress, "Recording sources"):
                provenance = self._record_sources(inputs, selected_files, selection, draft)
                self._write_rejects(draft)
                has_removal = bool(self.removed_fingerprints)
                update_unit_conversions(inputs, provenance, has_removal, self.base, draft, self.budget)
                checkpoint = self._prepare_graph(selected_files, provenance, draft)
            for file in draft.rglob("*"):
                sync_path(file)
            write_json(checkpoint_file, checkpoint)
        files = (self._resolve_names(checkpoint.get(kind, [])) for kind in ("inserted", "deleted", "unindexed"))
        return Draft(draft, next(files), next(files), next(files), checkpoint.get("unused_properties", []))

    @cached_property
    def _previous(self) -> Provenance:
        return read_provenance(self.base)

    @cached_property
    def _reselected_records(self) -> list[SourceRecord]:
        return self._previous.find_dependent_records(self.removed_fingerprints)

    @property
    def _selection_id(self) -> int:
        return max(self._previous.selections, default=0) + 1

    def _collect_inputs(self) -> list[SelectionInput]:
        inputs = [
            restore_staged_files(replace(record, selection_id=self._selection_id), self.base, self.directory)
            for record in self._reselected_records
            if self.base
        ]
        files = [(staged.get_files("kept"), staged.get_files("held")) for _, staged in self.staged_dumps]
        tracked_flags = choose_tracked(files)
        for index, (fingerprint, staged) in enumerate(self.staged_dumps):
            record_id, is_tracked = f"{self._selection_id}-{index}", tracked_flags[index]
            dropped = tuple(summarize_dropped(staged.dropped))
            size = sum(file.stat().st_size for file in staged.get_files("rejects"))
            record = SourceRecord(record_id, fingerprint, self._selection_id, self.keep, is_tracked, dropped, size)
            inputs.append(SelectionInput(record, *files[index]))
        return inputs

    def _select(self, inputs: list[SelectionInput]) -> tuple[list[Path], Selection]:
        accepted_files = [file for selection_input in inputs for file in selection_input.accepted_files]
        deferred_files = [file for selection_input in inputs for file in selection_input.deferred_files]
        if not (checkpoint := read_checkpoint(self.directory / "selected.json")):
            remove_directory(directory := self.directory / "selected")
            directory.mkdir()
            with Stage(self.progress, "Selecting"):
                files, dropped = finish_selection(accepted_files, deferred_files, self.subset, directory, self.budget)
            checkpoint = {"files": self._get_names(files), "dropped": dropped}
            write_json(self.directory / "selected.json", checkpoint)
        dropped_kinds = tuple(summarize_dropped(Counter(checkpoint["dropped"])))
        selection = Selection(self.subset.to_dict(), dropped_kinds, is_joint=bool(deferred_files or self.subset))
        return self._resolve_names(checkpoint["files"]), selection

    def _record_sources(
        self, inputs: list[SelectionInput], selected_files: list[Path], selection: Selection, draft: Path
    ) -> Provenance:
        new_records = {selection_input.record.record_id: selection_input.record for selection_input in inputs}
        records = {
            record.record_id: record
            for record in self._previous.records
            if record.fingerprint not in self.removed_fingerprints
        }
        for record in records.values():
            if self.base and record.is_tracked and record.record_id not in new_records:
                link_or_copy(record.get_file(self.base), record.get_file(draft))
        write_tracked_triples(inputs, scan_parquet(selected_files), bool(self.subset), draft)
        write_shared_triples(inputs, scan_parquet(selected_files), self._previous, self.base, draft)
        records |= new_records
        selections = self._previous.selections | {self._selection_id: selection}
        used_selections = {record.selection_id: selections[record.selection_id] for record in records.values()}
        write_provenance(provenance := Provenance(tuple(records.values()), used_selections), draft)
        return provenance

    def _write_rejects(self, draft: Path) -> None:
        with (draft / REJECTS).open("wb") as rejects:
            if self.base and (self.base / REJECTS).exists():
                with (self.base / REJECTS).open("rb") as old_rejects:
                    for record in self._previous.records:
                        for offset in range(0, record.reject_bytes, COPY_BUFFER_BYTES):
                            data = old_rejects.read(min(COPY_BUFFER_BYTES, record.reject_bytes - offset))
                            rejects.write(b"" if record.fingerprint in self.removed_fingerprints else data)
            for file in (file for _, staged in self.staged_dumps for file in staged.get_files("rejects")):
                with file.open("rb") as part:
                    shutil.copyfileobj(part, rejects)
        if not (draft / REJECTS).stat().st_size:
            (draft / REJECTS).unlink()

    def _prepare_graph(self, selected_files: list[Path], provenance: Provenance, draft: Path) -> dict[str, list[str]]:
        """Copy the base graph without the removed triples, and return the draft's checkpoint."""
        if self.base:
            link_graph(self.base / "graph", draft / "graph")
        if not (self.base and self.removed_fingerprints):
            return {"inserted": self._get_names(selected_files)}
        superseded_records = self._previous.find_records(self.removed_fingerprints) + self._reselected_records
        delta = compute_delta(
            scan_stored_triples(superseded_records, self.base),
            scan_parquet(selected_files),
            scan_stored_triples(provenance.records, draft),
            scan_parquet([draft / SHARED_FILE]),
        )
        checkpoint = {"unused_properties": delete_triples(delta.deleted, draft / "graph", self.progress)}
        for kind, triples in delta._asdict().items():
            save_frame(triples, file := self.directory / f"{kind}.parquet")
            checkpoint[kind] = self._get_names([file])
        return checkpoint

    def _get_names(self, files: list[Path]) -> list[str]:
        """Checkpoints use relative paths, so that a load can resume after the store has moved."""
        return [str(file.relative_to(self.directory.parent)) for file in files]

    def _resolve_names(self, names: list[str]) -> list[Path]:
        return [self.directory.parent / name for name in names]

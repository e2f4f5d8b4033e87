"""Plan what `--add`, `--update` and `remove` do to a store's sources, and refuse what would duplicate or lose data."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from localqa.errors import InputError, StoreError
from localqa.loaders import limits
from localqa.loaders.provenance.matching import (
    SourceFile,
    find_named_files,
    find_previous_versions,
    format_source_files,
    get_dump_paths,
    list_source_files,
)
from localqa.loaders.provenance.records import Provenance
from localqa.loaders.select.subset import Subset
from localqa.loaders.sources import Dump
from localqa.store.manifest import Source

_REBUILD_ADVICE = "Rebuild the store from the dumps that it should have, with `localqa load DUMP... --replace`."


@dataclass(frozen=True)
class SourceChanges:
    """`retained` are the old sources that stay, with their current paths. `removed` are the others."""

    retained: tuple[Source, ...] = ()
    removed: tuple[Source, ...] = ()

    @property
    def removed_fingerprints(self) -> set[str]:
        return {source.fingerprint for source in self.removed}


def plan_addition(dumps: Sequence[Dump], sources: Sequence[Source]) -> SourceChanges:
    previous_files = find_previous_versions(dumps, sources)
    if changed_files := find_changed_files(dumps, previous_files):
        _require_tracked([file.source for file in changed_files], "has changed since it was loaded, and ")
        file = changed_files[0]
        alternative = "" if file.exists else f" If this is not a new version of {file.path or file.name}, rename it."
        raise StoreError(
            f"{file.source.name} has changed since it was loaded, so --add would keep both versions. "
            f"Use --update to replace the old one.{alternative}"
        )
    return _apply_changes(sources, previous_files, dumps)


def plan_update(dumps: Sequence[Dump], sources: Sequence[Source]) -> SourceChanges:
    previous_files = find_previous_versions(dumps, sources)
    is_loaded = {dump.fingerprint for dump in dumps} <= {source.fingerprint for source in sources}
    if sources and not previous_files and not is_loaded:
        raise InputError(
            f"{dumps[0].name} is not a source of this store, so there is nothing to update. Use --add to add it, "
            f"after `localqa remove` if it replaces one of: {format_source_files(list_source_files(sources))}."
        )
    return _apply_changes(sources, previous_files, dumps)


def plan_removal(names: Sequence[str], sources: Sequence[Source]) -> SourceChanges:
    return _apply_changes(sources, [file for name in names for file in find_named_files(name, sources)], ())


def find_changed_files(dumps: Sequence[Dump], previous_files: Sequence[SourceFile]) -> list[SourceFile]:
    """Return the `previous_files` whose content is in none of `dumps`."""
    fingerprints = {dump.fingerprint for dump in dumps}
    return [file for file in previous_files if file.source.fingerprint not in fingerprints]


def choose_subset(requested: Subset, has_dumps: bool, changes: SourceChanges, provenance: Provenance) -> Subset:
    """Return the subset for the new dumps and the records that are selected again: by default, the one they had."""
    dependent_records = provenance.find_dependent_records(changes.removed_fingerprints)
    replaced_records = provenance.find_records(changes.removed_fingerprints) if has_dumps and not requested else []
    selection_ids = {record.selection_id for record in (*dependent_records, *replaced_records)}
    subsets = {Subset(**provenance.selections[selection_id].subset) for selection_id in selection_ids}
    if len(subsets := subsets | ({requested} if requested else set())) > 1:
        raise StoreError(
            "These sources, or those loaded with them, have different subsets. "
            f"Change one source at a time, without subset options. Otherwise: {_REBUILD_ADVICE}"
        )
    subset = next(iter(subsets), Subset())
    if subset.classes and selection_ids & provenance.find_untracked_selections():
        raise StoreError(f"The subset of {changes.removed[0].name} depends on an untracked source. {_REBUILD_ADVICE}")
    return subset


def _apply_changes(
    sources: Sequence[Source], obsolete_files: Collection[SourceFile], dumps: Sequence[Dump]
) -> SourceChanges:
    """Identical files are one source with several paths. It is removed with its last path."""
    obsolete_files, new_paths = set(obsolete_files), defaultdict[str, list[str]](list)
    for dump in dumps:
        new_paths[dump.fingerprint] += get_dump_paths(dump)
    retained, removed = [], []
    for source in sources:
        paths = {file.path for file in list_source_files([source]) if file not in obsolete_files}
        if not paths and source.fingerprint not in new_paths:
            removed.append(source)
        else:
            paths = paths.union(new_paths.get(source.fingerprint, ())) - {""}
            retained.append(replace(source, paths=tuple(sorted(paths))) if source.paths or source.tracked else source)
    _require_tracked(removed)
    return SourceChanges(tuple(retained), tuple(removed))


def _require_tracked(sources: Sequence[Source], context: str = "") -> None:
    for source in sources:
        if not source.tracked:
            reason = (
                f"a load tracks at most {limits.MAX_TRACKED_TRIPLES:,} triples"
                if source.paths or source.read > limits.MAX_TRACKED_TRIPLES
                else "it was loaded by an older localqa"
            )
            raise StoreError(
                f"{source.name} {context}can't be updated or removed: the store has no record of its triples, "
                f"because {reason}. {_REBUILD_ADVICE}"
            )

"""Decide what a load does to the current generation, and run the build if there is anything to do."""

from dataclasses import dataclass
from pathlib import Path

from localqa.errors import StoreError
from localqa.execute.graph import open_graph
from localqa.formatting import format_first_items
from localqa.loaders.build import Build, can_reuse_index
from localqa.loaders.estimate import check_capacity
from localqa.loaders.provenance.changes import choose_subset, find_changed_files, plan_addition, plan_update
from localqa.loaders.provenance.matching import MAX_LISTED_SOURCES, find_previous_versions
from localqa.loaders.provenance.records import read_provenance
from localqa.loaders.report import LoadReport
from localqa.loaders.sources import Dump
from localqa.store.integrity import check_sizes, verify_checksums
from localqa.store.layout import SOURCES_DIRECTORY, NewerStoreError, format_damage_message, read_pointer
from localqa.store.manifest import Manifest, read_manifest


@dataclass(frozen=True)
class CurrentGeneration:
    directory: Path
    manifest: Manifest


def read_current_generation(store: Path, replace: bool = False) -> CurrentGeneration | None:
    """Return None if `store` has no generation, or if it has an unusable one and `replace` is set."""
    try:
        if not (generation := read_pointer(store)):
            return None
        if not (generation / "graph").is_dir():
            raise StoreError(format_damage_message(store, f"{generation.name}/graph is missing"))
        check_sizes(generation, "graph")
        verify_checksums(generation, SOURCES_DIRECTORY)
        manifest = read_manifest(generation)
        open_graph(generation)
        return CurrentGeneration(generation, manifest)
    except StoreError as error:
        if isinstance(error, NewerStoreError) or not replace:
            raise
        return None


def choose_keep(dumps: list[Dump], current: CurrentGeneration, update: bool) -> str:
    """Return the default `keep` for extending a store: that of the versions to replace, else the store's."""
    previous_files = find_previous_versions(dumps, current.manifest.sources) if update else []
    records = read_provenance(current.directory).find_records({file.source.fingerprint for file in previous_files})
    return "all" if any(record.keep == "all" for record in records) else current.manifest.keep


def run_load(build: Build, current: CurrentGeneration | None, mode: str, has_settings: bool) -> LoadReport:
    """`mode` is "add", "update", "replace" or "". `has_settings` is whether the user gave `keep` or a subset."""
    all_dumps, requested_subset = build.dumps, build.subset

    def plan_build() -> bool:
        build.dumps, build.subset = all_dumps, requested_subset
        if not current or mode == "replace":
            return True
        return _plan_extension(build, current, mode, has_settings) if mode else _plan_reload(build, current)

    # The fingerprint of a stream is known only after it has been read.
    has_streams = not all(dump.path for dump in all_dumps)
    if has_streams or plan_build():
        if not build.subset:
            workspace = build.workspace
            check_capacity(build.dumps, workspace.store, build.keep == "all", build.budget, workspace.get_used_bytes())
        build.read_dumps()
        if not has_streams or plan_build():
            return build.publish(may_be_empty=current is None or build.base is not None)
        build.workspace.discard()
    assert current
    return LoadReport(build.workspace.store, current.directory, current.manifest, (), 0)


def _plan_extension(build: Build, current: CurrentGeneration, mode: str, has_settings: bool) -> bool:
    """Set the dumps, source changes and subset of `build`, and return whether the store would change."""
    sources = current.manifest.sources
    build.changes = (plan_update if mode == "update" else plan_addition)(build.dumps, sources)
    if _has_same_settings(build, current.manifest) or (mode == "update" and not has_settings):
        loaded_fingerprints = {source.fingerprint for source in sources}
        build.dumps = [dump for dump in build.dumps if dump.fingerprint not in loaded_fingerprints]
    build.subset = choose_subset(build.subset, bool(build.dumps), build.changes, read_provenance(current.directory))
    return bool(build.dumps) or build.changes.retained != sources


def _plan_reload(build: Build, current: CurrentGeneration) -> bool:
    """Refuse a load that would discard other sources, and return whether the store would change."""
    sources = current.manifest.sources
    if sources and {source.fingerprint for source in sources} != {dump.fingerprint for dump in build.dumps}:
        raise StoreError(_format_reload_refusal(build, current.manifest))
    return not (sources and _has_same_settings(build, current.manifest) and can_reuse_index(current.directory))


def _has_same_settings(build: Build, manifest: Manifest) -> bool:
    return (build.keep, build.subset.to_dict()) == (manifest.keep, manifest.subset)


def _format_reload_refusal(build: Build, manifest: Manifest) -> str:
    store, previous_files = build.workspace.store, find_previous_versions(build.dumps, manifest.sources)
    if changed_files := find_changed_files(build.dumps, previous_files):
        can_update = all(file.source.tracked for file in changed_files)
        advice = "--update to replace that version, or --replace" if can_update else "--replace"
        name = changed_files[0].source.name
        return f"The store at {store} has another version of {name}. Use {advice} to rebuild the store."
    names = format_first_items([source.name for source in manifest.sources], MAX_LISTED_SOURCES)
    return (
        f"The store at {store} was built from other dumps ({names}). "
        "Use --add to extend it, --replace to rebuild it, or another --store."
    )

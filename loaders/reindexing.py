"""`localqa.reindex`."""

import shutil
from dataclasses import replace
from os import PathLike

from localqa.loaders.export import write_graph_parquet
from localqa.loaders.files import link_or_copy, remove_directory, scan_parquet
from localqa.loaders.graph_edits import link_graph
from localqa.loaders.index.build import build_indexes
from localqa.loaders.limits import Budget
from localqa.loaders.locking import lock_store
from localqa.loaders.select.unit_conversions import write_unit_conversions
from localqa.progress import ProgressCallback, Stage
from localqa.store.integrity import verify_checksums
from localqa.store.layout import SOURCES_DIRECTORY, get_current_generation, get_store_path
from localqa.store.manifest import REJECTS, Manifest, get_library_versions, read_manifest, write_manifest


def reindex(store: str | PathLike[str] | None = None, *, progress: ProgressCallback | None = None) -> Manifest:
    """Rebuild the indexes of `store` from its graph, in a new generation."""
    directory = get_store_path(store)
    get_current_generation(directory)  # Fail before `lock_store` creates the directory.
    with lock_store(directory) as workspace:
        base, step_directory = get_current_generation(workspace.store), workspace.prepare_step("reindex", None)
        verify_checksums(base, "graph")
        remove_directory(draft := step_directory / "generation")
        with Stage(progress, "Reading the graph"):
            files = write_graph_parquet(base, step_directory / "triples")
        link_graph(base / "graph", draft / "graph")
        with Stage(progress, "Indexing"):
            index_counts = build_indexes(scan_parquet(files), draft / "index")
            write_unit_conversions(files, draft, base, Budget.from_options())
        if (base / SOURCES_DIRECTORY).exists():
            shutil.copytree(base / SOURCES_DIRECTORY, draft / SOURCES_DIRECTORY, copy_function=link_or_copy)
        if (base / REJECTS).exists():
            shutil.copyfile(base / REJECTS, draft / REJECTS)
        manifest = replace(read_manifest(base), index=index_counts, libraries=get_library_versions())
        write_manifest(draft, manifest)
        workspace.publish(draft, base)
    return manifest

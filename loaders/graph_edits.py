"""Derive a graph from that of a previous generation: copy it, delete triples, and count the result."""

import shutil
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from localqa.execute.graph import open_graph
from localqa.loaders.files import count_rows, link_or_copy, scan_parquet
from localqa.loaders.graph import SLICE_TRIPLES, serialize_ntriples
from localqa.loaders.index.predicates import classify_predicate, list_predicates
from localqa.loaders.provenance.triple_sets import find_triples_in_graph, normalize_triples
from localqa.progress import ProgressCallback, Stage

LOOKUP_COST = 100  # One lookup takes as long as counting this many triples.


def link_graph(old_directory: Path, new_directory: Path) -> None:
    """Copy a graph. RocksDB never modifies a table file, so those are hard-linked."""
    new_directory.mkdir(parents=True)
    for file in old_directory.iterdir():
        if file.suffix == ".sst":
            link_or_copy(file, new_directory / file.name)
        elif not file.name.startswith("LOG"):
            shutil.copyfile(file, new_directory / file.name)


def delete_triples(triples: pl.DataFrame, directory: Path, callback: ProgressCallback | None) -> list[str]:
    """Delete `triples` from the graph in `directory`, and return the properties that have no triple left."""
    graph = ox.Store(str(directory))
    try:
        with Stage(callback, "Removing", triples.height, "triples") as progress:
            for batch in triples.iter_slices(SLICE_TRIPLES):
                for quad in ox.parse(serialize_ntriples(batch), ox.RdfFormat.N_TRIPLES, lenient=True):
                    graph.remove(quad)
                progress.advance(batch.height)
        graph.flush()
        classifications = filter(None, (classify_predicate(term[1:-1]) for term in triples["p"].unique()))
        return sorted({iri for _, iri in classifications if not _uses_property(graph, iri)})
    finally:
        del graph  # A traceback would otherwise keep RocksDB's lock.


def count_triples(draft: Path, base: Path | None, unchanged_count: int, inserted_files: list[Path]) -> int:
    """Count the triples of `draft`, which has `unchanged_count` triples of `base` and those of `inserted_files`.

    Counting scans the whole graph, so a small insertion is looked up in `base` instead.
    """
    if not base or count_rows(inserted_files) > min(unchanged_count // LOOKUP_COST, SLICE_TRIPLES):
        return len(open_graph(draft))
    inserted = normalize_triples(scan_parquet(inserted_files).collect())
    return unchanged_count + inserted.height - find_triples_in_graph(inserted, open_graph(base)).height


def _uses_property(graph: ox.Store, iri: str) -> bool:
    return any(any(graph.quads_for_pattern(None, ox.NamedNode(predicate), None)) for predicate in list_predicates(iri))

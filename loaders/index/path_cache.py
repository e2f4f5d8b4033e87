"""Write the predicate index and the path cache: hub summaries, large class closures and class paths."""

import tempfile
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from localqa.loaders.index.coarse_types import get_relation_ids
from localqa.loaders.index.columns import compute_offsets, write_array
from localqa.loaders.index.edges import find_lists, iter_key_batches
from localqa.store import schema
from localqa.store.arrays import Array, expand_ranges, unique_sorted
from localqa.store.edges import HUB_SIZE, Edges
from localqa.store.path_cache import CACHE_FILE, connect, scan_relations
from localqa.store.predicate_index import PREDICATE_INDEX_ARRAYS
from localqa.store.relation_ids import DIRECT_RELATION_COUNT, RELATION_ID_BITS, RELATION_ID_MASK

MIN_CACHED_SUBCLASS_COUNT = 100
_PATH_COLUMNS = ("source", "code", "target")
INTEGERS = pl.List(pl.Int64)


def write_path_cache(properties: list[dict[str, Any]], node_count: int, directory: Path) -> None:
    edges = Edges(directory)
    for name, part in zip(PREDICATE_INDEX_ARRAYS, _build_predicate_index(edges), strict=True):
        write_array(directory, name, part)
    tables = {
        "hub_relations": _summarize_hubs(edges),
        "class_closure": _compute_class_closures(edges, get_relation_ids(properties, schema.SUBCLASSES, inverse=True)),
        "class_paths": _compute_class_paths(edges, get_relation_ids(properties, schema.TYPES), node_count),
    }
    (directory / CACHE_FILE).unlink(missing_ok=True)
    with (
        connect(directory, read_only=False) as database,
        tempfile.TemporaryDirectory(dir=directory) as temporary_directory,
    ):
        for name, rows in tables.items():
            # DuckDB needs pyarrow to read a frame directly, so the rows go through Parquet.
            rows.write_parquet(file := Path(temporary_directory, name), compression="uncompressed")
            database.read_parquet(str(file)).create(name)


def _build_predicate_index(edges: Edges) -> tuple[Array, ...]:
    """Sort the adjacency lists by relation id, with a counting sort in batches."""
    histograms = [np.unique(keys & RELATION_ID_MASK, return_counts=True) for _, keys in iter_key_batches(edges)]
    relation_ids = unique_sorted(np.concatenate([np.empty(0, np.int64), *(used_ids for used_ids, _ in histograms)]))
    counts = np.zeros((len(histograms), len(relation_ids)), np.int64)
    for row, (used_ids, sizes) in zip(counts, histograms, strict=True):
        row[relation_ids.searchsorted(used_ids)] = sizes
    starts = compute_offsets(counts.sum(axis=0))
    ranks = np.zeros(RELATION_ID_MASK + 1, np.min_scalar_type(len(relation_ids)))  # Allows a radix sort.
    ranks[relation_ids] = np.arange(len(relation_ids))
    nodes, lists, write_offsets = np.empty(starts[-1], np.int32), np.empty(starts[-1], starts.dtype), starts[:-1].copy()
    for (start, keys), sizes in zip(iter_key_batches(edges), counts, strict=True):
        ordered = ranks[keys & RELATION_ID_MASK].argsort(kind="stable")
        rows, _ = expand_ranges(write_offsets, write_offsets + sizes)
        nodes[rows], lists[rows] = keys[ordered] >> RELATION_ID_BITS, ordered + start
        write_offsets += sizes
    return relation_ids, starts, nodes, lists


def _summarize_hubs(edges: Edges) -> pl.DataFrame:
    large_lists = np.flatnonzero(np.diff(edges.starts) > HUB_SIZE)
    hubs = large_lists[edges.get_relation_ids(large_lists) < DIRECT_RELATION_COUNT]
    rows, summaries = [], dict[bytes, list[list[int]]]()
    for hub in hubs:
        targets = edges.targets[edges.starts[hub] : edges.starts[hub + 1]]
        if (digest := sha256(targets.data).digest()) not in summaries:  # Many hubs have identical targets.
            summaries[digest] = [column.tolist() for column in scan_relations(edges, targets)]
        rows.append((int(edges.keys[hub]), *summaries[digest]))
    columns: dict[str, pl.DataType | type[pl.DataType]] = {
        "hub": pl.Int64,
        "codes": INTEGERS,
        "holders": INTEGERS,
        "samples": INTEGERS,
    }
    return pl.DataFrame(rows, schema=columns, orient="row")


def _compute_class_closures(edges: Edges, subclass_relations: tuple[int, ...]) -> pl.DataFrame:
    lists = find_lists(edges, subclass_relations)
    large_lists = lists[edges.get_sizes(lists) >= MIN_CACHED_SUBCLASS_COUNT]
    roots = np.unique(edges.keys[large_lists] >> RELATION_ID_BITS).astype(np.int32)
    rows = [(int(root[0]), edges.compute_closure(root, subclass_relations).tolist()) for root in roots[:, None]]
    return pl.DataFrame(rows, schema={"class": pl.Int64, "subclasses": INTEGERS}, orient="row")


def _compute_class_paths(edges: Edges, types: tuple[int, ...], node_count: int) -> pl.DataFrame:
    """Count the relations between classes. Each node counts for its most specific class."""
    main_classes = _find_main_classes(edges, find_lists(edges, types), node_count)
    parts = [_count_class_paths(edges, start, keys, main_classes) for start, keys in iter_key_batches(edges)]
    paths = pl.concat(parts or [_count_class_paths(edges, 0, edges.keys, main_classes)])
    return paths.group_by(*_PATH_COLUMNS).agg(pl.col("sample").min(), pl.col("holders").sum()).sort(*_PATH_COLUMNS)


def _count_class_paths(edges: Edges, start: int, keys: Array, main_classes: Array) -> pl.DataFrame:
    sources, relation_ids = main_classes[keys >> RELATION_ID_BITS], keys & RELATION_ID_MASK
    lists = np.flatnonzero((relation_ids < DIRECT_RELATION_COUNT) & (sources >= 0))
    samples = edges.targets[edges.starts[start + lists]]
    rows = {"source": sources[lists], "code": relation_ids[lists], "target": main_classes[samples], "sample": samples}
    return pl.DataFrame(rows).group_by(*_PATH_COLUMNS).agg(pl.col("sample").min(), holders=pl.len())


def _find_main_classes(edges: Edges, type_lists: Array, node_count: int) -> Array:
    classes, lists = edges.read_lists(type_lists)
    largest_first = np.argsort(-np.bincount(classes)[classes], kind="stable")
    main_classes = np.full(node_count, -1, np.int32)
    main_classes[edges.keys[type_lists[lists[largest_first]]] >> RELATION_ID_BITS] = classes[largest_first]
    return main_classes

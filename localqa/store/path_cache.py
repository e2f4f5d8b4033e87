"""The DuckDB path cache: precomputed relation summaries that replace scans of hubs."""

import threading
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import duckdb

from localqa.store.arrays import Array
from localqa.store.edges import Edges
from localqa.store.relation_ids import RELATION_ID_BITS
lazy from localqa.store.classes import RdfClass

CACHE_FILE = "paths.duckdb"
_OFFLINE_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "threads": 1,
}


class RelationSummary(NamedTuple):
    """The relations of a set of nodes, each with its subject count and one sample target."""

    relation_ids: Array
    subject_counts: Array
    samples: Array


def connect(directory: Path, *, read_only: bool = True) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(directory / CACHE_FILE, read_only=read_only, config=_OFFLINE_SETTINGS)


def scan_relations(edges: Edges, nodes: Array) -> RelationSummary:
    list_ids, _ = edges.get_lists(nodes)
    relation_ids = edges.get_relation_ids(list_ids)
    if len(nodes) == 1:
        return RelationSummary(
            relation_ids, np.ones(len(relation_ids), np.int64), edges.targets[edges.starts[list_ids]]
        )
    subject_counts = np.bincount(relation_ids)
    last_list_ids = np.empty(len(subject_counts), np.int64)
    last_list_ids[relation_ids] = list_ids
    present_ids = subject_counts.nonzero()[0]
    return RelationSummary(
        present_ids, subject_counts[present_ids], edges.targets[edges.starts[last_list_ids[present_ids]]]
    )


class PathCache:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._lock = threading.Lock()
        self.summarize_hub = lru_cache(1024)(self._summarize_hub)
        self.summarize_class = lru_cache(256)(self._summarize_class)

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        return connect(self._directory)

    def _fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        # Queries interpolate only internal integer ids, because parameter binding would import pandas.
        with self._lock:
            return self._database.execute(query).fetchall()

    def _summarize_hub(self, node: int, relation_id: int) -> RelationSummary | None:
        """The relations of the targets of `node` along `relation_id`. None if they are not cached."""
        rows = self._fetch_rows(
            f"SELECT codes, holders, samples FROM hub_relations WHERE hub = {node << RELATION_ID_BITS | relation_id:d}"
        )
        return RelationSummary(*(np.array(column, np.int64) for column in rows[0])) if rows else None

    def get_subclasses(self, class_node: int) -> Array | None:
        """`class_node` and its transitive subclasses. None if they are not cached."""
        rows = self._fetch_rows(f"SELECT subclasses FROM class_closure WHERE class = {class_node:d}")
        return np.array(rows[0][0], np.int32) if rows else None

    def _summarize_class(self, rdf_class: RdfClass) -> RelationSummary:
        """The relations of the members of `rdf_class`."""
        class_ids = " ".join(map(str, rdf_class.closure.tolist()))
        rows = self._fetch_rows(
            "SELECT code, sum(holders)::BIGINT, arg_max(sample, holders) FROM class_paths "
            f"WHERE source IN (SELECT unnest(string_split('{class_ids}', ' '))::INT) GROUP BY code ORDER BY code"
        )
        return RelationSummary(*np.array(rows, np.int64).reshape(-1, 3).T)

    def close(self) -> None:
        if database := self.__dict__.pop("_database", None):
            database.close()

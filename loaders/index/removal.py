"""Translate removed triples into the node ids and relation ids of an existing index.

Node ids are stable, because the text index stores them. A node that no triple uses any more becomes a tombstone.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from localqa.loaders.files import scan_parquet
from localqa.loaders.index.build_state import IndexBuildState
from localqa.loaders.index.encoding import encode_triples
from localqa.loaders.index.predicates import assign_relation_ids
from localqa.loaders.index.ragged import read_strings
from localqa.loaders.index.terms import find_nodes
from localqa.store import schema
from localqa.store.arrays import Array, isin_sorted, map_array
from localqa.store.edges import Edges
from localqa.store.relation_ids import RELATION_ID_BITS

MAX_TOMBSTONE_FRACTION = 0.25
_ABSENT_NODE = -1


class TripleRemoval(NamedTuple):
    """`triples` has the columns s, p, o. `unused_properties` are the IRIs of properties with no triple left."""

    triples: pl.DataFrame
    unused_properties: frozenset[str] = frozenset()


NO_REMOVAL = TripleRemoval(scan_parquet([]).collect())


class EncodedRemoval(NamedTuple):
    """The fields are as in `EncodedTriples`. `relation_ids` is indexed by the predicate row of `edges`."""

    nodes: Array
    edges: Array
    relation_ids: Array
    texts: pl.DataFrame
    page_links: pl.DataFrame


def can_remove_incrementally(triples: pl.DataFrame, directory: Path) -> bool:
    """False if the index in `directory` would have too many tombstones, or if `triples` has a deprecated rank.

    The index omits the edges of a deprecated statement, so only a full build can restore them.
    """
    if triples.is_empty():
        return True
    node_count = read_strings(directory, "terms").height
    tombstone_count = node_count - len(map_array(directory, "term_order"))
    has_deprecated_rank = (triples["o"] == f"<{schema.DEPRECATED}>").any()
    return not has_deprecated_rank and tombstone_count + triples.height <= MAX_TOMBSTONE_FRACTION * node_count


def encode_removal(
    triples: pl.DataFrame, properties: list[str], previous_directory: Path | None, directory: Path
) -> EncodedRemoval:
    """Encode `triples` for the index in `previous_directory`. Temporary files go in `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=directory) as text_directory:
        encoded = encode_triples(triples.lazy(), Path(text_directory), 0)
        nodes = np.full(len(encoded.terms), _ABSENT_NODE, np.int32)
        if previous_directory:
            matches = find_nodes(previous_directory, encoded.terms.to_list())
            nodes[matches["number"].to_numpy()] = matches["node"].to_numpy()
        encoded.map_to_nodes(nodes)
        texts = scan_parquet(encoded.text_files).collect()
    edges = np.concatenate(encoded.edges, axis=1)
    return EncodedRemoval(
        nodes=np.sort(nodes[nodes != _ABSENT_NODE]),
        edges=edges[:, (edges != _ABSENT_NODE).all(axis=0)],
        relation_ids=assign_relation_ids(encoded.predicates, properties)[1],
        texts=texts,
        page_links=encoded.page_links,
    )


def find_unused_nodes(nodes: Array, state: IndexBuildState) -> Array:
    """Return those of the sorted `nodes` that no edge, text, page link or rank of the new index refers to."""
    if not len(nodes):
        return nodes
    edges, is_used = Edges(state.directory), state.find_referenced_nodes()
    is_used[edges.targets] = True
    unused_nodes: Array = nodes[~(is_used[nodes] | isin_sorted(nodes, edges.keys >> RELATION_ID_BITS))]
    return unused_nodes

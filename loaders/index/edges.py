"""Build the adjacency lists. A list's key packs its node and its relation id."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from localqa.loaders.index.columns import compute_offsets, write_array
from localqa.loaders.index.postings import find_affected_lists, find_keys
from localqa.loaders.index.ragged import Ragged, Splice, concatenate_ragged
from localqa.store.arrays import Array, expand_ranges, isin_sorted, unique_sorted
from localqa.store.edges import Edges
from localqa.store.relation_ids import DIRECT_RELATION_COUNT, RELATION_ID_BITS, RELATION_ID_MASK, ROLE_SHIFT
from localqa.store.schema import Role

BATCH_EDGES = 4_000_000


def encode_edges(batches: list[Array], relation_ids: Array, is_literal: Array, is_deprecated: Array) -> list[Array]:
    """Convert triples to edges with the rows node, relation id and target, omitting deprecated statements.

    `batches` is emptied to free memory.
    """
    edges = []
    while batches:
        subjects, predicates, objects = batches.pop()
        valid = ~(is_deprecated[subjects] | is_deprecated[objects])
        edges.append(_add_inverse_edges(subjects[valid], relation_ids[predicates[valid]], objects[valid], is_literal))
    return edges


def build_edges(
    edges: list[Array], removed_edges: Array, is_deprecated: Array, previous_directory: Path | None
) -> tuple[Array, Ragged]:
    """Return the keys and lists of the previous index without `removed_edges`, and then with `edges`."""
    if not previous_directory:
        return _group_edges(edges, len(is_deprecated))
    old = Edges(previous_directory)
    extended_lists = np.concatenate([find_keys(old.keys, _pack_keys(batch)) for batch in edges])
    removed_positions = np.union1d(_find_deprecated_edges(old, is_deprecated), _find_edges(old, removed_edges))
    affected = find_affected_lists(old.starts, extended_lists, removed_positions)
    old_keys = old.keys[affected.list_indices]
    edges.append(np.stack((old_keys >> RELATION_ID_BITS, old_keys & RELATION_ID_MASK, old.targets[affected.positions])))
    keys, lists = _group_edges(edges, len(is_deprecated))
    splice = Splice(len(old.keys), old.keys.searchsorted(keys), affected.lists)
    return splice.merge_arrays(old.keys, keys), splice.merge_ragged(Ragged(old.starts, old.targets), lists)


def drop_properties(keys: Array, properties: list[str], dropped_properties: Collection[str]) -> Array:
    """Renumber the relation ids in `keys` for `properties` without `dropped_properties`. The order is preserved."""
    if not dropped_properties:
        return keys
    shifts = np.cumsum([iri in dropped_properties for iri in properties]) << 1
    new_keys: Array = keys - shifts[keys % DIRECT_RELATION_COUNT >> 1]
    return new_keys


def write_edges(keys: Array, lists: Ragged, directory: Path) -> None:
    write_array(directory, "group_keys", keys)
    write_array(directory, "group_starts", lists.starts)
    write_array(directory, "targets", lists.values)


def compute_degrees(edges: Edges, nodes: Array) -> Array:
    """Return the outgoing and the incoming degree of each of `nodes`."""
    lists, node_indices = edges.get_lists(nodes)
    cells = node_indices * 2 + (edges.keys[lists] & 1)
    return np.bincount(cells, edges.get_sizes(lists), len(nodes) * 2).reshape(-1, 2)


def iter_key_batches(edges: Edges) -> Iterator[tuple[int, Array]]:
    """Yield slices of `edges.keys`, each with its start index, to bound the size of temporary arrays."""
    batch_size = BATCH_EDGES // 2
    return ((start, edges.keys[start : start + batch_size]) for start in range(0, len(edges.keys), batch_size))


def find_lists(edges: Edges, relation_ids: Array | tuple[int, ...]) -> Array:
    """Return the indices of the adjacency lists that have one of `relation_ids`."""
    matches = [
        start + np.flatnonzero(np.isin(keys & RELATION_ID_MASK, relation_ids))
        for start, keys in iter_key_batches(edges)
    ]
    return np.concatenate([np.empty(0, np.int64), *matches])


def _add_inverse_edges(subjects: Array, relation_ids: Array, objects: Array, is_literal: Array) -> Array:
    is_direct, is_statement_edge = relation_ids < DIRECT_RELATION_COUNT, relation_ids < Role.VALUE_NODE << ROLE_SHIFT
    has_inverse = is_direct | (is_statement_edge & ~is_literal[objects])
    inverses = np.stack((objects[has_inverse], relation_ids[has_inverse] + 1, subjects[has_inverse]))
    return np.concatenate((np.stack((subjects, relation_ids, objects)), inverses), axis=1)


def _pack_keys(edges: Array) -> Array:
    keys: Array = edges[0].astype(np.int64) << RELATION_ID_BITS | edges[1]
    return keys


def _group_edges(edges: list[Array], node_count: int) -> tuple[Array, Ragged]:
    """Sort the edges as 63-bit integers, for one range of nodes at a time. `edges` is emptied to free memory."""
    is_used = np.zeros(RELATION_ID_MASK + 1, bool)
    for _, relation_ids, _ in edges:
        is_used[relation_ids] = True
    used_ids, ranks = np.flatnonzero(is_used), np.zeros(len(is_used), np.int32)
    ranks[used_ids] = np.arange(len(used_ids))
    rank_bits, node_bits = len(used_ids).bit_length(), node_count.bit_length()
    batch_count = sum(part.shape[1] for part in edges) // BATCH_EDGES + 1
    width = min(node_count // batch_count + 1, 1 << (63 - rank_bits - node_bits))
    keys, lists = [], []
    for first in range(0, node_count + 1, width):
        packed = np.concatenate([_pack_edges(part, first, width, ranks, rank_bits, node_bits) for part in edges])
        packed.sort()
        packed = packed[_mark_run_starts(packed)]
        starts = np.flatnonzero(_mark_run_starts(packed >> node_bits))
        heads = packed[starts] >> node_bits
        keys.append(((heads >> rank_bits) + first) << RELATION_ID_BITS | used_ids[heads & ((1 << rank_bits) - 1)])
        targets = (packed & ((1 << node_bits) - 1)).astype(np.int32)
        lists.append(Ragged(compute_offsets(np.diff(starts, append=len(packed))), targets))
    edges.clear()
    return np.concatenate(keys), concatenate_ragged(lists)


def _pack_edges(edges: Array, first: int, width: int, ranks: Array, rank_bits: int, node_bits: int) -> Array:
    """Pack the edges of the nodes from `first` to `first + width` into one integer each."""
    nodes, relation_ids, targets = edges.take(np.flatnonzero((edges[0] >= first) & (edges[0] < first + width)), axis=1)
    packed: Array = ((nodes.astype(np.int64) - first) << rank_bits | ranks[relation_ids]) << node_bits | targets
    return packed


def _mark_run_starts(sorted_values: Array) -> Array:
    is_start = np.ones(len(sorted_values), bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_start[1:])
    return is_start


def _find_edges(old: Edges, edges: Array) -> Array:
    """Return the positions in `old.targets` of those of `edges` that exist."""
    edges = edges[:, isin_sorted(_pack_keys(edges), old.keys)]
    edge_lists = old.keys.searchsorted(_pack_keys(edges))
    lists = unique_sorted(edge_lists)
    positions, list_indices = expand_ranges(old.starts[lists], old.starts[lists + 1])
    matches: Array = positions[np.isin(lists[list_indices] << 32 | old.targets[positions], edge_lists << 32 | edges[2])]
    return matches


def _find_deprecated_edges(old: Edges, is_deprecated: Array) -> Array:
    """Return the positions in `old.targets` of the edges of statements that were indexed before their rank."""
    first_keys = np.flatnonzero(is_deprecated) << RELATION_ID_BITS
    starts, ends = old.keys.searchsorted(first_keys), old.keys.searchsorted(first_keys + RELATION_ID_MASK, "right")
    outgoing, _ = expand_ranges(old.starts[starts], old.starts[ends])
    return np.union1d(outgoing, np.flatnonzero(is_deprecated[old.targets])) if len(outgoing) else outgoing

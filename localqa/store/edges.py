"""The graph's edges in both directions, as one adjacency list per node and relation, so that no lookup scans a hub."""

from pathlib import Path

import numpy as np

from localqa.store.arrays import NO_NODES, Array, expand_ranges, isin_sorted, map_array, unique_sorted
from localqa.store.predicate_index import PredicateIndex
from localqa.store.relation_ids import DIRECT_RELATION_COUNT, RELATION_ID_BITS, RELATION_ID_MASK, ROLE_SHIFT
from localqa.store.schema import Role

HUB_SIZE = 1000  # the relations of a set with more nodes are read from the path cache
MAX_POINT_LOOKUP_COUNT = 50


class Edges:
    def __init__(self, directory: Path) -> None:
        self.keys = map_array(directory, "group_keys")
        self.starts = map_array(directory, "group_starts")
        self.targets = map_array(directory, "targets")
        self.predicate_index: PredicateIndex | None = None

    def get_targets(self, node: int, relation_id: int) -> Array:
        """The sorted targets of one node's relation."""
        key = node << RELATION_ID_BITS | relation_id
        list_id = int(self.keys.searchsorted(key))
        if list_id == len(self.keys) or self.keys.item(list_id) != key:
            return NO_NODES
        return self.targets[self.starts.item(list_id) : self.starts.item(list_id + 1)]

    def get_lists(self, nodes: Array, role: Role = Role.DIRECT, roles: int = 1) -> tuple[Array, Array]:
        """The adjacency lists of `nodes` in `roles` consecutive roles from `role`, and each list's index in `nodes`."""
        if len(nodes) == 1:
            key = nodes.item(0) << RELATION_ID_BITS | role << ROLE_SHIFT
            list_ids = np.arange(
                self.keys.searchsorted(key), self.keys.searchsorted(key + roles * DIRECT_RELATION_COUNT)
            )
            return list_ids, np.zeros(len(list_ids), np.intp)
        first_keys = nodes.astype(np.int64) << RELATION_ID_BITS | role << ROLE_SHIFT
        return expand_ranges(
            self.keys.searchsorted(first_keys), self.keys.searchsorted(first_keys + roles * DIRECT_RELATION_COUNT)
        )

    def get_relation_ids(self, list_ids: Array) -> Array:
        relation_ids: Array = self.keys[list_ids] & RELATION_ID_MASK
        return relation_ids

    def get_sizes(self, list_ids: Array) -> Array:
        sizes: Array = self.starts[list_ids + 1] - self.starts[list_ids]
        return sizes

    def read_lists(self, list_ids: Array) -> tuple[Array, Array]:
        """The targets of the adjacency lists `list_ids`, and each target's index in `list_ids`."""
        positions, list_indices = expand_ranges(self.starts[list_ids], self.starts[list_ids + 1])
        return self.targets[positions], list_indices

    def find_lists(self, nodes: Array, relation_id: int) -> tuple[Array, Array]:
        """The adjacency lists of `nodes` for `relation_id`, and each list's index in `nodes`."""
        if not len(self.keys):
            return NO_NODES, NO_NODES
        if len(nodes) > MAX_POINT_LOOKUP_COUNT and self.predicate_index:
            return self.predicate_index.find_lists(nodes, relation_id)
        search_keys = nodes.astype(np.int64) << RELATION_ID_BITS | relation_id
        list_ids = self.keys.searchsorted(search_keys)
        node_indices = (self.keys.take(list_ids, mode="clip") == search_keys).nonzero()[0]
        return list_ids[node_indices], node_indices

    def find_any_lists(self, nodes: Array, relation_ids: tuple[int, ...]) -> Array:
        """The adjacency lists of `nodes` for any of `relation_ids`."""
        if len(relation_ids) < 2 or len(nodes) > MAX_POINT_LOOKUP_COUNT or not len(self.keys):
            return np.concatenate(
                [self.find_lists(nodes, relation_id)[0] for relation_id in relation_ids] or [NO_NODES]
            )
        search_keys = (nodes.astype(np.int64)[:, None] << RELATION_ID_BITS | relation_ids).ravel()
        list_ids = self.keys.searchsorted(search_keys)
        matches: Array = list_ids[self.keys.take(list_ids, mode="clip") == search_keys]
        return matches

    def get_pairs(self, nodes: Array, relation_id: int) -> tuple[Array, Array]:
        """For each `relation_id` edge from `nodes`, the source's index in `nodes` and the target."""
        list_ids, node_indices = self.find_lists(nodes, relation_id)
        targets, list_indices = self.read_lists(list_ids)
        return node_indices[list_indices], targets

    def get_subjects(self, relation_id: int) -> Array:
        """Every node that has a `relation_id` edge."""
        if self.predicate_index:
            return self.predicate_index.get_subjects(relation_id)[0]
        nodes: Array = (self.keys[self.keys & RELATION_ID_MASK == relation_id] >> RELATION_ID_BITS).astype(np.int32)
        return nodes

    def count_edges(self, nodes: Array, relation_id: int) -> int:
        return int(self.get_sizes(self.find_lists(nodes, relation_id)[0]).sum())

    def follow(self, nodes: Array, relation_ids: tuple[int, ...], limit: int | None = None) -> Array:
        """The sorted targets of `nodes` along `relation_ids`. Empty if several nodes have over `limit` edges in all."""
        if len(nodes) == 1:
            reached = [self.get_targets(int(nodes[0]), relation_id) for relation_id in relation_ids]
            if len(reached) == 1:
                return reached[0]
        else:
            list_ids = self.find_any_lists(nodes, relation_ids)
            reached = [] if limit and self.get_sizes(list_ids).sum() > limit else [self.read_lists(list_ids)[0]]
        return unique_sorted(np.concatenate(reached)) if reached else NO_NODES

    def compute_closure(self, nodes: Array, relation_ids: tuple[int, ...], levels: int = 64) -> Array:
        """`nodes` and every node within `levels` steps along `relation_ids`. Terminates on cycles."""
        visited = frontier = nodes
        for _ in range(levels):
            reached = self.follow(frontier, relation_ids)
            if not len(frontier := reached[~isin_sorted(reached, visited)]):
                break
            visited = np.sort(np.concatenate((visited, frontier)))
        return visited

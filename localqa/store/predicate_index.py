"""The subjects of each relation, for joining a large set of nodes without one lookup per node.

This part of the path cache is memory-mapped: fetching such arrays from DuckDB takes longer than the join.
"""

from pathlib import Path

from localqa.store.arrays import NO_NODES, Array, map_array

PREDICATE_INDEX_ARRAYS = ("holder_codes", "holder_starts", "holder_nodes", "holder_groups")


class PredicateIndex:
    """For each relation, its sorted subjects and the id of each subject's adjacency list."""

    def __init__(self, directory: Path) -> None:
        self._relation_ids, self._starts, self._nodes, self._list_ids = (
            map_array(directory, name) for name in PREDICATE_INDEX_ARRAYS
        )

    @classmethod
    def open(cls, directory: Path) -> PredicateIndex | None:
        """None if `directory` has no predicate index. Answers are the same without one."""
        return cls(directory) if (directory / f"{PREDICATE_INDEX_ARRAYS[0]}.npy").exists() else None

    def get_subjects(self, relation_id: int) -> tuple[Array, Array]:
        index = self._relation_ids.searchsorted(relation_id)
        if index == len(self._relation_ids) or self._relation_ids[index] != relation_id:
            return NO_NODES, NO_NODES
        rows = slice(self._starts[index], self._starts[index + 1])
        return self._nodes[rows], self._list_ids[rows]

    def find_lists(self, nodes: Array, relation_id: int) -> tuple[Array, Array]:
        """Equivalent to `Edges.find_lists`, with a binary search for each element of the shorter array."""
        subjects, list_ids = self.get_subjects(relation_id)
        if not len(subjects):
            return NO_NODES, NO_NODES
        if len(subjects) < len(nodes) and (nodes[1:] > nodes[:-1]).all():
            indices = nodes.searchsorted(subjects)
            subject_indices = (nodes.take(indices, mode="clip") == subjects).nonzero()[0]
            return list_ids[subject_indices], indices[subject_indices]
        indices = subjects.searchsorted(nodes.astype(subjects.dtype, copy=False))
        node_indices = (subjects.take(indices, mode="clip") == nodes).nonzero()[0]
        return list_ids[indices[node_indices]], node_indices

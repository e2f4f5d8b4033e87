"""The facts of a `Triple` or an `Amount`, read from the index for nodes that are already bound."""

import numpy as np

from localqa.execute.rows import check_row_count
from localqa.logical_form import plans as p
from localqa.store.arrays import NO_NODES, Array, isin_sorted, union_sorted, unique_sorted
from localqa.store.graph import Graph
from localqa.store.numeric_columns import NumericColumn
from localqa.store.relation_ids import invert_relation, is_direct, is_inverse
from localqa.store.statements import mask_current

_LOW_BITS = (1 << 32) - 1


def read_edges(graph: Graph, nodes: Array, relation_ids: tuple[int, ...], triple: p.Triple) -> tuple[Array, Array]:
    """The distinct edges from `nodes`: each source's index in `nodes`, and the target."""
    if triple.repeat:
        return _read_closure_edges(graph, nodes, relation_ids, triple.repeat == "*")
    parts = [_read_relation(graph, nodes, relation_id, triple.is_current) for relation_id in relation_ids]
    return parts[0] if len(parts) == 1 else _unpack_edges(_pack_edges(parts))


def _read_relation(graph: Graph, nodes: Array, relation_id: int, is_current: bool) -> tuple[Array, Array]:
    lists, indices = graph.edges.find_lists(nodes, relation_id)
    check_row_count(int(graph.edges.get_sizes(lists).sum()))
    targets, owners = graph.edges.read_lists(lists)
    owners = indices[owners]
    if not is_current or not is_direct(relation_id):
        return owners, targets
    if is_inverse(relation_id):
        mask = mask_current(graph, targets, invert_relation(relation_id), nodes[owners])
    else:
        mask = mask_current(graph, nodes[owners], relation_id, targets)
    return owners[mask], targets[mask]


def _pack_edges(parts: list[tuple[Array, Array]]) -> Array:
    keys = [owners.astype(np.int64) << 32 | targets for owners, targets in parts]
    return unique_sorted(np.concatenate(keys)) if keys else np.empty(0, np.int64)


def _unpack_edges(keys: Array) -> tuple[Array, Array]:
    return keys >> 32, (keys & _LOW_BITS).astype(np.int32)


def _read_closure_edges(
    graph: Graph, nodes: Array, relation_ids: tuple[int, ...], is_reflexive: bool
) -> tuple[Array, Array]:
    frontier = _pack_edges([(np.arange(len(nodes)), nodes)])
    visited = frontier if is_reflexive else frontier[:0]
    while len(frontier):
        origins, current = _unpack_edges(frontier)
        steps = [graph.edges.get_pairs(current, relation_id) for relation_id in relation_ids]
        reached = _pack_edges([(origins[owners], targets) for owners, targets in steps])
        frontier = reached[~isin_sorted(reached, visited)]
        check_row_count(len(visited := union_sorted(visited, frontier)))
    return _unpack_edges(visited)


def find_reaching_nodes(graph: Graph, nodes: Array, relation_ids: tuple[int, ...], goals: Array) -> tuple[Array, Array]:
    """Of `nodes` and all that they lead to, those that reach `goals` in one or more steps; and the relations used."""
    ancestors = graph.edges.compute_closure(nodes, relation_ids)
    steps = [graph.edges.get_pairs(ancestors, relation_id) for relation_id in relation_ids]
    if not steps:
        return NO_NODES, NO_NODES
    owners, targets = (np.concatenate(column) for column in zip(*steps, strict=True))
    reaching, is_useful = NO_NODES, isin_sorted(targets, goals)
    while len(wider := unique_sorted(ancestors[owners[is_useful]])) > len(reaching):
        reaching = wider
        is_useful |= isin_sorted(targets, reaching)
    return reaching, unique_sorted(np.repeat(relation_ids, [len(step[0]) for step in steps])[is_useful])


def read_amounts(graph: Graph, nodes: Array, column: NumericColumn, amount: p.Amount) -> tuple[Array, Array, Array]:
    """The rows of `column` that `amount` keeps: each subject's index in `nodes`, the literal, and the value."""
    values = column.values if amount.is_date else column.convert(graph, amount.unit)
    mask = ~np.isnan(values)
    if amount.is_current and (relation_ids := graph.parse_relations((amount.predicate,))):
        mask &= mask_current(graph, nodes[column.owners], relation_ids[0], column.literals)
    return column.owners[mask], column.literals[mask], values[mask]

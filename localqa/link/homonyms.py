"""Entities that share a name: list them, and find those that the question's other mentions single out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from localqa.analyze.question import Question, get_first_index
from localqa.configuration import CONFIG
from localqa.link.mentions import Mention
from localqa.link.spans import Hit
from localqa.store.arrays import NO_NODES, Array, isin_sorted, unique_sorted
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.relation_ids import mask_inverse
from localqa.store.schema import NameKind
from localqa.store.spelling import make_name_key

_CONFIG = CONFIG.link
_NAMING_PHRASES = (
    ["named"],
    ["called"],
    ["titled"],
    ["entitled"],
    ["the", "name"],
    ["the", "name", "of"],
    ["name", "is"],
)


def find_homonyms(graph: Graph, node: int, key: str) -> Array:
    """The sorted nodes whose label, apart from a qualifier, has the name `key`, or that of `node` if `key` is empty."""
    key = key or make_name_key(graph.labels[node].split(" (")[0])
    nodes, kinds = graph.names.lookup(key) or (NO_NODES, NO_NODES)
    if len(nodes) < 2:
        return make_singleton_array(node)
    return unique_sorted(np.append(nodes[kinds <= NameKind.SHORTENED], np.int32(node)).astype(np.int32))


def rank_connected_homonyms(graph: Graph, hits: list[Hit], name_mask: int) -> list[Hit]:
    """`hits`, where each ambiguous name of `name_mask` starts with the nodes that other spans are connected to."""
    anchors = [hit for hit in hits if hit.is_anchor and hit.mask & name_mask]
    # A span inside a longer name neither needs an anchor nor is one.
    masks = {hit.mask for hit in anchors if hit.is_full_name}
    anchors = [hit for hit in anchors if not any(mask != hit.mask and mask & hit.mask == hit.mask for mask in masks)]
    reranked = {}
    for hit in anchors:
        others = [other for other in anchors if not other.mask & hit.mask]
        if others and len(hit.nodes) > _CONFIG.max_connected_homonym_count:
            reranked[id(hit)] = _rank_connected_nodes(graph, hit, others)
    return [reranked.get(id(hit), hit) for hit in hits]


def _rank_connected_nodes(graph: Graph, hit: Hit, anchors: list[Hit]) -> Hit:
    nodes = np.concatenate((hit.nodes, hit.unscored_nodes))
    if not len(rows := find_connected_rows(graph, nodes, anchors)):
        return hit
    order = np.concatenate((rows, np.setdiff1d(np.arange(len(hit.nodes)), rows)))
    # An unscored node takes the kind and the lexical score of the last scored one.
    return hit.select(np.minimum(order, len(hit.nodes) - 1))._replace(nodes=nodes[order], connected_count=len(rows))


def find_connected_rows(graph: Graph, nodes: Array, anchors: list[Hit]) -> Array:
    """The indices of the `nodes` that are nearest to the most `anchors`, within two hops, the nearest first."""
    neighbours, rows = _read_neighbours(graph, nodes, outgoing_only=False)
    targets = [np.sort(anchor.nodes[: _CONFIG.max_anchor_node_count]) for anchor in anchors]
    scores = _count_reached(len(nodes), neighbours, rows, targets)
    if not scores.any() and len(neighbours) <= _CONFIG.max_homonym_frontier_size:
        # A customer reaches a town through an address, and a town reaches a state through a county.
        is_specific = graph.popularity[neighbours] < _CONFIG.hub_popularity
        second_neighbours, indices = _read_neighbours(graph, neighbours[is_specific], outgoing_only=True)
        scores = _count_reached(len(nodes), second_neighbours, rows[is_specific][indices], targets)
    if not scores.any():
        return NO_NODES
    return np.flatnonzero(scores == scores.max())[: _CONFIG.max_connected_homonym_count]


def _read_neighbours(graph: Graph, nodes: Array, outgoing_only: bool) -> tuple[Array, Array]:
    """The targets of the short adjacency lists of `nodes`, and the index in `nodes` of each target's source."""
    edges = graph.edges
    list_ids, rows = edges.get_lists(nodes)
    is_read = edges.get_sizes(list_ids) <= _CONFIG.max_neighbours_per_relation
    if outgoing_only:
        is_read &= ~mask_inverse(edges.get_relation_ids(list_ids))
    neighbours, list_indices = edges.read_lists(list_ids[is_read])
    return neighbours, rows[is_read][list_indices]


def _count_reached(row_count: int, neighbours: Array, rows: Array, targets: list[Array]) -> Array:
    """For each row, how many of the node sets `targets` contain one of its `neighbours`."""
    counts = np.zeros(row_count, np.intp)
    for nodes in targets:
        counts += np.bincount(rows[isin_sorted(neighbours, nodes)], minlength=row_count) > 0
    return counts


def find_named_sets(question: Question, mentions: list[Mention]) -> Iterator[Mention]:
    """For each full name after "named" or "called", one mention of all the entities that have that name."""
    masks = set()
    for mention in mentions:
        if (
            mention.kind <= NameKind.SHORTENED
            and mention.form == "exact"
            and not mention.is_nested
            and mention.mask not in masks
        ):
            masks.add(mention.mask)
            start = get_first_index(mention.mask)
            if any(question.words[max(0, start - len(phrase)) : start] == phrase for phrase in _NAMING_PHRASES):
                yield replace(mention, nodes=mention.homonyms, form="named", rank=0, prior=1.0)

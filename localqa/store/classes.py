"""Classes, their subclasses and their members. Occupations and genres serve as classes too."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from localqa.configuration import CONFIG
from localqa.store import schema
from localqa.store.arrays import NO_NODES, Array, isin_sorted, unique_sorted
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.relation_ids import invert_relation, invert_relations

MIN_CACHED_SUBCLASS_COUNT = 100  # direct subclasses; the path cache holds the closure of such a class


@dataclass(frozen=True, eq=False)
class RdfClass:
    node: int
    closure: Array
    relation_ids: tuple[int, ...]  # the relations that lead from a member to the class
    size: int
    example: int  # a typical member


class Classes:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._edges = graph, graph.edges
        self.type_relations = graph.get_relation_ids(*schema.TYPES)
        self.subclass_relations = graph.get_relation_ids(*schema.SUBCLASSES)
        self.membership_relations = self.type_relations + graph.get_relation_ids(*schema.CLASSIFIERS)
        self.get_class = lru_cache(4096)(self._get_class)
        self.get_members = lru_cache(32)(self._get_members)

    def count_direct_members(self, nodes: Array) -> Array:
        """The number of direct members and subclasses of each of `nodes`."""
        sizes = np.zeros(len(nodes), np.int64)
        for relation_id in self.membership_relations + self.subclass_relations:
            list_ids, node_indices = self._edges.find_lists(nodes, invert_relation(relation_id))
            sizes[node_indices] += self._edges.get_sizes(list_ids)
        return sizes

    def _get_class(self, node: int) -> RdfClass:
        closure = self._compute_closure(node)
        edges = self._edges
        list_ids = {
            relation_id: edges.find_lists(closure, invert_relation(relation_id))[0]
            for relation_id in self.membership_relations
        }
        sizes = {relation_id: int(edges.get_sizes(matches).sum()) for relation_id, matches in list_ids.items()}
        min_size = max(1.0, CONFIG.link.min_membership_fraction * max(sizes.values(), default=0))
        relation_ids = tuple(
            relation_id
            for relation_id, size in sizes.items()
            if size >= min_size or (size and relation_id in self.type_relations)
        )
        if not relation_ids:
            return RdfClass(node, closure, relation_ids, 0, node)
        main_list_ids = list_ids[max(relation_ids, key=lambda relation_id: sizes[relation_id])]
        largest_list_id = main_list_ids[edges.get_sizes(main_list_ids).argmax()]
        example = int(edges.targets[(edges.starts[largest_list_id] + edges.starts[largest_list_id + 1]) // 2])
        return RdfClass(node, closure, relation_ids, sum(sizes[relation_id] for relation_id in relation_ids), example)

    def _compute_closure(self, node: int) -> Array:
        inverse_ids = invert_relations(self.subclass_relations)
        is_cached = any(
            len(self._edges.get_targets(node, relation_id)) >= MIN_CACHED_SUBCLASS_COUNT for relation_id in inverse_ids
        )
        cached = self._graph.cache.get_subclasses(node) if is_cached and self._graph.cache else None
        return self._edges.compute_closure(make_singleton_array(node), inverse_ids) if cached is None else cached

    def _get_members(self, rdf_class: RdfClass) -> Array:
        return self._edges.follow(rdf_class.closure, invert_relations(rdf_class.relation_ids))

    def sample_direct_members(self, rdf_class: RdfClass, max_count: int) -> Array:
        """At most `max_count` evenly spaced members of `rdf_class`, without those of its subclasses."""
        members = max(
            (
                self._edges.get_targets(rdf_class.node, invert_relation(relation_id))
                for relation_id in rdf_class.relation_ids
            ),
            key=len,
            default=NO_NODES,
        )
        return members[:: len(members) // max_count + 1]

    def mask_members(self, nodes: Array, rdf_class: RdfClass) -> Array:
        """A boolean mask of the `nodes` that are members of `rdf_class`."""
        if rdf_class.size < 10_000 or rdf_class.size < len(nodes) * 20:
            return isin_sorted(nodes, self.get_members(rdf_class))
        is_member = np.zeros(len(nodes), bool)
        for relation_id in rdf_class.relation_ids:
            node_indices, classes = self._edges.get_pairs(nodes, relation_id)
            is_member[node_indices[isin_sorted(classes, rdf_class.closure)]] = True
        return is_member

    def find_largest(self, count: int) -> Array:
        """The `count` classes with the most direct members, among the popular nodes and their types."""
        popular_nodes = get_most_popular_nodes(self._graph, 4 * count)
        popular_nodes = unique_sorted(
            np.concatenate((popular_nodes, self._edges.follow(popular_nodes, self.type_relations)))
        )
        sizes = self.count_direct_members(popular_nodes)
        order = np.argsort(-sizes, kind="stable")[:count]
        return popular_nodes[order[sizes[order] > 0]]


def get_most_popular_nodes(graph: Graph, count: int) -> Array:
    """About `count` of the most popular entities, sorted by node id."""
    popularity = graph.popularity
    min_popularity = (
        np.partition(popularity[::16], -count // 16 - 1)[-count // 16 - 1] if len(popularity) > count * 4 else 0
    )
    nodes = np.flatnonzero(popularity >= min_popularity).astype(np.int32)
    entities: Array = nodes[graph.kinds[nodes] == schema.Kind.ENTITY]
    return entities

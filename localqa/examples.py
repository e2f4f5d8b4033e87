"""Example questions drawn from a store: about popular entities of each coarse type, each with another relation."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from localqa.analyze.rules import PREPOSITIONS, RULES
from localqa.store.classes import Classes, get_most_popular_nodes
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import RAW_NAMESPACES, CoarseType, Kind

ENTITIES_PER_TYPE = 12


def generate_examples(graph: Graph, count: int) -> tuple[str, ...]:
    return tuple(islice(_generate_questions(graph), count))


def _generate_questions(graph: Graph) -> Iterator[str]:
    classes, used_names = Classes(graph), set[str]()
    for node in _select_entities(graph, classes):
        for name, target in _find_noun_relations(graph, classes, node, used_names)[:1]:
            used_names.add(name)
            second_hops = _find_noun_relations(graph, classes, target, used_names) if len(used_names) % 3 == 0 else []
            chain = "".join(f"the {outer} of " for outer, _ in second_hops[:1])
            used_names.update(outer for outer, _ in second_hops[:1])
            is_person = graph.coarse_types[second_hops[0][1] if second_hops else target] & CoarseType.PERSON
            yield f"{'Who' if is_person else 'What'} is {chain}the {name} of {graph.labels[node]}?"


def _select_entities(graph: Graph, classes: Classes) -> list[int]:
    popular_nodes = get_most_popular_nodes(graph, 20_000)
    popular_nodes = popular_nodes[classes.count_direct_members(popular_nodes) == 0]
    popular_nodes = popular_nodes[np.argsort(-graph.popularity[popular_nodes], kind="stable")]
    coarse_types = graph.coarse_types[popular_nodes] | CoarseType.TYPED
    nodes_by_type = [
        popular_nodes[coarse_types & mask == CoarseType.TYPED | coarse_type][:ENTITIES_PER_TYPE].tolist()
        for coarse_type, mask in _TYPE_MASKS
    ]
    interleaved = [nodes[index] for index in range(ENTITIES_PER_TYPE) for nodes in nodes_by_type if index < len(nodes)]
    return [node for node in dict.fromkeys(interleaved + popular_nodes[:300].tolist()) if graph.labels[node]]


# (type, bits to compare): a work or a person has no other type, but a place may also be a group.
_TYPE_MASKS = ((CoarseType.WORK, 31), (CoarseType.PERSON, 31), (CoarseType.PLACE, CoarseType.TYPED | CoarseType.PLACE))


def _find_noun_relations(graph: Graph, classes: Classes, node: int, used_names: set[str]) -> list[tuple[str, int]]:
    """The name and target of each single-valued relation of `node` that is a noun, the most frequent first."""
    list_ids, _ = graph.edges.get_lists(make_singleton_array(node))
    list_ids = list_ids[graph.edges.get_sizes(list_ids) == 1]
    pairs = zip(
        graph.edges.get_relation_ids(list_ids).tolist(), graph.edges.read_lists(list_ids)[0].tolist(), strict=True
    )
    relations = []
    for relation_id, target in sorted(pairs, key=lambda pair: -graph.get_property(pair[0]).facts):
        entry = graph.get_property(relation_id)
        name = entry.names[0].removeprefix("has ")
        words = name.lower().split() or ["of"]
        is_noun = len(words) <= 3 and words[-1] not in PREPOSITIONS and not words[0].endswith(("ed", "ing"))
        is_excluded = (
            name in used_names
            or set(words) & set(RULES["words"]["dull"].split())
            or entry.iri.startswith(RAW_NAMESPACES)
        )
        is_forward_fact = (
            not is_inverse(relation_id)
            and relation_id not in classes.membership_relations + classes.subclass_relations
            and target != node
        )
        if is_noun and is_forward_fact and not is_excluded and graph.kinds[target] not in (Kind.TEXT, Kind.UNNAMED):
            relations.append((name, target))
    return relations

"""The facts of a relation whose values are value nodes, by unit. The index has one relation for each unit."""

from localqa.store.graph import Graph
from localqa.store.profile import get_unit_fact_predicate
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import Role
from localqa.store.vocabulary import Unit


def get_unit_relations(graph: Graph, relation_id: int) -> dict[str, int]:
    """For each unit of the relation, the id of the relation that holds the facts in that unit."""
    iri = graph.get_property(relation_id).iri
    if is_inverse(relation_id) or not (derivation := graph.profile.derivations.get(iri)):
        return {}
    predicates = (get_unit_fact_predicate(iri, index) for index in range(len(derivation.units)))
    return dict(zip(derivation.units, graph.get_relation_ids(*predicates, role=Role.META), strict=True))


def find_fact_unit(graph: Graph, subject: int, relation_id: int, value: int) -> Unit | None:
    relations = get_unit_relations(graph, relation_id).items()
    return next(
        (graph.find_unit(key) for key, entry in relations if value in graph.edges.get_targets(subject, entry)), None
    )

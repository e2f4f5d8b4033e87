"""Nodes and edges of the index as labelled terms and triples."""

from collections.abc import Callable
from functools import lru_cache

import pyoxigraph as ox

from localqa.explain.literals import LiteralFormatter
from localqa.explain.stored_routes import StoredRouteFinder
from localqa.result import Item, Path, Qualifier, Step, Term
from localqa.store import schema
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.profile import ANY_MEMBER
from localqa.store.relation_ids import is_inverse, mask_inverse, replace_role, to_direct, to_forward
from localqa.store.schema import Kind, Role
from localqa.store.spelling import get_name_from_iri
from localqa.store.units import get_implied_unit
from localqa.store.value_nodes import find_fact_unit
from localqa.store.vocabulary import Unit


class TripleFormatter:
    def __init__(self, graph: Graph, get_store: Callable[[], ox.Store]) -> None:
        self._stored_routes = StoredRouteFinder(graph, get_store)
        self._graph, self._edges, self._literals = graph, graph.edges, LiteralFormatter(graph)
        self._extraction_relations = graph.get_relation_ids(schema.EXTRACTED_PARTS[0], role=Role.META)
        self.get_term = lru_cache(20_000)(self._build_term)
        self.get_predicate = lru_cache(4096)(self._build_predicate)

    def get_item(self, node: int) -> Item:
        term = self.get_term(node)
        return Item(term.value, term.label, self._graph.descriptions[node])

    def get_object(
        self, node: int, relation_id: int, statement: int | None = None, role: Role = Role.VALUE_NODE
    ) -> Term:
        """Return `node` as an object of `relation_id`, with the unit or precision that `statement` gives it."""
        if self._graph.get_kind(node) < Kind.NUMBER:
            return self.get_term(node)
        value_nodes = (
            [] if statement is None else self._edges.get_targets(statement, replace_role(relation_id, role)).tolist()
        )
        value_node = value_nodes[0] if len(value_nodes) == 1 else None
        return self._literals.build_term(node, relation_id, value_node, self.get_implied_unit(relation_id))

    def get_implied_unit(self, relation_id: int) -> Unit | None:
        entry = self._graph.get_property(relation_id)
        return self._graph.find_unit(get_implied_unit(entry.iri, entry.names[0]))

    def build_step(self, source: int, relation_id: int, target: int) -> Step:
        """Build the triple from `source` to `target`, with its qualifiers and unit if a statement has them."""
        backward, forward_id = is_inverse(relation_id), to_forward(relation_id)
        subject, value = (target, source) if backward else (source, target)
        if (statement := self._find_statement(subject, forward_id, value)) is not None:
            return self._build_qualified_step(subject, forward_id, value, statement, backward)
        unit = find_fact_unit(self._graph, subject, forward_id, value)
        value_term = (
            self._literals.build_term(value, forward_id, None, unit) if unit else self.get_object(value, forward_id)
        )
        terms = self.get_term(subject), self.get_predicate(forward_id), value_term
        return Step(*terms, (), backward, self._is_extracted(subject, forward_id, value))

    def build_path(self, *edges: tuple[int, int, int]) -> Path:
        """Build the stored triples behind `edges`, each of which is a source, a relation id and a target."""
        return tuple(step for edge in edges for step in self._build_stored_steps(*edge))

    def _build_stored_steps(self, source: int, relation_id: int, target: int) -> Path:
        step = self.build_step(source, relation_id, target)
        if step.predicate.value not in self._graph.profile.derivations:
            return (step,)
        subject, value = (target, source) if step.backward else (source, target)
        edges = self._stored_routes.find_edges(subject, step.predicate.value, value)
        if not edges or (edges[0][:2] == (step.predicate.value, False) and len(edges) == 1):
            return (step,)
        terms = [step.subject, *(self._build_mediator_term(edge.target) for edge in edges[:-1]), step.object]
        steps = []
        for edge, start, end in zip(edges, terms, terms[1:], strict=False):
            start, end = (end, start) if edge.is_backward else (start, end)
            predicate = self._build_stored_predicate(edge.predicate)
            steps.append(Step(start, predicate, end, backward=edge.is_backward != step.backward))
        return tuple(reversed(steps) if step.backward else steps)

    def _build_mediator_term(self, iri: str) -> Term:
        node = self._graph.find_node(iri)
        return Term(iri, (node is not None and self._graph.labels[node]) or "(unnamed)")

    def _build_stored_predicate(self, iri: str) -> Term:
        if relation_ids := self._graph.get_relation_ids(iri):
            return self.get_predicate(relation_ids[0])
        return Term(iri, get_name_from_iri(iri.replace(ANY_MEMBER, "#member_")).lower())

    def build_statement_step(self, statement: int, backward: bool) -> Step:
        """Build the triple that the node `statement` reifies."""
        adjacency_lists, _ = self._edges.get_lists(make_singleton_array(statement), Role.CLAIM)
        relation_id = to_forward(to_direct(int(self._edges.get_relation_ids(adjacency_lists)[0])))
        subject = int(self._edges.read_lists(adjacency_lists)[0][0])
        values = self._edges.get_targets(statement, replace_role(relation_id, Role.VALUE))
        value = int(values[0]) if len(values) else statement
        return self._build_qualified_step(subject, relation_id, value, statement, backward)

    def _build_term(self, node: int) -> Term:
        if self._graph.get_kind(node) > Kind.UNNAMED:
            return self._literals.build_term(node)
        iri = self._graph.get_value(node)
        return Term(iri, self._graph.labels[node] or self._get_fallback_label(node, iri))

    def _get_fallback_label(self, node: int, iri: str) -> str:
        if iri.startswith((schema.UNKNOWN_VALUE, schema.BLANK)):
            relation_ids = self._edges.get_relation_ids(self._edges.get_lists(make_singleton_array(node))[0])
            return "unknown value" if mask_inverse(relation_ids).all() else "(unnamed)"
        return f"{iri.removeprefix(schema.WD)} (no label)" if iri.startswith(schema.WD) else iri

    def _build_predicate(self, relation_id: int) -> Term:
        entry = self._graph.get_property(relation_id)
        return Term(entry.iri, entry.names[0].removeprefix("p") if entry.names[0][1:].isdigit() else entry.names[0])

    def _find_statement(self, subject: int, relation_id: int, value: int) -> int | None:
        if not self._graph.get_property(relation_id).claims:
            return None
        statements = self._edges.get_targets(subject, replace_role(relation_id, Role.CLAIM))
        if not len(statements):
            return None
        statement_indices, values = self._edges.get_pairs(statements, replace_role(relation_id, Role.VALUE))
        is_match = (values == value) | (self._graph.numbers[values] == self._graph.numbers[value])
        return int(statements[statement_indices[is_match][-1]]) if is_match.any() else None

    def _is_extracted(self, subject: int, relation_id: int, value: int) -> bool:
        """Whether an annotation marks the triple as extracted from text."""
        if not self._extraction_relations:
            return False
        graph, (_, predicate_iri, object_iri) = self._graph, schema.EXTRACTED_PARTS
        return any(
            graph.get_value(node) == graph.get_predicate(relation_id)
            for annotation in self._edges.get_targets(subject, self._extraction_relations[0]).tolist()
            if value in graph.get_metadata(annotation, object_iri)
            for node in graph.get_metadata(annotation, predicate_iri).tolist()
        )

    def _build_qualified_step(self, subject: int, relation_id: int, value: int, statement: int, backward: bool) -> Step:
        adjacency_lists, _ = self._edges.get_lists(make_singleton_array(statement), Role.QUALIFIER)
        targets, list_indices = self._edges.read_lists(adjacency_lists)
        qualifier_ids = map(to_direct, self._edges.get_relation_ids(adjacency_lists)[list_indices].tolist())
        qualifiers = tuple(
            Qualifier(self.get_predicate(qualifier), self.get_object(target, qualifier, statement, Role.QUALIFIER_NODE))
            for qualifier, target in zip(qualifier_ids, targets.tolist(), strict=True)
        )
        object_term = self.get_object(value, relation_id, statement)
        return Step(self.get_term(subject), self.get_predicate(relation_id), object_term, qualifiers, backward)


def find_term_in_paths(term: Term, paths: tuple[Path, ...]) -> Term:
    """Return a literal as its evidence shows it: its unit, precision and digit grouping belong to the triple."""
    if term.kind == "iri":
        return term
    steps = (step for path in paths for step in reversed(path))
    objects = (other for step in steps for other in (step.object, *(part.object for part in step.qualifiers)))
    return next((other for other in objects if other.value == term.value and other.kind == "literal"), term)

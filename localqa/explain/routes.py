"""The facts that lead from one node to another along given relations."""

from localqa.execute.evaluator import Evaluator
from localqa.explain.facts import TripleFormatter
from localqa.logical_form.plans import Amount, ClassScan
from localqa.result import Path
from localqa.store.arrays import intersect_sorted, isin_sorted
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import (
    get_role,
    invert_relation,
    invert_relations,
    is_direct,
    is_inverse,
    is_statement_entry,
)
from localqa.store.schema import Role


class RouteFinder:
    def __init__(self, evaluator: Evaluator, facts: TripleFormatter) -> None:
        self._evaluator, self._edges, self._facts = evaluator, evaluator.graph.edges, facts
        self._subclass_paths: dict[tuple[int, int], Path] = {}

    def find_route(self, source: int, relation_ids: tuple[int, ...], repeat: str, target: int) -> Path:
        """A statement is one fact: it is shown on the way in, and leaving it adds nothing."""
        if repeat:
            return () if source == target and repeat == "*" else self._find_shortest_route(source, relation_ids, target)
        relation_id = relation_ids[0]
        if len(relation_ids) > 1:
            targets = make_singleton_array(target)
            relation_id = next(
                entry for entry in relation_ids if isin_sorted(targets, self._edges.get_targets(source, entry))[0]
            )
        if is_direct(relation_id):
            return self._facts.build_path((source, relation_id, target))
        is_backward = get_role(relation_id) == Role.VALUE
        return (self._facts.build_statement_step(target, is_backward),) if is_statement_entry(relation_id) else ()

    def _find_shortest_route(self, source: int, relation_ids: tuple[int, ...], target: int) -> Path:
        """Breadth first and up the hierarchy, where the branches are few."""
        is_downward = is_inverse(relation_ids[0])
        start, goal, upward = (
            (target, source, invert_relations(relation_ids)) if is_downward else (source, target, relation_ids)
        )
        routes: dict[int, list[tuple[int, int, int]]] = {start: []}
        for node in (queue := [start]):
            for relation_id in upward:
                for reached in self._edges.get_targets(node, relation_id).tolist():
                    edge = (
                        (reached, invert_relation(relation_id), node) if is_downward else (node, relation_id, reached)
                    )
                    route = [*routes[node], edge]
                    if reached == goal:
                        return self._facts.build_path(*(route[::-1] if is_downward else route))
                    if reached not in routes:
                        routes[reached] = route
                        queue.append(reached)
        return ()

    def find_amount(self, amount: Amount, subject: int, literal: int) -> Path:
        """A qualifier is already shown with its statement."""
        relation_id = self._evaluator.graph.parse_relations((amount.predicate,))[0]
        return self._facts.build_path((subject, relation_id, literal)) if is_direct(relation_id) else ()

    def find_type(self, node: int) -> Path:
        for relation_id in self._evaluator.classes.type_relations:
            for class_node in self._edges.get_targets(node, relation_id)[:1].tolist():
                return self._facts.build_path((class_node, invert_relation(relation_id), node))
        return ()

    def find_membership(self, scan: ClassScan, node: int) -> Path:
        """From the class down through its subclasses to the member."""
        if not (rdf_class := self._evaluator.resolve_class(scan)):
            return ()
        for relation_id in rdf_class.relation_ids:
            if classes := intersect_sorted(self._edges.get_targets(node, relation_id), rdf_class.closure).tolist():
                subclass = rdf_class.node if rdf_class.node in classes else classes[0]
                if (key := (rdf_class.node, subclass)) not in self._subclass_paths:
                    downward = invert_relations(self._evaluator.classes.subclass_relations)
                    self._subclass_paths[key] = self.find_route(rdf_class.node, downward, "*", subclass)
                return (
                    *self._subclass_paths[key],
                    *self._facts.build_path((subclass, invert_relation(relation_id), node)),
                )
        return ()

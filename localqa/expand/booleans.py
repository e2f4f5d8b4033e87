"""Steps for relations whose values are true or false. The value decides, not its presence."""

from collections.abc import Iterator

import numpy as np

from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.logical_form.builders import follow
from localqa.logical_form.plans import Join, Plan
from localqa.store import schema
from localqa.store.graph import Graph
from localqa.store.relation_ids import invert_relation
from localqa.store.schema import Kind

MAX_NEGATION_GAP = 2
_TRUTH_VALUES = {"true": True, "1": True, "false": False, "0": False}
_TEXT_TRUTH_VALUES = {"true": True, "yes": True, "false": False, "no": False}


def read_truth_value(graph: Graph, node: int) -> bool | None:
    """None if `node` is no truth value."""
    if graph.get_kind(node) != Kind.TEXT:
        return None
    is_boolean = graph.get_datatype(node) == schema.XSD + "boolean"
    return (_TRUTH_VALUES if is_boolean else _TEXT_TRUTH_VALUES).get(graph.get_value(node).lower())


def find_boolean_filters(state: SearchState, candidate: Candidate) -> Iterator[tuple[Plan, tuple[DerivationStep, ...]]]:
    """For each boolean relation that the question names, the candidate's nodes that have the value it asks for."""
    if not state.relation_word_mask & ~candidate.covered_mask or not state.relations.names.is_small:
        return
    graph, (relation_ids, _, samples) = state.graph, state.summarize_relations(candidate.set_plan)
    for relation_id, sample in zip(relation_ids.tolist(), samples.tolist(), strict=True):
        if read_truth_value(graph, sample) is None:
            continue
        step = state.make_relation_step(StepKind.JOIN, candidate, relation_id).with_min_score(1)
        if step.is_named:
            negation_mask = state.find_preceding_trigger(
                "negation", step.mask, candidate.covered_mask, MAX_NEGATION_GAP
            )
            values = graph.edges.get_subjects(invert_relation(relation_id)).tolist()
            if asked := [node for node in values if read_truth_value(graph, node) == (not negation_mask)]:
                subjects = follow(
                    state.evaluator.make_values(np.array(asked, np.int32)),
                    (state.get_predicate(invert_relation(relation_id)),),
                )
                negations = [DerivationStep(StepKind.NEGATION, negation_mask, 0.9)] if negation_mask else []
                yield Join(candidate.set_plan, subjects), (step, *negations)


def add_boolean_filters(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    for plan, steps in find_boolean_filters(state, candidate):
        if state.count_nodes(plan):
            yield state.extend(candidate, plan, *steps)

"""Steps through statement nodes, for qualifiers that are asked for or given."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from localqa.expand.candidate import Candidate, DerivationStep, StepKind, select_best_steps
from localqa.expand.state import SearchState, get_top_indices, memoize_per_question
from localqa.expand.temporal_filters import add_temporal_filters, has_open_time_operator
from localqa.link.mentions import Mention
from localqa.logical_form.builders import match_hop, scan_subjects
from localqa.logical_form.plans import Ask, Join, Plan, Query, Union
from localqa.logical_form.traversal import get_children
from localqa.store.arrays import Array, isin_sorted, unique_sorted
from localqa.store.graph import Graph
from localqa.store.relation_ids import (
    DIRECT_RELATION_COUNT,
    get_role,
    invert_relation,
    is_inverse,
    is_statement_entry,
    replace_role,
    to_direct,
)
from localqa.store.schema import Role

MAX_STATEMENT_COUNT = 5000
RELATION_COUNT = 3  # tried for each candidate
_QUESTION_WORDS = ("when", "where", "what", "who", "whom", "which", "how", "why", "in", "for")


def get_entry_relation(relation_id: int) -> int:
    """The relation from the node that a direct relation starts at to its statements."""
    return replace_role(relation_id, Role.VALUE if is_inverse(relation_id) else Role.CLAIM)


def get_exit_relation(relation_id: int) -> int:
    return replace_role(relation_id, Role.CLAIM if is_inverse(relation_id) else Role.VALUE)


def returns_statements(graph: Graph, plan: Query) -> bool:
    """Whether the nodes of a set plan are statements."""
    while not (hop := match_hop(plan)):
        if isinstance(plan, Ask) or not (children := get_children(plan)):
            return False
        plan = children[0]
    return any(map(is_statement_entry, graph.parse_relations(hop.triple.predicates[:1])))


def _read_statements(graph: Graph, nodes: Array) -> tuple[Array, Array]:
    """The statements that `nodes` take part in, and the relation that reaches each."""
    lists, _ = graph.edges.get_lists(nodes, Role.CLAIM, 3)
    lists = lists[graph.edges.get_sizes(lists) <= MAX_STATEMENT_COUNT]
    statements, owners = graph.edges.read_lists(lists)
    return statements, graph.edges.get_relation_ids(lists)[owners]


@memoize_per_question
def _read_mention_statements(state: SearchState, mention: Mention) -> tuple[Array, Array]:
    return _read_statements(state.graph, mention.nodes[:5])


def add_statement_steps(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    if not state.graph.has_statements or len(candidate.nodes) > 3 or len(candidate.path) >= 2:
        return
    has_time = has_open_time_operator(state, candidate)
    if candidate.path and not has_time and not state.links.name_mask & ~candidate.covered_mask:
        return
    statements, entry_ids = _read_statements(state.graph, candidate.nodes)
    if not len(statements):
        return
    sorted_statements = np.sort(statements)
    for mention in state.get_free_mentions(candidate):
        other_statements, other_ids = _read_mention_statements(state, mention)
        is_shared = isin_sorted(other_statements, sorted_statements) & (mention.node not in candidate.nodes.tolist())
        for other_id in sorted(set(other_ids[is_shared].tolist()))[:2]:
            if other := state.follow(state.get_entities(mention), (other_id,)):
                shared_ids = entry_ids[isin_sorted(statements, state.evaluator.get_nodes(other))]
                for entry_id in sorted(set(shared_ids.tolist()))[:2]:
                    if get_role(entry_id) != Role.QUALIFIER and (plan := state.follow(candidate.set_plan, (entry_id,))):
                        yield from _use_shared_statements(
                            state, candidate, Join(plan, other), entry_id, other_id, mention
                        )
    if not candidate.path or has_time:
        direct_ids = unique_sorted(entry_ids % DIRECT_RELATION_COUNT)
        scores = state.get_relation_scores(candidate.topic_mask)[direct_ids]
        for index in get_top_indices(scores + 0.8 * state.relations.max_lexical_scores[direct_ids], RELATION_COUNT):
            yield from _enter_statements(state, candidate, int(direct_ids[index]), entry_ids)


def _enter_statements(
    state: SearchState, candidate: Candidate, relation_id: int, entry_ids: Array
) -> Iterator[Candidate]:
    """The candidate's statements of one relation, narrowed by time or asked for a qualifier."""
    entry_id, exit_id = get_entry_relation(relation_id), get_exit_relation(relation_id)
    if entry_id in entry_ids and (plan := state.follow(candidate.set_plan, (entry_id,))):
        step = state.make_relation_step(StepKind.STATEMENT, candidate, relation_id)
        entered = state.extend(candidate, plan, step, hops=(relation_id,))
        for filtered in add_temporal_filters(state, entered, exit_id):
            yield from _exit_statements(state, filtered, exit_id)
        if len(entered.nodes) <= 3:
            yield from _follow_qualifiers(state, entered, ())
        if any(word == "and" and following in _QUESTION_WORDS for word, following in pairwise(state.question.words)):
            yield from _follow_value_and_qualifier(state, entered, exit_id)
        return
    entry_id = replace_role(relation_id, Role.QUALIFIER)
    if entry_id in entry_ids and (plan := state.follow(candidate.set_plan, (entry_id,))):
        step = state.make_relation_step(StepKind.QUALIFIER_ENTRY, candidate, relation_id)
        entered = state.extend(candidate, plan, step, hops=(relation_id,))
        for value_id in _list_relations(state.graph, entered.nodes, Role.VALUE)[:2]:
            for exit_id in (value_id, invert_relation(replace_role(value_id, Role.CLAIM))):
                step = state.make_relation_step(StepKind.STATEMENT_EXIT, entered, to_direct(exit_id))
                yield from _exit_statements(state, entered.add_steps(step), exit_id)


def _list_relations(graph: Graph, statements: Array, role: Role) -> list[int]:
    lists, _ = graph.edges.get_lists(statements[:200], role)
    relation_ids: list[int] = unique_sorted(graph.edges.get_relation_ids(lists)).tolist()
    return relation_ids


def _use_shared_statements(
    state: SearchState, candidate: Candidate, shared: Plan, entry_id: int, other_id: int, mention: Mention
) -> Iterator[Candidate]:
    """From the statements that two entities share, go on to the third part."""
    relation_id = to_direct(entry_id)
    step = state.make_relation_step(StepKind.STATEMENT, candidate, relation_id, mention.mask).with_min_score(0)
    entered = state.extend(
        candidate, shared, step, state.make_mention_step(StepKind.OPERAND, mention), hops=(relation_id,)
    )
    if get_role(other_id) == Role.QUALIFIER:
        step = state.make_relation_step(
            StepKind.QUALIFIER_FILTER, entered, to_direct(other_id), anchor_mask=mention.mask
        )
        entered = entered.add_steps(step.with_min_score(0))
        yield from _exit_statements(state, entered, get_exit_relation(relation_id))
    yield from _follow_qualifiers(state, entered, (invert_relation(other_id),))
    if state.question.answer_type == "boolean":
        yield from add_temporal_filters(state, entered, get_exit_relation(relation_id))


def _exit_statements(state: SearchState, candidate: Candidate, exit_id: int) -> Iterator[Candidate]:
    if plan := state.follow(candidate.set_plan, (exit_id,)):
        yield state.extend(candidate, plan)


def _follow_qualifiers(state: SearchState, candidate: Candidate, given_ids: tuple[int, ...]) -> Iterator[Candidate]:
    qualifier_ids = [
        entry for entry in _list_relations(state.graph, candidate.nodes, Role.QUALIFIER) if entry not in given_ids
    ]
    steps = [state.make_relation_step(StepKind.QUALIFIER, candidate, to_direct(entry)) for entry in qualifier_ids]
    for step in select_best_steps(steps, 3):
        if plan := state.follow(candidate.set_plan, (replace_role(step.relation_id, Role.QUALIFIER),)):
            yield state.extend(candidate, plan, step.with_min_score(-0.2), hops=(step.relation_id,))


def _follow_value_and_qualifier(state: SearchState, candidate: Candidate, exit_id: int) -> Iterator[Candidate]:
    """ "Whom did X marry, and when?": the value of each statement that has a qualifier, and that qualifier."""
    for asked in _follow_qualifiers(state, candidate, ()):
        qualifier = state.get_predicate(replace_role(asked.steps[-1].relation_id, Role.QUALIFIER))
        if values := state.follow(Join(candidate.set_plan, scan_subjects(qualifier)), (exit_id,)):
            yield state.extend(asked, Union(values, asked.set_plan), DerivationStep(StepKind.UNION, 0, 0.3))

"""The statements that a question means by "married to B" or "president": those of a subject that have dates."""

from collections import defaultdict
from collections.abc import Iterator

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.analyze.rules import stem
from localqa.expand.arithmetic.matching import MIN_STRENGTH
from localqa.expand.arithmetic.operands import Operand, find_uncovered
from localqa.expand.arithmetic.request import get_filler_mask
from localqa.expand.arithmetic.subjects import find_spans
from localqa.expand.candidate import DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.expand.statements import MAX_STATEMENT_COUNT, get_exit_relation
from localqa.expand.temporal_filters import get_qualifier_predicate
from localqa.logical_form.builders import follow, make_amount
from localqa.logical_form.plans import Join
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import get_role, invert_relation, to_direct
from localqa.store.schema import Role
from localqa.store.spelling import split_words
from localqa.store.statements import TIME_QUALIFIERS, find_qualifier


def find_period(state: SearchState, subject: Operand, reserved_mask: int) -> Operand | None:
    """The dated statements of `subject` that account for every word outside `reserved_mask`, as a set of subjects."""
    scored = [
        (operand.probability, popularity, operand)
        for entry_id, others in _list_dated_statements(state, subject).items()
        for operand, popularity in _generate_periods(state, subject, entry_id, others, reserved_mask)
        if not find_uncovered(state, reserved_mask | get_filler_mask(state, "periods"), [operand])
    ]
    return max(scored, key=lambda entry: entry[:2])[2] if scored else None


def _list_dated_statements(state: SearchState, subject: Operand) -> dict[int, set[int]]:
    """For each relation from `subject` to statements that have a time, the nodes at their other ends."""
    edges, others = state.graph.edges, defaultdict(set)
    qualifier_ids = [entry for iri in TIME_QUALIFIERS if (entry := find_qualifier(state.graph, iri)) is not None]
    lists, _ = edges.get_lists(subject.candidate.nodes[:1], Role.CLAIM, 3)
    for entry_id in edges.get_relation_ids(lists[edges.get_sizes(lists) <= MAX_STATEMENT_COUNT]).tolist():
        if get_role(entry_id) != Role.QUALIFIER:
            statements = edges.get_targets(int(subject.candidate.nodes[0]), entry_id)
            for qualifier_id in qualifier_ids:
                dated = statements[edges.find_lists(statements, qualifier_id)[1]]
                others[entry_id].update(edges.get_pairs(dated, get_exit_relation(to_direct(entry_id)))[1].tolist())
    return {entry_id: nodes for entry_id, nodes in others.items() if nodes}


def _generate_periods(
    state: SearchState, subject: Operand, entry_id: int, others: set[int], reserved_mask: int
) -> Iterator[tuple[Operand, float]]:
    """The statements of one relation: with a named other end, with one whose label has the words, or with any."""
    spans = find_spans(state, reserved_mask | subject.mask)
    for other in (other for span in spans for other in span if other.candidate.nodes[0] in others):
        steps = (other.candidate.steps[0]._replace(kind=StepKind.OPERAND), *other.candidate.steps[1:])
        yield _build_period(state, subject, entry_id, reserved_mask, int(other.candidate.nodes[0]), steps), 0
    free_indices = get_token_indices(state.content_token_mask & ~reserved_mask & ~subject.mask)
    for node in others:
        stems = set(map(stem, split_words(state.graph.labels[node])))
        if mask := merge_masks(1 << index for index in free_indices if stem(state.question.words[index]) in stems):
            period = _build_period(
                state, subject, entry_id, reserved_mask, node, (DerivationStep(StepKind.OPERAND, mask, 0),)
            )
            yield period._replace(probability=0.8 * period.probability), float(state.graph.popularity[node])
    period = _build_period(state, subject, entry_id, reserved_mask, min(others) if len(others) == 1 else None, ())
    # An undated fact of the relation may be the one that is meant.
    facts = state.graph.edges.get_targets(int(subject.candidate.nodes[0]), to_direct(entry_id))
    if period.step.mask and others.issuperset(facts.tolist()):
        yield period._replace(probability=0.75 * period.probability), 0


def _build_period(
    state: SearchState,
    subject: Operand,
    entry_id: int,
    reserved_mask: int,
    other: int | None,
    steps: tuple[DerivationStep, ...],
) -> Operand:
    relation_id, named = to_direct(entry_id), subject.candidate.add_steps(*steps)
    step = state.make_relation_step(StepKind.STATEMENT, named, relation_id, reserved_mask)
    if step.match.strength < MIN_STRENGTH:
        step = DerivationStep(StepKind.STATEMENT, 0, 0, relation_id)
    plan = follow(subject.candidate.set_plan, (state.get_predicate(entry_id),))
    if other is None:
        return Operand(state.extend(named, plan, step), subject.probability)
    back = (state.get_predicate(invert_relation(get_exit_relation(relation_id))),)
    shared = Join(plan, follow(state.evaluator.make_values(make_singleton_array(other)), back))
    return Operand(state.extend(named, shared, step), subject.probability * (0.95 if step.mask else 0.9))


def read_qualifier(state: SearchState, period: Operand, property_iri: str) -> Operand | None:
    """The date that the statements of `period` have under a time qualifier."""
    amount = make_amount(get_qualifier_predicate(property_iri), True)
    has_dates = len(state.evaluator.evaluate(Join(period.candidate.set_plan, amount)))
    return period._replace(amount=amount) if has_dates else None

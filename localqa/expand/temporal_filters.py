"""Steps that select statements by their time qualifiers."""

from collections.abc import Iterator

from localqa.analyze.question import Comparison, get_first_index
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.comparisons import build_period_condition, get_period
from localqa.expand.meaning import get_words
from localqa.expand.state import SearchState
from localqa.logical_form import builders
from localqa.logical_form.builders import ANSWER, VALUE
from localqa.logical_form.expressions import call
from localqa.logical_form.plans import Amount, AntiJoin, Filter, Join
from localqa.store import schema
from localqa.store.relation_ids import invert_relation
from localqa.store.statements import TIME_QUALIFIERS, find_qualifier

_EVENT_WORDS = {schema.END_TIME: get_words("events", "end"), schema.START_TIME: get_words("events", "start")}


def has_open_time_operator(state: SearchState, candidate: Candidate) -> bool:
    question = state.question
    masks = [comparison.mask for comparison in question.comparisons if comparison.date_sign]
    masks += [ordering.mask for ordering in question.orderings if ordering.later is not None]
    return any(mask and not mask & candidate.covered_mask for mask in (*masks, question.get_trigger_mask("current")))


def find_event(state: SearchState) -> tuple[int, str]:
    """The mask of a verb for the start or the end of a statement, such as "joined", and that qualifier."""
    masks = ((state.get_word_mask(words) & ~state.capital_mask, iri) for iri, words in _EVENT_WORDS.items())
    return next((entry for entry in masks if entry[0]), (0, ""))


def count_qualified(state: SearchState, candidate: Candidate, property_iri: str) -> int:
    """How many values the candidate's statements have for a qualifier."""
    qualifier_id = find_qualifier(state.graph, property_iri)
    return 0 if qualifier_id is None else state.graph.edges.count_edges(candidate.nodes, qualifier_id)


def get_qualifier_predicate(property_iri: str) -> str:
    return property_iri.replace(schema.WDT, schema.ROLE_PREFIXES[schema.Role.QUALIFIER])


def add_temporal_filters(state: SearchState, candidate: Candidate, exit_id: int) -> Iterator[Candidate]:
    """The nodes of `candidate` are statements, which `exit_id` leaves."""
    if not has_open_time_operator(state, candidate):
        return
    question, plan = state.question, candidate.set_plan
    current_mask = question.get_trigger_mask("current") & ~candidate.covered_mask
    if current_mask and count_qualified(state, candidate, schema.START_TIME):
        unended = AntiJoin(plan, builders.scan_subjects(get_qualifier_predicate(schema.END_TIME)))
        yield state.extend(candidate, unended, DerivationStep(StepKind.CURRENT, current_mask, 0.5))
    for comparison in question.comparisons:
        if comparison.date_sign and not comparison.mask & candidate.covered_mask:
            yield from _filter_by_period(state, candidate, comparison, exit_id)
    for ordering in question.orderings:
        is_open = ordering.later is not None and not ordering.mask & candidate.covered_mask
        if is_open and (amount := _find_commonest_time(state, candidate)):
            selectivity = len(state.evaluator.evaluate(Join(plan, amount))) / len(candidate.nodes)
            top = builders.select_top_by_amount(plan, amount, bool(ordering.later), ordering.offset, ordering.limit)
            yield state.extend(
                candidate, top, DerivationStep(StepKind.SEQUENCE, ordering.mask, 1, selectivity=selectivity)
            )


def _filter_by_period(
    state: SearchState, candidate: Candidate, comparison: Comparison, exit_id: int
) -> Iterator[Candidate]:
    step = DerivationStep(StepKind.TEMPORAL_FILTER, comparison.mask, max(1, state.get_weight(comparison.mask)))
    if (quantity := comparison.quantity) and (comparison.upper or quantity).until:
        period, (event_mask, event_iri) = get_period(comparison, quantity), find_event(state)
        if not event_mask:
            yield state.extend(candidate, Filter(candidate.set_plan, call("during", ANSWER, *period)), step)
        elif count_qualified(state, candidate, event_iri):
            amount = builders.make_amount(get_qualifier_predicate(event_iri), True)
            plan = builders.filter_by_amount(candidate.set_plan, amount, build_period_condition(VALUE, *period))
            new_mask = event_mask & ~candidate.covered_mask
            yield state.extend(
                candidate, plan, step._replace(mask=step.mask | new_mask, score_delta=step.score_delta + bool(new_mask))
            )
    elif not quantity and comparison.date_sign != "=":
        is_before = (comparison.date_sign or "").startswith("<")
        yield from _select_adjacent(state, candidate, exit_id, is_before, step._replace(kind=StepKind.SEQUENCE))


def _find_commonest_time(state: SearchState, candidate: Candidate) -> Amount | None:
    """The time qualifier that most of the candidate's statements have."""
    counts = {iri: count_qualified(state, candidate, iri) for iri in TIME_QUALIFIERS}
    commonest = max(counts, key=lambda iri: counts[iri])
    return builders.make_amount(get_qualifier_predicate(commonest), True) if counts[commonest] else None


def _select_adjacent(
    state: SearchState, candidate: Candidate, exit_id: int, is_before: bool, step: DerivationStep
) -> Iterator[Candidate]:
    """The statement just before or after the one about another entity."""
    plan = candidate.set_plan
    for mention in state.get_free_mentions(candidate):
        if not 0 <= get_first_index(mention.mask) - step.mask.bit_length() <= 3:
            continue
        pivot = Join(
            plan, builders.follow(state.get_entities(mention), (state.get_predicate(invert_relation(exit_id)),))
        )
        if (amount := _find_commonest_time(state, candidate)) and len(state.evaluator.evaluate(Join(pivot, amount))):
            side = builders.compare_amounts(plan, amount, "<" if is_before else ">", pivot)
            nearest = builders.select_top_by_amount(side, amount, is_before)
            yield state.extend(candidate, nearest, step, state.make_mention_step(StepKind.OPERAND, mention))

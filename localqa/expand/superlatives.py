"""Steps that rank nodes by a number, a date or a count, and keep the top ones."""

from collections.abc import Iterator

from localqa.analyze.question import Ordering, get_first_index
from localqa.analyze.rules import RULES
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.limits import MAX_NODE_COUNT
from localqa.expand.measures import find_counted_relations, find_measures
from localqa.expand.state import SearchState
from localqa.logical_form import builders
from localqa.logical_form.builders import ANSWER, KEY
from localqa.logical_form.plans import Amount, AntiJoin, ClassScan, Join, Plan
from localqa.store.arrays import unique_sorted
from localqa.store.relation_ids import invert_relation

_PAST_WORDS = frozenset(RULES["ended"]["past"].split())


def add_superlatives(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    for ordering in state.question.orderings:
        if ordering.mask & candidate.covered_mask:
            continue
        trigger = state.make_operator_step(StepKind.TOP_K, ordering.mask)._replace(selectivity=1 / len(candidate.nodes))
        allowed_kinds = ordering.more is not None, ordering.later is not None
        for step, amount in find_measures(state, candidate, ordering.mask, *allowed_kinds):
            if plan := _build_top_k(state, candidate, ordering, amount):
                ranked = state.extend(candidate, plan, step, trigger)
                values = state.follow(plan, (step.relation_id,)) if _asks_for_amount(state, step, trigger) else None
                yield state.extend(ranked, values, DerivationStep(StepKind.VALUE, 0, 0)) if values else ranked
        if ordering.counts and len(candidate.nodes) <= MAX_NODE_COUNT:
            yield from _rank_by_count(state, candidate, ordering, trigger._replace(kind=StepKind.TOP_K_BY_COUNT))


def _asks_for_amount(state: SearchState, measure: DerivationStep, trigger: DerivationStep) -> bool:
    """ "What is the highest price ..." asks for the price itself, not for what has it."""
    question, named_mask = state.question, measure.mask & state.content_token_mask & ~trigger.mask
    start, end = get_first_index(trigger.mask), trigger.mask.bit_length()
    is_opening = question.words[:start][-3:] in (["what", verb, "the"] for verb in ("is", "was", "'s"))
    is_adjacent = 0 <= get_first_index(named_mask) - end <= (2 if question.get_word(end + 1) == "of" else 0)
    is_class = any(
        mention.mask >> end & 0b111 and mention.mask & question.focus_mask & ~named_mask
        for mention in state.links.class_mentions
    )
    return is_opening and bool(named_mask) and is_adjacent and measure.match.strength > 0.5 and not is_class


def _build_top_k(state: SearchState, candidate: Candidate, ordering: Ordering, amount: Amount) -> Plan | None:
    source, descending = candidate.set_plan, bool(ordering.later if amount.is_date else ordering.more)
    measured_count = len(unique_sorted(state.evaluator.evaluate(Join(source, amount)).columns[ANSWER]))
    is_choice = not candidate.path and candidate.origin and candidate.origin.form in ("or", "and")
    if is_choice and measured_count < len(candidate.nodes):
        return None
    # An entity that has ceased to exist wins no superlative in the present tense.
    is_present = not is_choice and _PAST_WORDS.isdisjoint(state.question.words)
    for end_id in state.graph.find_relations(*RULES["ended"]["relations"]) if is_present else ():
        leaders = builders.select_top_by_amount(source, amount, descending, 0, ordering.offset + ordering.limit)
        if not state.graph.edges.count_edges(state.evaluator.get_nodes(leaders), end_id):
            continue
        if len(candidate.nodes) > MAX_NODE_COUNT:
            return None
        existing = AntiJoin(source, builders.scan_subjects(state.get_predicate(end_id)))
        if state.count_nodes(source) - state.count_nodes(existing) < measured_count:
            source = existing
    plan = builders.select_top_by_amount(source, amount, descending, ordering.offset, ordering.limit)
    return plan if state.count_nodes(plan) else None


def _rank_by_count(
    state: SearchState, candidate: Candidate, ordering: Ordering, trigger: DerivationStep
) -> Iterator[Candidate]:
    source = candidate.set_plan
    options: list[tuple[int, Plan | None, tuple[DerivationStep, ...]]] = []
    unfiltered = source.left if isinstance(source, Join) and isinstance(source.right, ClassScan) else source
    hop = builders.match_hop(unfiltered)
    if hop and state.count_nodes(hop.source) > 1 and len(hop.triple.predicates) == 1 and not hop.triple.repeat:
        # "Which director made the most of these films": count the way back.
        options.append((invert_relation(state.get_hop_relations(unfiltered)[0]), hop.source, ()))
    options += [
        (steps[0].relation_id, None, steps) for steps in find_counted_relations(state, candidate, ordering.mask)
    ]
    for relation_id, counted, steps in options:
        if state.graph.edges.count_edges(candidate.nodes, relation_id) > MAX_NODE_COUNT:
            continue
        keyed = builders.count_facts(
            source, state.get_predicate(relation_id), counted, not ordering.more and not counted
        )
        counts = state.evaluator.evaluate(keyed).columns[KEY]
        plan = builders.select_top(keyed, bool(ordering.more), ordering.offset, ordering.limit)
        if len(counts) and counts.min() < counts.max() and state.count_nodes(plan):
            yield state.extend(candidate, plan, *steps, trigger)

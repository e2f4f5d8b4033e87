"""Steps that compare a number, a date or a count with a quantity or with another entity's."""

from collections.abc import Iterator
from itertools import product

from localqa.analyze.question import Comparison, Quantity, get_first_index
from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.measures import find_amount, find_counted_relations, find_measures
from localqa.expand.state import SearchState
from localqa.link.mentions import Mention
from localqa.link.relations import RelationMatch
from localqa.logical_form import builders
from localqa.logical_form.builders import LITERAL, VALUE
from localqa.logical_form.expressions import (
    COMPARISONS,
    MAX_INSTANT,
    MIN_INSTANT,
    Constant,
    Expression,
    Instant,
    call,
    combine,
)
from localqa.logical_form.plans import Amount, Join
from localqa.store.instants import split_fractional_year
from localqa.store.schema import XSD
from localqa.store.units import IDENTITY, get_conversion

MAX_COMPARED_COUNT = 100  # a larger number is an amount, not a number of facts
MIN_INEXACT_INTEGER = 1e15  # a bound is rounded to 15 digits


def add_comparisons(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """A comparison may leave no nodes, which for a yes/no question is the answer."""
    plan = candidate.set_plan
    for comparison in state.question.comparisons:
        if comparison.mask & candidate.covered_mask:
            continue
        trigger, quantity = state.make_operator_step(StepKind.COMPARISON, comparison.mask), comparison.quantity
        operands = [] if quantity else _find_operands(state, candidate, comparison)
        allow_dates = bool(comparison.date_sign) and not (quantity and quantity.until is None)
        for step, amount in find_measures(state, candidate, comparison.mask, bool(comparison.number_sign), allow_dates):
            step = _add_relation_words(state, candidate, step, comparison)
            sign = (comparison.date_sign if amount.is_date else comparison.number_sign) or ""
            if quantity and (condition := _build_condition(state, amount, comparison, quantity)):
                yield state.extend(candidate, builders.filter_by_amount(plan, amount, condition), step, trigger)
            for operand in operands if sign in COMPARISONS else ():
                other = state.get_entities(operand)
                if not step.mask & operand.mask and len(state.evaluator.evaluate(Join(other, amount))):
                    compared = builders.compare_amounts(plan, amount, sign, other)
                    yield state.extend(
                        candidate, compared, step, trigger, state.make_mention_step(StepKind.OPERAND, operand)
                    )
        if comparison.number_sign in COMPARISONS and not comparison.date_sign and not (quantity and quantity.unit):
            yield from _compare_counts(state, candidate, comparison, operands)


def _add_relation_words(
    state: SearchState, candidate: Candidate, step: DerivationStep, comparison: Comparison
) -> DerivationStep:
    """In "weigh more than 100 kg" the unit names the measure, and the verb must not be left to a further hop."""
    if not (comparison.quantity and comparison.quantity.unit and step.mask) or step.mask & ~comparison.mask:
        return step
    used_mask = candidate.covered_mask | comparison.mask | state.question.focus_mask & ~_get_word_before(comparison)
    match = state.relations.match(step.relation_id, used_mask, comparison.mask)
    return step._replace(mask=step.mask | match.mask) if match.strength > CONFIG.search.named_strength else step


def _get_word_before(comparison: Comparison) -> int:
    return comparison.mask >> 1 & ~comparison.mask


def add_learned_bounds(state: SearchState, candidate: Candidate) -> Iterator[Candidate]:
    """Apply vague words whose meaning training has found: "major cities"."""
    for bound, step in product(state.templates.bounds, candidate.steps):
        index, mention = get_first_index(step.mask) - 1, step.class_mention
        if not mention or state.question.get_word(index) != bound.word or candidate.covered_mask >> index & 1:
            continue
        is_same_class = state.graph.get_value(mention.rdf_class.node) == bound.class_iri
        for relation_id in state.graph.get_relation_ids(bound.relation_iri) if is_same_class else ():
            if amount := find_amount(state, candidate.set_plan, relation_id):
                plan = builders.filter_by_amount(candidate.set_plan, amount, call(">", VALUE, bound.threshold))
                measure = DerivationStep(
                    StepKind.MEASURE, 1 << index, 0.5, relation_id, RelationMatch(1 << index, 1, 1)
                )
                yield state.extend(candidate, plan, measure, DerivationStep(StepKind.COMPARISON, 0, 0.6))


def _find_operands(state: SearchState, candidate: Candidate, comparison: Comparison) -> list[Mention]:
    words = state.question.words
    start = max(comparison.mask.bit_length(), words.index("than") if "than" in words else 0)
    mentions = state.get_free_mentions(candidate)
    return [entry for entry in mentions if 0 <= get_first_index(entry.mask) - start <= 4 and len(entry.nodes) == 1][:3]


def get_period(comparison: Comparison, quantity: Quantity) -> tuple[Instant, Instant]:
    """The start and the exclusive end of the time that a comparison with a date allows."""
    last = comparison.upper or quantity
    start, end = (Instant(*split_fractional_year(value)) for value in (quantity.value, last.until or last.value + 1))
    periods = {"<": (MIN_INSTANT, start), "<=": (MIN_INSTANT, end), ">": (end, MAX_INSTANT), ">=": (start, MAX_INSTANT)}
    return periods.get(comparison.date_sign or "", (start, end))


def build_period_condition(variable: str, start: Instant, end: Instant) -> Expression:
    bounds = ((">=", start), ("<", end))
    return combine(
        "and", [call(sign, variable, bound) for sign, bound in bounds if bound not in (MIN_INSTANT, MAX_INSTANT)]
    )


def _build_condition(
    state: SearchState, amount: Amount, comparison: Comparison, quantity: Quantity
) -> Expression | None:
    """None if the question's unit and the amount's measure different dimensions."""
    if amount.is_date:
        return build_period_condition(VALUE, *get_period(comparison, quantity))
    if (
        comparison.number_sign == "="
        and quantity.value >= MIN_INEXACT_INTEGER
        and (digits := state.question.quote(quantity.mask).replace(",", "")).isdecimal()
    ):
        return _build_exact_match(state, int(digits))
    unit, upper = state.graph.find_unit(amount.unit), comparison.upper
    bounds = [(">=", quantity), ("<=", upper)] if upper else [(comparison.number_sign or "=", quantity)]
    conditions: list[Expression] = []
    for sign, bound in bounds:
        given_unit = bound.unit or (upper or bound).unit
        if not (conversion := get_conversion(given_unit, unit) if given_unit and unit else IDENTITY):
            return None
        conditions.append(call(sign, VALUE, float(f"{bound.value * conversion.factor + conversion.offset:.15g}")))
    return combine("and", conditions)


def _build_exact_match(state: SearchState, integer: int) -> Expression:
    """Test the literal itself, since neighbouring integers of this size are one float."""
    terms = [
        f'"{sign}{integer}"{suffix}'
        for suffix in (*(f"^^<{XSD}{name}>" for name in ("integer", "long", "unsignedLong", "decimal")), "")
        for sign in ("", "+")
    ]
    known_terms = [term for term in terms if state.graph.find_term(term) is not None] or terms[:1]
    return combine("or", [call("same", LITERAL, Constant(term)) for term in known_terms])


def _compare_counts(
    state: SearchState, candidate: Candidate, comparison: Comparison, operands: list[Mention]
) -> Iterator[Candidate]:
    sign, quantity = comparison.number_sign or "", comparison.quantity
    trigger = state.make_operator_step(StepKind.HAVING_COUNT, comparison.mask)
    for steps in find_counted_relations(state, candidate, comparison.mask):
        predicate = state.get_predicate(steps[0].relation_id)
        counts = builders.count_facts(candidate.set_plan, predicate, with_zero=sign.startswith("<"))
        if quantity and quantity.value < MAX_COMPARED_COUNT:
            yield state.extend(candidate, builders.compare_counts(counts, sign, quantity.value), *steps, trigger)
        for operand in operands:
            if state.graph.edges.count_edges(operand.nodes, steps[0].relation_id):
                plan = builders.compare_counts(
                    counts, sign, builders.count_facts(state.get_entities(operand), predicate)
                )
                yield state.extend(candidate, plan, *steps, trigger, state.make_mention_step(StepKind.OPERAND, operand))

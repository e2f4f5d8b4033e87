"""How long a thing, a life or a statement lasted, and the time between two dates."""

from collections.abc import Iterator
from itertools import pairwise

from localqa.expand.arithmetic.ages import generate_time_until_today, is_presumed_dead
from localqa.expand.arithmetic.conversions import generate_conversions, generate_value_in_unit
from localqa.expand.arithmetic.elapsed import Precision, generate_elapsed_time, get_precision, read_times
from localqa.expand.arithmetic.matching import Constraints, choose_operands
from localqa.expand.arithmetic.operands import (
    Operand,
    find_labelled,
    find_uncovered,
    get_dimension,
    get_label,
    read_values,
)
from localqa.expand.arithmetic.pairs import find_operand_pair
from localqa.expand.arithmetic.periods import find_period, read_qualifier
from localqa.expand.arithmetic.proposals import build_proposal
from localqa.expand.arithmetic.request import WORDS, Request, get_filler_mask, get_phrase_mask, get_word_mask
from localqa.expand.arithmetic.subjects import find_spans, resolve_phrase
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.expand.statements import get_exit_relation
from localqa.expand.subquestions import SubQuestions
from localqa.logical_form.calculations import ELAPSED_UNITS, bind_operands, build_total_time, get_value_name
from localqa.store import schema

_BOUNDS = (("start", "end"), ("creation", "dissolution"))
_INTERVAL_PHRASES = ("interval", "before", "after", "survival")


def generate_durations(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    mask = request.mask | get_phrase_mask(state, "amount", "now", "sum")
    if get_phrase_mask(state, *_INTERVAL_PHRASES):
        yield from generate_intervals(state, request, questions)
    if get_phrase_mask(state, "ago"):
        yield from _generate_time_since(state, request, mask | get_phrase_mask(state, "ago"))
    verb_mask = get_phrase_mask(state, "life", "lasting")
    for span in sorted(find_spans(state, mask), key=lambda span: -span[0].candidate.search_score):
        for subject in span:
            if not find_uncovered(
                state, mask | verb_mask | get_word_mask(state, "stay stayed remain remained"), [subject]
            ):
                yield from _generate_own_duration(state, request, subject)
            elif period := find_period(state, subject, mask | verb_mask & ~get_word_mask(state, "live lived")):
                yield from _generate_period(state, request, subject, period)
    yield from generate_conversions(state, request, questions)
    for subject in resolve_phrase(state, questions, state.all_token_mask & ~mask & ~verb_mask) if verb_mask else ():
        if not subject.amount and len(subject.candidate.nodes) == 1 and not subject.candidate.is_scalar:
            yield from _generate_own_duration(state, request, subject)


def _is_ongoing(state: SearchState) -> bool:
    """ "How long has X been" counts until today."""
    return bool(get_word_mask(state, "has have") or get_phrase_mask(state, "now"))


def _generate_own_duration(state: SearchState, request: Request, subject: Operand) -> Iterator[Proposal]:
    if get_phrase_mask(state, "life") and (birth := find_labelled(state, subject, "birth")):
        if death := find_labelled(state, subject, "death"):
            yield from generate_elapsed_time(state, birth, death, request.unit)
        elif _is_ongoing(state) and not is_presumed_dead(state, birth):
            yield from generate_time_until_today(state, birth, request.unit)
        return
    bounds = [(find_labelled(state, subject, start), find_labelled(state, subject, end)) for start, end in _BOUNDS]
    start, end = next((pair for pair in bounds if all(pair)), None) or next(
        (pair for pair in bounds if pair[0]), (None, None)
    )
    stored, has_verb = find_labelled(state, subject, "duration"), get_phrase_mask(state, "life", "lasting")
    if stored and not (has_verb or request.unit):
        return  # "how long" may as well ask for a length, which the search finds
    if stored and get_dimension(state, stored) == "time":
        # The duration of a series is that of an episode, and not the time for which it ran.
        is_episode = start and read_values(state, stored.convert_to_unit("day"))[-1] < 1
        if not is_episode or request.unit not in ("", *ELAPSED_UNITS) or (not end and not _is_ongoing(state)):
            yield from generate_value_in_unit(state, stored, request.unit)
            return
    elif stored and get_label(state, stored) != "length":
        return
    if start and end:
        yield from generate_elapsed_time(state, start, end, request.unit)
    elif start and _is_ongoing(state):
        yield from generate_time_until_today(state, start, request.unit)


def _generate_period(state: SearchState, request: Request, subject: Operand, period: Operand) -> Iterator[Proposal]:
    start, end = (read_qualifier(state, period, iri) for iri in (schema.START_TIME, schema.END_TIME))
    if start and end and len(period.candidate.nodes) > 1:
        yield from _generate_total_time(state, request, start, end)
    elif start and end:
        yield from generate_elapsed_time(state, start, end, request.unit)
    elif start and _is_ongoing(state) and len(period.candidate.nodes) == 1 and not _has_died(state, subject, period):
        yield from generate_time_until_today(state, start, request.unit)


def _has_died(state: SearchState, subject: Operand, period: Operand) -> bool:
    """Whether either party to a statement without an end has died."""
    edges, relation_ids = state.graph.edges, state.graph.find_relations(*WORDS["relations"]["death"])
    others = edges.follow(period.candidate.nodes, (get_exit_relation(period.step.relation_id),))
    return any(len(edges.find_any_lists(nodes, relation_ids)) for nodes in (subject.candidate.nodes, others))


def _generate_total_time(state: SearchState, request: Request, start: Operand, end: Operand) -> Iterator[Proposal]:
    """Several terms are added up if each has one start and one end, and none overlaps another."""
    rows = bind_operands([start.plan, end.plan])
    columns = state.evaluator.evaluate(rows).columns
    terms = sorted(zip(*(columns[get_value_name(index)].tolist() for index in (0, 1)), strict=True))
    is_disjoint = all(first[1] <= second[0] for first, second in pairwise(terms))
    unit, precision = request.unit or "year", min(get_precision(state, operand) for operand in (start, end))
    is_precise = precision == Precision.DAY or (unit == "year" and precision >= Precision.YEAR)
    if len(terms) == len(start.candidate.nodes) and is_disjoint and unit in ELAPSED_UNITS and is_precise:
        notes = [f"This adds up {len(terms)} periods."]
        notes += ["Their dates are not known to the day, so it is approximate."] * (precision < Precision.DAY)
        yield build_proposal(state, [start, end], build_total_time(rows, unit), notes)


def _generate_time_since(state: SearchState, request: Request, mask: int) -> Iterator[Proposal]:
    constraints = Constraints(mask, get_filler_mask(state, "dates"), True, defaults=("occurrence", "end"))
    if operands := choose_operands(state, ([span] for span in find_spans(state, mask)), constraints):
        yield from generate_time_until_today(state, operands[0], request.unit)


def generate_intervals(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    """The time between two dates: "how many years older", "how long after", "between the start and the end"."""
    is_age = get_phrase_mask(state, "age") or (request.comparative and request.comparative.hints.startswith("age"))
    if request.dimension not in ("", "time"):
        return
    defaults: tuple[str, ...] = ("birth", "creation") if is_age else ("occurrence", "start", "creation")
    mask = request.mask | request.comparative_mask | get_phrase_mask(state, "age", "amount", *_INTERVAL_PHRASES)
    defaults = ("death",) if get_phrase_mask(state, "survival") else defaults
    defaults = ("release",) if get_phrase_mask(state, "release") else defaults
    constraints = Constraints(
        mask | get_phrase_mask(state, "release"), get_filler_mask(state, "dates"), True, defaults=defaults
    )
    pair = find_operand_pair(state, request, questions, constraints)
    if not pair or any(len(operand.candidate.nodes) > 1 or not read_times(state, operand) for operand in pair):
        return
    start, end = sorted(pair, key=lambda operand: read_times(state, operand)[0])
    is_reversed = request.comparative and request.comparative.later == (start is pair[0])
    # Between two wars lies the time from the end of the first.
    if not start.step.mask and get_label(state, start).lower() in WORDS["relations"]["start"]:
        start = find_labelled(state, start, "end") or start
    notes = ["The dump has them in the opposite order."] if is_reversed else []
    yield from generate_elapsed_time(state, start, end, request.unit, notes)

"""Choose a measure for each subject, so that together they account for every content word."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from localqa.analyze.question import get_first_index
from localqa.expand.arithmetic.operands import (
    Operand,
    add_measure,
    find_labelled,
    find_uncovered,
    get_dimension,
    get_label,
    list_measure_relations,
)
from localqa.expand.arithmetic.request import WORDS, get_word_mask
from localqa.expand.arithmetic.subjects import Span
from localqa.expand.candidate import DerivationStep, StepKind
from localqa.expand.state import SearchState

MAX_OPTION_COUNT = 8  # measures of one span
MIN_STRENGTH = 0.55  # of the match of a relation's name
MIN_CONSTRAINED_STRENGTH = 0.4  # where the dimension or the date type supports the match
_DEFAULT_PROBABILITY = 0.85  # of a measure that no word names
_MISMATCH_COST = 0.3


class Constraints(NamedTuple):
    """`reserved_mask` cannot name a relation, and `optional_mask` need not. `defaults` are lists of labels."""

    reserved_mask: int
    optional_mask: int = 0
    is_date: bool = False
    dimension: str = ""
    defaults: tuple[str, ...] = ()


def get_dimension_words(dimension: str, key: str) -> str:
    words: str = WORDS["dimensions"].get(dimension.partition(":")[0], {}).get(key, "")
    return words


def list_options(state: SearchState, span: Span, constraints: Constraints) -> list[Operand]:
    """The measures that the question may mean, the likeliest first."""
    options = [option for subject in span for option in _generate_options(state, subject, constraints)]
    return sorted(options, key=_get_score, reverse=True)[:MAX_OPTION_COUNT]


def _get_score(option: Operand) -> float:
    return 2 * option.probability + (option.step.score_delta if option.amount else 0)


def _generate_options(state: SearchState, subject: Operand, constraints: Constraints) -> Iterator[Operand]:
    if subject.amount or subject.candidate.is_scalar:
        if subject.is_date == constraints.is_date and constraints.dimension in ("", get_dimension(state, subject)):
            yield subject
        return
    is_constrained = constraints.is_date or constraints.dimension
    default_labels = get_dimension_words(constraints.dimension, "labels").split()
    for relation_id, is_date in list_measure_relations(state, subject):
        label = state.graph.get_property(relation_id).names[0].lower()
        if (is_date or (constraints.is_date and "year" in label.split())) != constraints.is_date:
            continue
        step = state.make_relation_step(StepKind.MEASURE, subject.candidate, relation_id, constraints.reserved_mask)
        is_named = step.match.strength >= (MIN_CONSTRAINED_STRENGTH if is_constrained else MIN_STRENGTH)
        first_word = label.partition(" ")[0]
        if not is_named and first_word not in default_labels:
            continue
        if not is_named:
            cost = 0.2 * default_labels.index(first_word) + 0.05 * label.count(" ")
            step = DerivationStep(StepKind.MEASURE, 0, -0.5 - cost, relation_id)
        option = add_measure(state, subject, step._replace(score_delta=step.score_delta + step.match.strength), is_date)
        if not constraints.dimension or get_dimension(state, option) == constraints.dimension:
            probability = 0.7 + 0.27 * min(step.match.strength, 1) if is_named else _DEFAULT_PROBABILITY
            yield option._replace(probability=subject.probability * probability)
    if default := find_labelled(state, subject, *constraints.defaults):
        yield default._replace(probability=subject.probability * _DEFAULT_PROBABILITY)


def choose_operands(
    state: SearchState, choices: Iterable[Sequence[Span]], constraints: Constraints
) -> tuple[Operand, ...] | None:
    """The best measures for one of `choices`. A span that occurs twice in a choice gets two relations."""
    scored = [
        (score, operands)
        for spans in choices
        for operands in _combine_options(state, spans, constraints)
        if (score := _score_operands(state, operands, constraints)) is not None
    ]
    return max(scored, key=lambda entry: entry[0])[1] if scored else None


def _combine_options(
    state: SearchState, spans: Sequence[Span], constraints: Constraints
) -> Iterator[tuple[Operand, ...]]:
    name_mask = sum({span[0].mask for span in spans})
    constraints = constraints._replace(reserved_mask=constraints.reserved_mask | name_mask)
    options = [list_options(state, span, constraints) for span in spans]
    if len(spans) == 2 and spans[0] is spans[1]:
        pairs = product(*options)
        yield from (pair for pair in pairs if _is_measure_pair(*pair))
    elif len(spans) <= 2:
        yield from product(*options)
    else:
        for first in options[0]:
            others = [next((entry for entry in rest if entry.amount == first.amount), None) for rest in options[1:]]
            if all(others):
                yield first, *filter(None, others)


def _is_measure_pair(first: Operand, second: Operand) -> bool:
    """Two relations of one subject, each with words of its own, in the question's order."""
    first_mask, second_mask = first.step.mask & ~second.step.mask, second.step.mask & ~first.step.mask
    is_ordered = 0 <= get_first_index(first_mask) < get_first_index(second_mask)
    return first.candidate.plan == second.candidate.plan and first.amount != second.amount and is_ordered


def _score_operands(state: SearchState, operands: tuple[Operand, ...], constraints: Constraints) -> float | None:
    """None if a content word is left over, or if one word would stand for measures of different kinds."""
    first, last = operands[0], operands[-1]
    dimension = "" if constraints.is_date else get_dimension(state, first)
    optional_mask = constraints.optional_mask | get_word_mask(state, get_dimension_words(dimension, "words"))
    if find_uncovered(state, constraints.reserved_mask | optional_mask, operands):
        return None
    if len({(operand.candidate.plan, operand.amount) for operand in operands}) < len(operands):
        return None
    score = sum(map(_get_score, operands)) / len(operands) + prod(operand.probability for operand in operands)
    if not first.amount or not last.amount or get_label(state, first) == get_label(state, last):
        return score
    has_own_words = first.step.mask & ~last.step.mask and last.step.mask & ~first.step.mask
    if not (has_own_words or constraints.is_date or (dimension and dimension == get_dimension(state, last))):
        return None
    return score - _MISMATCH_COST * (1 + (first.step.mask > last.step.mask))

"""The operands of a calculation that has several, in the question's order."""

from collections.abc import Iterator

from localqa.analyze.question import get_first_index, get_token_indices, make_mask
from localqa.expand.arithmetic.matching import Constraints, choose_operands
from localqa.expand.arithmetic.operands import Operand, find_uncovered
from localqa.expand.arithmetic.request import Operator, Request, get_phrase_mask, get_word_mask
from localqa.expand.arithmetic.subjects import (
    Span,
    ask_operand,
    combine_spans,
    find_spans,
    quote_tokens,
    resolve_phrase,
)
from localqa.expand.candidate import StepKind
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.store.arrays import isin_sorted

MAX_OPERAND_COUNT = 8
MAX_SPLIT_COUNT = 2
_SEPARATORS = "than and minus to versus vs exceed exceeds exceeded divided before after"

type Pair = tuple[Operand, ...]


def find_operand_list(state: SearchState, constraints: Constraints) -> Pair | None:
    """One measure of each of several names, or two measures of one."""
    spans = find_spans(state, constraints.reserved_mask)
    for count in range(2, min(len(spans), MAX_OPERAND_COUNT) + 1):
        choices = (choice for choice in combine_spans(spans, count) if _can_cover_names(state, choice))
        if operands := choose_operands(state, choices, constraints):
            return operands
    return choose_operands(state, ([span, span] for span in spans), constraints)


def _can_cover_names(state: SearchState, spans: tuple[Span, ...]) -> bool:
    covered_mask = sum(span[0].mask for span in spans)
    return all(mask & covered_mask or not mask & state.capital_mask for mask in state.name_masks)


def find_operand_pair(
    state: SearchState, request: Request, questions: SubQuestions, constraints: Constraints
) -> Pair | None:
    """Two names, two relations of one name, or else the answers to two sub-questions."""
    spans = find_spans(state, constraints.reserved_mask)
    choices = [*combine_spans(spans, 2), *((span, span) for span in spans)]
    if pair := choose_operands(state, choices, constraints):
        return pair
    if not constraints.is_date and (
        pair := _ask_dated_values(state, request, questions, constraints)
        or _ask_counts(state, request, questions, constraints)
    ):
        return pair
    return choose_operands(state, _split_phrases(state, request, questions, constraints), constraints)


def _split_phrases(
    state: SearchState, request: Request, questions: SubQuestions, constraints: Constraints
) -> Iterator[list[Span]]:
    """The phrases on each side of a word such as "than"."""
    separator_mask = get_word_mask(state, _SEPARATORS) & ~sum(set(state.name_masks))
    free_mask = state.all_token_mask & ~constraints.reserved_mask & ~constraints.optional_mask
    # In "the difference in height between A and B", the first phrase starts after "between".
    free_mask &= -1 << get_word_mask(state, "between").bit_length()
    for index in get_token_indices(separator_mask)[:MAX_SPLIT_COUNT]:
        sides = free_mask & make_mask(0, index), free_mask & -1 << index + 1
        if all(spans := [resolve_phrase(state, questions, side) for side in sides]):
            yield spans


def _ask_dated_values(
    state: SearchState, request: Request, questions: SubQuestions, constraints: Constraints
) -> Pair | None:
    """One measure in two years: "between 1990 and 2000"."""
    year_mask = sum(1 << index for index, word in enumerate(state.question.words) if len(word) == 4 and word.isdigit())
    if year_mask.bit_count() != 2:
        return None
    mask = state.content_token_mask & ~constraints.reserved_mask & ~constraints.optional_mask & ~year_mask
    phrase = quote_tokens(state, mask | get_word_mask(state, "of 's") & mask << 1)
    operands = [
        ask_operand(state, questions, f"What was the {phrase} in {state.question.words[index]}?", mask | 1 << index)
        for index in get_token_indices(year_mask)
    ]
    pair = tuple(operand for operand in operands if operand and operand.amount and not operand.is_date)
    return pair if len(pair) == 2 and pair[0].amount == pair[1].amount else None


def _ask_counts(state: SearchState, request: Request, questions: SubQuestions, constraints: Constraints) -> Pair | None:
    if request.unit and request.dimension != "ratio":
        return None
    mask = state.all_token_mask & ~request.mask & ~get_phrase_mask(state, "amount", "times") & ~request.comparative_mask
    if request.operator in (Operator.PERCENTAGE, Operator.FRACTION) and not request.comparative:
        pair = _ask_part_and_whole(state, questions, mask & -1 << request.operator_mask.bit_length() + 1)
    else:
        pair = _ask_with_each_name(state, questions, mask) if get_word_mask(state, "more fewer less") else None
    return (
        pair
        if pair and not find_uncovered(state, constraints.reserved_mask | constraints.optional_mask, pair)
        else None
    )


def _ask_count(state: SearchState, questions: SubQuestions, phrase: str, mask: int) -> Operand | None:
    operand = ask_operand(state, questions, f"How many {phrase}?", mask)
    return operand if operand and operand.candidate.has_step(StepKind.COUNT) else None


def _ask_with_each_name(state: SearchState, questions: SubQuestions, mask: int) -> Pair | None:
    """ "How many more films did A direct than B" asks one question about A and about B."""
    than_mask = get_word_mask(state, "than")
    left_mask, right_mask = mask & than_mask - 1, mask & state.content_token_mask & -than_mask
    first = _ask_count(state, questions, quote_tokens(state, left_mask), left_mask) if than_mask else None
    if not first or not (name_mask := next((step.mask for step in first.candidate.steps if step.mention), 0)):
        return None
    before_mask, after_mask = (
        left_mask & make_mask(0, get_first_index(name_mask)),
        left_mask & -1 << name_mask.bit_length(),
    )
    phrase = " ".join(quote_tokens(state, part) for part in (before_mask, right_mask, after_mask))
    second = _ask_count(state, questions, phrase, left_mask & ~name_mask | right_mask)
    return (first, second) if second and first.candidate.path == second.candidate.path else None


def _ask_part_and_whole(state: SearchState, questions: SubQuestions, mask: int) -> Pair | None:
    """ "What percentage of the orders were shipped": the whole is the phrase before the verb."""
    verb_mask = get_word_mask(state, "is are was were has have had do does did") & mask
    whole_mask = mask & (verb_mask & -verb_mask) - 1
    if not verb_mask or not (part := _ask_count(state, questions, quote_tokens(state, mask), mask)):
        return None
    whole = _ask_count(state, questions, f"{quote_tokens(state, whole_mask)} are there", whole_mask)
    is_subset = whole and isin_sorted(part.candidate.nodes, whole.candidate.nodes).all()
    return (whole, part) if whole and is_subset and whole.candidate.plan != part.candidate.plan else None

"""Every operator of the question is applied."""

from collections.abc import Iterator
from itertools import pairwise

from localqa.analyze.question import Comparison, get_first_index
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.store.schema import Kind
from localqa.verify.failure import Failure, FailureKind
from localqa.verify.words import get_described_mask

_CONDITION_TRIGGERS = ("negation", "except", "average", "starts_with", "same_year")


def check_operators(state: SearchState, candidate: Candidate) -> Failure | None:
    accounted_mask = candidate.covered_mask | get_described_mask(state, candidate)
    mask = next((mask for mask in _list_required_masks(state, candidate) if not mask & accounted_mask), 0)
    mask = mask or _find_guessed_measure(state, candidate) or _find_partial_composition(state, candidate)
    return Failure(FailureKind.UNAPPLIED_OPERATOR, mask) if mask else None


def _list_required_masks(state: SearchState, candidate: Candidate) -> Iterator[int]:
    question = state.question
    yield from (trigger.mask for trigger in question.triggers if trigger.kind in _CONDITION_TRIGGERS)
    yield from (comparison.mask for comparison in question.comparisons if _is_condition(state, comparison))
    # "Total" may be part of a name, but over many things it asks for their sum.
    if (
        (sum_mask := question.get_trigger_mask("sum"))
        and state.class_noun_mask & candidate.covered_mask
        and not candidate.has_step(StepKind.COUNT)
    ):
        yield sum_mask
    # With one answer, "the first" or "the largest" chooses nothing, but "the second" does.
    is_single = len(candidate.nodes) == 1 and len(candidate.path) == 1
    labels = (state.graph.get_property(step.relation_id).names[0] for step in candidate.steps if step.has_relation)
    label_words = {word for label in labels for word in label.split()}
    for ordering in question.orderings:
        if (ordering.offset or not is_single) and question.get_word(get_first_index(ordering.mask)) not in label_words:
            yield ordering.mask


def _is_condition(state: SearchState, comparison: Comparison) -> bool:
    """A bare small number ("the 4 countries") only describes the answer; a year narrows it."""
    if comparison.number_sign == "=":
        word = state.question.get_word(get_first_index(comparison.mask))
        return len(word) == 4 and word.isdigit()
    return bool(comparison.quantity) or "than" in state.question.words


def _find_guessed_measure(state: SearchState, candidate: Candidate) -> int:
    """An operator over a number that no word names, while words are left that may name another."""
    named_ids = {step.relation_id for step in candidate.steps if step.mask}
    for measure, operator in pairwise(candidate.steps):
        is_unnamed = (
            measure.kind == StepKind.MEASURE
            and measure.relation_id not in named_ids
            and operator.kind in (StepKind.COMPARISON, StepKind.TOP_K)
        )
        if (
            is_unnamed
            and state.graph.get_property(measure.relation_id).kind == Kind.NUMBER
            and state.get_uncovered_content(candidate)
        ):
            return operator.mask
    return 0


def _find_partial_composition(state: SearchState, candidate: Candidate) -> int:
    """A phrase for a path, such as "mother in law", that was read as one of its words."""
    if candidate.has_step(StepKind.COMPOSITION) or len(candidate.path) >= 3:
        return 0
    return next(
        (
            mask
            for mask, _ in state.compositions
            if mask.bit_count() > 1 and mask & state.get_uncovered_content(candidate)
        ),
        0,
    )


def check_count(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "How many states in all" counts them, and does not add up an amount that no word names."""
    count_mask = state.question.get_trigger_mask("count")
    adds_guess = any(
        operator.kind == StepKind.AGGREGATE and not measure.is_named for measure, operator in pairwise(candidate.steps)
    )
    return Failure(FailureKind.UNAPPLIED_OPERATOR, count_mask) if count_mask and adds_guess else None

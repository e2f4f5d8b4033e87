"""A question that asks for a table is not answered without one."""

from localqa.analyze.question import merge_masks
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.expand.tables.generator import find_disjunction_mask, find_table_directive_mask
from localqa.verify.failure import Failure, FailureKind
from localqa.verify.quantities import check_quantities

_DISTRIBUTIVE_WORDS = frozenset({"each", "apiece", "respectively", "separately"})


def check_table_directives(state: SearchState, candidate: Candidate) -> Failure | None:
    """ "How many films did each director direct?" is not answered with one number, nor is "or" read as "and"."""
    mask = 0 if candidate.columns else find_table_directive_mask(state) & ~candidate.covered_mask
    if not mask and not candidate.has_step(StepKind.UNION):
        mask = find_disjunction_mask(state)
    if not mask and candidate.is_scalar and state.question.answer_type != "boolean":
        last_mask = 1 << len(state.question.tokens) - 1
        mask = state.get_word_mask(_DISTRIBUTIVE_WORDS) & last_mask & ~candidate.covered_mask
    return Failure(FailureKind.UNAPPLIED_OPERATOR, mask) if mask else None


def check_table_quantities(state: SearchState, candidate: Candidate) -> Failure | None:
    """A unit or a calculation that a part of the table accounts for was checked with that part."""
    failure = check_quantities(state, candidate)
    part_mask = merge_masks(step.mask for step in candidate.steps if step.kind != StepKind.TABLE)
    return failure if failure and not failure.mask & part_mask else None

"""Assemble operands and an expression into a proposal."""

from collections.abc import Iterator, Sequence
from math import prod

import numpy as np
from msgspec.structs import replace

from localqa.analyze.question import merge_masks
from localqa.expand.arithmetic.operands import Operand, get_label, read_values
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.logical_form.builders import ANSWER, follow
from localqa.logical_form.calculations import build_calculation
from localqa.logical_form.expressions import Expression
from localqa.logical_form.plans import Plan

SOURCE = "arithmetic"
MAX_RESULT_COUNT = 4  # from operands that have several values


def generate_calculation(
    state: SearchState, operands: Sequence[Operand], expression: Expression, notes: Sequence[str] = ()
) -> Iterator[Proposal]:
    """`expression` reads the operands by `get_value_name`. Nothing is proposed if it has no value, or too many."""
    plan = build_calculation([operand.plan for operand in operands], expression)
    values = state.evaluator.evaluate(plan).columns[ANSWER]
    if not len(values) or not np.isfinite(values).all():
        return
    if len(values) > 1 and len(operands) > 1:
        subject_count = len(operands[0].candidate.nodes)
        is_one_set = all(operand.candidate.plan == operands[0].candidate.plan for operand in operands)
        if not (is_one_set and len(values) <= subject_count):
            if len(values) > MAX_RESULT_COUNT:
                return
            labels = dict.fromkeys(get_label(state, entry) for entry in operands if len(read_values(state, entry)) > 1)
            notes = [*notes, f"The dump has several values of {' and '.join(labels)}; each gives its own result."]
    yield build_proposal(state, operands, plan, notes)


def build_stored_proposal(state: SearchState, operand: Operand) -> Proposal:
    """The operand's own literals, with every digit."""
    assert operand.amount
    plan = follow(operand.candidate.set_plan, (operand.amount.predicate,))
    proposal = build_proposal(state, [operand], plan)
    return proposal._replace(candidate=replace(proposal.candidate, nodes=state.evaluator.get_nodes(plan), value=None))


def build_proposal(state: SearchState, operands: Sequence[Operand], plan: Plan, notes: Sequence[str] = ()) -> Proposal:
    """The caller has accounted for every content word, so the operator's step takes those that no operand covers."""
    pairs = (zip(operand.candidate.steps, operand.candidate.step_plans, strict=True) for operand in operands)
    step_plans = {step: step_plan for entries in pairs for step, step_plan in entries}
    first, covered_mask = operands[0].candidate, merge_masks(operand.mask for operand in operands)
    parts = Candidate(
        plan,
        first.nodes,
        tuple(step_plans),
        tuple(step_plans.values()),
        covered_mask,
        sum(step.score_delta for step in step_plans),
        first.topic_mask,
        first.head_mask,
    )
    comparison_mask = merge_masks(entry.mask for entry in state.question.comparisons if not entry.quantity)
    operator_mask = (state.content_token_mask | comparison_mask | _get_word_operators(state)) & ~covered_mask
    value = repr(float(state.evaluator.evaluate(plan).columns[ANSWER][0]))
    candidate = parts.finish(plan, first.nodes, value, state.make_operator_step(StepKind.ARITHMETIC, operator_mask))
    # Operands of one subject share its link, so their probabilities are not independent.
    by_subject = {operand.candidate.steps[0]: operand.probability for operand in operands}
    probability = prod(by_subject.values()) ** (1 / len(by_subject)) * min(by_subject.values()) ** 0.25
    return Proposal(replace(candidate, notes=tuple(notes)), min(probability, 0.97), SOURCE)


def _get_word_operators(state: SearchState) -> int:
    return state.question.get_trigger_mask("count", "sum", "average")

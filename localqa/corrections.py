"""Corrections: the plan that a user chose for a question."""

from collections.abc import Iterator

from localqa.expand.candidate import Candidate, DerivationStep, OutputColumn, StepKind
from localqa.expand.search import generate_candidates
from localqa.expand.state import SearchState
from localqa.explain.values import format_quantity
from localqa.logical_form.plans import Ask
from localqa.logical_form.serialization import compute_fingerprint, decode_plan, encode_plan
from localqa.logical_form.traversal import get_variables
from localqa.store.arrays import NO_NODES
from localqa.store.migrations.corrections import Version1Hasher
from localqa.store.taught import UserOverride


def encode_correction(question: str, candidate: Candidate) -> UserOverride:
    """The fields of a stored correction."""
    fields = {"question": question, "reading": compute_fingerprint(candidate.plan), "plan": encode_plan(candidate.plan)}
    counter_evidence = (
        {"counter_evidence": encode_plan(candidate.counter_evidence)} if candidate.counter_evidence else {}
    )
    return (
        fields
        | counter_evidence
        | ({"columns": [list(column) for column in candidate.columns]} if candidate.columns else {})
    )


def decode_correction(state: SearchState, correction: UserOverride) -> Candidate | None:
    """The stored plan as a candidate, whatever the question's words link to now. None if it has no answer."""
    if "plan" not in correction:
        return None
    plan = decode_plan(correction["plan"])
    counter_evidence = decode_plan(correction["counter_evidence"]) if "counter_evidence" in correction else None
    counter_evidence = None if isinstance(counter_evidence, Ask) else counter_evidence
    rows = state.evaluator.evaluate(plan.source if isinstance(plan, Ask) else plan)
    if not len(rows) and not (counter_evidence and state.count_nodes(counter_evidence)):
        return None
    first_column = next(iter(rows.columns.values()))
    is_scalar = first_column.dtype.kind == "f" and not isinstance(plan, Ask) and len(get_variables(plan)) == 1
    value = str(len(rows) > 0).lower() if isinstance(plan, Ask) else str(first_column[0]) if is_scalar else None
    columns = tuple(OutputColumn(*column) for column in correction.get("columns", ()))
    step, mask = DerivationStep(StepKind.DESCRIPTION, state.all_token_mask, 0), state.all_token_mask
    return Candidate(plan, NO_NODES, (step,), (plan,), mask, 0, mask, mask, (), value, counter_evidence, columns)


def migrate_correction(state: SearchState, correction: UserOverride) -> UserOverride | None:
    """The fields of a version 1 correction with its plan. None if no candidate has its id any more."""
    hasher = Version1Hasher(state.graph, state.evaluator.get_nodes, format_quantity)
    for candidate in generate_version_1_candidates(state):
        if hasher.compute_id(candidate.plan) == correction["reading"]:
            return encode_correction(correction["question"], candidate)
    return None


def generate_version_1_candidates(state: SearchState) -> Iterator[Candidate]:
    """The candidates that a version 1 id may stand for, from ever wider searches."""
    for thorough in (False, True):
        yield from generate_candidates(state, thorough)

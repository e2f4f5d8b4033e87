"""A number is given where one is asked for, in the requested unit and with the requested calculation."""

from localqa.analyze.question import get_token_indices
from localqa.analyze.rules import stem
from localqa.expand.arithmetic.request import Operator, Request, get_key_word_mask, parse_request
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Values
from localqa.store import schema
from localqa.store.schema import Kind
from localqa.store.spelling import split_words
from localqa.store.units import get_implied_unit
from localqa.verify.failure import Failure, FailureKind

# The search applies these itself, or they may ask for a stored length.
_SEARCHED_OPERATORS = (Operator.CONVERSION, Operator.DURATION, Operator.SUM, Operator.AVERAGE)


def check_quantities(state: SearchState, candidate: Candidate) -> Failure | None:
    if not (request := parse_request(state)) or candidate.has_step(StepKind.ARITHMETIC):
        return None
    if isinstance(candidate.plan, Values):
        return None  # a span of text states its own unit
    kinds = set(state.graph.kinds[candidate.nodes[:50]].tolist())
    is_numeric = candidate.is_scalar or Kind.NUMBER in kinds
    if request.operator not in _SEARCHED_OPERATORS and not _is_stored(state, candidate, request, is_numeric):
        return Failure(FailureKind.UNAPPLIED_OPERATOR, request.operator_mask)
    if request.operator == Operator.DURATION and not candidate.is_scalar and not candidate.columns:
        is_stored = is_numeric or Kind.TEXT in kinds or _is_named(state, candidate, request.mask)
        if not is_stored:
            return Failure(FailureKind.WRONG_TYPE, request.mask)
    is_measured = is_numeric or state.question.answer_type == "number"
    if request.unit and is_measured and not _is_named(state, candidate, request.unit_mask):
        return (
            None
            if find_unitless_label(state, candidate)
            else Failure(FailureKind.UNAPPLIED_OPERATOR, request.unit_mask)
        )
    return None


def _is_stored(state: SearchState, candidate: Candidate, request: Request, is_numeric: bool) -> bool:
    """Whether a relation holds the result, as "age" does for "how old"."""
    labels = {
        word for step in candidate.steps if step.has_relation for word in _list_name_stems(state, step.relation_id)
    }
    if request.operator in (Operator.AGE, Operator.DENSITY) and stem(request.operator) in labels:
        return True
    mask = get_key_word_mask(state, request)
    # An abbreviation, such as "pct", matches without being a word of the name.
    is_matched = is_numeric and any(
        step.has_relation and step.is_named and step.mask & mask for step in candidate.steps
    )
    return _is_named(state, candidate, mask) or (
        is_matched and request.operator not in (Operator.AGE, Operator.DENSITY)
    )


def _list_name_stems(state: SearchState, relation_id: int) -> set[str]:
    """A date's aliases, such as "year", name no quantity."""
    entry = state.graph.get_property(relation_id)
    names = entry.names[:1] if entry.kind == Kind.DATE else entry.names
    return {stem(word) for name in names for word in split_words(name)}


def _is_named(state: SearchState, candidate: Candidate, mask: int) -> bool:
    """Whether the words of `mask` are part of a name that the candidate uses."""
    stems = {stem(state.question.words[index]) for index in get_token_indices(mask)}
    return any(
        bool(stems & _list_name_stems(state, step.relation_id))
        if step.has_relation
        else bool(step.mask & mask and (step.mention or step.class_mention))
        for step in candidate.steps
    )


def find_unitless_label(state: SearchState, candidate: Candidate) -> str | None:
    """The label of the answer's relation, if the user's graph gives it no unit. Its numbers are shown as stored."""
    entries = [state.graph.get_property(step.relation_id) for step in candidate.steps if step.has_relation]
    entry = next((entry for entry in reversed(entries) if entry.kind == Kind.NUMBER), None)
    if not entry or candidate.has_step(StepKind.COUNT, StepKind.ARITHMETIC) or entry.iri.startswith(schema.WDT):
        return None
    return None if entry.units or get_implied_unit(entry.iri, entry.names[0]) else entry.names[0]

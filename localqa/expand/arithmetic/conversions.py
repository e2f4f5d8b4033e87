"""A stored quantity in the unit that was asked for."""

from collections.abc import Iterator

from msgspec.structs import replace

from localqa.analyze.question import get_first_index
from localqa.analyze.rules import ADJECTIVES
from localqa.expand.arithmetic.matching import Constraints, choose_operands, get_dimension_words
from localqa.expand.arithmetic.operands import Operand, get_dimension, read_units
from localqa.expand.arithmetic.proposals import build_proposal, build_stored_proposal, generate_calculation
from localqa.expand.arithmetic.request import Request, get_phrase_mask, get_word_mask
from localqa.expand.arithmetic.subjects import ask_operand, find_spans, quote_tokens, resolve_phrase
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.logical_form import plans as p
from localqa.logical_form.builders import aggregate_rows
from localqa.logical_form.calculations import get_value_name
from localqa.logical_form.expressions import Variable


def generate_conversions(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    if not request.unit:
        return
    for unit in (request.unit, "pound sterling") if request.unit == "pound" else (request.unit,):
        variant = request._replace(unit=unit)
        choices = ([span] for span in find_spans(state, request.unit_mask))
        if operands := choose_operands(state, choices, _make_constraints(state, variant)):
            yield from generate_value_in_unit(state, operands[0], unit)
            return
    yield from _convert_subquestion(state, request, questions)


def _make_constraints(state: SearchState, request: Request) -> Constraints:
    optional_mask = get_phrase_mask(state, "amount", "duration") | get_word_mask(state, "degrees")
    return Constraints(request.unit_mask, optional_mask, dimension=request.dimension)


def generate_value_in_unit(state: SearchState, operand: Operand, unit: str) -> Iterator[Proposal]:
    """Without `unit`, or if the facts are already in it, the stored literals."""
    target = state.graph.find_unit(unit)
    if not target or all(state.graph.find_unit(entry) == target for entry in read_units(state, operand)):
        yield build_stored_proposal(state, operand)
    elif get_dimension(state, operand) == target.dimension:
        yield from generate_calculation(state, [operand.convert_to_unit(unit)], Variable(get_value_name(0)))


def _convert_subquestion(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    """Ask the question without its unit, or else ask only for its subject."""
    amount_mask = get_phrase_mask(state, "amount")
    is_counted = request.unit_mask >> 1 & amount_mask
    preposition_mask = 1 << get_first_index(request.unit_mask) - 1 & get_phrase_mask(state, "unit_prefix")
    mask = state.all_token_mask & ~request.unit_mask & ~preposition_mask & ~(amount_mask if is_counted else 0)
    mask &= ~get_word_mask(state, "convert converted express expressed measured")
    implied_mask = get_word_mask(state, get_dimension_words(request.dimension, "words"))
    text = "How " * bool(
        is_counted and state.question.get_word(request.unit_mask.bit_length()) in ADJECTIVES
    ) + quote_tokens(state, mask)
    operand = ask_operand(state, questions, text, mask, implied_mask)
    if operand and operand.candidate.is_scalar:
        yield from _convert_aggregate(state, operand, request)
    elif operand and operand.amount:
        yield from generate_value_in_unit(state, operand, request.unit)
    elif (span := resolve_phrase(state, questions, mask & ~implied_mask)) and (
        operands := choose_operands(state, [[span]], _make_constraints(state, request))
    ):
        yield from generate_value_in_unit(state, operands[0], request.unit)


def _convert_aggregate(state: SearchState, total: Operand, request: Request) -> Iterator[Proposal]:
    match total.candidate.plan:
        case p.Project(p.Group(p.Join(members, p.Amount() as amount), (), (aggregate,))):
            subjects = replace(total.candidate, plan=members, nodes=state.evaluator.get_nodes(members))
            if get_dimension(state, Operand(subjects, 1, amount)) == request.dimension:
                rows = p.Join(members, replace(amount, unit=request.unit))
                yield build_proposal(state, [total], aggregate_rows(rows, aggregate.function, aggregate.argument))

"""Differences, ratios, percentages, sums and means of numbers."""

from collections.abc import Iterator, Sequence

from localqa.analyze.question import get_first_index
from localqa.expand.arithmetic.matching import Constraints
from localqa.expand.arithmetic.operands import (
    Operand,
    get_dimension,
    get_label,
    get_relation_id,
    read_units,
    read_values,
    select_latest,
)
from localqa.expand.arithmetic.pairs import find_operand_list, find_operand_pair
from localqa.expand.arithmetic.proposals import generate_calculation
from localqa.expand.arithmetic.request import Operator, Request, get_filler_mask, get_phrase_mask, get_word_mask
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.logical_form.calculations import get_value_name
from localqa.logical_form.expressions import Expression, Variable, call, combine
from localqa.store.schema import NameKind

MAX_UNITLESS_RATIO = 30  # beyond it, a number without a unit may be in centimetres beside one in metres
_FIRST, _SECOND = get_value_name(0), get_value_name(1)
_DIRECTIONS = ("excess", "shortfall", "change", "decrease")


def _make_constraints(state: SearchState, request: Request) -> Constraints:
    optional_mask = get_filler_mask(state, "numbers") | get_phrase_mask(state, "amount", "times", *_DIRECTIONS)
    is_share = request.operator == Operator.PERCENTAGE
    # Without another word, "how many times does A fit into B" and "what share of A is B" compare areas.
    is_spatial = get_word_mask(state, "fit fits cover covers occupy occupies size land territory")
    return Constraints(
        request.mask,
        optional_mask | request.comparative_mask,
        dimension="" if is_share else request.dimension,
        defaults=("area",) if is_spatial else (),
    )


def generate_binary_operation(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    pair = find_operand_pair(state, request, questions, _make_constraints(state, request))
    if not pair or any(len(operand.candidate.nodes) > 1 and operand.amount for operand in pair):
        return
    unit = "" if request.dimension == "ratio" else request.unit
    if not (aligned := align_units(state, pair, unit, request.operator == Operator.RATIO)):
        return
    operands, notes = aligned
    is_relative = request.operator == Operator.PERCENTAGE and (
        request.comparative or get_phrase_mask(state, "difference", *_DIRECTIONS)
    )
    if request.operator == Operator.DIFFERENCE or is_relative:
        yield from _generate_difference(state, request, operands, notes)
    else:
        yield from _generate_quotient(state, request, operands, notes)


def _generate_quotient(
    state: SearchState, request: Request, operands: list[Operand], notes: list[str]
) -> Iterator[Proposal]:
    units = (state.graph.find_unit(operand.amount.unit) for operand in operands if operand.amount)
    if any(unit and unit.offset for unit in units):
        return  # 20 °C is not twice 10 °C
    if is_reversed := _is_divisor_first(state, request, operands):
        operands = operands[::-1]
    dividend, divisor = (read_values(state, operand)[0] for operand in operands)
    if is_reversed and request.operator != Operator.RATIO and dividend > divisor:
        return  # a part is no larger than its whole, so the question means something else
    if is_reversed and (origin := operands[0].candidate.origin) and origin.kind == NameKind.DEMONYM:
        return  # the French in Belgium are not the population of France
    quotient = call("/", _FIRST, _SECOND)
    expression = call("*", quotient, 100) if request.operator == Operator.PERCENTAGE else quotient
    yield from generate_calculation(state, operands, expression, notes)


def _generate_difference(
    state: SearchState, request: Request, operands: list[Operand], notes: list[str]
) -> Iterator[Proposal]:
    is_greater = _get_direction(state, request)
    if get_phrase_mask(state, "change", "decrease") or (
        get_word_mask(state, "subtract subtracted") and (get_word_mask(state, "from"))
    ):
        operands = operands[::-1]
    difference: Expression = call("-", _SECOND, _FIRST) if is_greater is False else call("-", _FIRST, _SECOND)
    first_value, second_value = (read_values(state, operand)[0] for operand in operands)
    is_signed = get_word_mask(state, "minus subtract subtracted change changed")
    if is_greater is None and not is_signed:
        difference = call("abs", difference)
    elif not is_signed and first_value != second_value and (first_value > second_value) != is_greater:
        notes = [*notes, "The result is negative: the dump has it the other way round."]
    if request.operator == Operator.PERCENTAGE:
        difference = call("*", call("/", difference, _SECOND), 100)
    yield from generate_calculation(state, operands, difference, notes)


def _get_direction(state: SearchState, request: Request) -> bool | None:
    """Whether the question takes its first operand, or the later of two dated values, to be the greater."""
    if request.comparative:
        return request.comparative.more
    if get_phrase_mask(state, "shortfall", "decrease"):
        return False
    return True if get_phrase_mask(state, "excess", "change") else None


def _is_divisor_first(state: SearchState, request: Request, operands: Sequence[Operand]) -> bool:
    first, second = operands
    first_start = get_first_index(first.mask & ~second.mask)
    follows_operator = first_start < 0 or first_start >= request.operator_mask.bit_length()
    if request.operator != Operator.RATIO:
        return follows_operator  # the whole follows "percentage of"
    if request.comparative:
        return request.comparative.more is False
    # "How many times its budget did X gross", "how many times does A fit into B".
    has_determiner = get_word_mask(state, "the its his her their") & request.operator_mask
    return bool((has_determiner and follows_operator) or get_word_mask(state, "fit fits"))


def generate_total(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    """The sum or the mean of one measure of several named things."""
    constraints = _make_constraints(state, request)
    constraints = constraints._replace(optional_mask=constraints.optional_mask | get_phrase_mask(state, "sum"))
    operands = find_operand_list(state, constraints)
    operator_words = state.question.quote(request.operator_mask).lower().split()
    # In "the total assets of A and B", the word belongs to the relation.
    if not operands or operator_words == get_label(state, operands[0]).lower().split()[:1]:
        return
    if aligned := align_units(state, operands, request.unit):
        total = combine("+", [Variable(get_value_name(index)) for index in range(len(operands))])
        expression = call("/", total, len(operands)) if request.operator == Operator.AVERAGE else total
        yield from generate_calculation(state, aligned[0], expression, aligned[1])


def align_units(
    state: SearchState, operands: Sequence[Operand], unit: str, allow_mixed: bool = False
) -> tuple[list[Operand], list[str]] | None:
    """The operands in one unit, and notes. With `allow_mixed`, operands of different dimensions keep their own."""
    operands = [select_latest(state, operand) for operand in operands]
    units = [read_units(state, operand) for operand in operands]
    dimensions = [get_dimension(state, operand) for operand in operands]
    if all(dimensions) and len(set(dimensions)) == 1:
        return [operand.convert_to_unit(unit or units[0][0]) for operand in operands], []
    distinct_units = {entry for entries in units for entry in entries}
    if unit or any(len(entries) > 1 for entries in units):
        return None
    if len(distinct_units) == 1 or _is_likely_one_unit(state, operands, distinct_units):
        is_unknown = "" in distinct_units and any(_has_units(state, operand) for operand in operands)
        note = "The dump does not give every number's unit; they were taken to be in the same one."
        return list(operands), [note] * is_unknown
    is_unknown = any(
        entries == [""] and _has_units(state, entry) for entry, entries in zip(operands, units, strict=True)
    )
    is_exchange = all(dimension.startswith("currency") for dimension in dimensions)
    if not allow_mixed or is_unknown or is_exchange:
        return None
    return [operand.convert_to_unit(entries[0]) for operand, entries in zip(operands, units, strict=True)], []


def _is_likely_one_unit(state: SearchState, operands: Sequence[Operand], units: set[str]) -> bool:
    """Whether the only known unit is the relations' commonest, and the numbers are of one magnitude."""
    entries = [state.graph.get_property(get_relation_id(state, operand)) for operand in operands if operand.amount]
    values = [abs(value) for operand in operands for value in read_values(state, operand)]
    is_commonest = len(entries) == len(operands) and all(units == {"", *entry.units[:1]} for entry in entries)
    return is_commonest and max(values) < MAX_UNITLESS_RATIO * min(values)


def _has_units(state: SearchState, operand: Operand) -> bool:
    """Whether the operand's relation mostly has a unit in this dump."""
    units = state.graph.get_property(get_relation_id(state, operand)).units if operand.amount else []
    return bool(units and state.graph.find_unit(units[0]))

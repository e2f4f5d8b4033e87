"""Comparisons, built from operator triggers, comparatives and quantities."""

from dataclasses import replace

from localqa.analyze.orderings import find_graded_adjectives
from localqa.analyze.periods import Numerals
from localqa.analyze.question import Comparison, Quantity, Question, get_first_index, merge_masks
from localqa.analyze.ranges import complete_bounds, find_ranges
from localqa.analyze.rules import COMPARISON_SIGNS

_MAX_OPERAND_DISTANCE = 4  # tokens between a comparison and its quantity


def find_comparisons(question: Question, numerals: Numerals, quantities: list[Quantity]) -> list[Comparison]:
    """Ranges, operators with their operands, and an equality for each of the remaining `quantities`."""
    comparisons = find_ranges(question, numerals, quantities)
    range_mask = merge_masks(comparison.mask for comparison in comparisons)
    unused = [quantity for quantity in quantities if not quantity.mask & range_mask]
    excluded_mask = range_mask | merge_masks(quantity.mask for quantity in unused)
    for operator in sorted(_find_operators(question, unused), key=lambda operator: -operator.mask):
        if operator.mask & ~excluded_mask and (comparison := _attach_operands(question, numerals, operator, unused)):
            comparisons.append(comparison)
            unused = [quantity for quantity in unused if not quantity.mask & comparison.mask]
    return comparisons + [
        Comparison(quantity.mask, "=", None if quantity.until is None else "=", quantity) for quantity in unused
    ]


def _find_operators(question: Question, quantities: list[Quantity]) -> list[Comparison]:
    """The comparisons of `question`, without their operands."""
    operators = [
        Comparison(trigger.mask, *COMPARISON_SIGNS[trigger.kind])
        for trigger in question.triggers
        if trigger.kind in COMPARISON_SIGNS
    ]
    if "than" in question.words:
        comparatives = list(find_graded_adjectives(question, 1, "greater", "less"))
        comparative_mask = merge_masks(ordering.mask for ordering in comparatives)
        operators = [operator for operator in operators if not operator.mask & comparative_mask]
        operators += [Comparison(item.mask, _get_sign(item.more), _get_sign(item.later)) for item in comparatives]
    # "Top" is a verb before a measure: "peaks that top 8 km".
    return operators + [
        Comparison(quantity.mask >> 1 & ~quantity.mask, ">", None)
        for quantity in quantities
        if quantity.unit and question.get_word(get_first_index(quantity.mask) - 1) == "top"
    ]


def _get_sign(direction: bool | None) -> str | None:
    return None if direction is None else ">" if direction else "<"


def _attach_operands(
    question: Question, numerals: Numerals, operator: Comparison, quantities: list[Quantity]
) -> Comparison | None:
    """`operator` with the nearest of `quantities`. None if it has no operand and is used as a preposition."""
    first_word, end = question.words[get_first_index(operator.mask)], operator.mask.bit_length()
    nearby = [quantity for quantity in quantities if 0 <= get_first_index(quantity.mask) - end <= _MAX_OPERAND_DISTANCE]
    if first_word == "or":
        nearby = [quantity for quantity in quantities if quantity.mask < operator.mask][-1:]
    if operator.number_sign == "between":
        # Other words separate the bounds: "between the years 1990 and 2000".
        bounds = [quantity for quantity in quantities if quantity.mask > operator.mask][:2]
        if not nearby or len(bounds) < 2:
            return None
        lower, upper = complete_bounds(question, numerals, *bounds)
        return replace(operator, mask=operator.mask | lower.mask | upper.mask, quantity=lower, upper=upper)
    if nearby:
        return replace(operator, mask=operator.mask | nearby[0].mask, quantity=nearby[0])
    is_preposition = operator.date_sign is None and not {"than", "superior"} & set(question.words)
    return None if is_preposition or first_word in ("over", "under") else operator

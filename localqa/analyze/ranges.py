"""Ranges: "between 1 and 1.5 million", "from 1880 to 1889", "20 to 30 thousand square km", "20-30 kg"."""

import math
from dataclasses import replace
from itertools import pairwise

from localqa.analyze.numerals import Numeral
from localqa.analyze.periods import RANGE_WORDS, Numerals, find_range_end
from localqa.analyze.question import Comparison, Quantity, Question, get_first_index, make_mask
from localqa.analyze.rules import get_singulars

_OPENING_WORDS = ("between", "from")


def find_ranges(question: Question, numerals: Numerals, quantities: list[Quantity]) -> list[Comparison]:
    """A "between" comparison for each pair of consecutive `quantities` that forms a range."""
    ranges: list[Comparison] = []
    for lower, upper in pairwise(quantities):
        if not (ranges and ranges[-1].mask & lower.mask) and (match := _parse_range(question, numerals, lower, upper)):
            ranges.append(match)
    return ranges


def _parse_range(question: Question, numerals: Numerals, lower: Quantity, upper: Quantity) -> Comparison | None:
    start, connector_index = get_first_index(lower.mask), lower.mask.bit_length()
    connector_index += question.words[connector_index : connector_index + 2] == ["up", "to"]
    if find_range_end(question, connector_index) != get_first_index(upper.mask):
        return None
    opening_index = start - 1 - (question.get_word(start - 1) == "the")
    opening_word, connector = question.get_word(opening_index), question.words[connector_index]
    if connector == "and" and opening_word != "between":
        return None
    lower, upper = complete_bounds(question, numerals, lower, upper)
    if opening_word in _OPENING_WORDS:
        start = opening_index
    elif lower.value >= upper.value or not (connector in RANGE_WORDS or _is_dash_range(question, lower, upper)):
        return None
    lower, upper = sorted((lower, upper), key=lambda bound: bound.value)
    return Comparison(make_mask(start, (lower.mask | upper.mask).bit_length()), "between", "between", lower, upper)


def _is_dash_range(question: Question, lower: Quantity, upper: Quantity) -> bool:
    """Whether two numbers around a dash are amounts or years, and not a score, a telephone number or a code."""
    first_word, last_word = question.words[get_first_index(lower.mask)], question.words[upper.mask.bit_length() - 1]
    if upper.until:
        return bool(lower.until) and (len(first_word) == 4 or lower.mask.bit_count() + upper.mask.bit_count() > 2)
    is_counted = bool(get_singulars(question.get_word(upper.mask.bit_length()))) and not last_word.startswith("0")
    is_age = question.get_word(get_first_index(lower.mask) - 1) in ("aged", "age", "ages")
    return bool(upper.unit) or upper.mask.bit_count() > 1 or is_counted or is_age


def complete_bounds(
    question: Question, numerals: Numerals, lower: Quantity, upper: Quantity
) -> tuple[Quantity, Quantity]:
    """Apply a scale word or unit that only one bound has to both, and expand the short year of "1914-18"."""
    first, last = _get_numeral(numerals, lower), _get_numeral(numerals, upper)
    if first and last and last.scales and lower.mask.bit_length() == first.end:
        # "Between 500 and 2 million" starts at 500, since 500 million would exceed the upper bound.
        factors = (math.prod(last.scales), last.scales[-1]) if max(first.scales, default=1) < last.scales[-1] else ()
        factor = next((factor for factor in factors if lower.value * factor < upper.value), 1)
        lower = replace(lower, value=lower.value * factor, until=None)
    if lower.until and lower.value > 1000 and len(word := question.quote(upper.mask)) == 2 and word.isdecimal():
        year = lower.value + (upper.value - lower.value) % 100
        return lower, replace(upper, value=year, until=year + 1)
    if lower.unit and upper.unit:
        return _convert_unit(lower, upper), upper
    if unit := lower.unit or upper.unit:
        return replace(lower, unit=unit, until=None), replace(upper, unit=unit, until=None)
    return lower, upper


def _get_numeral(numerals: Numerals, quantity: Quantity) -> Numeral | None:
    return next((numeral for numeral in numerals.values() if numeral.mask & quantity.mask), None)


def _convert_unit(lower: Quantity, upper: Quantity) -> Quantity:
    """`lower` in the unit of `upper`, if both have the same dimension."""
    if not lower.unit or not upper.unit or lower.unit.dimension != upper.unit.dimension:
        return lower
    if lower.unit == upper.unit:
        return lower
    si_value = lower.value * lower.unit.factor + lower.unit.offset
    return replace(lower, value=(si_value - upper.unit.offset) / upper.unit.factor, unit=upper.unit)

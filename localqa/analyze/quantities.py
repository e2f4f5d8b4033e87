"""The quantities of a question: periods, and signed numbers with their units."""

import re
from collections.abc import Iterator

from localqa.analyze.numerals import Numeral
from localqa.analyze.periods import MONTHS, Numerals, find_range_end, parse_period
from localqa.analyze.question import Quantity, Question, make_mask
from localqa.analyze.unit_names import parse_unit
from localqa.store.vocabulary import load_units

__all__ = ["MONTHS", "find_quantities"]

_MINUS_SIGN = re.compile(r"(?:^|[\s(=<>])[-−–][$€£]?$")
_WORDS_BEFORE_OPERAND = ("below", "above", "under", "over", "between", "least", "most", "reach", "reaches", "exceeds")
_INCHES_PER_FOOT = 12


def find_quantities(question: Question, numerals: Numerals) -> Iterator[Quantity]:
    index = 0
    while index < len(question.tokens):
        quantity = parse_period(question, numerals, index) or _parse_amount(question, numerals, index)
        index = quantity.mask.bit_length() if quantity else index + 1
        if quantity:
            yield quantity


def _parse_amount(question: Question, numerals: Numerals, index: int) -> Quantity | None:
    numeral = numerals.get(index)
    if not numeral or numeral.is_ordinal:
        return None
    unit, end = parse_unit(question, numeral.end) or (None, numeral.end)
    unit = unit or load_units().get(question.get_gap(index)[-1:])
    if not unit and _is_pronoun_one(question, numerals, numeral):
        return None
    start, value = index, numeral.value
    is_temperature = bool(unit and unit.dimension.startswith("temperature"))
    if _MINUS_SIGN.search(question.text[: question.tokens[index].start]):
        value = -value
    elif question.get_word(index - 1) in ("minus", "negative") and (
        is_temperature or _is_operand_position(question, index - 1)
    ):
        start, value = index - 1, -value
    elif is_temperature and question.words[end : end + 2] == ["below", "zero"]:
        end, value = end + 2, -value
    if unit == load_units()["foot"] and (inches := numerals.get(end)) and inches.value < _INCHES_PER_FOOT:
        # "6 ft 3" and "6 feet 3 inches" are one length.
        value += inches.value / _INCHES_PER_FOOT
        end = inches.end + (question.get_word(inches.end) in ("in", "inch", "inches"))
    is_year = end == index + 1 and not unit and question.words[index].isdigit() and 100 <= value <= 2999
    return Quantity(make_mask(start, end), value, unit, value + 1 if is_year else None)


def _is_pronoun_one(question: Question, numerals: Numerals, numeral: Numeral) -> bool:
    """Whether `numeral` is a "one" that is neither compared with nor the start of a range."""
    return (
        question.words[numeral.start : numeral.end] == ["one"]
        and question.get_word(numeral.start - 1) not in ("than", "least", "most")
        and find_range_end(question, numeral.end) not in numerals
    )


def _is_operand_position(question: Question, index: int) -> bool:
    """Whether a "minus" at `index` is a sign, as after "below", and not a subtraction, as after a name."""
    return index == 0 or question.tokens[index - 1].weight == 0 or question.words[index - 1] in _WORDS_BEFORE_OPERAND

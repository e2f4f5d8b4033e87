"""Read the value that an operand of a sketch points at: a number, a period, a text or nodes of the graph."""

import re

from localqa.analyze.question import Quantity
from localqa.logical_form.expressions import Instant
from localqa.parse.linking import LinkedTokens
from localqa.parse.schema import Item
from localqa.parse.sketch import Keyword, Operand, SketchError
from localqa.parse.values import MatchLevel, ValueLink
from localqa.store.instants import split_fractional_year
from localqa.store.units import get_conversion
from localqa.store.vocabulary import Unit

_MAX_EXACT_INTEGER = 2**53
_COUNT_WORDS = {"once": 1.0, "single": 1.0, "twice": 2.0}
_CONSTANTS: dict[Operand, float] = {Keyword.ZERO: 0, Keyword.ONE: 1, Keyword.FALSE: 0, Keyword.TRUE: 1}


def find_quantity(linked: LinkedTokens, operand: Operand) -> Quantity | None:
    if not isinstance(operand, int):
        return Quantity(0, _CONSTANTS[operand]) if operand in _CONSTANTS else None
    if quantity := next((entry for entry in linked.quantities if entry.mask >> operand & 1), None):
        return quantity
    if numeral := linked.numerals.get(operand):
        return Quantity(numeral.mask, numeral.value)
    value = _COUNT_WORDS.get(linked.question.words[operand])
    return None if value is None else Quantity(1 << operand, value)


def get_number(linked: LinkedTokens, operand: Operand) -> float | None:
    quantity = find_quantity(linked, operand)
    return quantity.value if quantity else None


def get_quantity(linked: LinkedTokens, operand: Operand) -> Quantity:
    if not (quantity := find_quantity(linked, operand)):
        raise SketchError(f"operand {operand} is not a number")
    if abs(quantity.value) > _MAX_EXACT_INTEGER:
        raise SketchError(f"operand {operand} has too many digits to compare as a float")
    return quantity


def convert_quantity(quantity: Quantity, unit: Unit | None) -> Quantity:
    """Convert to `unit`. If that is unknown, the number stays as it is and the mask leaves out its unit's word."""
    if not quantity.unit:
        return quantity
    if not unit:
        last_token = 1 << quantity.mask.bit_length() - 1
        return Quantity(quantity.mask & ~last_token or last_token, quantity.value)
    if not (conversion := get_conversion(quantity.unit, unit)):
        raise SketchError(f"{quantity.unit.symbol} cannot be converted to {unit.symbol}")
    return Quantity(quantity.mask, quantity.value * conversion.factor + conversion.offset, unit)


def to_instant(fractional_year: float) -> Instant:
    return Instant(*split_fractional_year(fractional_year))


def find_value_link(linked: LinkedTokens, item: Item, operand: Operand) -> ValueLink | None:
    """The best link to a value of `item` that covers the token `operand`, or the quotation around that token."""
    if not isinstance(operand, int):
        return None
    mask = next((mask for mask in linked.quotations if mask >> operand & 1), 1 << operand)
    links = [link for link in linked.values if link.item is item and link.mask & mask]
    return min(
        links, key=lambda link: (link.level == MatchLevel.PARTIAL, -link.mask.bit_count(), link.level), default=None
    )


def get_text(linked: LinkedTokens, operand: Operand) -> tuple[str, int]:
    """The text and token mask of the quotation, the run of capitalized words or the word at `operand`."""
    if not isinstance(operand, int):
        raise SketchError(f"operand {operand} is not a text")
    for mask, text in linked.quotations.items():
        if mask >> operand & 1:
            return re.sub(r"^%|%$", "", text), mask
    tokens, mask = linked.question.tokens, 1 << operand
    while (end := mask.bit_length()) < len(tokens) and tokens[end - 1].capital and tokens[end].capital:
        if tokens[end].opens_clause:
            break
        mask |= 1 << end
    return linked.question.quote(mask), mask

"""Orderings: superlatives and ordinals, with their offsets and limits."""

from collections.abc import Iterator
from dataclasses import replace

from localqa.analyze.periods import Numerals
from localqa.analyze.question import Ordering, Quantity, Question, get_first_index, make_mask, merge_masks
from localqa.analyze.rules import ADJECTIVES, COMPARISON_SIGNS

_SELECTING_WORDS = ("more", "less", "fewer", "greater")  # triggers that can select among entities
_MAX_LIMIT = 100  # a larger number next to a superlative is a year or an amount


def find_graded_adjectives(question: Question, degree: int, more: str, less: str) -> Iterator[Ordering]:
    """The comparatives (`degree` 1) or superlatives (2), marked by a suffix or a trigger of kind `more` or `less`."""
    trigger_mask = question.get_trigger_mask(more, less)
    for index, word in enumerate(question.words):
        if (adjective := ADJECTIVES.get(word)) and adjective.degree == degree and not trigger_mask >> index & 1:
            is_in_name = sum(token.capital for token in question.tokens[index : index + 2]) == 2
            if not is_in_name:
                yield Ordering(1 << index, adjective.more, adjective.later)
    for trigger in question.triggers:
        if trigger.kind in (more, less):
            end, invert = trigger.mask.bit_length(), trigger.kind == less
            if (adjective := ADJECTIVES.get(question.get_word(end))) and adjective.degree == 0:
                directions = (_invert_direction(adjective.more, invert), _invert_direction(adjective.later, invert))
                yield Ordering(trigger.mask | 1 << end, *directions)
            else:
                yield Ordering(trigger.mask, not invert, None, counts=True)


def _invert_direction(direction: bool | None, invert: bool) -> bool | None:
    return None if direction is None else direction != invert


def find_orderings(question: Question, numerals: Numerals, quantities: list[Quantity]) -> list[Ordering]:
    orderings = _find_superlatives(question, numerals, quantities)
    if "than" not in question.words and {"or", "and", "vs", "which"} & set(question.words):
        orderings += [
            ordering
            for ordering in find_graded_adjectives(question, 1, "greater", "less")
            if not ordering.counts or question.words[get_first_index(ordering.mask)] in _SELECTING_WORDS
        ]
    used_mask = merge_masks(item.mask for item in orderings) | merge_masks(item.mask for item in quantities)
    return orderings + [
        Ordering(numeral.mask, None, False, offset=int(numeral.value) - 1)
        for numeral in numerals.values()
        if numeral.is_ordinal and numeral.value and not used_mask & numeral.mask
        if question.words[numeral.start] != "first"
    ]


def _find_superlatives(question: Question, numerals: Numerals, quantities: list[Quantity]) -> list[Ordering]:
    # "First" is no superlative in "twenty-first" and "first century".
    numeral_mask = merge_masks(numeral.mask for numeral in numerals.values() if numeral.end - numeral.start > 1)
    numeral_mask |= merge_masks(quantity.mask for quantity in quantities)
    orderings = [
        _add_offset_and_limit(question, numerals, ordering)
        for ordering in find_graded_adjectives(question, 2, "most", "least")
        if not ordering.mask & numeral_mask
    ]
    # "The top three largest" is one ordering.
    adjective_mask = merge_masks(ordering.mask for ordering in orderings if not ordering.counts)
    # "Last" is a verb in "films that last over two hours", and "top" in "peaks that top 8 km".
    measure_mask = question.get_trigger_mask(*COMPARISON_SIGNS)
    measure_mask |= merge_masks(quantity.mask for quantity in quantities if quantity.unit)
    return [
        ordering
        for ordering in orderings
        if not (ordering.counts and ordering.mask & adjective_mask)
        if not (ordering.mask | ordering.mask << 1) & measure_mask
        or question.words[get_first_index(ordering.mask)] not in ("last", "top")
    ]


def _add_offset_and_limit(question: Question, numerals: Numerals, ordering: Ordering) -> Ordering:
    """Add the offset ("second", "next to") or the limit ("three") that is adjacent to the superlative `ordering`."""
    start, end = get_first_index(ordering.mask), ordering.mask.bit_length()
    ordinal_end = start - (question.get_word(start - 1) in ("to", "from"))
    if question.get_word(ordinal_end - 1) == "next":
        ordering = replace(ordering, mask=ordering.mask | make_mask(ordinal_end - 1, start), offset=1)
    for numeral in numerals.values():
        if numeral.is_ordinal:
            if numeral.end == ordinal_end and numeral.value and question.words[numeral.start] != "first":
                mask = ordering.mask | make_mask(numeral.start, start)
                ordering = replace(ordering, mask=mask, offset=int(numeral.value) - 1)
        elif (numeral.end == start or numeral.start == end) and numeral.value in range(2, _MAX_LIMIT + 1):
            mask = make_mask(numeral.start - (question.get_word(numeral.start - 1) == "top"), numeral.end)
            ordering = replace(ordering, mask=ordering.mask | mask, limit=int(numeral.value))
    return ordering

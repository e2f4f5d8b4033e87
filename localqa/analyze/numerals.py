"""Cardinal and ordinal numbers, in digits or in words. The English words come from the Unicode CLDR's rules."""

import re
from typing import NamedTuple

from unicode_rbnf import RbnfEngine

from localqa.analyze.question import Question, make_mask
from localqa.analyze.rules import RULES

_DIGITS = re.compile(r"[0-9]{1,30}(,[0-9]{3})*(\.[0-9]+)?")
_ORDINAL_DIGITS = re.compile(r"([0-9]{1,4})(st|nd|rd|th)")
_SMALL_VALUES = (*range(20), *range(20, 100, 10))
_SCALE_VALUES = (10**2, 10**3, 10**6, 10**9, 10**12)
_FRACTIONS = {("half", "a"): 0.5, ("quarter", "of", "a"): 0.25}
_ENGINE = RbnfEngine.for_language("en")


def _make_word_table(values: tuple[int, ...], rule_set: str) -> dict[str, int]:
    """The last word of each of `values` under the CLDR `rule_set`: "thousand" for 1000."""
    return {_ENGINE.format_number(value, ruleset_names=[rule_set]).text.split()[-1]: value for value in values}


CARDINALS: dict[str, int] = _make_word_table(_SMALL_VALUES, "spellout-cardinal") | RULES["numbers"]
_SCALES: dict[str, int] = _make_word_table(_SCALE_VALUES, "spellout-cardinal") | RULES["scales"]
_ORDINALS: dict[str, int] = _make_word_table(_SMALL_VALUES[1:], "spellout-ordinal") | RULES["ordinals"]
_ORDINAL_SCALES = _make_word_table(_SCALE_VALUES, "spellout-ordinal")
_FIRST_WORDS = frozenset({*CARDINALS, *_ORDINALS, *_ORDINAL_SCALES, "a", "an", "half", "quarter"})


class Numeral(NamedTuple):
    """The number in the tokens from `start` up to `end`. `scales` are the values of its final scale words."""

    start: int
    end: int
    value: float
    is_ordinal: bool = False
    scales: tuple[int, ...] = ()

    @property
    def mask(self) -> int:
        return make_mask(self.start, self.end)


def find_numerals(question: Question) -> dict[int, Numeral]:
    """The longest non-overlapping numerals of `question`, by the index of their first token."""
    numerals, end = {}, 0
    for index, word in enumerate(question.words):
        is_candidate = index >= end and (word in _FIRST_WORDS or word[0].isdigit())
        if is_candidate and (numeral := _parse_numeral(question, index)):
            numerals[index], end = numeral, numeral.end
    return numerals


def _parse_numeral(question: Question, start: int, max_scale: float = float("inf")) -> Numeral | None:
    """The numeral at `start`, or None if there is none or it has a scale word of at least `max_scale`."""
    numeral = _parse_coefficient(question, start)
    while numeral and not numeral.is_ordinal and (scale := _get_scale(question, numeral.end)):
        if scale >= max_scale:
            return None
        is_ordinal = question.words[numeral.end] in _ORDINAL_SCALES
        numeral = Numeral(start, numeral.end + 1, numeral.value * scale, is_ordinal, (*numeral.scales, scale))
        # In "two hundred and five thousand" the remainder "five" belongs to "hundred", before "thousand" applies.
        if not is_ordinal and (remainder := _parse_remainder(question, numeral.end, scale)):
            numeral = Numeral(start, remainder.end, numeral.value + remainder.value, remainder.is_ordinal)
    return numeral


def _parse_remainder(question: Question, index: int, scale: int) -> Numeral | None:
    """The number in words that is added after a word for `scale`: "and five" in "a hundred and five"."""
    index += _get_adjacent_word(question, index) == "and"
    if (word := _get_adjacent_word(question, index)) not in CARDINALS and word not in _ORDINALS:
        return None
    if word == "second" and question.words[index - 1] != "and":
        return None
    if scale > 100:
        return _parse_numeral(question, index, scale)
    remainder = _parse_coefficient(question, index)
    return None if remainder and _get_scale(question, remainder.end) == 100 else remainder


def _parse_coefficient(question: Question, start: int) -> Numeral | None:
    """A number without scale words: digits, up to "ninety-nine", or the "a" or "half a" before a scale word."""
    word, end = question.words[start], start + 1
    if match := _ORDINAL_DIGITS.fullmatch(word):
        return Numeral(start, end, int(match[1]), is_ordinal=True)
    if ordinal := _ORDINALS.get(word) or _ORDINAL_SCALES.get(word):
        return Numeral(start, end, ordinal, is_ordinal=True)
    if _DIGITS.fullmatch(word):
        return _add_fraction(question, Numeral(start, end, float(word.replace(",", ""))))
    if word not in CARDINALS:
        return _parse_article(question, start)
    next_word = _get_adjacent_word(question, end)
    if CARDINALS[word] >= 20 and 0 < (ones := CARDINALS.get(next_word) or _ORDINALS.get(next_word, 0)) < 10:
        return _add_fraction(question, Numeral(start, end + 1, CARDINALS[word] + ones, next_word in _ORDINALS))
    return _add_fraction(question, Numeral(start, end, CARDINALS[word]))


def _parse_article(question: Question, start: int) -> Numeral | None:
    """The value of "a", "half a" or "a quarter of a" before a scale word or "hour"."""
    words = ["a" if word == "an" else word for word in question.words[start : start + 5]]
    for phrase, value in (*_FRACTIONS.items(), (("a", "quarter", "of", "a"), 0.25), (("a",), 1)):
        end = start + len(phrase)
        if tuple(words[: len(phrase)]) == phrase and (_get_scale(question, end) or question.get_word(end) == "hour"):
            return Numeral(start, end, value)
    return None


def _add_fraction(question: Question, numeral: Numeral) -> Numeral:
    """Extend `numeral` over "and a half" or "point two five"."""
    end = numeral.end
    if question.words[end : end + 3] == ["and", "a", "half"]:
        return numeral._replace(end=end + 3, value=numeral.value + 0.5)
    decimals = ""
    if _get_adjacent_word(question, end) == "point":
        while (digit := CARDINALS.get(_get_adjacent_word(question, end + 1 + len(decimals)), 10)) < 10:
            decimals += str(digit)
    if not decimals:
        return numeral
    return numeral._replace(end=end + 1 + len(decimals), value=numeral.value + float(f"0.{decimals}"))


def _get_scale(question: Question, index: int) -> int:
    """The value of the scale word at `index`, or 0. The "K" of "300 K" is a unit, unlike that of "300K"."""
    word = _get_adjacent_word(question, index)
    if word == "k" and question.get_gap(index) and question.quote(1 << index) == "K":
        return 0
    return _SCALES.get(word) or _ORDINAL_SCALES.get(word, 0)


def _get_adjacent_word(question: Question, index: int) -> str:
    """The word at `index`, or "" if punctuation separates it from the previous one."""
    return question.words[index] if index < len(question.tokens) and not question.tokens[index].opens_clause else ""

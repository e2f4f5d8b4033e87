"""Dates, months, decades, centuries and years with an era, each as a half-open period of fractional years."""

import calendar
import re

from localqa.analyze.numerals import CARDINALS, Numeral
from localqa.analyze.question import POSSESSIVE, Quantity, Question, make_mask
from localqa.store.instants import to_fractional_year

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
RANGE_WORDS = ("to", "through", "thru", "until", "till")
DASHES = ("-", "–", "—", "−")
_MONTH_NUMBERS = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
_DECADE_WORDS = {word[:-1] + "ies": 1900 + value for word, value in CARDINALS.items() if word.endswith("ty")}
_DECADE = re.compile(r"[0-9]{3}0s|[2-9]0s")
_ISO_DATE = re.compile(r"([0-9]{4})-([0-9]{2})(?:-([0-9]{2}))?(?![-\w])")
_ERAS = ("bc", "bce", "ad", "ce")
_CENTURY_WORDS = ("century", "centuries")
_MAX_DAY = 31

Numerals = dict[int, Numeral]


def parse_period(question: Question, numerals: Numerals, index: int) -> Quantity | None:
    """The period that starts at the token `index`. A year without an era is left to be parsed as a number."""
    if numeral := numerals.get(index):
        return (
            _parse_iso_date(question, index)
            or _parse_day_first(question, numerals, numeral)
            or _parse_century_or_era(question, numerals, numeral)
            or _parse_decade(question, index)
        )
    if month := _MONTH_NUMBERS.get(question.words[index]):
        return _parse_month_first(question, numerals, index, month)
    return _parse_decade(question, index) if question.words[index].endswith(("0s", "ties")) else None


def find_range_end(question: Question, index: int) -> int | None:
    """The index after the connector ("to", "and", a dash) that starts at `index`, or None if there is none."""
    if question.get_word(index) in (*RANGE_WORDS, "and"):
        return index + 1 + (question.get_word(index + 1) == "the")
    return index if index < len(question.tokens) and question.get_gap(index).strip() in DASHES else None


def _make_period(mask: int, year: int, month: int, day: int | None = None) -> Quantity | None:
    """A day, or a whole month if `day` is None. None if there is no such date."""
    if not 1 <= month <= 12 or not 1 <= year <= 9999:
        return None
    day_count = calendar.monthrange(year, month)[1]
    if day is not None and not 1 <= day <= day_count:
        return None
    following = (year, month, day + 1) if day and day < day_count else (year + month // 12, month % 12 + 1, 1)
    return Quantity(mask, to_fractional_year(year, month, day or 1), until=to_fractional_year(*following))


def _parse_iso_date(question: Question, index: int) -> Quantity | None:
    """ "1920-05-03" or "1920-05". "2010-11" is a range of years."""
    match = _ISO_DATE.match(question.text, question.tokens[index].start)
    if not match or (not match[3] and int(match[2]) == int(match[1]) % 100 + 1):
        return None
    mask = make_mask(index, index + (3 if match[3] else 2))
    return _make_period(mask, int(match[1]), int(match[2]), int(match[3]) if match[3] else None)


def _get_year(question: Question, numerals: Numerals, index: int) -> Numeral | None:
    """The year at `index`, after an optional "of"."""
    numeral = numerals.get(index + (question.get_word(index) == "of"))
    is_year = numeral and not numeral.is_ordinal and numeral.value > _MAX_DAY and numeral.value % 1 == 0
    return numeral if is_year else None


def _parse_day_first(question: Question, numerals: Numerals, day: Numeral) -> Quantity | None:
    """ "3 May 1920" or "third of May, 1920"."""
    index = day.end + (question.get_word(day.end) == "of")
    if (month := _MONTH_NUMBERS.get(question.get_word(index))) and (year := _get_year(question, numerals, index + 1)):
        return _make_period(make_mask(day.start, year.end), int(year.value), month, int(day.value))
    return None


def _parse_month_first(question: Question, numerals: Numerals, index: int, month: int) -> Quantity | None:
    """ "May 1920", "May 3rd, 1920", or the "March" of "March to May 1920"."""
    if year := _get_year(question, numerals, index + 1):
        return _make_period(make_mask(index, year.end), int(year.value), month)
    if (day := numerals.get(index + 1)) and (year := _get_year(question, numerals, day.end)):
        return _make_period(make_mask(index, year.end), int(year.value), month, int(day.value))
    end = find_range_end(question, index + 1)
    last_month = _MONTH_NUMBERS.get(question.get_word(end)) if end else None
    if end and last_month and (year := _get_year(question, numerals, end + 1)):
        return _make_period(1 << index, int(year.value) - (month > last_month), month)
    return None


def _parse_decade(question: Question, index: int) -> Quantity | None:
    """ "1980s", "the 1980's", "80s" or "eighties". "1800s" is a century, and "their 20s" is an age."""
    word, previous_word, end = question.words[index], question.get_word(index - 1), index + 1
    if previous_word == "the" and question.get_word(end) == POSSESSIVE:
        word, end = word + "s", end + 1
    if previous_word in ("his", "her", "their") or not (word in _DECADE_WORDS or _DECADE.fullmatch(word)):
        return None
    first = _DECADE_WORDS.get(word) or int(word[:-1]) + (1900 if len(word) == 3 else 0)
    return Quantity(make_mask(index, end), first, until=first + (100 if first % 100 == 0 and first < 1900 else 10))


def _parse_century_or_era(question: Question, numerals: Numerals, numeral: Numeral) -> Quantity | None:
    """ "5th century BC" or "44 BC". The words after a range apply to both ends: "from 500 to 300 BC"."""
    markers = _CENTURY_WORDS if numeral.is_ordinal else _ERAS
    index = numeral.end
    if question.get_word(index) not in markers and (last := numerals.get(find_range_end(question, index) or -1)):
        index = last.end
    if question.get_word(index) not in markers:
        return None
    has_own_marker = index == numeral.end
    index += numeral.is_ordinal
    era = question.get_word(index) if question.get_word(index) in _ERAS else ""
    length = 100 if numeral.is_ordinal else 1
    first = 1 - numeral.value * length if era.startswith("b") else (numeral.value - 1) * length + 1
    mask = make_mask(numeral.start, index + bool(era)) if has_own_marker else numeral.mask
    return Quantity(mask, first, until=first + length)

"""Undo a spreadsheet's formatting of numbers and dates. An ambiguous value raises `InputError`."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime

from localqa.errors import InputError

_GROUPED_INTEGER = r"[+-]?[1-9]\d{0,2}(?P<group>[%s])\d{3}(?:(?P=group)\d{3})*"
_SPACES = " '\u2019"
_POINT_NUMBER = re.compile(rf"(?:{_GROUPED_INTEGER % f',{_SPACES}'}|[+-]?\d+)(?:\.\d+)?(?:[eE][+-]?\d+)?")
_COMMA_NUMBER = re.compile(rf"(?:{_GROUPED_INTEGER % f'.{_SPACES}'}|[+-]?\d+)(?:,\d+)?(?:[eE][+-]?\d+)?")
_NUMBER_CHARACTERS = re.compile(r"[\d\s.,eE+\u2212\uff0c-\uff0e-]+")  # Excludes superscripts, which NFKC makes digits.
_ROUNDED_NUMBER = re.compile(r"-?\d[.,]\d{5}E\+1[1-9]")  # Excel's General format for 12 digits or more.
_ACCOUNTING_NEGATIVE = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")

_DATE_QUESTION = re.compile(
    r"^\W*(?:since |until )?when\b|\b(?:(?:what|which) day|date|birthday|birthdate)\b", re.IGNORECASE
)
_DATE_SERIAL = re.compile(r"(?:[3-9]\d{3}|[1-9]\d{4})(?:\.\d+)?")  # Smaller numbers are taken as years.
_MIDNIGHT = re.compile(r"(?<=\d) (?:0?0:00(?::00)?|12:00(?::00)? AM)$")
_YEAR_LAST_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})")
_SHORT_YEAR_DATE = re.compile(r"\d\d?/\d\d?/\d\d|\d\d([.-])\d\d\1\d\d|\d\d?-[A-Z][a-z]{2}-\d\d")
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%A, %B %d, %Y")
_DATE_ADVICE = "write dates as YYYY-MM-DD"


def is_comma_decimal(text: str) -> bool:
    return "," in text and bool(_COMMA_NUMBER.fullmatch(text)) and not _POINT_NUMBER.fullmatch(text)


def normalize_number(text: str, uses_decimal_comma: bool) -> str:
    """Return a number with a decimal point and no grouping, and any other `text` unchanged.

    `1,234` is always ambiguous. `1.234` is so only if the file `uses_decimal_comma` elsewhere.
    """
    if _ROUNDED_NUMBER.fullmatch(text):
        raise InputError(f"a spreadsheet has rounded the number {text}; format its cell as text and enter all digits")
    number = unicodedata.normalize("NFKC", text).replace("\u2212", "-") if _NUMBER_CHARACTERS.fullmatch(text) else text
    if match := _ACCOUNTING_NEGATIVE.fullmatch(number):
        raise InputError(
            f'{text} could be a negative number or text; write it as -{match[1] or match[2]} or ["{text}"]'
        )
    candidates = [
        re.sub(f"[{_SPACES}{group_separator}]", "", number).replace(",", ".")
        for pattern, group_separator in ((_POINT_NUMBER, ","), (_COMMA_NUMBER, "."))
        if pattern.fullmatch(number)
    ]
    if len(set(candidates)) > 1 and ("," in text or uses_decimal_comma):
        raise InputError(
            f"the number {text} could be {' or '.join(candidates)}; write it as [{candidates[0]}] or [{candidates[1]}]"
        )
    return candidates[0] if candidates else text


def check_date_cell(answer: str, question: str) -> None:
    """Reject a two-digit year, and a date serial, since workbooks count days from either 1900 or 1904."""
    if _SHORT_YEAR_DATE.fullmatch(_MIDNIGHT.sub("", answer)):
        raise InputError(f"the date {answer} has no century; {_DATE_ADVICE}")
    if _DATE_SERIAL.fullmatch(answer) and _DATE_QUESTION.search(question):
        raise InputError(f"{answer} looks like a spreadsheet's date serial; {_DATE_ADVICE}, or a number as [{answer}]")


def normalize_date(text: str) -> str:
    """Return a date in ISO 8601, and any other `text` unchanged."""
    day_text = _MIDNIGHT.sub("", text)
    if match := _YEAR_LAST_DATE.fullmatch(day_text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if first != second and max(first, second) <= 12:
            raise InputError(f"the date {text} could be day first or month first; {_DATE_ADVICE}")
        with suppress(ValueError):
            return date(year, min(first, second), max(first, second)).isoformat()
    for date_format in _DATE_FORMATS if re.search(r"^\d{4}[/-]|[ -]\d{4}$", day_text) else ():
        with suppress(ValueError):
            return datetime.strptime(day_text, date_format).date().isoformat()
    return text

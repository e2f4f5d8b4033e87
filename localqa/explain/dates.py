"""Labels for dates, at the precision that the dump records."""

import calendar
import re

from localqa.analyze.quantities import MONTHS
from localqa.explain.values import format_magnitude, format_ordinal

# Wikibase's precision codes. Lower ones are further powers of ten years.
SECOND, DAY, MONTH, YEAR, DECADE, CENTURY, MILLENNIUM = 14, 11, 10, 9, 8, 7, 6
_PRECISION_NAMES = ("millennium", "century", "decade", "year", "month", "day", "hour", "minute", "second")
_DATE = re.compile(
    r"\+?(?P<year>-?[0-9]{1,100})(?:-(?P<month>[0-9]{1,2})(?![0-9:])(?:-(?P<day>[0-9]{1,2})(?![0-9:]))?)?"
    r"(?:[T ](?P<time>[0-9]{2}:[0-9]{2})(?P<seconds>:[0-9.]+)?(?P<zone>Z|[+-][0-9:]+)?)?"
)
_UTC_ZONES = ("Z", "+00:00", "-00:00")


def infer_precision(lexical_form: str, is_wikibase: bool = False) -> int | None:
    """Return the precision that a date's own form implies, or None if it is no date.

    Wikibase pads every date to a `dateTime`, so with `is_wikibase` 1 January is taken as its year.
    """
    if not (match := _DATE.match(lexical_form.strip())):
        return None
    month, day = int(match["month"] or 0), int(match["day"] or 0)
    if not month or not day:
        return MONTH if month else YEAR
    if not match["time"]:
        return DAY
    if (match["time"] + (match["seconds"] or "")).strip("0:.") or match["zone"] not in (None, *_UTC_ZONES):
        return SECOND
    return YEAR if is_wikibase and month == day == 1 else DAY


def get_precision_name(precision: int) -> str:
    if precision < MILLENNIUM:
        return f"{10 ** (YEAR - precision)} years"
    return _PRECISION_NAMES[min(precision, SECOND) - MILLENNIUM]


def format_date(lexical_form: str, precision: int | None = None, julian: bool = False, year_zero: bool = True) -> str:
    """Format a date at `precision`, by default that of its form, and with `julian` in the Julian calendar.

    With `year_zero`, as in XSD 1.1, -0043 is 44 BCE. Without it, as in DBpedia, -0044 is. Wikibase has no year zero
    at precisions coarser than a year.
    """
    if not (match := _DATE.match(lexical_form.strip())):
        return lexical_form
    precision = infer_precision(lexical_form) or 0 if precision is None else precision
    year, month, day = int(match["year"]), int(match["month"] or 0), int(match["day"] or 0)
    if year < 0 and (precision < YEAR or not year_zero):
        year += 1
    if month > 12 or (month and day > calendar.monthrange(2000 + year % 400, month)[1]):
        return f"{lexical_form} (invalid date)"
    if precision < MONTH or not month:
        return _format_year(year, precision)
    if precision == MONTH or not day:
        return f"{MONTHS[month - 1].title()} {_format_year(year, YEAR)}"
    year, month, day = _convert_to_julian(year, month, day) if julian else (year, month, day)
    time = _format_time(match) if precision > DAY and match["time"] else ""
    return f"{day} {MONTHS[month - 1].title()} {_format_year(year, YEAR)}{time}" + " (Julian)" * julian


def _format_time(match: re.Match[str]) -> str:
    seconds = match["seconds"] if (match["seconds"] or "").strip("0:.") else ""
    zone = "" if match["zone"] is None else " UTC" if match["zone"] in _UTC_ZONES else f" UTC{match['zone']}"
    return f", {match['time']}{seconds}{zone}"


def _format_year(astronomical_year: int, precision: int) -> str:
    year, era = (astronomical_year, "") if astronomical_year > 0 else (1 - astronomical_year, " BCE")
    if year >= 1e6:
        return f"about {format_magnitude(year)} years {'ago' if era else 'from now'}"
    if precision == DECADE:
        return f"{year // 10 * 10}s{era}"
    if precision in (CENTURY, MILLENNIUM):
        return f"{format_ordinal((year - 1) // 10 ** (YEAR - precision) + 1)} {get_precision_name(precision)}{era}"
    return f"{year:,}{era}" if year > 9999 else f"{year}{era}"


def _convert_to_julian(year: int, month: int, day: int) -> tuple[int, int, int]:
    """RDF dumps give every date in the Gregorian calendar. Years are counted from March, so leap days come last."""
    year, month = year - (month < 3), (month + 9) % 12
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day + 1
    year = (4 * days + 3) // 1461
    days -= 1461 * year // 4
    month = (5 * days + 2) // 153
    return year + (month > 9), (month + 2) % 12 + 1, days - (153 * month + 2) // 5 + 1

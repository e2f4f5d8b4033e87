"""Date literals as instants: fractional years that keep the order of days and times."""

import calendar
import re
from enum import IntFlag

import numpy as np

from localqa.store.arrays import Array
from localqa.store.graph import Graph

_DAYS_PER_MONTH, _DAYS_PER_YEAR = 32, 400  # of the encoding, which leaves gaps
_MIDNIGHT = np.frombuffer(b'T00:00:00Z"', np.uint8)
_MONTH_LENGTHS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0])
_DATE = re.compile(
    r"(-?[0-9]{4,})(?:-([0-9]{1,2})(?:-([0-9]{1,2})(?:T([0-9]{2}):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?))?)?)?"
    r"(Z|[+-][0-9]{2}:[0-9]{2})?"
)

type LocalDays = dict[float, float]  # for an instant that was written with a UTC offset, the day as written


class DateForm(IntFlag):
    """How a date is spelt, which decides how SPARQL has to complete it."""

    ZONED_TIME = 1
    LOCAL_TIME = 2
    DAY = 4
    MONTH = 8
    YEAR = 16
    ZONED_DATE = 32  # the time zone of a date without a time is ignored
    UNPADDED = 64


def to_fractional_year(year: int, month: int, day: int) -> float:
    return year + ((month - 1) * _DAYS_PER_MONTH + day - 1) / _DAYS_PER_YEAR


def split_fractional_years(values: Array) -> tuple[Array, Array, Array]:
    """The years, months and days of `values`."""
    years = np.floor(values)
    months, days = np.divmod(np.floor((values - years) * _DAYS_PER_YEAR + 1e-7), _DAYS_PER_MONTH)
    return years, months + 1, days + 1


def split_fractional_year(value: float) -> tuple[int, int, int]:
    """The inverse of `to_fractional_year`. The day after a month's last is the first of the next month."""
    year, month, day = (int(part[0]) for part in split_fractional_years(np.array([value])))
    return _add_days(year, month, day, 0) if month <= 12 else (year + 1, 1, 1)


def read_instants(graph: Graph, literals: Array) -> tuple[Array, DateForm, LocalDays]:
    """The instant of each date literal, NaN where it is invalid; and the forms and local days of the valid ones."""
    text, values = graph.terms.read_prefixes(literals, 22), graph.numbers[literals]
    month, day = (text[:, column].astype(np.intp) * 10 + text[:, column + 1] - 528 for column in (6, 9))
    is_day = (text[:, 5] == 45) & (text[:, 8] == 45) & (day >= 1) & (day <= _MONTH_LENGTHS.take(month, mode="clip"))
    # The index already holds the instant of the three commonest forms.
    indexed = {
        DateForm.DAY: is_day & (text[:, 11] == 34),
        DateForm.ZONED_TIME: is_day & (text[:, 11:] == _MIDNIGHT).all(axis=1),
        DateForm.YEAR: (text[:, 5] == 34) & (text[:, 1] > 47) & (text[:, 2:5] > 47).all(axis=1),
    }
    forms = DateForm(sum(form for form, mask in indexed.items() if mask.any()))
    local_days: LocalDays = {}
    for index in np.flatnonzero(~np.logical_or.reduce(list(indexed.values()))).tolist():
        values[index], form = parse_instant(lexical_form := graph.get_value(int(literals[index])))
        forms |= form
        if form == DateForm.ZONED_TIME and not lexical_form.endswith("Z"):
            local_days[float(values[index])] = parse_instant(lexical_form.partition("T")[0])[0]
    return values, forms, local_days


def parse_instant(text: str) -> tuple[float, DateForm]:
    if not (match := _DATE.fullmatch(text)):
        return np.nan, DateForm(0)
    year, month, day, zone = int(match[1]), int(match[2] or 1), int(match[3] or 1), match[7]
    hour, minute, second = (float(part or 0) for part in match.group(4, 5, 6))
    if not (1 <= month <= 12 and 1 <= day <= _count_days(year, month) and hour < 24 and max(minute, second) < 60):
        return np.nan, DateForm(0)
    if not match[4]:
        form = DateForm.DAY if match[3] else DateForm.MONTH if match[2] else DateForm.YEAR
        is_unpadded = any(part and len(part) == 1 for part in match.group(2, 3))
        extra_forms = DateForm(DateForm.ZONED_DATE * bool(zone) | DateForm.UNPADDED * is_unpadded)
        return to_fractional_year(year, month, day), form | extra_forms
    zone_minutes = int(zone[0] + "1") * (int(zone[1:3]) * 60 + int(zone[4:])) if zone and zone != "Z" else 0
    day_offset, seconds = divmod((hour * 60 + minute - zone_minutes) * 60 + second, 86_400)
    value = to_fractional_year(*_add_days(year, month, day, int(day_offset))) + seconds / 86_400 / _DAYS_PER_YEAR
    return value, DateForm.ZONED_TIME if zone else DateForm.LOCAL_TIME


def format_instant(value: float) -> str:
    """The `xsd:dateTime` of `value`, to the second."""
    year, month, day = split_fractional_year(value)
    minutes, second = divmod(
        max(0, round((value - to_fractional_year(year, month, day)) * _DAYS_PER_YEAR * 86_400)), 60
    )
    return f"{format_day(year, month, day)}T{minutes // 60:02d}:{minutes % 60:02d}:{second:02d}Z"


def format_day(year: int, month: int, day: int) -> str:
    return f"{'-' * (year < 0)}{abs(year):04d}-{month:02d}-{day:02d}"


def _count_days(year: int, month: int) -> int:
    return calendar.monthrange(2000 + year % 400, month)[1]


def _add_days(year: int, month: int, day: int, offset: int) -> tuple[int, int, int]:
    """Move by at most one day."""
    if day + offset < 1:
        year, month = (year, month - 1) if month > 1 else (year - 1, 12)
        return year, month, _count_days(year, month)
    if day + offset > _count_days(year, month):
        return (year, month + 1, 1) if month < 12 else (year + 1, 1, 1)
    return year, month, day + offset

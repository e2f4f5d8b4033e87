"""Format the values of Wikidata's JSON as the N-Triples terms that its RDF dumps have."""

import calendar
import re
from collections.abc import Iterator
from datetime import date
from json.encoder import encode_basestring as quote_string
from urllib.parse import quote

from localqa.loaders.read.entity_model import Value
from localqa.loaders.select import terms as t

YEAR, MONTH, DAY = 9, 10, 11  # Precisions.
_TIME = re.compile(r"([+-]?\d{1,30})-(\d\d)-(\d\d)T")
_NOT_IN_IRIS = re.compile(r'[\x00-\x20<>"{}|\\^`]')
_WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
_ID_LETTERS = {"item": "Q", "property": "P", "lexeme": "L"}
_DAYS_IN_400_YEARS = 146_097


def format_iri(namespace: str, name: str = "") -> str:
    return f"<{namespace}{name}>" if name.isalnum() else f"<{escape_iri(namespace + name)}>"


def escape_iri(text: str) -> str:
    """Percent-encode the characters that would terminate an IRI or are invalid in it."""
    return _NOT_IN_IRIS.sub(lambda match: f"%{ord(match[0]):02X}", text)


def format_tagged_literal(text: str, language: str) -> str:
    return f"{quote_string(text)}@{language if language.isalpha() else escape_iri(language).lower()}"


def format_typed_literal(text: object, datatype: str) -> str:
    return f"{quote_string(str(text))}^^<{t.XSD}{datatype}>"


def encode_page_title(title: str) -> str:
    return quote(title.replace(" ", "_"), safe=";@$!*(),/~:")


def format_value(value: str | Value, datatype: str | None) -> str:
    if isinstance(value, str):
        return _format_string_value(value, datatype)
    if value.id is not None or value.numeric_id is not None:
        return format_iri(t.WD, value.id or f"{_ID_LETTERS.get(value.entity_type, 'Q')}{value.numeric_id}")
    if value.time is not None:
        return format_typed_literal(format_datetime(value), "dateTime")
    if value.amount is not None:
        return format_typed_literal(value.amount, "decimal")
    if value.text is not None:
        return format_tagged_literal(value.text, value.language)
    if value.latitude is not None and value.longitude is not None:
        globe = "" if value.globe in (None, t.EARTH) else f"<{value.globe}> "
        return (
            quote_string(f"{globe}Point({_format_coordinate(value.longitude)} {_format_coordinate(value.latitude)})")
            + f"^^<{_WKT}>"
        )
    raise ValueError("a value is of an unknown kind")


def _format_string_value(text: str, datatype: str | None) -> str:
    if datatype == "url":
        return format_iri(text)
    if datatype == "commonsMedia":
        return format_iri("http://commons.wikimedia.org/wiki/Special:FilePath/", quote(text, safe=""))
    if datatype in ("geo-shape", "tabular-data"):
        return format_iri("http://commons.wikimedia.org/data/main/", encode_page_title(text))
    return quote_string(text)


def iter_value_properties(value: Value, simple_value: str) -> Iterator[tuple[str, str]]:
    """Yield the `wikibase:` predicates and objects of the value node, if `value` has one."""
    if value.time is not None:
        yield "timeValue", simple_value
        yield "timePrecision", format_typed_literal(_get_precision(value), "integer")
        yield "timeCalendarModel", format_iri(value.calendarmodel)
    elif value.amount is not None:
        yield "quantityAmount", simple_value
        yield "quantityUnit", format_iri(t.NO_UNIT if value.unit == "1" else value.unit)
        bounds = {"quantityUpperBound": value.upperBound, "quantityLowerBound": value.lowerBound}
        yield from ((name, format_typed_literal(bound, "decimal")) for name, bound in bounds.items() if bound)
    elif value.latitude is not None:
        numbers = {"geoLatitude": value.latitude, "geoLongitude": value.longitude, "geoPrecision": value.precision}
        yield from (
            (name, format_typed_literal(number, "double")) for name, number in numbers.items() if number is not None
        )
        yield "geoGlobe", format_iri(value.globe or t.EARTH)


def format_datetime(value: Value) -> str:
    """RDF has a year 0 and only Gregorian days. JSON has neither, and writes an unknown month or day as 00."""
    if not (match := _TIME.match(value.time or "")):
        raise ValueError(f"{value.time!r} is not a time")
    year, month, day = map(int, match.groups())
    precision = _get_precision(value)
    year += year < 0 and precision >= YEAR
    month = min(max(month, 1), 12) if precision >= MONTH else 1
    day = max(day, 1) if precision >= DAY else 1
    if precision >= DAY and value.calendarmodel == t.JULIAN:
        year, month, day = _convert_julian_date(year, month, day)
    elif day > 28:
        day = min(day, calendar.monthrange(2000 + year % 400, month)[1])
    return f"{'-' * (year < 0)}{abs(year):04}-{month:02}-{day:02}T00:00:00Z"


def _get_precision(value: Value) -> int:
    return DAY if value.precision is None else int(value.precision)


def _convert_julian_date(year: int, month: int, day: int) -> tuple[int, int, int]:
    """Count days with years that start in March. The Gregorian calendar repeats every 400 years."""
    years, months = divmod(12 * year + month - 3, 12)
    ordinal = 365 * years + years // 4 + (153 * months + 2) // 5 + day - 308
    cycles, day_in_cycle = divmod(ordinal - 1, _DAYS_IN_400_YEARS)
    gregorian = date.fromordinal(day_in_cycle + 1)
    return gregorian.year + 400 * cycles, gregorian.month, gregorian.day


def _format_coordinate(number: float) -> str:
    """Wikidata prints coordinates with 14 digits."""
    return f"{number:.14G}"

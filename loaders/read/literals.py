"""Count the literals whose lexical form is invalid for their XSD datatype. They load, but do not compare as values."""

import polars as pl

from localqa.store.schema import XSD

_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_FLOAT = rf"{_DECIMAL}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN"
_YEAR = r"-?(?:[1-9][0-9]{4,}|[0-9]{4})"
_MULTIPLE_OF_4 = "(?:0[48]|[2468][048]|[13579][26])"
_LEAP_YEAR = rf"-?(?:[1-9][0-9]*)?(?:[0-9]{{2}}{_MULTIPLE_OF_4}|(?:00|{_MULTIPLE_OF_4})00)"
_MONTH = "(?:0[1-9]|1[0-2])"
_COMMON_YEAR_DAY = rf"(?:{_MONTH}-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:{_YEAR}-{_COMMON_YEAR_DAY}|{_LEAP_YEAR}-02-29)"
_TIME = r"(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)"
_ZONE = "(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_SECONDS = r"[0-9]+(?:\.[0-9]+)?S"
_YEARS_MONTHS = "(?:[0-9]+Y(?:[0-9]+M)?|[0-9]+M)"
_TIME_PART = f"T(?:[0-9]+H(?:[0-9]+M)?(?:{_SECONDS})?|[0-9]+M(?:{_SECONDS})?|{_SECONDS})"
_DAYS_TIME = f"(?:[0-9]+D(?:{_TIME_PART})?|{_TIME_PART})"
_INTEGER_RANGES = {
    name: bounds
    for signed, bits in (("byte", 8), ("short", 16), ("int", 32), ("long", 64))
    for name, bounds in (
        (signed, (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)),
        (f"unsigned{signed.title()}", (0, 2**bits - 1)),
    )
}
_LEXICAL_PATTERNS = dict.fromkeys(("integer", *_INTEGER_RANGES), "[+-]?[0-9]+") | {
    "nonNegativeInteger": r"\+?[0-9]+|-0+",
    "positiveInteger": r"\+?0*[1-9][0-9]*",
    "nonPositiveInteger": r"-[0-9]+|\+?0+",
    "negativeInteger": "-0*[1-9][0-9]*",
    "decimal": _DECIMAL,
    "double": _FLOAT,
    "float": _FLOAT,
    "boolean": "true|false|1|0",
    "date": f"{_DATE}{_ZONE}?",
    "dateTime": f"{_DATE}T{_TIME}{_ZONE}?",
    "dateTimeStamp": f"{_DATE}T{_TIME}{_ZONE}",
    "time": f"{_TIME}{_ZONE}?",
    "gYear": f"{_YEAR}{_ZONE}?",
    "gYearMonth": f"{_YEAR}-{_MONTH}{_ZONE}?",
    "gMonthDay": f"--(?:{_COMMON_YEAR_DAY}|02-29){_ZONE}?",
    "gMonth": f"--{_MONTH}{_ZONE}?",
    "gDay": f"---(?:0[1-9]|[12][0-9]|3[01]){_ZONE}?",
    "duration": f"-?P(?:{_YEARS_MONTHS}{_DAYS_TIME}?|{_DAYS_TIME})",
    "yearMonthDuration": f"-?P{_YEARS_MONTHS}",
    "dayTimeDuration": f"-?P{_DAYS_TIME}",
}
_DATATYPE_SEPARATOR = f'"^^<{XSD}'


def count_invalid_literals(*frames: pl.DataFrame) -> int:
    """Count the triples of `frames` whose object, in column `o`, is an invalid number, boolean, date or duration."""
    objects = pl.concat([frame["o"] for frame in frames])
    literals = objects.filter(objects.str.starts_with('"') & objects.str.ends_with(">"))
    fields = literals.str.splitn(_DATATYPE_SEPARATOR, 2).struct.rename_fields(["form", "datatype"]).struct.unnest()
    groups = fields.drop_nulls().partition_by("datatype", as_dict=True)
    return sum(
        _count_invalid_forms(group["form"].str.strip_prefix('"'), datatype.removesuffix(">"))
        for (datatype,), group in groups.items()
    )


def _count_invalid_forms(forms: pl.Series, datatype: str) -> int:
    if datatype not in _LEXICAL_PATTERNS:
        return 0
    is_valid = forms.str.contains(f"^(?:{_LEXICAL_PATTERNS[datatype]})$")
    if bounds := _INTEGER_RANGES.get(datatype):
        is_valid &= forms.cast(pl.Int128, strict=False).is_between(*bounds).fill_null(False)
    return len(forms) - int(is_valid.sum())

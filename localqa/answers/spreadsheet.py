"""Protection against formula injection in CSV."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER_OR_DATE = re.compile(
    r"[+-]?\d[\d,]*(\.\d+)?([eE][+-]?\d+)?|[+-]\d{4,}(-\d\d){0,2}(T[\d:.]+)?(Z|[+-]\d\d:\d\d)?", re.ASCII
)


def escape_formula(cell: str) -> str:
    """Prefix `cell` with a quote if a spreadsheet would run it. Signed numbers and BCE dates are unchanged."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER_OR_DATE.fullmatch(cell) else cell

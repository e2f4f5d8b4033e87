"""Labels for numbers, quantities and coordinates. Stored values keep every digit; only computed ones are rounded."""

import re
from decimal import Context, Decimal, InvalidOperation

from localqa.store.vocabulary import Unit

COMPUTED_DIGIT_COUNT = 6  # significant digits that a rounded value keeps at least
MAX_PADDING_ZERO_COUNT = 14  # beyond this, scientific notation is shorter and as exact
_POINT = re.compile(r"(?:<[^>]*> )?Point\((-?[0-9.]+) (-?[0-9.]+)\)", re.IGNORECASE)
_SCALE_NAMES = {12: "trillion", 9: "billion", 6: "million"}
# The symbol and SI factor of the metric equivalent that follows an imperial quantity.
_METRIC_EQUIVALENTS = {
    "foot": ("m", 1), "mile": ("km", 1e3), "inch": ("cm", 0.01), "pound": ("kg", 1), "square mile": ("km²", 1e6),
}  # fmt: skip


def format_stored_number(lexical_form: str, unit: Unit | None = None, group_digits: bool = True) -> str:
    """Format a number with all its digits. Without `group_digits`, an integer keeps its leading zeros too."""
    if (number := _parse_decimal(lexical_form)) is None:
        return lexical_form
    if unit is None and not group_digits:
        digits = lexical_form.strip().removeprefix("+")
        return digits if digits.isdecimal() else _format_decimal(number).replace(",", "")
    is_currency = unit is not None and unit.dimension.startswith("currency")
    return _append_unit(_format_scaled(number) if is_currency else _format_decimal(number), float(number), unit)


def format_computed_number(lexical_form: str, unit: Unit | None = None) -> str:
    """Format a count, sum or average. Only its fraction is rounded: to 3 places or 6 significant digits."""
    if (number := _parse_decimal(lexical_form)) is None:
        return lexical_form
    digit_count = max(COMPUTED_DIGIT_COUNT, number.adjusted() + 4)
    return format_stored_number(str(Context(prec=digit_count).plus(number)), unit)


def format_number(value: float) -> str:
    """Format a float, rounded."""
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.6g}"
    return f"{value:,.6f}".rstrip("0").rstrip(".") if abs(value) < 1 else f"{value:,.3f}".rstrip("0").rstrip(".")


def format_magnitude(value: float) -> str:
    """Format a float, rounded, as in `13.8 billion`."""
    exponent = next((exponent for exponent in _SCALE_NAMES if 10**exponent <= abs(value) < 1e15), 0)
    return f"{format_number(value / 10**exponent)} {_SCALE_NAMES.get(exponent, '')}".strip()


def format_quantity(value: float, unit: Unit | None) -> str:
    """Format a float, rounded, with its unit."""
    is_currency = unit is not None and unit.dimension.startswith("currency")
    return _append_unit(format_magnitude(value) if is_currency else format_number(value), value, unit)


def format_ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def format_coordinates(text: str) -> str | None:
    """Format a WKT point as latitude and longitude. Return None for any other text."""
    if not (point := _POINT.fullmatch(text)):
        return None
    east, north = point.groups()
    return f"{north.lstrip('-')} {'NS'[north[0] == '-']}, {east.lstrip('-')} {'EW'[east[0] == '-']}"


def _parse_decimal(lexical_form: str) -> Decimal | None:
    try:
        number = Decimal(lexical_form)
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 10_000 else None


def _strip_trailing_zeros(number: Decimal) -> Decimal:
    return number.normalize(Context(prec=len(number.as_tuple().digits))) if number else Decimal(0)


def _format_decimal(number: Decimal) -> str:
    number = _strip_trailing_zeros(number)
    padding_zero_count = max(int(number.as_tuple().exponent), -number.adjusted())
    return f"{number:e}" if padding_zero_count > MAX_PADDING_ZERO_COUNT else f"{number:,f}"


def _format_scaled(number: Decimal) -> str:
    """Format as `2.5 million` where three decimal places lose no digit."""
    scale = number.adjusted() // 3 * 3
    if scale in _SCALE_NAMES and int(_strip_trailing_zeros(number).as_tuple().exponent) >= scale - 3:
        return f"{_format_decimal(number.scaleb(-scale))} {_SCALE_NAMES[scale]}"
    return _format_decimal(number)


def _append_unit(digits: str, value: float, unit: Unit | None) -> str:
    if unit is None:
        return digits
    if unit.dimension.startswith("currency"):
        singular = next((name for name in unit.names if " " in name), unit.names[0])
        name = singular + "s" if value != 1 and singular + "s" in unit.names else singular
        return f"{digits} {re.sub(r'^(us|uk) ', lambda match: match[0].upper(), name)}"
    if metric := _METRIC_EQUIVALENTS.get(unit.names[0]):
        converted = format_number(float(f"{value * unit.factor / metric[1]:.5g}"))
        return f"{digits} {unit.names[value != 1]} ({converted} {metric[0]})"
    return f"{digits} {unit.symbol}"

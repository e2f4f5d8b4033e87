"""Normalized keys, by which answers are compared with gold answers."""

import math
import re
from collections.abc import Sequence

Key = str | float | tuple[int, int, int]
Gold = Sequence[str] | str | bool

_DAY = re.compile(r"\+?(?P<year>-?\d{4,100})-(?P<month>\d{2})-(?P<day>\d{2})")


def make_answer_key(value: object) -> Key:
    """Normalize `value`: dates by day, numbers to six digits, IRIs exactly, other text in any letter case."""
    text = str(value).strip()
    if day := _DAY.match(text):
        return int(day["year"]), int(day["month"]), int(day["day"])
    if (number := _parse_finite_number(text)) is not None:
        return float(format(number, ".6g"))
    return text if "://" in text else text.casefold()


def _parse_finite_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def make_matching_keys(value: str, label: str = "") -> set[Key]:
    """Return the gold keys that an answer matches. A date also matches its year, and a year its first day."""
    value_key = make_answer_key(value)
    keys = {value_key, make_answer_key(label)} if label else {value_key}
    if isinstance(value_key, tuple):
        return keys | {float(value_key[0])}
    if isinstance(value_key, float) and value_key.is_integer():
        return keys | {(int(value_key), 1, 1)}
    return keys


def make_gold_keys(gold: Gold) -> set[Key]:
    return {make_answer_key(gold)} if isinstance(gold, str | bool) else set(map(make_answer_key, gold))

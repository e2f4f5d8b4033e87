"""Parse the name or symbol of a unit in a question."""

import unicodedata

from localqa.analyze.question import Question
from localqa.store.vocabulary import Unit, load_units

_MAX_UNIT_LENGTH = 5  # tokens
_POPULATION_NOUNS = ("people", "persons", "person", "inhabitants", "inhabitant", "residents")
_DEGREE_WORDS = ("degrees", "degree", "deg")
_TEMPERATURE_SCALES = {"c": "celsius", "f": "fahrenheit", "k": "kelvin"}


def parse_unit(question: Question, start: int) -> tuple[Unit, int] | None:
    """The unit that follows a number at the token `start`, and the index after it."""
    if start < len(question.tokens) and question.tokens[start].opens_clause:
        return _parse_symbol(question, start)
    return (
        _parse_temperature(question, start)
        or _parse_rate(question, start)
        or _parse_symbol(question, start)
        or _parse_name(question, start)
    )


def _parse_name(question: Question, start: int) -> tuple[Unit, int] | None:
    """The longest unit name at `start`, as words ("sq km") or as it is written ("m/s²")."""
    units = load_units()
    for end in range(min(start + _MAX_UNIT_LENGTH, len(question.tokens)), start, -1):
        surface_form = question.text[question.tokens[start].start : question.tokens[end - 1].end].lower()
        if unit := units.get(surface_form) or units.get(" ".join(question.words[start:end])):
            return unit, end
    return None


def _parse_symbol(question: Question, start: int) -> tuple[Unit, int] | None:
    """A symbol that is no token and ends the number: "%", "€" or "℃"."""
    gap = question.get_gap(start)
    is_next_prefix = question.get_word(start)[:1].isdigit() and not gap[-1:].isspace()
    unit = None if is_next_prefix else load_units().get(unicodedata.normalize("NFKC", gap.strip()[:1]).lower())
    return (unit, start) if unit else None


def _parse_temperature(question: Question, start: int) -> tuple[Unit, int] | None:
    """ "°C", "degrees F", "degrees kelvin", or a capital "C", "F" or "K"."""
    index = start + (question.get_word(start) in _DEGREE_WORDS)
    word = question.get_word(index)
    if word in _TEMPERATURE_SCALES:
        has_degree_sign = index > start or "°" in question.get_gap(index)
        word = _TEMPERATURE_SCALES[word] if has_degree_sign or question.quote(1 << index).isupper() else ""
    unit = load_units().get(word)
    return (unit, index + 1) if unit and unit.dimension.startswith("temperature") else None


def _parse_rate(question: Question, start: int) -> tuple[Unit, int] | None:
    """Two units around "per", "a" or "/", in any of their spellings: "km an hour", "people per sq km", "/km²"."""
    if question.get_gap(start).strip() != "/" and (numerator := _parse_name(question, start)):
        name, index = numerator[0].names[0], numerator[1]
    else:
        name, index = "inhabitant", start + (question.get_word(start) in _POPULATION_NOUNS)
    if question.get_word(index) in ("per", "a", "an"):
        index += 1
    elif question.get_gap(index).strip() != "/":
        return None
    denominator = _parse_name(question, index)
    unit = load_units().get(f"{name} per {denominator[0].names[0]}") if denominator else None
    return (unit, denominator[1]) if unit and denominator else None

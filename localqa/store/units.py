"""The unit of a property's numbers, and conversion between units."""

import re
from functools import lru_cache
from typing import NamedTuple

from localqa.store import schema
from localqa.store.vocabulary import Unit, load_units

# DBpedia's ontology stores each dimension in one standard unit, which is not always the SI unit. The first pattern
# that matches the words of a property's local name gives it.
_DBPEDIA_UNITS = (
    (r"rank|code|\bid\b|number|percentage|count\b|ratio\b|quote|year|date", ""),
    (r"population.* density", "inhabitant per square kilometre"),
    (r"density", "kilogram per cubic metre"),
    (r"discharge", "cubic metre per second"),
    (r"\barea\b|watershed|campus size", "square metre"),
    (r"speed|velocity", "kilometre per hour"),
    (r"weight|\bmass\b|payload|ship displacement", "gram"),
    (r"volume$|^displacement|fuel capacity", "cubic metre"),
    (r"temperature|(melting|boiling|flash) point", "kelvin"),
    (r"runtime|duration|(orbital|rotation) period", "second"),
    (r"^frequency$", "hertz"),
    (r"power output|radiated power|installed capacity", "watt"),
    (
        r"elevation|altitude|height|length|depth|width|prominence|diameter|radius|distance|wheelbase|span$|apsis"
        r"|ship (beam|draft)|gauge|^course$",
        "metre",
    ),
)
# At the end of a label these may be other words: millions, minimum, home runs. Pounds may be money.
_AMBIGUOUS_NAMES = re.compile(
    r"[mgh]|ha|min|hr|mi|ms|sec|cc|au|ev|kn|hp|ly|atm|gal|[mg]b|pounds?|stone|rods?|foot|yard"
)
_DATE_PARTS = ("year", "month", "week", "day")
_SCALES = ("thousand", "thousands", "million", "millions", "billion", "billions", "k", "m", "bn", "1000")
_WORD_START = re.compile(r"(?=[A-Z])")


class Conversion(NamedTuple):
    """`converted = value * factor + offset`."""

    factor: float
    offset: float


IDENTITY = Conversion(1.0, 0.0)


@lru_cache(4096)
def get_implied_unit(property_iri: str, label: str) -> str:
    """The name of the unit of a property's plain numbers, by its ontology or its `label`, or an empty string."""
    if property_iri.startswith(schema.DBO):
        return _get_standard_unit(_WORD_START.sub(" ", property_iri.rpartition("/")[2]).lower())
    # Wikidata gives each value its unit, and DBpedia's infoboxes split one height over "height ft" and "height in".
    return "" if property_iri.startswith((schema.WDT, *schema.VOCABULARIES["dbpedia"])) else split_unit(label)[1]


def _get_standard_unit(words: str) -> str:
    return next((unit for pattern, unit in _DBPEDIA_UNITS if re.search(pattern, words)), "")


@lru_cache(4096)
def split_unit(label: str) -> tuple[str, str]:
    """The lower-case `label` without its unit, and that unit's name: "length (km)", "weight in kg", "price usd"."""
    words = re.split(r"[\s_()\[\]]+", label.lower().strip(" )]"))
    for start in range(1, len(words)):
        if unit := load_units().get(name := " ".join(words[start:])):
            rest = " ".join(words[:start]).removesuffix(" in")
            expected = load_units().get(_get_standard_unit(rest))
            is_expected = expected is not None and expected.dimension == unit.dimension
            is_delimited = label.endswith((")", "]")) or words[start - 1] == "in"
            is_ambiguous = _AMBIGUOUS_NAMES.fullmatch(name) or (unit.dimension == "time" and not is_delimited)
            is_rate = "per" in words[:start] or words[start - 1] in ("of", "sq", "square", "cubic", *_SCALES)
            if not is_rate and (is_expected or not (expected or is_ambiguous)) and name not in _DATE_PARTS:
                return rest, unit.names[0]
            break
    return label.lower(), ""


def get_conversion(source: Unit | None, target: Unit | None) -> Conversion | None:
    """None if a unit is unknown, or the dimensions differ."""
    if not source or not target or source.dimension != target.dimension:
        return None
    return Conversion(source.factor / target.factor, (source.offset - target.offset) / target.factor)


def derive_unit(factor: float, base_unit_iri: str, label: str) -> Unit:
    """A unit that the table lacks, from the dump's own conversion to `base_unit_iri`."""
    base = load_units().get(base_unit_iri)
    return Unit(base.dimension if base else base_unit_iri, factor * (base.factor if base else 1), label, (label,))

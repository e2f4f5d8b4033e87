"""Names of common properties and units, for dumps that lack them."""

import csv
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from localqa.store.schema import DBPEDIA_UNIT, WD, WDT


@dataclass(frozen=True, slots=True)
class Unit:
    """`value * factor + offset` is in the SI unit of the dimension. Each currency is a dimension of its own."""

    dimension: str
    factor: float
    symbol: str
    names: tuple[str, ...]
    offset: float = 0.0


def _read_rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


@cache
def load_conventions() -> dict[str, Any]:
    """The tables of `conventions.toml`."""
    return tomllib.loads(Path(__file__).with_name("conventions.toml").read_text("utf-8"))


@cache
def load_property_names() -> dict[str, tuple[str, ...]]:
    """By direct predicate, the label first."""
    rows = _read_rows("properties.tsv")
    return {WDT + row["id"]: (row["label"], *filter(None, row["aliases"].split("|"))) for row in rows}


@cache
def load_units() -> dict[str, Unit]:
    """By Wikidata item, by DBpedia datatype and by each name."""
    units: dict[str, Unit] = {}
    for row in _read_rows("units.tsv"):
        unit = Unit(
            row["dimension"],
            float(row["factor"]),
            row["symbol"],
            tuple(row["names"].split("|")),
            float(row["offset"] or 0),
        )
        iris = [prefix + row[column] for prefix, column in ((WD, "item"), (DBPEDIA_UNIT, "datatype")) if row[column]]
        for key in (*iris, *unit.names):
            units.setdefault(key, unit)
    return units

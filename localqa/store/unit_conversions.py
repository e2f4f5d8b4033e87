"""Conversion factors that a store's dumps give for units missing from `vocabulary/units.tsv`.

The file lies beside the index and not in it: its source triples may be dropped at load, so it can't be rebuilt.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from localqa.errors import StoreError
from localqa.store.layout import STORE_FORMAT, format_damage_message, read_versioned_json, write_json
from localqa.store.vocabulary import load_units

UNIT_CONVERSIONS = "unit_conversions.json"


class UnitConversion(NamedTuple):
    """One unit equals `factor` times `si_unit`. Of two conversions for a unit, the one with more digits is kept."""

    factor: float
    si_unit: str
    significant_digits: int


def read_unit_conversions(index_directory: Path) -> dict[str, tuple[float, str]]:
    """Map each unit IRI missing from the unit table to (factor, SI unit IRI). Empty for an older store.

    An SI unit that is itself missing from the table maps to (1.0, its own IRI).
    """
    stored = read_stored_conversions(index_directory.parent)
    conversions = {conversion.si_unit: (1.0, conversion.si_unit) for conversion in stored.values()}
    conversions |= {unit: (conversion.factor, conversion.si_unit) for unit, conversion in stored.items()}
    return {unit: conversion for unit, conversion in conversions.items() if unit not in load_units()}


def read_stored_conversions(generation: Path) -> dict[str, UnitConversion]:
    if not (file := generation / UNIT_CONVERSIONS).exists():
        return {}
    try:
        return msgspec.convert(read_versioned_json(file, generation.parent).get("units"), dict[str, UnitConversion])
    except msgspec.ValidationError as error:
        raise StoreError(format_damage_message(generation.parent, f"{file.name} can't be read")) from error


def write_stored_conversions(generation: Path, conversions: Mapping[str, UnitConversion]) -> None:
    if conversions:
        write_json(generation / UNIT_CONVERSIONS, {"format": STORE_FORMAT, "units": dict(sorted(conversions.items()))})

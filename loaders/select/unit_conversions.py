"""Derive SI conversion factors from a dump, for the units that the unit table lacks.

The sources are a unit's "conversion to SI unit" statement, and pairs of a value node and its normalized value node.
"""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from localqa.loaders.limits import Budget
from localqa.loaders.select import terms as t
from localqa.loaders.select.finish import open_database
from localqa.store.schema import DEPRECATED, RANK, UNIT
from localqa.store.unit_conversions import UnitConversion, read_stored_conversions, write_stored_conversions
from localqa.store.vocabulary import load_units

_CONVERSION_PROPERTY = "P2370"
_KELVIN = t.WD + "Q11579"
_EXACT_DIGITS = 99  # a stated conversion takes precedence over any ratio of normalized values

# The links from a statement to its value nodes. `predicate` is the same for a value node and its normalized node.
_LINKS = f"""
CREATE VIEW links AS SELECT s AS statement, o AS node, contains(p, '/value-normalized/') AS is_normalized,
    replace(p, '/value-normalized/', '/value/') AS predicate
FROM triples WHERE starts_with(p, '<{t.PS}value') OR starts_with(p, '<{t.PQ}value')
"""
# A repeated qualifier is skipped, since nothing in the statement pairs its values with their normalized values.
_NORMALIZED_PAIRS = f"""
CREATE TABLE pairs AS
WITH unknown_nodes AS (SELECT s FROM triples WHERE p = '<{UNIT}>' AND o NOT IN (SELECT unnest($known_units)))
SELECT DISTINCT min(node) FILTER (NOT is_normalized) AS node, min(node) FILTER (is_normalized) AS si_node
FROM links WHERE statement IN (SELECT statement FROM links WHERE node IN (FROM unknown_nodes))
GROUP BY statement, predicate
HAVING count(DISTINCT node) FILTER (NOT is_normalized) = 1 AND count(DISTINCT node) FILTER (is_normalized) = 1
"""
# The value nodes of each unit's conversion statements of the best rank.
_STATED_CONVERSIONS = f"""
CREATE TABLE stated AS
WITH claims AS (SELECT s AS unit, o AS statement FROM triples WHERE p = '<{t.PROP}{_CONVERSION_PROPERTY}>'),
ranks AS (SELECT s AS statement, o AS rank FROM triples WHERE p = '<{RANK}>' AND s IN (SELECT statement FROM claims))
SELECT unit, node AS si_node FROM claims LEFT JOIN ranks USING (statement)
LEFT JOIN (FROM links WHERE predicate = '<{t.PSV}{_CONVERSION_PROPERTY}>' AND NOT is_normalized) USING (statement)
WHERE rank IS DISTINCT FROM '<{DEPRECATED}>'
QUALIFY dense_rank() OVER (PARTITION BY unit ORDER BY rank IS DISTINCT FROM '<{t.WIKIBASE}PreferredRank>') = 1
"""
_QUANTITIES = f"""
CREATE TABLE quantities AS
SELECT s AS node, min(o) FILTER (p = '<{UNIT}>') AS unit, min(split_part(o, '"', 2)) FILTER (p <> '<{UNIT}>') AS text,
    TRY_CAST(text AS DOUBLE) AS amount, length(trim(regexp_replace(text, '[eE].*|[^0-9]', '', 'g'), '0')) AS digits
FROM triples WHERE p IN ('<{UNIT}>', '<{t.WIKIBASE}quantityAmount>')
    AND s IN (SELECT node FROM pairs UNION ALL SELECT si_node FROM pairs UNION ALL SELECT si_node FROM stated)
GROUP BY s HAVING count(DISTINCT p) = 2 AND count(DISTINCT o) = 2
"""
# Wikibase rounds a normalized amount to its uncertainty, so the amount with the most digits gives the best ratio.
# A unit whose statements disagree, such as a year of 365 or 366 days, gets no factor from them.
_FACTORS = f"""
SELECT source.unit, si.amount / source.amount AS factor, si.unit, si.digits
FROM pairs JOIN quantities source USING (node) JOIN quantities si ON si.node = si_node
WHERE isfinite(factor) AND factor > 0
QUALIFY row_number() OVER (PARTITION BY source.unit ORDER BY si.digits DESC, factor, si.unit) = 1
UNION ALL
SELECT stated.unit, min(amount), min(si.unit), {_EXACT_DIGITS} FROM stated JOIN quantities si ON si.node = si_node
GROUP BY stated.unit HAVING count(DISTINCT (amount, si.unit)) = 1
"""


def write_unit_conversions(
    files: Sequence[Path], generation: Path, previous_generation: Path | None, budget: Budget
) -> None:
    """Write to `generation` the conversions in the Parquet triple `files`, merged with `previous_generation`'s."""
    conversions = read_stored_conversions(previous_generation) if previous_generation else {}
    if files:
        with open_database(generation.parent, budget, triples=files) as database:
            for unit, conversion in _find_conversions(database):
                if unit not in conversions or conversion.significant_digits >= conversions[unit].significant_digits:
                    conversions[unit] = conversion
    write_stored_conversions(generation, conversions)


def _find_conversions(database: duckdb.DuckDBPyConnection) -> Iterator[tuple[str, UnitConversion]]:
    """Temperature scales are skipped: they may differ from kelvin by an offset, which a factor can't express."""
    known_units = {f"<{iri}>" for iri in (*load_units(), t.NO_UNIT) if "://" in iri}
    database.execute(_LINKS)
    database.execute(_NORMALIZED_PAIRS, {"known_units": sorted(known_units)})
    database.execute(_STATED_CONVERSIONS)
    database.execute(_QUANTITIES)
    for unit, factor, si_unit, digits in database.execute(_FACTORS).fetchall():
        is_valid = unit.startswith("<") and si_unit.startswith("<") and factor is not None and 0 < factor < math.inf
        if is_valid and unit not in known_units and si_unit != f"<{_KELVIN}>":
            yield unit[1:-1], UnitConversion(float(f"{factor:.15g}"), si_unit[1:-1], digits)

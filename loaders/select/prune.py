"""Decide which deferred triples to keep, once all dumps have been read. The input order does not matter.

Nodes are joined by 64-bit hashes, which keeps the tables small.
"""

from collections import Counter
from pathlib import Path

import duckdb

from localqa.loaders.select import terms as t
from localqa.loaders.select.rules import TripleRole

# Hash the terms once, for all later joins.
_HASHES = f"""
CREATE TABLE hashed AS SELECT role, hash(s) AS subject,
    if(role = {TripleRole.MAIN_VALUE}, hash(p[{len(t.PS) + 2}:], o), hash(o)) AS object
FROM deferred WHERE role NOT IN ({TripleRole.SECONDARY_NAME}, {TripleRole.VALUE_PART}, {TripleRole.NORMALIZED_LINK})
"""
# A value node is informative if the plain value would be misread without it. Wikidata writes "1931" as
# 1 January 1931, so a date on the first of a month needs its precision even when that is the day.
_INFORMATIVE_VALUES = f"""
CREATE TABLE informative AS SELECT hash(s) AS node FROM deferred WHERE role = {TripleRole.VALUE_PART} GROUP BY ALL
HAVING bool_or(p = '<{t.WIKIBASE}quantityUnit>' AND o <> '<{t.NO_UNIT}>')
    OR bool_or(p = '<{t.WIKIBASE}timeCalendarModel>' AND o <> '<{t.GREGORIAN}>')
    OR bool_or(p = '<{t.WIKIBASE}timePrecision>' AND NOT starts_with(o, '"11"'))
    OR (bool_or(p = '<{t.WIKIBASE}timePrecision>')
        AND NOT bool_or(p = '<{t.WIKIBASE}timeValue>' AND NOT contains(o, '-01T')))
"""
_INFORMATIVE_LINKS = f"""
CREATE TABLE links AS SELECT subject AS statement, object AS node FROM hashed
WHERE role = {TripleRole.VALUE_LINK} AND object IN (FROM informative)
"""
# A statement is redundant if it has no annotation and a direct fact has the same value.
_PLAIN_STATEMENTS = f"""
CREATE TABLE plain AS
WITH bare AS (
    SELECT subject AS statement, object AS value FROM hashed WHERE role = {TripleRole.MAIN_VALUE} AND subject NOT IN (
        SELECT subject FROM hashed WHERE role = {TripleRole.ANNOTATION} UNION ALL SELECT statement FROM links)
), claims AS (SELECT subject AS owner, object AS statement FROM hashed WHERE role = {TripleRole.CLAIM})
SELECT statement FROM bare JOIN claims USING (statement) SEMI JOIN (
    SELECT hash(s) AS owner, hash(p[{len(t.WDT) + 2}:], o) AS value FROM accepted WHERE starts_with(p, '<{t.WDT}')
) USING (owner, value)
"""
_STATEMENT_CANDIDATES = f"deferred WHERE role NOT IN ({TripleRole.SECONDARY_NAME}, {TripleRole.NORMALIZED_LINK})"
_STATEMENT_TRIPLES = f"""
SELECT s, p, o
FROM (SELECT *, hash(if(role IN ({TripleRole.CLAIM}, {TripleRole.VALUE_LINK}), o, s)) AS node FROM deferred)
WHERE role = {TripleRole.ANNOTATION}
    OR (role IN ({TripleRole.CLAIM}, {TripleRole.MAIN_VALUE}) AND node NOT IN (FROM plain))
    OR (role IN ({TripleRole.VALUE_LINK}, {TripleRole.VALUE_PART}) AND node IN (SELECT node FROM links))
"""
_SECONDARY_NAMES = f"""
CREATE VIEW secondary_names AS SELECT s, p, o, regexp_matches(o, '"(@(en|mul)(-[a-z0-9-]+)?|\\^\\^<.*>)?$') AS english
FROM deferred WHERE role = {TripleRole.SECONDARY_NAME};
CREATE VIEW labels AS SELECT s, o FROM accepted WHERE p = '<{t.LABEL}>';
"""
_NEW_ENGLISH_NAMES = """
SELECT s, min(p) AS p, o FROM secondary_names
WHERE english AND hash(s, o) NOT IN (SELECT hash(s, o) FROM labels) GROUP BY s, o
"""
# One name for each entity without an English one: prefer rdfs:label, then Latin script.
_FALLBACK_NAMES = f"""
SELECT s, unnest(min_by({{'p': p, 'o': o}}, (p <> '<{t.LABEL}>', NOT regexp_matches(o, '^"\\p{{Latin}}'), o)))
FROM secondary_names WHERE NOT english AND hash(s) NOT IN (
    SELECT hash(s) FROM labels UNION ALL SELECT hash(s) FROM secondary_names WHERE english) GROUP BY s
"""


def prune_deferred(database: duckdb.DuckDBPyConnection, directory: Path) -> Counter[str]:
    """Write the triples to keep from the view `deferred` to `directory`, and count the others by rule."""
    for statement in (_HASHES, _INFORMATIVE_VALUES, _INFORMATIVE_LINKS, _PLAIN_STATEMENTS, _SECONDARY_NAMES):
        database.execute(statement)
    dropped: Counter[str] = Counter()
    for rule, candidates, query in (
        ("plain statements", _STATEMENT_CANDIDATES, _STATEMENT_TRIPLES),
        ("repeated labels", "secondary_names WHERE english", _NEW_ENGLISH_NAMES),
        ("foreign text", "secondary_names WHERE NOT english", _FALLBACK_NAMES),
    ):
        total = count_rows(database, candidates)
        dropped[rule] = total and total - write_query_result(database, query, directory / f"{rule}.parquet")
    return dropped


def count_rows(database: duckdb.DuckDBPyConnection, relation: str) -> int:
    return int(database.execute(f"SELECT count(*) FROM {relation}").fetchall()[0][0])


def write_query_result(database: duckdb.DuckDBPyConnection, query: str, file: Path) -> int:
    copy = f"COPY ({query}) TO $file (FORMAT parquet, COMPRESSION lz4_raw)"
    return int(database.execute(copy, {"file": str(file)}).fetchall()[0][0])

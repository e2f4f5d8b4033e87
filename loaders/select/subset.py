"""Extract a subset of the triples, by class and by predicate."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from os import PathLike
from pathlib import Path

import duckdb

from localqa.errors import InputError
from localqa.execute.prefixes import USUAL_PREFIXES
from localqa.loaders.limits import MEGABYTE
from localqa.loaders.select import terms as t
from localqa.loaders.select.prune import count_rows, write_query_result
from localqa.store.schema import ABOUT, BLANK, REDIRECT, SAME_AS, SITELINKS, SUBCLASSES, TYPES

MAX_SUBSET_FILE_BYTES = MEGABYTE
_ALIAS_PREDICATES = (SAME_AS, REDIRECT, ABOUT)
_NAME_PREDICATES = (*t.NAMES, t.SKOS + "altLabel", t.SCHEMA + "description", t.FOAF + "name", SITELINKS)
_WIKIDATA_PROPERTY = re.compile(rf"(?:{re.escape(t.WD)}|{re.escape(t.PROP)}(?:direct/)?)(P\d+)")


@dataclass(frozen=True)
class Subset:
    """Terms are IRIs, prefixed names such as `dbo:Film`, or Wikidata ids such as `Q5` and `P19`."""

    classes: Sequence[str] = ()
    predicates: Sequence[str] = ()
    exclude_predicates: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, terms in asdict(self).items():
            terms = [terms] if isinstance(terms, str) else terms
            if not isinstance(terms, list | tuple) or not all(isinstance(term, str) for term in terms):
                raise InputError(f"The subset's `{name}` must be a list of IRIs or ids.")
            object.__setattr__(self, name, tuple(sorted(set(map(_resolve_iri, terms)))))

    def __or__(self, other: Subset) -> Subset:
        return Subset(*((*getattr(self, field.name), *getattr(other, field.name)) for field in fields(self)))

    def __bool__(self) -> bool:
        """Whether the subset excludes anything."""
        return bool(self.to_dict())

    def to_dict(self) -> dict[str, list[str]]:
        return {name: list(terms) for name, terms in asdict(self).items() if terms}

    @classmethod
    def from_file(cls, file: str | PathLike[str]) -> Subset:
        settings = _read_toml(Path(file))
        if unknown := settings.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"{file} sets `{min(unknown)}`; it may set classes, predicates and exclude_predicates.")
        return cls(**settings)


def _read_toml(file: Path) -> dict[str, Sequence[str]]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_SUBSET_FILE_BYTES + 1)
        if len(content) > MAX_SUBSET_FILE_BYTES:
            raise InputError(f"{file} is too large for a subset file: the limit is 1 MB.")
        settings = tomllib.loads(content.decode("utf-8-sig"))
        return {name.lower().replace("-", "_"): terms for name, terms in settings.items()}
    except OSError as error:
        raise InputError(f"Can't read the subset file {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}") from error


def _resolve_iri(term: str) -> str:
    term = term.strip().removeprefix("<").removesuffix(">")
    prefix, colon, name = term.partition(":")
    if re.fullmatch(r"[QP]\d+", term, re.IGNORECASE):
        return t.WD + term.upper()
    if colon and prefix in USUAL_PREFIXES:
        return USUAL_PREFIXES[prefix] + name
    if not name.startswith("//") and prefix not in ("urn", "tag"):
        raise InputError(f"Can't read {term!r}. Give an IRI, a name such as dbo:Film, or an id such as Q5 or P19.")
    return term


_CLASSES = """
CREATE TABLE classes AS WITH RECURSIVE below(node) AS (
    SELECT unnest($classes) UNION SELECT s FROM hierarchy JOIN below ON o = node) FROM below
"""
# The members, and transitively their statements and blank nodes.
_MEMBERS = """
CREATE TABLE members AS WITH RECURSIVE owned(node) AS (
    SELECT s FROM all_triples WHERE p IN $types AND o IN (FROM classes)
    UNION SELECT o FROM parts JOIN owned ON s = node) FROM owned
"""
_PARTS = f"""
CREATE TABLE parts AS SELECT s, o FROM all_triples WHERE starts_with(o, '<{BLANK}')
    OR starts_with(p, '<{t.PROP}P') OR starts_with(p, '<{t.PSV}') OR starts_with(p, '<{t.PQV}')
"""
_SELECTED = f"""
CREATE TABLE selected AS SELECT * FROM candidates
WHERE ($all OR p IN $predicates::VARCHAR[] OR p IN $always OR regexp_matches(p, '^<({t.PQ}|{t.WIKIBASE})'))
    AND p NOT IN $excluded::VARCHAR[]
"""
# Delete statements whose claim was deleted, and value nodes that nothing links to.
_WITHOUT_ORPHANS = f"""
DELETE FROM selected WHERE s IN (
    SELECT o FROM all_triples WHERE starts_with(p, '<{t.PROP}P')
    EXCEPT SELECT o FROM selected WHERE starts_with(p, '<{t.PROP}P'));
DELETE FROM selected WHERE starts_with(s, '<{t.VALUE}') AND s NOT IN (SELECT o FROM selected);
"""
_UPWARD = (
    "CREATE TABLE upward AS FROM hierarchy UNION ALL SELECT s, o FROM all_triples WHERE p IN $1 AND starts_with(s, $2)"
)
_MENTIONED = f"""
CREATE TABLE mentioned AS WITH RECURSIVE above(node) AS (
    SELECT o FROM selected WHERE starts_with(o, '<') UNION SELECT s FROM selected UNION FROM classes
    UNION SELECT regexp_replace(p, '^<{t.PROP}(.*/)?P', '<{t.WD}P') FROM (SELECT DISTINCT p FROM selected)
), closed(node) AS (FROM above UNION SELECT o FROM upward JOIN closed ON s = node) FROM closed
"""
_NAMES_OF_MENTIONED = """
INSERT INTO selected WITH aliases AS (FROM all_triples WHERE p IN $same AND o IN (FROM mentioned))
(FROM aliases UNION FROM all_triples WHERE p IN $naming AND s IN (FROM mentioned UNION SELECT s FROM aliases))
EXCEPT FROM selected
"""


def extract_subset(database: duckdb.DuckDBPyConnection, subset: Subset, file: Path) -> Counter[str]:
    """Write the `subset` of the view `all_triples` to `file`, and return the number of dropped triples."""
    if subset.classes:
        _find_members(database, subset.classes)
    candidates = "all_triples WHERE s IN (FROM members)" if subset.classes else "all_triples"
    database.execute(f"CREATE VIEW candidates AS FROM {candidates}")
    _choose_predicates(database, subset)
    if subset.classes:
        _add_names(database)
    return Counter(subset=count_rows(database, "all_triples") - write_query_result(database, "FROM selected", file))


def _find_members(database: duckdb.DuckDBPyConnection, classes: Sequence[str]) -> None:
    database.execute("CREATE TABLE hierarchy AS SELECT s, o FROM all_triples WHERE p IN $1", [_format_iris(SUBCLASSES)])
    membership = _format_iris(TYPES + SUBCLASSES)
    for iri in classes:
        if not database.execute(
            "FROM all_triples WHERE o = $1 AND p IN $2 LIMIT 1", [f"<{iri}>", membership]
        ).fetchall():
            raise InputError(f"The dump has no member or subclass of {iri}.")
    database.execute(_CLASSES, {"classes": _format_iris(classes)})
    database.execute(_PARTS)
    database.execute(_MEMBERS, {"types": _format_iris(TYPES)})


def _choose_predicates(database: duckdb.DuckDBPyConnection, subset: Subset) -> None:
    for iri in subset.predicates:
        if not database.execute("FROM all_triples WHERE p IN $1 LIMIT 1", [_expand_predicates([iri])]).fetchall():
            raise InputError(f"The dump has no fact with the predicate {iri}.")
    parameters = {"all": not subset.predicates, "predicates": _expand_predicates(subset.predicates)}
    always = _format_iris(_NAME_PREDICATES + TYPES + SUBCLASSES + _ALIAS_PREDICATES)
    database.execute(
        _SELECTED, parameters | {"always": always, "excluded": _expand_predicates(subset.exclude_predicates)}
    )
    database.execute(_WITHOUT_ORPHANS)


def _add_names(database: duckdb.DuckDBPyConnection) -> None:
    """Add the names, redirects and superclasses of the nodes that the members refer to."""
    database.execute(_UPWARD, [_format_iris(_ALIAS_PREDICATES), f"<{t.WD}"])
    database.execute(_MENTIONED)
    database.execute(
        _NAMES_OF_MENTIONED,
        {"same": _format_iris(_ALIAS_PREDICATES), "naming": _format_iris(_NAME_PREDICATES + SUBCLASSES)},
    )


def _format_iris(iris: Sequence[str]) -> list[str]:
    return [f"<{iri}>" for iri in iris]


def _expand_predicates(predicates: Sequence[str]) -> list[str]:
    """Expand each Wikidata property to its direct, statement and qualifier predicates."""
    ids = [match[1] for iri in predicates if (match := _WIKIDATA_PROPERTY.fullmatch(iri))]
    return _format_iris(
        [
            *predicates,
            *(
                namespace + property_id
                for property_id in ids
                for namespace in (t.WDT, t.PROP, t.PS, t.PSV, t.PQ, t.PQV)
            ),
        ]
    )

"""Rules that need only one triple: accept it, drop it, or defer it until all dumps have been read.

Every rule that drops a triple requires a Wikidata or DBpedia term or subject, so other graphs are not affected.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

import polars as pl

from localqa.loaders.select import terms as t
from localqa.store.manifest import OTHER_LANGUAGES, OUTSIDE_SUBSET, PLAIN_STATEMENTS, Dropped
from localqa.store.schema import BLANK

REFERENCES = "references"
REPEATED_LABELS = "repeated labels"
SITELINKS = "links to other wikis"
NORMALISED = "normalised values"
BOOKKEEPING = "bookkeeping"

S, P, OBJECT = pl.col("s"), pl.col("p"), pl.col("o")


class TripleRole(IntEnum):
    """The role of a deferred triple, or ACCEPTED. The values are above all rule indices."""

    SECONDARY_NAME = 100
    CLAIM = 101
    MAIN_VALUE = 102
    VALUE_LINK = 103
    VALUE_PART = 104
    ANNOTATION = 105  # A qualifier, a rank, or another triple about a statement.
    NORMALIZED_LINK = 106  # Never loaded; deferred only to derive unit conversions.
    ACCEPTED = 127


class Rule(NamedTuple):
    """`matches` is None if a later step drops the triples. For `terms` and `whole`, see `Dropped`."""

    kind: str
    matches: pl.Expr | None
    terms: tuple[str, ...] = ()
    whole: bool = True


def is_one_of(column: pl.Expr, iris: Iterable[str]) -> pl.Expr:
    return column.is_in([f"<{iri}>" for iri in iris])


def is_in_namespace(column: pl.Expr, *namespaces: str) -> pl.Expr:
    return pl.any_horizontal(column.str.starts_with(f"<{namespace}") for namespace in namespaces)


def _expand_names(namespace: str, names: str) -> tuple[str, ...]:
    return tuple(namespace + name for name in names.split())


def _make_predicate_rule(kind: str, iris: tuple[str, ...], where: pl.Expr | None = None) -> Rule:
    return Rule(kind, is_one_of(P, iris) if where is None else is_one_of(P, iris) & where, iris)


def _make_class_rule(iris: tuple[str, ...]) -> Rule:
    return Rule(BOOKKEEPING, _TYPED & is_one_of(OBJECT, iris), iris)


_TYPED = P.eq(f"<{t.TYPE}>")
_WIKIDATA, _DBPEDIA, _WIKI_PAGE, _FOREIGN = map(pl.col, ("wikidata", "dbpedia", "wiki_page", "foreign"))
_WIKIS = "wikipedia|wikimedia|wikivoyage|wikiquote|wikisource|wikinews|wikibooks|wikiversity|wiktionary|wikifunctions"
_FLAGS = {
    "wikidata": is_in_namespace(S, t.WIKIDATA),
    "dbpedia": S.str.contains(r"^<http://(?:[a-z-]+\.)?dbpedia\.org/"),
    "wiki_page": S.str.contains(
        rf"^<https?://[a-z0-9_.-]+\.(?:{_WIKIS}|mediawiki)\.org/|^<https://www\.wikidata\.org/"
    ),
    "foreign": ~OBJECT.str.ends_with(">")
    & ~OBJECT.str.ends_with('"')
    & ~OBJECT.str.contains(r'"@(?:en|mul)(?:-[a-z0-9-]+)?$'),
}
_DATA_NODE = is_in_namespace(S, t.ENTITY_DATA)
_NORMALISED = (t.PROP + "direct-normalized/", t.PS + "value-normalized/", t.PQ + "value-normalized/")
_WIKIBASE_CLASSES = "Item Property Statement BestRank TimeValue QuantityValue GlobecoordinateValue GeoAutoPrecision"
_WIKIBASE_PREDICATES = """statements identifiers timeTimezone quantityUpperBound quantityLowerBound geoPrecision claim
    statementProperty statementValue statementValueNormalized qualifier qualifierValue qualifierValueNormalized
    reference referenceValue referenceValueNormalized novalue directClaimNormalized"""
_DBPEDIA_PREDICATES = """wikiPageWikiLink wikiPageWikiLinkText wikiPageExternalLink wikiPageInterLanguageLink wikiPageID
    wikiPageRevisionID wikiPageRevisionLink wikiPageEditLink wikiPageHistoryLink wikiPageLength wikiPageOutDegree
    wikiPageModified wikiPageExtracted wikiPageUsesTemplate thumbnail"""
_PAGE_LINKS = (
    *_expand_names(t.FOAF, "depiction thumbnail isPrimaryTopicOf primaryTopic"),
    *_expand_names(t.DC, "rights language"),
)

RULES = {
    "reference nodes": Rule(
        REFERENCES, is_in_namespace(S, t.REFERENCE) | is_in_namespace(P, t.PR), (t.PR, t.WIKIBASE + "Reference")
    ),
    "reference links": _make_predicate_rule(REFERENCES, (t.DERIVED_FROM,), _WIKIDATA | _DBPEDIA),
    "data nodes": Rule(
        BOOKKEEPING,
        (_DATA_NODE & ~is_one_of(P, (t.SCHEMA + "about", t.WIKIBASE + "sitelinks"))) | (S.eq(f"<{t.WIKIBASE}Dump>")),
        _expand_names(t.SCHEMA, "Dataset version dateModified softwareVersion"),
    ),
    "page details": Rule(
        BOOKKEEPING,
        _WIKI_PAGE
        & (
            is_one_of(
                P, (*_expand_names(t.SCHEMA, "inLanguage isPartOf"), *_expand_names(t.WIKIBASE, "badge wikiGroup"))
            )
            | (_TYPED & is_one_of(OBJECT, (t.SCHEMA + "Article", t.FOAF + "Document", t.DBO + "Image")))
        ),
        (*_expand_names(t.SCHEMA, "inLanguage isPartOf Article"), *_expand_names(t.WIKIBASE, "badge wikiGroup")),
    ),
    "other wikis": Rule(
        SITELINKS,
        _WIKI_PAGE
        & is_one_of(P, _expand_names(t.SCHEMA, "about name"))
        & ~_DATA_NODE
        & ~is_in_namespace(S, "https://en.wikipedia.org/"),
        _expand_names(t.SCHEMA, "about name"),
        whole=False,
    ),
    "foreign text": Rule(OTHER_LANGUAGES, (_WIKIDATA | _DBPEDIA) & _FOREIGN & is_one_of(P, t.OTHER_TEXT)),
    "normalised": Rule(NORMALISED, is_in_namespace(P, *_NORMALISED), _NORMALISED),
    "normalised amounts": _make_predicate_rule(NORMALISED, (t.WIKIBASE + "quantityNormalized",)),
    "wikibase classes": _make_class_rule(_expand_names(t.WIKIBASE, _WIKIBASE_CLASSES)),
    "wikibase predicates": _make_predicate_rule(BOOKKEEPING, _expand_names(t.WIKIBASE, _WIKIBASE_PREDICATES)),
    "normal rank": Rule(BOOKKEEPING, is_one_of(OBJECT, [t.WIKIBASE + "NormalRank"]), (t.WIKIBASE + "NormalRank",)),
    "declarations": Rule(
        BOOKKEEPING, (is_in_namespace(S, t.PROP) & (is_in_namespace(OBJECT, t.OWL) | is_in_namespace(P, t.OWL)))
    ),
    "dbpedia pages": _make_predicate_rule(
        BOOKKEEPING, (*_expand_names(t.DBO, _DBPEDIA_PREDICATES), t.DBP + "wikiPageUsesTemplate")
    ),
    "dbpedia images": _make_predicate_rule(BOOKKEEPING, _PAGE_LINKS, _DBPEDIA | _WIKI_PAGE),
    "repeated labels": Rule(REPEATED_LABELS, None, t.NAMES[1:]),
    "plain statements": Rule(PLAIN_STATEMENTS, None, (t.PROP + "P", t.PS, t.PQV, t.WIKIBASE + "rank"), whole=False),
    "subset": Rule(OUTSIDE_SUBSET, None, whole=False),
}
_VALUE_PARTS = "timeValue timePrecision timeCalendarModel quantityAmount quantityUnit geoLatitude geoLongitude geoGlobe"
# Normalized external identifiers use the same predicates, but don't point to value nodes.
_NORMALIZED_LINK = is_in_namespace(P, *_NORMALISED[1:]) & (
    is_in_namespace(OBJECT, t.VALUE, BLANK) | OBJECT.str.starts_with("_:")
)
_DEFERRED_ROLES = (
    (TripleRole.SECONDARY_NAME, (_WIKIDATA | _DBPEDIA) & _FOREIGN & (P.eq(f"<{t.LABEL}>"))),
    (TripleRole.SECONDARY_NAME, _WIKIDATA & is_one_of(P, t.NAMES[1:])),
    (TripleRole.CLAIM, is_in_namespace(P, t.PROP + "P")),
    (TripleRole.VALUE_LINK, is_in_namespace(P, t.PSV, t.PQV)),
    (TripleRole.MAIN_VALUE, is_in_namespace(P, t.PS)),
    (TripleRole.VALUE_PART, is_one_of(P, _expand_names(t.WIKIBASE, _VALUE_PARTS))),
    (TripleRole.ANNOTATION, is_in_namespace(P, t.PQ) | is_in_namespace(S, t.STATEMENT) | (P.eq(f"<{t.WIKIBASE}rank>"))),
)


class SelectedTriples(NamedTuple):
    accepted: pl.DataFrame
    deferred: pl.DataFrame
    dropped: Counter[str]  # Counts by rule name.


def select_triples(triples: pl.DataFrame) -> SelectedTriples:
    routed = triples.lazy().with_columns(**_FLAGS).select(S, P, OBJECT, role=_ROUTE).collect()
    role, names = pl.col("role"), list(RULES)
    counts = dict(routed["role"].value_counts().iter_rows())
    dropped = Counter({names[index]: count for index, count in counts.items() if index < len(names)})
    dropped += Counter(normalised=counts.get(TripleRole.NORMALIZED_LINK, 0))
    accepted = routed.filter(role == TripleRole.ACCEPTED).drop("role")
    deferred = routed.filter(role.is_between(TripleRole.SECONDARY_NAME, TripleRole.NORMALIZED_LINK))
    return SelectedTriples(accepted, _drop_redundant_names(deferred, accepted, dropped), dropped)


def _drop_redundant_names(deferred: pl.DataFrame, accepted: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    """Drop foreign names whose subject has an English label in the same chunk, which is the usual case."""
    is_secondary = pl.col("role") == TripleRole.SECONDARY_NAME
    if not deferred.select(is_secondary.any()).item():
        return deferred
    labelled_subjects = accepted.filter(P.eq(f"<{t.LABEL}>"))["s"]
    is_redundant = deferred.select(is_secondary & _FLAGS["foreign"] & S.is_in(labelled_subjects.implode())).to_series()
    dropped["foreign text"] += int(is_redundant.sum())
    return deferred.filter(~is_redundant)


def _build_routing_expression() -> pl.Expr:
    """Return the index of the first rule that drops a triple, else the triple's role."""
    cases = [(index, rule.matches) for index, rule in enumerate(RULES.values()) if rule.matches is not None]
    route = pl.lit(int(TripleRole.ACCEPTED), pl.Int8)
    for index, matches in reversed([(TripleRole.NORMALIZED_LINK, _NORMALIZED_LINK), *cases, *_DEFERRED_ROLES]):
        route = pl.when(matches).then(pl.lit(int(index), pl.Int8)).otherwise(route)
    return route


_ROUTE = _build_routing_expression()


def summarize_dropped(counts: Mapping[str, int]) -> list[Dropped]:
    """Convert `counts` by rule name to manifest entries."""
    rules = [(RULES[name], count) for name, count in counts.items() if count]
    return [Dropped(rule.kind, count, rule.whole, rule.terms) for rule, count in rules]

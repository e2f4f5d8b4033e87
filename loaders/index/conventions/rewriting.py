"""Find the profile of a graph, and replace the stored triples with those that the index should hold."""

import re
from pathlib import Path

import polars as pl

from localqa.loaders.index.columns import format_iris, is_english, is_literal
from localqa.loaders.index.conventions.axioms import EQUIVALENT, INVERSE, SUBPROPERTY, SYMMETRIC, add_axioms
from localqa.loaders.index.conventions.draft import PUBLIC_TERM, ProfileDraft
from localqa.loaders.index.conventions.languages import add_languages
from localqa.loaders.index.conventions.mediators import (
    FIRST,
    ON_PROPERTY,
    add_collections,
    add_events,
    add_restrictions,
)
from localqa.loaders.index.conventions.names import add_names
from localqa.loaders.index.conventions.triple_table import OBJECT, P, S
from localqa.loaders.index.conventions.value_nodes import UNIT_PATTERN, add_value_nodes
from localqa.loaders.index.conventions.vocabulary import CRM_NAMESPACE, list_marker_predicates
from localqa.store import schema
from localqa.store.profile import ANY_MEMBER, PROFILE_FILE, Profile

# Each pass builds on the derivations of those before it.
_PASSES = (add_axioms, add_names, add_collections, add_restrictions, add_events, add_value_nodes, add_languages)
_HAS_SCHEMA_DATATYPE = OBJECT.str.contains(f"{schema.SCHEMA_NUMBER_TYPE}|{schema.SCHEMA_DATE_TYPE}")
_IS_MARKER = (
    P.is_in(format_iris(SUBPROPERTY, EQUIVALENT, INVERSE, FIRST, ON_PROPERTY, *list_marker_predicates()))
    | P.str.contains(f"^<({CRM_NAMESPACE}|{re.escape(ANY_MEMBER)})")
    | P.str.contains(UNIT_PATTERN)
    | OBJECT.eq(f"<{SYMMETRIC}>")
    | (is_literal(OBJECT) & (~is_english(OBJECT) | _HAS_SCHEMA_DATATYPE))
)


def has_conventions(triples: pl.LazyFrame) -> bool:
    """Whether a triple outside Wikidata and DBpedia uses the vocabulary of a convention."""
    is_private = ~S.str.contains(PUBLIC_TERM)
    # Reading one column is enough for most dumps.
    if not triples.select(is_private.any()).collect(engine="streaming").item():
        return False
    markers = triples.filter(is_private).filter(_IS_MARKER, *(~term.str.contains(PUBLIC_TERM) for term in (P, OBJECT)))
    return not markers.head(1).collect(engine="streaming").is_empty()


def can_extend_index(added_triples: pl.LazyFrame, directory: Path) -> bool:
    """One triple can change what any other implies, so an index with a profile is always built in full."""
    return not (directory / PROFILE_FILE).exists() and not has_conventions(added_triples)


def apply_conventions(triples: pl.LazyFrame) -> tuple[pl.LazyFrame, Profile]:
    """Return the triples to index, with the columns s, p, o, and the profile that explains them."""
    draft = ProfileDraft(triples)
    for add_convention in _PASSES:
        add_convention(draft)
    if draft.table.find_predicates(_HAS_SCHEMA_DATATYPE):
        draft.conventions.add("schema.org datatypes")
    table, derivations = draft.table, draft.derivations
    table.load_predicates(name for entry in derivations.values() for path in entry.paths for name in path[0].predicates)
    draft.annotations[schema.DERIVED_LABELS[0]].append(table.evaluate_paths(draft.label_paths))
    draft.annotations[schema.ALIASES[0]].append(table.evaluate_paths(draft.alias_paths))
    pairs = {iri: table.evaluate_derivation(derivation) for iri, derivation in derivations.items()}
    pairs |= {iri: pl.concat(parts) for iri, parts in draft.annotations.items()}
    derived = (rows.lazy().select(S, p=pl.lit(f"<{iri}>"), o=OBJECT) for iri, rows in pairs.items() if rows.height)
    retained = triples.select(S, P, OBJECT).filter(~P.is_in(format_iris(*derivations, *draft.hidden_predicates)))
    return pl.concat([retained, *derived]), draft.build_profile()

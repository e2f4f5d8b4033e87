"""Map predicates to properties, roles and relation ids."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from localqa.errors import DumpError
from localqa.store import schema
from localqa.store.arrays import Array
from localqa.store.relation_ids import MAX_PROPERTY_COUNT, ROLE_SHIFT
from localqa.store.schema import Role

TEXT_ONLY_PREDICATES = {*schema.LABELS[:2], *schema.ALIASES, *schema.DESCRIPTIONS}
TEXT_ONLY_PREDICATES |= {*schema.DERIVED_LABELS, schema.FOREIGN_ALIAS, schema.MEDIATOR}
_STATEMENT_PREDICATE = re.compile(rf"({re.escape(schema.PROP)}(?:[a-z]+/)*)(P\d+)")
_ROLES = {prefix: role for role, prefix in schema.ROLE_PREFIXES.items()}
_CACHE_SIZE = 1 << 17


@lru_cache(_CACHE_SIZE)
def classify_predicate(predicate: str) -> tuple[Role, str] | None:
    """Return the role and the property IRI of `predicate`, or None if its triples are not indexed as edges."""
    if (match := _STATEMENT_PREDICATE.fullmatch(predicate)) and match[1] in _ROLES:
        return _ROLES[match[1]], schema.WDT + match[2]
    if predicate in schema.META or predicate.startswith(schema.UNIT_FACTS):
        return Role.META, predicate
    if predicate in TEXT_ONLY_PREDICATES or predicate.startswith(schema.IGNORED_PREFIXES):
        return None
    return Role.DIRECT, predicate


def list_predicates(property_iri: str) -> set[str]:
    """Return the predicates that `classify_predicate` maps to `property_iri`."""
    return {property_iri.replace(schema.WDT, prefix) for prefix in _ROLES}


@lru_cache(_CACHE_SIZE)
def is_custom_label(predicate: str) -> bool:
    """Whether `predicate` is from a user's vocabulary and has a local name such as `name` or `title`."""
    local_name = re.split("[#/]", predicate)[-1].lower()
    return (
        local_name in schema.LABEL_LOCAL_NAMES
        and detect_vocabularies([predicate]) == ["rdf"]
        and predicate not in schema.LABELS
    )


def detect_vocabularies(properties: list[str]) -> list[str]:
    vocabularies = set()
    for iri in properties:
        matches = [name for name, prefixes in schema.VOCABULARIES.items() if iri.startswith(prefixes)]
        vocabularies.update(matches or ([] if iri.startswith(schema.COMMON_NAMESPACES) else ["rdf"]))
    return sorted(vocabularies) or ["rdf"]


def assign_relation_ids(predicates: pl.Series, old_properties: list[str]) -> tuple[list[str], Array]:
    """Return `old_properties` followed by the new properties, and the relation id of each of `predicates`."""
    property_indices = {iri: index for index, iri in enumerate(old_properties)}
    relation_ids = np.zeros(len(predicates), np.int32)
    for predicate, row in sorted((term[1:-1], row) for row, term in enumerate(predicates)):
        if classification := classify_predicate(predicate):
            role, iri = classification
            relation_ids[row] = role << ROLE_SHIFT | property_indices.setdefault(iri, len(property_indices)) << 1
    if len(property_indices) > MAX_PROPERTY_COUNT:
        raise DumpError(f"The graph has {len(property_indices):,} properties; the limit is {MAX_PROPERTY_COUNT:,}.")
    return list(property_indices), relation_ids

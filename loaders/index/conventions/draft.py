"""The profile of a graph while its conventions are being found."""

import re
from collections import defaultdict
from urllib.parse import quote

import polars as pl
from msgspec.structs import replace

from localqa.loaders.index.conventions.triple_table import TripleTable
from localqa.loaders.index.conventions.vocabulary import PathResolver
from localqa.loaders.index.predicates import classify_predicate
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store import schema
from localqa.store.profile import DERIVED, Derivation, PathStep, Profile, PropertyPath
from localqa.store.spelling import get_name_from_iri

# Wikidata, DBpedia and the wikis that they describe have their own conventions, in `localqa.store.schema`.
PUBLIC_TERM = r"^<https?://([a-z0-9_.-]+\.)?(wikiba\.se|(dbpedia|mediawiki|wiki[a-z]+|wiktionary)\.org)/"


def is_public_iri(iri: str) -> bool:
    return re.match(PUBLIC_TERM, f"<{iri}") is not None


def is_fact_predicate(iri: str) -> bool:
    """Whether `iri` is a relation that questions can name, outside Wikidata and DBpedia."""
    return classify_predicate(iri) == (schema.Role.DIRECT, iri) and not is_public_iri(iri)


def is_domain_predicate(iri: str) -> bool:
    """Whether `iri` is a fact predicate other than those of RDF itself and of the class hierarchy."""
    return is_fact_predicate(iri) and iri not in schema.SUBCLASSES and not iri.startswith((schema.RDF, schema.BLANK))


class ProfileDraft:
    def __init__(self, triples: pl.LazyFrame) -> None:
        self.table = TripleTable(triples)
        self.resolver = PathResolver(self.table.predicates)
        self.conventions: set[str] = set()
        self.derivations: dict[str, Derivation] = {}
        self.implications: dict[str, tuple[str, ...]] = {}  # the predicates, stored or not, that imply each property
        self.label_paths: list[PropertyPath] = []
        self.alias_paths: list[PropertyPath] = []
        self.name_parts: tuple[tuple[str, ...], tuple[str, ...]] | None = None
        self.units: dict[str, str] = {}
        self.hidden_predicates: set[str] = set()  # stored, but not indexed
        # For each predicate that only the index builder reads, its pairs.
        self.annotations = defaultdict[str, list[pl.DataFrame]](list)

    def get_derivation(self, iri: str) -> Derivation:
        """Return the derivation of `iri` so far. A stored predicate is initially derived from itself."""
        paths = ((PathStep((iri,)),),) if iri in self.table.predicates else ()
        return self.derivations.get(iri, Derivation(paths))

    def get_implying_predicates(self, iri: str) -> tuple[str, ...]:
        """Return the stored predicates whose triples imply `iri`."""
        predicates = self.implications.get(iri, (iri,))
        return tuple(name for name in predicates if name.removeprefix(INVERSE_PREFIX) in self.table.predicates)

    def extend_derivation(self, iri: str, *paths: PropertyPath, mediator_predicates: tuple[str, ...] = ()) -> None:
        old = self.get_derivation(iri)
        mediator_predicates = tuple(dict.fromkeys(old.mediator_predicates + mediator_predicates))
        self.derivations[iri] = replace(old, paths=old.paths + paths, mediator_predicates=mediator_predicates)

    def add_relation(self, derivation: Derivation) -> bool:
        """Add a predicate that the graph has no IRI for. Return False, and add nothing, if it has no facts."""
        if self.table.evaluate_derivation(derivation).is_empty():
            return False
        name = derivation.names[0].format(get_name_from_iri(derivation.base).lower())
        scope = derivation.base + "/" * bool(derivation.base) + derivation.language + "/" * bool(derivation.language)
        self.derivations[DERIVED + scope + quote(name.replace(" ", "_"), safe="")] = derivation
        return True

    def mark_mediators(self, nodes: pl.Series) -> None:
        self.annotations[schema.MEDIATOR].append(nodes.to_frame("s").with_columns(o=pl.lit('""')))

    def build_profile(self) -> Profile:
        conventions = tuple(sorted(self.conventions))
        return Profile(conventions, self.derivations, tuple(self.label_paths), self.name_parts, self.units)

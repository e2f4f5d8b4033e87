"""A store's indexes as one read-only graph of numbered nodes and relations."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from localqa.errors import StoreError
from localqa.logical_form.plans import INVERSE_PREFIX
from localqa.store import schema
from localqa.store.arrays import INDEX_VERSION, NO_NODES, Array, StringTable, map_array
from localqa.store.edges import Edges
from localqa.store.names import NameIndex
from localqa.store.path_cache import PathCache
from localqa.store.predicate_index import PredicateIndex
from localqa.store.profile import read_profile
from localqa.store.relation_ids import get_property_index, get_role, is_inverse, make_relation_id
from localqa.store.schema import Kind, Role
from localqa.store.unit_conversions import read_unit_conversions
from localqa.store.units import derive_unit
from localqa.store.vocabulary import Unit, load_units

_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|(.))")
_UNIT_IN_LABEL = re.compile(r" \((.{1,2}|kmh|/sqkm|[μm].³?/s|W|Hz)\)$")  # as in DBpedia's "height (μ)"
_ROLES = {namespace: role for role, namespace in schema.ROLE_PREFIXES.items()}
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


@dataclass(frozen=True, slots=True)
class Property:
    """`facts`, `claims` and `qualifies` count its direct facts, its statements and its uses as a qualifier."""

    iri: str
    names: list[str]
    facts: int
    claims: int
    qualifies: int
    kinds: list[int]
    inverses: list[int]
    units: list[str]

    @property
    def kind(self) -> Kind:
        """The most frequent `Kind` among its values."""
        return Kind(self.kinds.index(max(self.kinds)))


class Graph:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        try:
            index = json.loads((directory / "index.json").read_bytes())
            if index["version"] != INDEX_VERSION:
                raise ValueError("it is from another version")
            self.properties = [Property(**entry) for entry in index["properties"]]
            for entry in self.properties:
                entry.names[0] = (
                    _UNIT_IN_LABEL.sub("", entry.names[0]) if entry.iri.startswith(schema.DBO) else entry.names[0]
                )
            self.profile = read_profile(directory)
            self.edges, self.names = Edges(directory), NameIndex(directory)
            self.edges.predicate_index = PredicateIndex.open(directory)
            self.terms, self.labels, self.descriptions = (
                StringTable(directory, name) for name in ("terms", "labels", "descriptions")
            )
            (
                self.kinds,
                self.numbers,
                self.popularity,
                self.coarse_types,
                self.relation_coarse_types,
                self._term_order,
            ) = (
                map_array(directory, name)
                for name in ("kinds", "numbers", "fame", "sorts", "relation_sorts", "term_order")
            )
        except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
            raise StoreError(f"The store's index can't be read ({error}). Run `localqa reindex`.") from error
        self.cache: PathCache | None = PathCache(directory)
        self._property_indices = {entry.iri: property_index for property_index, entry in enumerate(self.properties)}
        self.find_relations = lru_cache(256)(self._find_relations)
        self.format_relations, self.parse_relations = lru_cache(None)(self._format), lru_cache(65536)(self._parse)
        self.has_statements = any(entry.claims for entry in self.properties)
        self.max_fact_count = 1 + max((entry.facts for entry in self.properties), default=0)

    def drop_cache(self) -> None:
        """Disable the path cache. Answers are unchanged, but hubs are scanned."""
        self.cache = self.edges.predicate_index = None

    def find_node(self, iri: str) -> int | None:
        return self.find_term(f"<{iri}>")

    def find_term(self, term: str) -> int | None:
        """`term` is in N-Triples syntax."""
        index = bisect_left(self._term_order, term, key=lambda node: self.terms[int(node)])
        node = int(self._term_order[index]) if index < len(self._term_order) else None
        return node if node is not None and self.terms[node] == term else None

    def get_kind(self, node: int) -> int:
        """The `Kind` of `node` as a Python integer, which compares many times faster than numpy's."""
        kind: int = self.kinds.item(node)
        return kind

    def get_coarse_type(self, node: int) -> int:
        """The `CoarseType` bits of `node`."""
        coarse_type: int = self.coarse_types.item(node)
        return coarse_type

    def get_value(self, node: int) -> str:
        """An IRI, or a literal's lexical form."""
        term = self.terms[node]
        if term[0] == "<":
            return term[1:-1]
        text = term[1 : term.rindex('"')]
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else _ESCAPED.get(match[2], match[2]), text)

    def get_datatype(self, node: int) -> str | None:
        term = self.terms[node]
        return term[term.rindex("<") + 1 : -1] if term[0] == '"' and term[-1] == ">" else None

    def get_name(self, node: int) -> str:
        return self.labels[node] or self.get_value(node).removeprefix(schema.WD)

    def get_property(self, relation_id: int) -> Property:
        return self.properties[get_property_index(relation_id)]

    def is_repeatable(self, relation_id: int) -> bool:
        """Whether SPARQL can write the closure of the relation, which it can only for a property path."""
        derivation = self.profile.derivations.get(self.get_property(relation_id).iri)
        return not derivation or derivation.is_repeatable

    def get_predicate(self, relation_id: int) -> str:
        iri, role = self.get_property(relation_id).iri, get_role(relation_id)
        return iri if role in (Role.DIRECT, Role.META) else iri.replace(schema.WDT, schema.ROLE_PREFIXES[role])

    def get_relation_ids(self, *iris: str, role: Role = Role.DIRECT, inverse: bool = False) -> tuple[int, ...]:
        """The relation ids of the `iris` that occur in the graph."""
        return tuple(
            make_relation_id(self._property_indices[iri], inverse, role)
            for iri in iris
            if iri in self._property_indices
        )

    def _format(self, relation_ids: tuple[int, ...]) -> tuple[str, ...]:
        """Relations as the predicates of a plan."""
        return tuple(INVERSE_PREFIX * is_inverse(entry) + self.get_predicate(entry) for entry in relation_ids)

    def _parse(self, predicates: tuple[str, ...]) -> tuple[int, ...]:
        """The relation ids of the predicates of a plan that occur in the graph."""
        relation_ids: tuple[int, ...] = ()
        for predicate in predicates:
            iri = predicate.removeprefix(INVERSE_PREFIX)
            namespace, _, local_name = iri.rpartition("/")
            if (role := _ROLES.get(namespace + "/")) is None:
                role = Role.META if iri in schema.META else Role.DIRECT
            else:
                iri = schema.WDT + local_name
            relation_ids += self.get_relation_ids(iri, role=role, inverse=predicate.startswith(INVERSE_PREFIX))
        return relation_ids

    def find_unit(self, key: str) -> Unit | None:
        """The unit with this IRI or name, from the unit table or from the dump's own conversions."""
        if name := self.profile.units.get(key):
            return load_units().get(name) or derive_unit(1, key, name)
        if (unit := load_units().get(key)) or not key or key not in self._unit_conversions:
            return unit
        node = self.find_node(key)
        return derive_unit(*self._unit_conversions[key], key if node is None else self.get_name(node))

    @cached_property
    def _unit_conversions(self) -> dict[str, tuple[float, str]]:
        return read_unit_conversions(self.directory)

    def _find_relations(self, *names: str) -> tuple[int, ...]:
        """The relation ids with the labels `names`. A leading `^` selects the inverse."""
        return tuple(
            make_relation_id(property_index, name.startswith("^"))
            for name in names
            for property_index in self._properties_by_label.get(name.lstrip("^").lower(), ())
        )

    @cached_property
    def _properties_by_label(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for property_index, entry in enumerate(self.properties):
            if entry.facts:
                indices[entry.names[0].lower()].append(property_index)
        return dict(indices)

    def get_metadata(self, node: int, iri: str) -> Array:
        relation_ids = self.get_relation_ids(iri, role=Role.META)
        return self.edges.get_targets(node, relation_ids[0]) if relation_ids else NO_NODES


def make_singleton_array(node: int) -> Array:
    return np.array([node], np.int32)

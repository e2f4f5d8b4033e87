"""Describe each property: its names, its fact counts, and the kinds and units of its values."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from localqa.loaders.index.build_state import IndexBuildState
from localqa.loaders.index.edges import find_lists, iter_key_batches
from localqa.loaders.index.encoding import map_node_ids
from localqa.loaders.index.names import collect_names
from localqa.loaders.index.ragged import read_strings, unpack_strings
from localqa.loaders.index.terms import find_nodes
from localqa.store import schema
from localqa.store.arrays import Array, map_array
from localqa.store.edges import Edges
from localqa.store.profile import DERIVED, Derivation, Profile
from localqa.store.relation_ids import DIRECT_RELATION_COUNT, RELATION_ID_BITS, RELATION_ID_MASK, replace_role
from localqa.store.schema import Kind, NameKind, Role
from localqa.store.spelling import get_name_from_iri, split_camel_case
from localqa.store.vocabulary import load_property_names

MAX_NAME_COUNT = 40
_VALUE_ROLES = (Role.DIRECT, Role.VALUE, Role.QUALIFIER)
RELATION_ID = pl.col("relation_id")
PROPERTY_INDEX = (RELATION_ID % DIRECT_RELATION_COUNT // 2).alias("number")


def describe_properties(state: IndexBuildState, profile: Profile) -> list[dict[str, Any]]:
    # A Wikidata property is described on its entity, not on its predicate.
    property_nodes = find_nodes(
        state.directory, [f"<{iri.replace(schema.WDT, schema.WD)}>" for iri in state.properties]
    )
    neighbourhood = state.get_neighbourhood(property_nodes["node"].to_numpy())
    names = map_node_ids(collect_names(neighbourhood), neighbourhood.members, "node")
    given_names = _group_by_property(
        names.filter(pl.col("kind") != NameKind.DEMONYM).join(property_nodes, on="node", maintain_order="left"), "name"
    )
    edges, node_kinds = Edges(state.directory), map_array(state.directory, "kinds")
    kinds = _count_value_kinds(edges, node_kinds, len(state.properties))
    inverses = _find_inverses(_read_property_edges(edges, state.properties, *schema.INVERSES), property_nodes)
    units = _find_units(edges, node_kinds, state)
    names_by_iri = {iri: _choose_names(iri, given_names[number]) for number, iri in enumerate(state.properties)}
    return [
        {
            "iri": iri,
            "names": _add_profile_names(iri, names_by_iri, profile),
            "facts": sum(kinds[number][Role.DIRECT]),
            "claims": sum(kinds[number][Role.CLAIM]),
            "qualifies": sum(kinds[number][Role.QUALIFIER]),
            "kinds": [sum(counts) for counts in zip(*(kinds[number][role] for role in _VALUE_ROLES), strict=True)],
            "inverses": inverses[number],
            "units": units[number] or list(filter(None, profile.derivations.get(iri, Derivation(())).units)),
        }
        for number, iri in enumerate(state.properties)
    ]


def _group_by_property(rows: pl.DataFrame, column: str) -> defaultdict[int, list[Any]]:
    return defaultdict(list, rows.group_by("number").agg(column).iter_rows())


def _choose_names(iri: str, given_names: list[str]) -> list[str]:
    fallback = load_property_names().get(iri, ())
    names = [name if " " in name else split_camel_case(name).replace("_", " ") for name in given_names] + list(fallback)
    return list(dict.fromkeys(names))[:MAX_NAME_COUNT] or [get_name_from_iri(iri).replace("-", " ").lower()]


def _add_profile_names(iri: str, names_by_iri: dict[str, list[str]], profile: Profile) -> list[str]:
    if not (derivation := profile.derivations.get(iri)) or not derivation.names:
        return names_by_iri[iri]
    base_name = names_by_iri.get(derivation.base, _choose_names(derivation.base, []))[0].removeprefix("has ")
    names = [template.format(base_name) for template in derivation.names]
    return names if iri.startswith(DERIVED) else list(dict.fromkeys(names + names_by_iri[iri]))


def _count_value_kinds(edges: Edges, node_kinds: Array, property_count: int) -> list[list[list[int]]]:
    """Return the number of values of each kind, indexed by property and role."""
    counts = np.zeros((property_count, len(Role), 2, len(Kind)), np.int64)
    for first, keys in iter_key_batches(edges):
        relation_ids, starts = (keys & RELATION_ID_MASK).astype(np.int32), edges.starts[first : first + len(keys) + 1]
        property_indices, roles = relation_ids % DIRECT_RELATION_COUNT >> 1, relation_ids // DIRECT_RELATION_COUNT
        cells = (property_indices * len(Role) + roles) * 2 + (relation_ids & 1)
        cells = (cells * len(Kind)).repeat(np.diff(starts)) + node_kinds[edges.targets[starts[0] : starts[-1]]]
        counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    return list(counts[:, :, 0].tolist())


def _read_property_edges(edges: Edges, properties: list[str], *iris: str) -> pl.DataFrame:
    property_indices = [number for number, iri in enumerate(properties) if iri in iris]
    return _read_edges(
        edges,
        find_lists(
            edges,
            tuple(replace_role(index << 1, role) for index in property_indices for role in (Role.DIRECT, Role.META)),
        ),
    )


def _read_edges(edges: Edges, lists: Array) -> pl.DataFrame:
    targets, list_indices = edges.read_lists(lists)
    keys = edges.keys[lists[list_indices]]
    return pl.DataFrame(
        {
            "subject": (keys >> RELATION_ID_BITS).astype(np.int32),
            "relation_id": keys & RELATION_ID_MASK,
            "object": targets,
        }
    )


def _find_inverses(pairs: pl.DataFrame, property_nodes: pl.DataFrame) -> defaultdict[int, list[int]]:
    pairs = pairs.join(property_nodes, left_on="subject", right_on="node")
    pairs = pairs.join(property_nodes.rename({"number": "other"}), left_on="object", right_on="node").select(
        "number", "other"
    )
    symmetric_pairs = pl.concat([pairs, pairs.select(number="other", other="number")])
    return _group_by_property(symmetric_pairs.unique().sort("other"), "other")


def _find_units(edges: Edges, node_kinds: Array, state: IndexBuildState) -> defaultdict[int, list[str]]:
    """Return each property's units, most frequent first: Wikidata items or DBpedia datatypes."""
    terms, first = read_strings(state.directory, "terms"), replace_role(0, Role.VALUE_NODE)
    value_nodes = _read_edges(edges, find_lists(edges, first + 2 * np.arange(len(state.properties))))
    items = value_nodes.select(PROPERTY_INDEX, subject="object").join(
        _read_property_edges(edges, state.properties, schema.UNIT), on="subject"
    )
    units, rows = np.unique(items["object"].to_numpy(), return_inverse=True)
    items = items.select("number", unit=unpack_strings(terms, units).str.strip_chars("<>").gather(rows))
    numeric_nodes = np.flatnonzero(node_kinds == Kind.NUMBER).astype(np.int32)
    typed = pl.DataFrame({"subject": numeric_nodes, "term": unpack_strings(terms, numeric_nodes)})
    typed = typed.filter(pl.col("term").str.contains(f'"^^<{schema.DBPEDIA_UNIT}', literal=True))
    datatypes = _read_edges(edges, edges.get_lists(typed["subject"].to_numpy())[0]).join(typed, on="subject")
    datatypes = datatypes.select(PROPERTY_INDEX, unit=pl.col("term").str.extract(r"<([^<>]*)>$"))
    unit_counts = pl.concat([items, datatypes]).group_by("number", "unit").len()
    return _group_by_property(unit_counts.sort("len", "unit", descending=True), "unit")

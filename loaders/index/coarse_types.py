"""Classify each node as a person, place, group or work, for "who" and "where" questions."""

from pathlib import Path
from typing import Any

import numpy as np

from localqa.loaders.index.columns import write_array
from localqa.loaders.index.edges import find_lists, iter_key_batches
from localqa.loaders.index.ragged import read_strings, unpack_strings
from localqa.store import schema
from localqa.store.arrays import Array, unique_sorted
from localqa.store.edges import Edges
from localqa.store.relation_ids import RELATION_ID_BITS, RELATION_ID_MASK
from localqa.store.schema import CoarseType


def get_relation_ids(
    properties: list[dict[str, Any]], iris: tuple[str, ...], *, inverse: bool = False
) -> tuple[int, ...]:
    return tuple(index << 1 | inverse for index, entry in enumerate(properties) if entry["iri"] in iris)


def write_coarse_types(properties: list[dict[str, Any]], directory: Path) -> None:
    """Write each node's coarse types, and their distribution at both ends of each property."""
    edges = Edges(directory)
    subclass_relations, instance_relations = (
        get_relation_ids(properties, iris, inverse=True) for iris in (schema.SUBCLASSES, schema.TYPES)
    )
    labels, classes = (
        read_strings(directory, "labels"),
        unique_sorted(_find_subjects(edges, subclass_relations + instance_relations)),
    )
    class_labels = unpack_strings(labels, classes).str.to_lowercase()
    coarse_types = np.zeros(labels.height, np.uint8)
    coarse_types[_find_subjects(edges, get_relation_ids(properties, schema.TYPES))] = CoarseType.TYPED
    for coarse_type, (class_names, relation_names) in schema.COARSE_TYPE_NAMES.items():
        roots = classes[class_labels.is_in(class_names).to_numpy()]
        indicative_relations = tuple(
            index << 1 for index, entry in enumerate(properties) if entry["names"][0] in relation_names
        )
        coarse_types[edges.follow(edges.compute_closure(roots, subclass_relations), instance_relations)] |= np.uint8(
            coarse_type | CoarseType.TYPED
        )
        coarse_types[_find_subjects(edges, indicative_relations)] |= np.uint8(coarse_type | CoarseType.TYPED)
    write_array(directory, "sorts", coarse_types)
    write_array(directory, "relation_sorts", _compute_type_fractions(edges, coarse_types, len(properties)))


def _find_subjects(edges: Edges, relation_ids: tuple[int, ...]) -> Array:
    return (edges.keys[find_lists(edges, relation_ids)] >> RELATION_ID_BITS).astype(np.int32)


def _compute_type_fractions(edges: Edges, coarse_types: Array, property_count: int) -> Array:
    """Row `i` describes the targets of relation id `i`, which are the subjects of its inverse."""
    counts = np.zeros((property_count * 2, 32), np.int64)
    for _, keys in iter_key_batches(edges):
        direct = keys[keys & RELATION_ID_MASK < property_count * 2]
        cells = (direct & RELATION_ID_MASK ^ 1) * 32 + coarse_types[direct >> RELATION_ID_BITS]
        counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    flags = np.array([[bool(value & coarse_type) for coarse_type in CoarseType] for value in range(32)])
    totals = counts @ flags
    fractions = totals / np.maximum(totals[:, -1:], 1)
    fractions[:, -1] = totals[:, -1] / np.maximum(counts.sum(axis=1), 1)
    return np.asarray(fractions, np.float32)

"""Summarize an index without its node ids, property indices and passage numbers, so that two can be compared."""

import json
from itertools import pairwise

import numpy as np

from localqa.loaders.index.terms import TOMBSTONE
from localqa.store.arrays import StringTable, map_array
from localqa.store.relation_ids import RELATION_ID_BITS, RELATION_ID_MASK, get_property_index, get_role, is_inverse
from localqa.text.index import TextIndex

NODE_ARRAYS = ("kinds", "numbers", "fame", "sorts", "linkable")


def summarize_index(directory):
    """Also asserts the index's sort orders."""
    terms = read_strings(directory, "terms")
    properties = json.loads((directory / "index.json").read_text())["properties"]
    live_terms = sorted(term for term in terms if term != TOMBSTONE)
    assert [terms[node] for node in map_array(directory, "term_order")] == live_terms
    columns = [np.nan_to_num(map_array(directory, name)).tolist() for name in NODE_ARRAYS]
    nodes = zip(
        terms, read_strings(directory, "labels"), read_strings(directory, "descriptions"), *columns, strict=True
    )
    return {
        "nodes": {node for node in nodes if node[0] != TOMBSTONE or any(node[1:3]) or node[-1]},
        "edges": summarize_edges(directory, terms, properties),
        "names": summarize_names(directory, terms, read_strings(directory, "name_keys"), "name", "nodes", "kinds"),
        "words": summarize_names(directory, terms, map_array(directory, "words").tolist(), "word", "nodes"),
        "properties": {
            entry["iri"]: entry | {"inverses": {properties[index]["iri"] for index in entry["inverses"]}}
            for entry in properties
        },
        "passages": summarize_passages(directory, terms),
    }


def read_strings(directory, name):
    table = StringTable(directory, name)
    return [table[index] for index in range(len(table))]


def read_lists(directory, table, *columns):
    rows = list(zip(*(map_array(directory, column).tolist() for column in columns), strict=True))
    return [rows[start:end] for start, end in pairwise(map_array(directory, f"{table}_starts").tolist())]


def summarize_edges(directory, terms, properties):
    keys, summary = map_array(directory, "group_keys").tolist(), {}
    assert keys == sorted(set(keys))
    for key, targets in zip(keys, read_lists(directory, "group", "targets"), strict=True):
        assert targets == sorted(set(targets))
        relation_id = key & RELATION_ID_MASK
        relation = properties[get_property_index(relation_id)]["iri"], get_role(relation_id), is_inverse(relation_id)
        summary[terms[key >> RELATION_ID_BITS], relation] = {terms[target] for (target,) in targets}
    return summary


def summarize_names(directory, terms, keys, table, *columns):
    popularity = map_array(directory, "fame")
    postings = read_lists(directory, table, *(f"{table}_{column}" for column in columns))
    assert keys == sorted(set(keys))
    assert all(rows == sorted(rows, key=lambda row: (-popularity[row[0]], row[0])) for rows in postings)
    return {key: {(terms[row[0]], *row[1:]) for row in rows} for key, rows in zip(keys, postings, strict=True)}


def summarize_passages(directory, terms):
    """Return each source's passages in order."""
    if not (index := TextIndex.open(directory)):
        return {}
    excerpts, summary = list(index.iter_excerpts()), {}
    assert index.subjects.tolist() == sorted({excerpt.subject for excerpt in excerpts})
    for excerpt in excerpts:
        links = {name: terms[node] for name, node in excerpt.links.items()}
        summary.setdefault(terms[excerpt.source], []).append((terms[excerpt.subject], excerpt.sentences, links))
    return summary

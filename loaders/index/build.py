"""Build all indexes of a generation, from scratch or from those of the previous generation.

An incremental build recomputes only the nodes in added or removed triples, and splices the results into copies of the
previous tables.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from localqa.loaders.files import read_checkpoint
from localqa.loaders.index.build_state import BUILD_STATE_DIRECTORY, IndexBuildState, copy_text_files
from localqa.loaders.index.coarse_types import write_coarse_types
from localqa.loaders.index.columns import format_iris
from localqa.loaders.index.conventions.rewriting import apply_conventions, has_conventions
from localqa.loaders.index.describe import write_descriptions
from localqa.loaders.index.edges import build_edges, drop_properties, encode_edges, write_edges
from localqa.loaders.index.encoding import encode_triples
from localqa.loaders.index.path_cache import write_path_cache
from localqa.loaders.index.predicates import assign_relation_ids, detect_vocabularies
from localqa.loaders.index.properties import describe_properties
from localqa.loaders.index.removal import NO_REMOVAL, TripleRemoval, encode_removal, find_unused_nodes
from localqa.loaders.index.terms import delete_terms, find_nodes, get_literal_mask, write_terms
from localqa.loaders.text.index import write_text_index
from localqa.store.arrays import INDEX_VERSION, Array
from localqa.store.profile import EMPTY_PROFILE, write_profile


def build_indexes(
    triples: pl.LazyFrame, directory: Path, previous_directory: Path | None = None, removal: TripleRemoval = NO_REMOVAL
) -> dict[str, Any]:
    """Index `triples` (columns s, p, o in N-Triples syntax) into `directory`, and return counts for the manifest.

    With `previous_directory`, the result is that index without `removal`, and then with `triples`. It must then
    satisfy `can_extend_index`.
    """
    profile = None
    if not previous_directory and has_conventions(triples):
        triples, profile = apply_conventions(triples)
    state, changed_nodes = _write_terms_and_edges(triples, directory, previous_directory, removal)
    counts: dict[str, Any] = write_descriptions(changed_nodes, state, previous_directory)
    properties = describe_properties(state, profile or EMPTY_PROFILE)
    if profile is not None:
        write_profile(profile, directory)
        counts |= {"conventions": list(profile.conventions)} if profile.conventions else {}
    write_coarse_types(properties, directory)
    write_path_cache(properties, state.node_count, directory)
    (directory / "index.json").write_text(json.dumps({"version": INDEX_VERSION, "properties": properties}))
    return counts | {
        "relations": sum(1 for entry in properties if entry["facts"]),
        "vocabularies": detect_vocabularies(state.properties),
        "passages": write_text_index(directory, previous_directory, changed_nodes),
    }


def is_index_current(directory: Path) -> bool:
    """Whether the index in `directory` has the format that an incremental build starts from."""
    version = (read_checkpoint(directory / "index.json") or {}).get("version")
    return version == INDEX_VERSION and (directory / BUILD_STATE_DIRECTORY).is_dir()


def _write_terms_and_edges(
    triples: pl.LazyFrame, directory: Path, previous_directory: Path | None, removal: TripleRemoval
) -> tuple[IndexBuildState, Array]:
    """Return the build state and the nodes whose descriptions must be recomputed."""
    old_properties = _read_property_iris(previous_directory)
    removed = encode_removal(removal.triples, old_properties, previous_directory, directory)
    text_file_count = copy_text_files(directory, previous_directory, removed.texts)
    added = encode_triples(triples, directory / BUILD_STATE_DIRECTORY / "texts", text_file_count)
    added.map_to_nodes(added_nodes := write_terms(added.terms, directory, previous_directory))
    all_properties, relation_ids = assign_relation_ids(added.predicates, old_properties)
    unused_properties = removal.unused_properties.difference(assign_relation_ids(added.predicates, [])[0])
    properties = [iri for iri in all_properties if iri not in unused_properties]
    state = IndexBuildState(added, removed.page_links, properties, directory, previous_directory)

    is_literal = get_literal_mask(directory)
    is_deprecated = state.make_mask(state.deprecated)
    edges = encode_edges(added.edges, relation_ids, is_literal, is_deprecated)
    removed_edges = encode_edges([removed.edges], removed.relation_ids, is_literal, is_deprecated)[0]
    keys, lists = build_edges(edges, removed_edges, is_deprecated, previous_directory)
    write_edges(drop_properties(keys, all_properties, unused_properties), lists, directory)

    changed_nodes = [added_nodes, removed.nodes]
    if previous_directory:  # A node has no names while it is a property.
        changed_properties = format_iris(*all_properties[len(old_properties) :], *unused_properties)
        changed_nodes.append(find_nodes(directory, changed_properties)["node"].to_numpy())
    delete_terms(find_unused_nodes(removed.nodes, state), directory)
    return state, state.add_dependents(np.concatenate(changed_nodes))


def _read_property_iris(directory: Path | None) -> list[str]:
    properties = json.loads((directory / "index.json").read_bytes())["properties"] if directory else []
    return [entry["iri"] for entry in properties]

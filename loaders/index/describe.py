"""Describe nodes in batches, and write the node tables and the name tables."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from localqa.loaders.files import scan_parquet
from localqa.loaders.index.build_state import IndexBuildState
from localqa.loaders.index.columns import write_array
from localqa.loaders.index.edges import compute_degrees
from localqa.loaders.index.encoding import map_node_ids
from localqa.loaders.index.name_tables import write_names, write_words
from localqa.loaders.index.names import build_name_rows, collect_names
from localqa.loaders.index.nodes import describe_nodes
from localqa.loaders.index.ragged import (
    Ragged,
    Splice,
    concatenate_ragged,
    pack_strings,
    read_array,
    read_strings,
    write_strings,
)
from localqa.store.arrays import Array, isin_sorted, map_array
from localqa.store.edges import Edges

BATCH_NODES = 400_000
MAX_BATCH_COUNT = 24  # Each batch scans all texts.
_STRING_COLUMNS = {"labels": "label", "descriptions": "description"}
_ARRAY_COLUMNS = {"kinds": "kind", "numbers": "number", "fame": "fame", "linkable": "linkable"}


class _NodeBatch(NamedTuple):
    strings: dict[str, Ragged]
    arrays: dict[str, Array]


def write_descriptions(nodes: Array, state: IndexBuildState, previous_directory: Path | None) -> dict[str, int]:
    """Describe the new or changed `nodes`, and copy the other rows from `previous_directory`."""
    directory = state.directory
    with TemporaryDirectory(dir=directory) as temporary_directory:
        parts = np.array_split(nodes, min(len(nodes) // BATCH_NODES + 1, MAX_BATCH_COUNT))
        names, words = (
            [Path(temporary_directory, f"{table}{index}") for index in range(len(parts))]
            for table in ("names", "words")
        )
        batches = [_describe_batch(state, *arguments) for arguments in zip(parts, names, words, strict=True)]
        _write_nodes(batches, nodes, directory, previous_directory)
        name_count = write_names(scan_parquet(names), nodes, directory, previous_directory)
        write_words(scan_parquet(words), nodes, directory, previous_directory)
    return {"entities": int(np.count_nonzero(map_array(directory, "linkable"))), "names": name_count}


def _describe_batch(state: IndexBuildState, batch_nodes: Array, names_file: Path, words_file: Path) -> _NodeBatch:
    graph = state.get_neighbourhood(batch_nodes)
    names = collect_names(graph)
    nodes = describe_nodes(graph, names, compute_degrees(Edges(state.directory), graph.members))
    nodes, *rows = build_name_rows(graph, names, nodes)
    is_in_batch = pl.Series(isin_sorted(graph.members, batch_nodes))
    for frame, file in zip(rows, (names_file, words_file), strict=True):
        frame = frame.filter(is_in_batch.gather(frame["node"]))
        map_node_ids(frame, graph.members, "node").write_parquet(file, compression="uncompressed", statistics=False)
    nodes = nodes.filter(is_in_batch)
    strings = {table: pack_strings(nodes[column]) for table, column in _STRING_COLUMNS.items()}
    return _NodeBatch(strings, {table: nodes[column].to_numpy() for table, column in _ARRAY_COLUMNS.items()})


def _write_nodes(batches: list[_NodeBatch], nodes: Array, directory: Path, previous_directory: Path | None) -> None:
    old_count = read_strings(previous_directory, "terms").height
    splice = Splice(old_count, nodes, nodes[nodes < old_count])
    for table in _STRING_COLUMNS:
        new_strings = concatenate_ragged([batch.strings.pop(table) for batch in batches])
        write_strings(directory, table, [splice.merge_ragged(read_strings(previous_directory, table), new_strings)])
    for table in _ARRAY_COLUMNS:
        values = np.concatenate([batch.arrays.pop(table) for batch in batches])
        write_array(directory, table, splice.merge_arrays(read_array(previous_directory, table, values), values))

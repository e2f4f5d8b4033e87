"""The term table. The new terms of a load get node ids in sorted order, after those of previous loads."""

from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from localqa.loaders.index.columns import write_array
from localqa.loaders.index.ragged import Splice, locate_strings, pack_strings, read_array, read_strings, write_strings
from localqa.store.arrays import NO_NODES, Array, map_array
from localqa.store.schema import BLANK

BATCH_TERMS = 500_000
TOMBSTONE = f"<{BLANK}>"


def write_terms(terms: pl.Series, directory: Path, previous_directory: Path | None) -> Array:
    """Append the new `terms` to the previous table, and return the node id of each of `terms`."""
    old_terms = read_strings(previous_directory, "terms")
    old_order = read_array(previous_directory, "term_order", NO_NODES)
    rows = terms.arg_sort().to_numpy()
    indices, exists = locate_strings(old_terms, old_order, terms.gather(rows))
    new_nodes = old_terms.height + np.arange(np.count_nonzero(~exists), dtype=np.int32)
    nodes = np.empty(len(terms), np.int32)
    nodes[rows[exists]], nodes[rows[~exists]] = old_order[indices[exists]], new_nodes
    batches = np.array_split(rows[~exists], len(new_nodes) // BATCH_TERMS + 1)
    write_strings(directory, "terms", chain([old_terms], (pack_strings(terms.gather(batch)) for batch in batches)))
    order = np.insert(old_order, indices[~exists], new_nodes) if len(old_order) else new_nodes
    write_array(directory, "term_order", order)
    return nodes


def delete_terms(nodes: Array, directory: Path) -> None:
    """Replace the terms of the sorted `nodes` with `TOMBSTONE`, and exclude them from lookups."""
    if not len(nodes):
        return
    terms, order = read_strings(directory, "terms"), map_array(directory, "term_order")
    tombstones = pack_strings(pl.repeat(TOMBSTONE, len(nodes), eager=True))
    new_terms = Splice(terms.height, nodes, nodes).merge_ragged(terms, tombstones)
    write_array(directory, "term_order", order[~np.isin(order, nodes)])
    write_strings(directory, "terms", [new_terms])


def find_nodes(directory: Path, terms: list[str]) -> pl.DataFrame:
    """Return the `node` of each of `terms` that exists, with its index in `terms` as `number`."""
    order = map_array(directory, "term_order")
    indices, exists = locate_strings(read_strings(directory, "terms"), order, pl.Series(terms, dtype=pl.String))
    return pl.DataFrame({"node": order[indices[exists]], "number": np.flatnonzero(exists)})


def get_literal_mask(directory: Path) -> Array:
    terms = read_strings(directory, "terms")
    is_literal: Array = terms.values[terms.starts[:-1]] == ord('"')
    return is_literal

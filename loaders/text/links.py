"""Link the names in passages to nodes, in batches."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from localqa.loaders.index.columns import split_words
from localqa.loaders.index.ragged import locate_strings, read_strings
from localqa.store.arrays import Array, expand_ranges, isin_sorted, map_array, unique_sorted
from localqa.store.edges import Edges
from localqa.store.schema import NameKind

MAX_HOMONYM_COUNT = 12
MAX_NEIGHBOUR_COUNT = 200  # For each relation.
# The relationship of a candidate to the passage's source node, in order of preference.
ADJACENT, UNRELATED, SOURCE_DOCUMENT = range(3)
_NOT_A_FIRST_NAME = re.compile("North|South|East|West|Great|(?:The|Central|New|Upper|Lower|Lake|Latin) ")


def make_name_keys(names: pl.Expr) -> pl.Expr:
    return split_words(names).list.join("")


class NameLinker:
    def __init__(self, directory: Path) -> None:
        self._keys, self._edges = read_strings(directory, "name_keys"), Edges(directory)
        self._starts, self._nodes, self._kinds = (
            map_array(directory, f"name_{column}") for column in ("starts", "nodes", "kinds")
        )

    def link_names(self, sources: Array, is_document: Array, names: Sequence[Sequence[str]]) -> list[dict[str, int]]:
        """Return the node of each of `names[i]`, which occur in a text of the node `sources[i]`.

        The order of preference is the source or a neighbour of it, a node with that label, the most popular node.
        A source that is a document comes last, because its heading names another entity.
        """
        links: list[dict[str, int]] = [{} for _ in names]
        if (homonyms := self._find_homonyms(names)).is_empty():
            return links
        rows, nodes = homonyms["row"].to_numpy(), homonyms["node"].to_numpy()
        is_source = sources[rows] == nodes
        is_adjacent = self._are_neighbours(sources[rows], nodes) | is_source
        distances = np.select([is_source & is_document[rows], is_adjacent], [SOURCE_DOCUMENT, ADJACENT], UNRELATED)
        ranked = homonyms.with_columns(distance=distances).filter(pl.col("kind") < NameKind.VALUE)
        # A single word that matches only an alias of an unrelated node is usually a false match.
        is_distinctive = (pl.col("kind") == NameKind.LABEL) | pl.col("name").str.contains("[ .]|^[A-Z]+$")
        ranked = ranked.filter((pl.col("distance") != UNRELATED) | is_distinctive)
        best = ranked.sort("distance", "kind", maintain_order=True).unique(["row", "name"], keep="first")
        for row, name, node in best.select("row", "name", "node").iter_rows():
            links[row][name] = node
        return list(map(_link_surnames, links, names, strict=True))

    def find_candidates(self, keys: pl.Series) -> pl.DataFrame:
        """Return the most popular nodes for each of `keys`, with the columns key_index, node and kind."""
        indices, exists = locate_strings(self._keys, np.arange(self._keys.height), keys)
        starts, ends = self._starts[indices[exists]], self._starts[indices[exists] + 1]
        postings, rows = expand_ranges(starts, np.minimum(ends, starts + MAX_HOMONYM_COUNT))
        key_indices = np.flatnonzero(exists)[rows]
        return pl.DataFrame({"key_index": key_indices, "node": self._nodes[postings], "kind": self._kinds[postings]})

    def _find_homonyms(self, names: Sequence[Sequence[str]]) -> pl.DataFrame:
        rows = np.arange(len(names)).repeat([len(passage_names) for passage_names in names])
        all_names = pl.Series([name for passage_names in names for name in passage_names], dtype=pl.String)
        mentions = pl.DataFrame({"row": rows, "name": all_names})
        candidates = self.find_candidates(mentions.select(make_name_keys(pl.col("name"))).to_series())
        return mentions[candidates["key_index"]].hstack(candidates.drop("key_index"))

    def _are_neighbours(self, sources: Array, nodes: Array) -> Array:
        lists, source_indices = self._edges.get_lists(unique_sources := unique_sorted(sources))
        is_short = self._edges.get_sizes(lists) <= MAX_NEIGHBOUR_COUNT
        targets, list_indices = self._edges.read_lists(lists[is_short])
        pairs = np.sort(unique_sources[source_indices[is_short][list_indices]].astype(np.int64) << 32 | targets)
        return isin_sorted(sources.astype(np.int64) << 32 | nodes, pairs)


def _link_surnames(links: dict[str, int], names: Sequence[str]) -> dict[str, int]:
    """Link a surname, such as "Reyes", to the node of a two-word name in `names`, such as "Ada Reyes"."""
    for full_name in sorted(name for name in names if name.count(" ") == 1 and not _NOT_A_FIRST_NAME.match(name)):
        if (surname := full_name.partition(" ")[2]) in names:
            links.pop(surname, None)
            links |= {surname: links[full_name]} if full_name in links else {}
    return links

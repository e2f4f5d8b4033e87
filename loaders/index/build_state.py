"""Tables that only the index builder reads. With them it can describe a few nodes without scanning the graph."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from localqa.loaders.files import link_or_copy, scan_parquet
from localqa.loaders.index.columns import format_iris, write_array
from localqa.loaders.index.encoding import LINK_TYPE, EncodedTriples, map_node_ids
from localqa.loaders.index.ragged import read_array, read_strings, unpack_strings
from localqa.store import schema
from localqa.store.arrays import Array

BUILD_STATE_DIRECTORY = "builder"
MAX_REDIRECT_CHAIN_LENGTH = 4
_ALIAS_LINKS = format_iris(schema.REDIRECT, schema.ABOUT)  # The target gets the node's names and sitelink count.
_MERGE_LINKS = format_iris(schema.SAME_AS)  # The node gets the target's label.


@dataclass(frozen=True)
class Neighbourhood:
    """Some nodes, and the nodes that their descriptions depend on. Node ids in the frames index `members`."""

    members: Array
    terms: pl.DataFrame  # node, term
    texts: pl.DataFrame  # node, p, o
    page_links: pl.DataFrame  # node, p, target
    properties: list[str]
    label_predicates: list[str]


def scan_texts(index_directory: Path) -> pl.LazyFrame:
    """Return the names, descriptions and sitelink counts of an index, with the columns node, p, o."""
    return scan_parquet(sorted((index_directory / BUILD_STATE_DIRECTORY / "texts").iterdir()))


def copy_text_files(directory: Path, previous_directory: Path | None, removed_texts: pl.DataFrame) -> int:
    """Copy the previous index's text files without the rows `removed_texts`, and return the number of files."""
    (text_directory := directory / BUILD_STATE_DIRECTORY / "texts").mkdir(parents=True)
    files = list((previous_directory / BUILD_STATE_DIRECTORY / "texts").iterdir()) if previous_directory else []
    for file in files:
        texts, columns = scan_parquet([file]), removed_texts.columns
        if removed_texts.height and texts.join(removed_texts.lazy(), on=columns, how="semi").collect().height:
            remaining_texts = texts.join(removed_texts.lazy(), on=columns, how="anti").collect()
            remaining_texts.write_parquet(text_directory / file.name, compression_level=1)
        else:
            link_or_copy(file, text_directory / file.name)
    return len(files)


class IndexBuildState:
    """Merges the previous index's page links, ranks and label predicates with the changes, and saves them."""

    def __init__(
        self,
        added: EncodedTriples,
        removed_links: pl.DataFrame,
        properties: list[str],
        directory: Path,
        previous_directory: Path | None,
    ) -> None:
        self.directory, self.properties = directory, properties
        self.node_count = read_strings(directory, "terms").height
        old_state = previous_directory and previous_directory / BUILD_STATE_DIRECTORY
        self.deprecated = np.union1d(read_array(old_state, "deprecated", added.deprecated), added.deprecated)
        labels, links = added.label_predicates, added.page_links
        if old_state:
            labels = labels.union(json.loads((old_state / "labels.json").read_bytes()))
            old_links = scan_parquet([old_state / "links.parquet"]).collect().cast({"p": LINK_TYPE})
            links = pl.concat([old_links.join(removed_links, on=old_links.columns, how="anti"), links])
        self._label_predicates = [*schema.LABELS, schema.DERIVED_LABELS[0], *sorted(labels), schema.DERIVED_LABELS[1]]
        self._links = links.unique()
        new_state = directory / BUILD_STATE_DIRECTORY
        write_array(new_state, "deprecated", self.deprecated)
        (new_state / "labels.json").write_text(json.dumps(sorted(labels)))
        self._links.write_parquet(new_state / "links.parquet")

    def add_dependents(self, nodes: Array) -> Array:
        """Return `nodes` and the nodes whose descriptions depend on them, sorted."""
        mask = self.make_mask(nodes)
        self._expand_mask(mask, _MERGE_LINKS, "target", "node", MAX_REDIRECT_CHAIN_LENGTH)
        self._expand_mask(mask, _ALIAS_LINKS, "node", "target")
        return np.flatnonzero(mask).astype(np.int32)

    def get_neighbourhood(self, nodes: Array) -> Neighbourhood:
        mask = self.make_mask(nodes)
        self._expand_mask(mask, _ALIAS_LINKS, "target", "node")
        self._expand_mask(mask, _MERGE_LINKS, "node", "target", MAX_REDIRECT_CHAIN_LENGTH)
        is_member = pl.lit(pl.Series(mask)).gather(pl.col("node"))
        texts = scan_texts(self.directory).filter(is_member).collect()
        links = self._links.filter(is_member).cast({"p": pl.String})
        mask[links["target"].to_numpy()] = True
        members, positions = np.flatnonzero(mask).astype(np.int32), mask.cumsum(dtype=np.int32) - 1
        terms = {"node": positions[members], "term": unpack_strings(read_strings(self.directory, "terms"), members)}
        texts, links = map_node_ids(texts, positions, "node"), map_node_ids(links, positions, "node", "target")
        return Neighbourhood(members, pl.DataFrame(terms), texts, links, self.properties, self._label_predicates)

    def find_referenced_nodes(self) -> Array:
        """Return a mask of the nodes that have a text, a page link or a deprecated rank."""
        text_nodes = scan_texts(self.directory).select("node").collect().to_series()
        return self.make_mask(np.concatenate((text_nodes, self._links["node"], self._links["target"], self.deprecated)))

    def make_mask(self, nodes: Array) -> Array:
        mask = np.zeros(self.node_count, bool)
        mask[nodes] = True
        return mask

    def _expand_mask(self, mask: Array, predicates: list[str], start: str, end: str, step_count: int = 1) -> None:
        """Follow the links with `predicates` from the column `start` to the column `end`."""
        links = self._links.filter(pl.col("p").is_in(predicates))
        for _ in range(step_count):
            mask[links[end].to_numpy()[mask[links[start].to_numpy()]]] = True

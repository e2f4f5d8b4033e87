"""Dictionary-encode triples in batches, and partition them into edges, texts and page links."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from localqa.loaders.index.columns import format_iris, is_literal
from localqa.loaders.index.predicates import TEXT_ONLY_PREDICATES, classify_predicate, is_custom_label
from localqa.store import schema
from localqa.store.arrays import Array

BATCH_TRIPLES = 400_000
S, P, OBJECT = pl.col("s"), pl.col("p"), pl.col("o")
_TEXT_PREDICATES = {*TEXT_ONLY_PREDICATES, *schema.LABELS, *schema.DEMONYMS, schema.SITELINKS}
_PAGE_LINKS = (schema.REDIRECT, schema.DISAMBIGUATES, schema.ABOUT, schema.SAME_AS)
LINK_TYPE = pl.Enum(format_iris(*_PAGE_LINKS))


@dataclass
class EncodedTriples:
    """Triples as integers. Until `map_to_nodes` is called, a term's id is its row in `terms`."""

    terms: pl.Series
    predicates: pl.Series
    edges: list[Array]  # Each has the rows subject, predicate, object.
    text_files: list[Path]  # Columns node, p, o: names, descriptions and sitelink counts.
    page_links: pl.DataFrame  # Columns node, p, target: redirects and similar links.
    deprecated: Array
    label_predicates: set[str]

    def map_to_nodes(self, nodes: Array) -> None:
        """Replace each term id `i` with `nodes[i]`."""
        self.terms = self.terms.clear()
        for subjects, _, objects in self.edges:
            subjects[:], objects[:] = nodes[subjects], nodes[objects]
        for file in self.text_files:
            map_node_ids(pl.read_parquet(file.read_bytes()), nodes, "node").write_parquet(file, compression_level=1)
        self.page_links = map_node_ids(self.page_links, nodes, "node", "target")
        self.deprecated = nodes[self.deprecated]


def map_node_ids(frame: pl.DataFrame, new_ids: Array, *columns: str) -> pl.DataFrame:
    return frame.with_columns(pl.Series(name, new_ids[frame[name].to_numpy()]) for name in columns)


class _StringDictionary:
    """Assigns consecutive ids to strings in order of first occurrence."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        # Polars frees categories that no series refers to.
        self._empty_series = pl.Series(dtype=pl.Categorical(self._categories))

    def encode(self, strings: pl.Series) -> pl.Series:
        return strings.cast(self._empty_series.dtype).to_physical().cast(pl.Int32)

    def get_strings(self) -> pl.Series:
        return self._categories.to_series()


def encode_triples(triples: pl.LazyFrame, text_directory: Path, first_file_number: int) -> EncodedTriples:
    """Texts are written to files in `text_directory`, numbered from `first_file_number`."""
    encoder = _Encoder(text_directory, first_file_number)
    encoder.add_batch(pl.DataFrame(schema=dict.fromkeys("spo", pl.String)))  # Empty input must create every table.
    for batch in triples.select(S, P, OBJECT).collect_batches(chunk_size=BATCH_TRIPLES):
        encoder.add_batch(batch)
    return encoder.build_result()


class _Encoder:
    def __init__(self, text_directory: Path, first_file_number: int) -> None:
        self._text_directory, self._first_file_number = text_directory, first_file_number
        self._terms, self._predicates = _StringDictionary(), _StringDictionary()
        self._edges: list[Array] = []
        self._text_files: list[Path] = []
        self._links: list[pl.DataFrame] = []
        self._deprecated: list[pl.Series] = []
        self._labels: set[str] = set()

    def add_batch(self, batch: pl.DataFrame) -> None:
        predicates = [term[1:-1] for term in batch["p"].unique()]
        self._labels.update(filter(is_custom_label, predicates))
        self._add_edges(batch, pl.Series(format_iris(*filter(classify_predicate, predicates)), dtype=pl.String))
        self._add_links(batch.filter(P.is_in(format_iris(*_PAGE_LINKS)), ~is_literal(OBJECT)))
        self._add_texts(batch.filter(P.is_in(format_iris(*_TEXT_PREDICATES, *self._labels)), is_literal(OBJECT)))

    def build_result(self) -> EncodedTriples:
        links, deprecated = pl.concat(self._links), pl.concat(self._deprecated).to_numpy()
        terms, predicates = self._terms.get_strings(), self._predicates.get_strings()
        return EncodedTriples(terms, predicates, self._edges, self._text_files, links, deprecated, self._labels)

    def _add_edges(self, batch: pl.DataFrame, edge_predicates: pl.Series) -> None:
        self._predicates.encode(edge_predicates)  # A property is listed even if none of its triples is a fact.
        facts, encode = batch.filter(P.is_in(edge_predicates.implode()), _is_fact()), self._terms.encode
        self._edges.append(np.stack([encode(facts["s"]), self._predicates.encode(facts["p"]), encode(facts["o"])]))
        deprecated = batch.filter(P.eq(f"<{schema.RANK}>"), OBJECT.eq(f"<{schema.DEPRECATED}>"))
        self._deprecated.append(encode(deprecated["s"]))

    def _add_links(self, links: pl.DataFrame) -> None:
        encode = self._terms.encode
        self._links.append(links.select(node=encode(links["s"]), p=P.cast(LINK_TYPE), target=encode(links["o"])))

    def _add_texts(self, texts: pl.DataFrame) -> None:
        file_number = self._first_file_number + len(self._text_files)
        if texts.height or not file_number:
            self._text_files.append(file := self._text_directory / f"{file_number}.parquet")
            rows = texts.select(node=self._terms.encode(texts["s"]), p=P, o=OBJECT)
            rows.write_parquet(file, compression="uncompressed")


def _is_fact() -> pl.Expr:
    is_structural = pl.any_horizontal(OBJECT.str.starts_with(f"<{prefix}") for prefix in schema.STRUCTURAL_CLASSES)
    is_page = S.str.contains(r"^<https?://([a-z-]+\.wiki[a-z]+\.org/wiki/)") & P.str.starts_with(f"<{schema.SCHEMA}")
    repeats_label = P.eq(f"<{schema.SCHEMA}name>") & S.str.starts_with(f"<{schema.WD}")
    return ~(is_structural | is_page | repeats_label)

"""Set operations on triples with Oxigraph's equality, under which `"+5"^^xsd:int` equals `"5"^^xsd:integer`."""

import polars as pl
import pyoxigraph as ox

from localqa.loaders.graph import serialize_ntriples
from localqa.loaders.read.lines import split_lines

BATCH_TERMS = 100_000
COLUMNS = ("s", "p", "o")
_CANONICAL_KEY = ("s", "p", "canonical")


def normalize_triples(triples: pl.DataFrame) -> pl.DataFrame:
    """Return `triples` as Oxigraph stores them, without duplicates."""
    return _add_canonical_objects(triples).select("s", "p", o="canonical").unique()


def find_equal_triples(candidates: pl.LazyFrame, triples: pl.DataFrame) -> pl.DataFrame:
    """Return the distinct `candidates` that equal one of `triples`, in the spelling of `candidates`."""
    if triples.is_empty():
        return triples.select(COLUMNS)
    pairs = triples.lazy().select("s", "p").unique()
    matches = candidates.select(COLUMNS).join(pairs, on=("s", "p"), how="semi").collect(engine="streaming").unique()
    canonical_triples = _add_canonical_objects(triples.join(matches, on=("s", "p"), how="semi"))
    return _add_canonical_objects(matches).join(canonical_triples, on=_CANONICAL_KEY, how="semi").select(COLUMNS)


def remove_equal_triples(triples: pl.DataFrame, others: pl.LazyFrame) -> pl.DataFrame:
    """Return the `triples` that equal none of `others`."""
    triples = triples.lazy().join(others, on=COLUMNS, how="anti").collect()  # Identical spellings need no parsing.
    equal_triples = find_equal_triples(triples.lazy(), find_equal_triples(others, triples))
    return triples.join(equal_triples, on=COLUMNS, how="anti")


def find_triples_in_graph(triples: pl.DataFrame, graph: ox.Store) -> pl.DataFrame:
    quads = ox.parse(serialize_ntriples(triples), ox.RdfFormat.N_TRIPLES, lenient=True)
    return triples.filter(pl.Series([quad in graph for quad in quads], dtype=pl.Boolean))


def _add_canonical_objects(triples: pl.DataFrame) -> pl.DataFrame:
    is_iri = pl.col("o").str.contains("^<[^<]")
    objects = triples.filter(~is_iri).select(pl.col("o").unique())
    empty = objects.clear().with_columns(canonical="o")
    spellings = pl.concat([empty, *map(_convert_objects, objects.iter_slices(BATCH_TERMS))])
    return triples.join(spellings, on="o", how="left").with_columns(pl.col("canonical").fill_null(pl.col("o")))


def _convert_objects(objects: pl.DataFrame) -> pl.DataFrame:
    """Add the column `canonical`, by a round trip through an in-memory graph."""
    triples = objects.select(s=pl.format("<urn:{}>", pl.int_range(pl.len())), p=pl.lit("<urn:p>"), o="o")
    graph = ox.Store()
    graph.load(serialize_ntriples(triples), ox.RdfFormat.N_TRIPLES, lenient=True)
    stored = split_lines(graph.dump(format=ox.RdfFormat.N_TRIPLES, from_graph=ox.DefaultGraph()) or b"")
    return triples.join(stored.select("s", canonical="o"), on="s").select("o", "canonical")

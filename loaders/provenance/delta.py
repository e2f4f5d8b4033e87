"""Compute the triples to delete and to insert when tracked records are removed or replaced."""

from typing import NamedTuple

import polars as pl

from localqa.loaders.provenance.triple_sets import COLUMNS, find_equal_triples, normalize_triples, remove_equal_triples


class TripleDelta(NamedTuple):
    """`deleted` leaves the graph and `unindexed` leaves the index. `inserted` then enters both.

    The index has a literal as its source spells it, or in canonical form after `reindex`, so `unindexed` has both.
    """

    deleted: pl.DataFrame
    unindexed: pl.DataFrame
    inserted: pl.LazyFrame


def compute_delta(
    superseded: pl.LazyFrame, selected: pl.LazyFrame, remaining: pl.LazyFrame, shared: pl.LazyFrame
) -> TripleDelta:
    """Replace the triples `superseded` with `selected`.

    `remaining` are the triples of all tracked records afterwards, and `shared` those that an untracked record has.
    """
    old_triples = superseded.unique().collect()
    obsolete = remove_equal_triples(old_triples.lazy().join(remaining, on=COLUMNS, how="anti").collect(), shared)
    respelled = find_equal_triples(remaining, obsolete)  # Another spelling of these remains.
    canonical_triples = normalize_triples(obsolete)
    return TripleDelta(
        deleted=canonical_triples.join(normalize_triples(respelled), on=COLUMNS, how="anti"),
        unindexed=pl.concat([obsolete, canonical_triples]).unique(),
        inserted=pl.concat([selected.join(old_triples.lazy(), on=COLUMNS, how="anti"), respelled.lazy()]),
    )

"""The passage table: the nodes and name keys that each passage depends on, to find those that a change invalidates."""

from pathlib import Path

import polars as pl

from localqa.loaders.files import scan_parquet
from localqa.loaders.index.build_state import BUILD_STATE_DIRECTORY
from localqa.loaders.text.links import NameLinker, make_name_keys
from localqa.loaders.text.passages import LinkedPassage
from localqa.store.arrays import Array
from localqa.text.index import TEXT_DIRECTORY, read_passage_count

_TABLE_FILE = Path(BUILD_STATE_DIRECTORY, "passages.parquet")
_SCHEMA = pl.Schema({"number": pl.Int64(), "source": pl.Int32(), "subject": pl.Int32(), "keys": pl.List(pl.String)})


def build_passage_table(passages: list[LinkedPassage]) -> pl.DataFrame:
    rows = [(excerpt.number, excerpt.source, excerpt.subject, names) for excerpt, names in passages]
    table = pl.DataFrame(rows, schema=_SCHEMA, orient="row")
    return table.with_columns(pl.col("keys").list.eval(make_name_keys(pl.element())))


def write_passage_table(table: pl.DataFrame, index_directory: Path) -> None:
    table.write_parquet(index_directory / _TABLE_FILE)


def read_passage_table(index_directory: Path) -> pl.DataFrame:
    """Return an empty table if the index has none, or has no text index of the current version."""
    if (index_directory / _TABLE_FILE).exists() and read_passage_count(index_directory / TEXT_DIRECTORY):
        return scan_parquet([index_directory / _TABLE_FILE]).collect()
    return build_passage_table([])


def find_stale_passages(
    table: pl.DataFrame, changed_nodes: Array, index_directory: Path, previous_directory: Path
) -> pl.DataFrame:
    """Return the rows of `table` to index again. They always include all passages of a source, or none.

    A source is stale if it is in `changed_nodes`, or if one of its names now has other candidates. Passage numbers
    must have no gaps, so the sources with the highest numbers are stale too, and take over the freed numbers.
    """
    names = table.select("source", "keys").explode("keys").drop_nulls()
    changed_keys = _find_changed_keys(names["keys"].unique(), index_directory, previous_directory)
    relinked_sources = names.filter(pl.col("keys").is_in(changed_keys.implode()))["source"]
    is_stale = pl.col("source").is_in(pl.concat([pl.Series(changed_nodes), relinked_sources]).implode())
    is_last = pl.col("number") >= table.height - is_stale.sum()
    return table.filter((is_stale | is_last).any().over("source"))


def _find_changed_keys(keys: pl.Series, index_directory: Path, previous_directory: Path) -> pl.Series:
    candidates = [NameLinker(directory).find_candidates(keys) for directory in (index_directory, previous_directory)]
    ranked = pl.concat(frame.with_columns(rank=pl.int_range(pl.len()).over("key_index")) for frame in candidates)
    return keys.gather(ranked.filter(ranked.is_unique())["key_index"])

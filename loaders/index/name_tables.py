"""Write the name index: posting lists for whole names and for label words, each sorted by popularity."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from localqa.loaders.index.columns import compute_offsets, write_array
from localqa.loaders.index.postings import AffectedLists, find_affected_lists, find_keys
from localqa.loaders.index.ragged import (
    Ragged,
    Splice,
    concatenate_ragged,
    locate_strings,
    pack_strings,
    read_array,
    read_strings,
    unpack_strings,
    write_strings,
)
from localqa.store.arrays import Array, map_array
from localqa.store.names import WORD_BYTES

BATCH_ROWS = 2_000_000
KEY = pl.col("key")


def write_names(rows: pl.LazyFrame, changed_nodes: Array, directory: Path, previous_directory: Path | None) -> int:
    """Replace all names of `changed_nodes` with `rows` (key, node, kind), and return the number of names."""
    old_keys, removed_lists = read_strings(previous_directory, "name_keys"), changed_nodes[:0]
    if previous_directory:
        indices, exists = locate_strings(old_keys, np.arange(old_keys.height), _collect_keys(rows))
        affected = _find_changed_lists(previous_directory, "name", indices[exists], changed_nodes)
        removed_lists = affected.lists
        rows = _append_retained_rows(
            rows, previous_directory, "name", affected, unpack_strings(old_keys, removed_lists)
        )
    keys, columns = _build_postings(rows, directory, "node", "kind")
    indices = _find_insertion_indices(keys, old_keys) if previous_directory else np.zeros(keys.height, np.int8)
    splice = Splice(old_keys.height, indices, removed_lists)
    write_strings(directory, "name_keys", [splice.merge_ragged(old_keys, keys)])
    return _write_postings("name", columns, splice, directory, previous_directory)


def write_words(rows: pl.LazyFrame, changed_nodes: Array, directory: Path, previous_directory: Path | None) -> None:
    """Replace all words of `changed_nodes` with `rows` (key, node)."""
    old_words, removed_lists = read_array(previous_directory, "words", np.empty(0, f"S{WORD_BYTES}")), changed_nodes[:0]
    if previous_directory:
        affected = _find_changed_lists(
            previous_directory,
            "word",
            find_keys(old_words, _pad_words(pack_strings(_collect_keys(rows)))),
            changed_nodes,
        )
        removed_lists = affected.lists
        old_keys = pl.Series(old_words[removed_lists].tolist(), dtype=pl.Binary).cast(pl.String)
        rows = _append_retained_rows(rows, previous_directory, "word", affected, old_keys)
    keys, columns = _build_postings(rows, directory, "node")
    words = _pad_words(keys)
    splice = Splice(len(old_words), old_words.searchsorted(words), removed_lists)
    write_array(directory, "words", splice.merge_arrays(old_words, words))
    _write_postings("word", columns, splice, directory, previous_directory)


def _collect_keys(rows: pl.LazyFrame) -> pl.Series:
    return rows.select(KEY.unique()).collect().to_series()


def _find_insertion_indices(keys: Ragged, old_keys: Ragged) -> Array:
    return locate_strings(old_keys, np.arange(old_keys.height), unpack_strings(keys, np.arange(keys.height)))[0]


def _append_retained_rows(
    rows: pl.LazyFrame, previous_directory: Path, table: str, affected: AffectedLists, keys: pl.Series
) -> pl.LazyFrame:
    """Return `rows` and the postings that the `affected` lists retain. `keys` are the keys of those lists."""
    columns = rows.drop("key").collect_schema().names()
    retained = {column: map_array(previous_directory, f"{table}_{column}s")[affected.positions] for column in columns}
    return pl.concat(
        [rows, pl.LazyFrame({"key": keys.gather(affected.lists.searchsorted(affected.list_indices)), **retained})]
    )


def _find_changed_lists(
    previous_directory: Path, table: str, extended_lists: Array, changed_nodes: Array
) -> AffectedLists:
    removed_positions = np.flatnonzero(
        np.isin(map_array(previous_directory, f"{table}_nodes"), changed_nodes, kind="table")
    )
    return find_affected_lists(map_array(previous_directory, f"{table}_starts"), extended_lists, removed_positions)


def _build_postings(rows: pl.LazyFrame, directory: Path, *columns: str) -> tuple[Ragged, dict[str, Ragged]]:
    """Return the sorted distinct keys, and for each of `columns` the values of each key."""
    popularity = map_array(directory, "fame")
    keys, values = [], {column: list[Ragged]() for column in columns}
    for part in _partition_by_key(rows):
        part = part.with_columns(popularity=popularity[part["node"].to_numpy()])
        part = part.sort("key", "popularity", "node", descending=[False, True, False])
        runs = part["key"].rle().struct.unnest()
        keys.append(pack_strings(runs["value"]))
        for column in columns:
            values[column].append(Ragged(compute_offsets(runs["len"].to_numpy()), part[column].to_numpy()))
    return concatenate_ragged(keys), {column: concatenate_ragged(parts) for column, parts in values.items()}


def _partition_by_key(rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Yield `rows` in key ranges, chosen from a sample: a sort needs several times its input's memory."""
    batch_count = rows.select(pl.len()).collect().item() // BATCH_ROWS + 1
    sample = rows.select(KEY).gather_every(1000).collect(engine="streaming")["key"].sort()
    lower = ""
    for number in range(1, batch_count):
        upper = sample[number * len(sample) // batch_count]
        yield rows.filter(KEY.ge(pl.lit(lower)), KEY.lt(pl.lit(upper))).collect()
        lower = upper
    yield rows.filter(KEY.ge(pl.lit(lower))).collect()


def _write_postings(
    table: str, columns: dict[str, Ragged], splice: Splice, directory: Path, previous_directory: Path | None
) -> int:
    for column, values in columns.items():
        name = f"{table}_{column}s"
        if previous_directory:
            values = splice.merge_ragged(
                Ragged(map_array(previous_directory, f"{table}_starts"), map_array(previous_directory, name)), values
            )
        write_array(directory, name, values.values)
    write_array(directory, f"{table}_starts", values.starts)
    return len(values.values)


def _pad_words(words: Ragged) -> Array:
    characters = np.zeros((words.height, WORD_BYTES), np.uint8)
    characters[np.arange(WORD_BYTES) < np.diff(words.starts)[:, None] - 1] = words.values[words.values != ord("\n")]
    return characters.view(f"S{WORD_BYTES}").ravel()

"""Ragged arrays, string tables, and splicing rows into them with bulk copies."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from localqa.loaders.index.columns import compute_offsets, write_array
from localqa.store.arrays import Array, map_array


class Ragged(NamedTuple):
    """Row `i` is `values[starts[i] : starts[i + 1]]`."""

    starts: Array
    values: Array

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def get_rows(self, first: int, end: int) -> Array:
        return self.values[self.starts[first] : self.starts[end]]


_BULK_SEARCH_RATIO = 100  # To find more than one in this many of a table's strings, the whole table is decoded.
NO_STRINGS = Ragged(np.zeros(1, np.int64), np.empty(0, np.uint8))


class Splice:
    """A plan for merging an old table with new rows.

    New row `i` is inserted before old row `indices[i]`, which must ascend. The old rows in `removed` are omitted.
    """

    def __init__(self, old_height: int, indices: Array, removed: Array) -> None:
        self._runs: list[tuple[bool, int, int]] = [(True, 0, len(indices))]
        if old_height:
            retained_rows = np.delete(np.arange(old_height), removed)
            # The gap of one between old and new row numbers ends a run at each switch.
            order = np.insert(
                retained_rows, retained_rows.searchsorted(indices), old_height + 1 + np.arange(len(indices))
            )
            shift = old_height + 1
            self._runs = [
                (True, start - shift, end - shift) if start >= shift else (False, start, end)
                for start, end in find_runs(order)
            ]

    def merge_arrays(self, old: Array, new: Array) -> Array:
        return _join_arrays([(new if is_new else old)[first:end] for is_new, first, end in self._runs], new)

    def merge_ragged(self, old: Ragged, new: Ragged) -> Ragged:
        values = _join_arrays(
            [(new if is_new else old).get_rows(first, end) for is_new, first, end in self._runs], new.values
        )
        return Ragged(compute_offsets(self.merge_arrays(np.diff(old.starts), np.diff(new.starts))), values)


def _join_arrays(parts: list[Array], like: Array) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate([like[:0], *parts])


def find_runs(numbers: Array) -> list[tuple[int, int]]:
    """Return the start and the exclusive end of each run of consecutive `numbers`."""
    if not len(numbers):
        return []
    breaks = np.flatnonzero(np.diff(numbers) != 1)
    starts, last_numbers = numbers[np.r_[0, breaks + 1]], numbers[np.r_[breaks, -1]]
    return list(zip(starts.tolist(), (last_numbers + 1).tolist(), strict=True))


def concatenate_ragged(parts: Sequence[Ragged]) -> Ragged:
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    return Ragged(compute_offsets(sizes), _join_arrays([part.values for part in parts], parts[0].values))


def pack_strings(strings: pl.Series) -> Ragged:
    """Encode `strings` one on each line, the format of `StringTable`."""
    strings, text = strings.fill_null(""), BytesIO()
    strings.to_frame().write_csv(text, include_header=False, quote_style="never")
    return Ragged(compute_offsets(strings.str.len_bytes().to_numpy() + 1), np.frombuffer(text.getbuffer(), np.uint8))


def unpack_strings(strings: Ragged, rows: Array) -> pl.Series:
    # The leading blank line stops Polars from reading the first bytes as a compression header.
    text = b"".join([b"\n", *(strings.get_rows(first, end).data for first, end in find_runs(rows))])
    return pl.read_lines(text).to_series()[1:]


def read_strings(directory: Path | None, name: str) -> Ragged:
    if directory is None or not (directory / f"{name}.txt").stat().st_size:
        return NO_STRINGS
    return Ragged(
        map_array(directory, f"{name}.offsets"), np.asarray(np.memmap(directory / f"{name}.txt", np.uint8, "r"))
    )


def write_strings(directory: Path, name: str, parts: Iterable[Ragged]) -> None:
    sizes = []
    with (directory / f"{name}.txt").open("wb") as file:
        for part in parts:
            file.write(part.values.data)
            sizes.append(np.diff(part.starts))
    write_array(directory, f"{name}.offsets", compute_offsets(np.concatenate(sizes)))


def read_array(directory: Path | None, name: str, like: Array) -> Array:
    """Return the array `name` in `directory`, or an empty array with the dtype of `like` if `directory` is None."""
    return map_array(directory, name) if directory else like[:0]


def locate_strings(strings: Ragged, order: Array, queries: pl.Series) -> tuple[Array, Array]:
    """Return the insertion index of each of `queries` in `order`, which sorts `strings`, and whether it exists."""
    if not len(order) or queries.is_empty():
        return np.zeros(len(queries), np.int64), np.zeros(len(queries), bool)
    if len(queries) * _BULK_SEARCH_RATIO < len(order):
        indices = np.array([_search_string(strings, order, query.encode()) for query in queries])
        return indices, (unpack_strings(strings, order.take(indices, mode="clip")) == queries).to_numpy()
    ordered = unpack_strings(strings, np.arange(strings.height)).gather(order)
    indices = ordered.search_sorted(queries, "left").to_numpy().astype(np.int64)
    return indices, (ordered.gather(indices.clip(max=len(order) - 1)) == queries).to_numpy()


def _search_string(strings: Ragged, order: Array, query: bytes) -> int:
    starts, text = strings.starts.data, strings.values.data
    return bisect_left(order.data, query, key=lambda row: bytes(text[starts[row] : starts[row + 1] - 1]))

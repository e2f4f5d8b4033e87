"""Memory-mapped arrays and string tables: they open in constant time and are intersection between processes."""

import mmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

INDEX_VERSION = 1

Array = NDArray[Any]
MIN_BITMAP_VALUE_COUNT = 10_000
MAX_BITMAP_SIZE_PER_VALUE = 2000  # a larger bitmap takes more time to clear than it saves
NO_NODES: Array = np.empty(0, np.int32)


def map_array(directory: Path, name: str) -> Array:
    # A plain view: np.memmap's own indexing costs several times more.
    return np.asarray(np.load(directory / f"{name}.npy", mmap_mode="r"))


class StringTable:
    """Strings by index, stored one per line with an array of byte offsets."""

    def __init__(self, directory: Path, name: str) -> None:
        self._offsets = map_array(directory, f"{name}.offsets").data
        with (directory / f"{name}.txt").open("rb") as file:
            self._text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if len(self) else b""

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self._text[self._offsets[index] : self._offsets[index + 1] - 1].decode()

    def read_prefixes(self, indices: Array, width: int) -> Array:
        """A row of the first `width` bytes of each string. A shorter string runs on into the next."""
        positions = np.asarray(self._offsets)[indices].astype(np.intp)[:, None] + np.arange(width)
        prefixes: Array = np.frombuffer(self._text, np.uint8).take(positions, mode="clip")
        return prefixes


def expand_ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every position in the ranges `starts[i]:ends[i]`, and the index `i` of its range."""
    if len(starts) == 1:
        positions = np.arange(starts[0], ends[0])
        return positions, np.zeros(len(positions), np.intp)
    sizes = ends - starts
    range_indices = np.arange(len(sizes)).repeat(sizes)
    return np.arange(len(range_indices)) + (ends - sizes.cumsum())[range_indices], range_indices


def isin_sorted(values: Array, sorted_values: Array) -> Array:
    """A boolean mask of the `values` that are in `sorted_values`."""
    if not len(sorted_values):
        return np.zeros(len(values), bool)
    if (
        len(values) > MIN_BITMAP_VALUE_COUNT
        and sorted_values[-1] < len(values) * MAX_BITMAP_SIZE_PER_VALUE
        and min(sorted_values[0], values.min()) >= 0
    ):
        # A bitmap lookup is many times faster than a binary search.
        bitmap = np.zeros(int(sorted_values[-1]) + 2, bool)
        bitmap[sorted_values] = True
        return bitmap.take(values, mode="clip")
    mask: Array = sorted_values.take(sorted_values.searchsorted(values), mode="clip") == values
    return mask


def intersect_sorted(first: Array, second: Array) -> Array:
    """The intersection of two sorted arrays, by a binary search for each element of the shorter."""
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    intersection: Array = short[isin_sorted(short, long)]
    return intersection


def unique_sorted(values: Array) -> Array:
    """The sorted distinct `values`. Several times faster than np.unique on short arrays."""
    if len(values) < 2:
        return values
    sorted_values = np.sort(values)
    is_first = np.empty(len(sorted_values), bool)
    is_first[0] = True
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_first[1:])
    return sorted_values[is_first]


def union_sorted(first: Array, second: Array) -> Array:
    """The union of two arrays, sorted."""
    return unique_sorted(np.concatenate((first, second)))

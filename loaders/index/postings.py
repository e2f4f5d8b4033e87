"""Posting lists: sorted keys with a list of values each. The edges and the name index have this layout."""

from typing import NamedTuple

import numpy as np

from localqa.store.arrays import Array, expand_ranges, unique_sorted


class AffectedLists(NamedTuple):
    """The `lists` that an update changes, and for each value that they retain, its position and its list."""

    lists: Array
    positions: Array
    list_indices: Array


def find_affected_lists(starts: Array, extended_lists: Array, removed_positions: Array) -> AffectedLists:
    """`extended_lists` are the lists that gain values, and `removed_positions` the values to remove."""
    lists = unique_sorted(np.concatenate((extended_lists, starts.searchsorted(removed_positions, "right") - 1)))
    positions, rows = expand_ranges(starts[lists], starts[lists + 1])
    is_retained = ~np.isin(positions, removed_positions)
    return AffectedLists(lists, positions[is_retained], lists[rows[is_retained]])


def find_keys(keys: Array, search_keys: Array) -> Array:
    """Return the indices in the sorted `keys` of those `search_keys` that occur. Keys may be integers or bytes."""
    indices: Array = keys.searchsorted(search_keys)
    is_in_range = indices < len(keys)
    matches: Array = indices[is_in_range][keys[indices[is_in_range]] == search_keys[is_in_range]]
    return matches

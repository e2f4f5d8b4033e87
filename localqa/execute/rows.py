"""A relation as columns, and the relational operators that need no graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

import numpy as np

from localqa.logical_form.plans import Aggregate, AggregateFunction
from localqa.store.arrays import Array, expand_ranges, unique_sorted

UNBOUND = -1
MAX_ROW_COUNT = 5_000_000


class ResultTooLargeError(Exception):
    """A plan, or a part of it, has more rows than the limit."""


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """Integer columns hold nodes, with `UNBOUND` for none. Float columns hold computed values, with NaN for none."""

    columns: dict[str, Array]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, selector: Array | slice, **added: Array) -> Rows:
        """The selected rows, with the `added` columns."""
        return Rows({name: column[selector] for name, column in self.columns.items()} | added)

    def select(self, names: Sequence[str]) -> Rows:
        return Rows({name: self.columns[name] for name in names})

    def to_dicts(self) -> list[dict[str, float]]:
        lists = (column.tolist() for column in self.columns.values())
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*lists, strict=True)]


def check_row_count(row_count: int, limit: int = MAX_ROW_COUNT) -> None:
    if row_count > limit:
        raise ResultTooLargeError(f"{row_count:,} rows exceed the limit of {limit:,}")


def is_computed(column: Array) -> bool:
    return bool(column.dtype.kind == "f")


def mask_bound(column: Array) -> Array:
    mask: Array = ~np.isnan(column) if is_computed(column) else column != UNBOUND
    return mask


def encode_keys(columns: Sequence[Array]) -> Array:
    """One integer for each row, equal where the rows are."""
    keys = np.unique(columns[0], return_inverse=True)[1] if is_computed(columns[0]) else columns[0]
    for column in columns[1:]:
        values, indices = np.unique(column, return_inverse=True)
        keys = np.unique(keys, return_inverse=True)[1] * len(values) + indices
    return keys


def find_groups(keys: Array) -> tuple[Array, Array]:
    """The first row of each distinct key, and each row's group."""
    if len(keys) and (keys[1:] >= keys[:-1]).all():
        is_first = np.concatenate(([True], keys[1:] != keys[:-1]))
        return is_first.nonzero()[0], is_first.cumsum() - 1
    _, first_rows, groups = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows, groups


def deduplicate_rows(rows: Rows) -> Rows:
    """The first of each set of equal rows, in their order."""
    if len(rows) < 2:
        return rows
    first_rows = find_groups(encode_keys(list(rows.columns.values())))[0]
    return rows if len(first_rows) == len(rows) else rows.take(np.sort(first_rows))


def concatenate_rows(first: Rows, second: Rows) -> Rows:
    """The columns that `second` lacks are unbound in its rows."""

    def pad(column: Array) -> Array:
        return np.full(len(second), np.nan if is_computed(column) else UNBOUND, column.dtype)

    return Rows(
        {
            name: np.concatenate((column, second.columns[name] if name in second.columns else pad(column)))
            for name, column in first.columns.items()
        }
    )


def join_rows(left: Rows, right: Rows) -> Rows:
    """The natural join, in the order of `left`."""
    shared = [np.concatenate((left.columns[name], right.columns[name])) for name in left.columns.keys() & right.columns]
    keys = encode_keys(shared) if shared else np.zeros(len(left) + len(right), np.int8)
    left_keys, right_keys = keys[: len(left)], keys[len(left) :]
    order = right_keys.argsort(kind="stable")
    starts, ends = (right_keys[order].searchsorted(left_keys, side) for side in ("left", "right"))
    check_row_count(int((ends - starts).sum()))
    positions, owners = expand_ranges(starts, ends)
    return Rows(right.take(order[positions]).columns | left.take(owners).columns)


def group_rows(rows: Rows, keys: tuple[str, ...], aggregates: tuple[Aggregate, ...]) -> Rows:
    operands = [entry.argument for entry in aggregates if entry.function != AggregateFunction.COUNT]
    for name in operands:
        if not (is_bound := mask_bound(rows.columns[name])).all():
            rows = rows.take(is_bound)
    if keys:
        first_rows, groups = find_groups(encode_keys([rows.columns[name] for name in keys]))
        columns, group_count = rows.select(keys).take(first_rows).columns, len(first_rows)
    else:
        columns, groups, group_count = {}, np.zeros(len(rows), np.intp), int(len(rows) > 0 or not operands)
    for entry in aggregates:
        columns[entry.variable] = _aggregate(entry.function, rows.columns[entry.argument], groups, group_count)
    return Rows(columns)


def _aggregate(function: AggregateFunction, values: Array, groups: Array, group_count: int) -> Array:
    match function:
        case AggregateFunction.COUNT:
            is_bound = mask_bound(values)
            pairs = groups[is_bound].astype(np.int64) << 32 | encode_keys([values[is_bound]])
            return np.bincount(unique_sorted(pairs) >> 32, minlength=group_count).astype(float)
        case AggregateFunction.SUM:
            return np.bincount(groups, values, group_count).astype(float)
        case AggregateFunction.AVERAGE:
            return np.bincount(groups, values, group_count) / np.bincount(groups, minlength=group_count)
        case AggregateFunction.MIN | AggregateFunction.MAX:
            extremes = np.full(group_count, np.nan)
            (np.fmin if function == AggregateFunction.MIN else np.fmax).at(extremes, groups, values)
            return extremes
        case _:
            assert_never(function)


def select_window(sort_keys: list[Array], offset: int, limit: int) -> Array:
    """The rows at ranks `offset` to `offset + limit` by ascending `sort_keys`, and their ties, in order."""
    rows, end = np.arange(len(sort_keys[0])), offset + limit
    if len(rows) > end:
        rows = rows[~(sort_keys[0] > np.partition(sort_keys[0], end - 1)[end - 1])]
    rows = rows[np.lexsort([keys[rows] for keys in reversed(sort_keys)])]
    tie_keys = encode_keys([keys[rows] for keys in sort_keys])
    window: Array = rows[np.isin(tie_keys, tie_keys[offset:end])]
    return window

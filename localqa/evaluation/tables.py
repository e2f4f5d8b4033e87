"""F1 of a reply's table against gold rows."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from localqa.answers.keys import Key, make_answer_key

MAX_EXTRA_COLUMN_COUNT = 2  # such as the entity and the sort key
MAX_ASSIGNMENT_COUNT = 500

GoldRow = tuple[Key | None, ...]
CellKeys = frozenset[Key | None]  # the gold keys that a cell matches; a missing cell matches None
KeyRow = Sequence[CellKeys]


def compute_table_f1(gold_rows: Sequence[Sequence[object]], rows: Sequence[KeyRow], check_order: bool) -> float:
    """Return F1 over distinct rows, under the best assignment of the reply's columns to the gold columns.

    Too few or too many columns score 0. With `check_order`, so do matching rows that are in another order.
    """
    gold_keys = (tuple(None if cell is None else make_answer_key(cell) for cell in row) for row in gold_rows)
    positions = {row: position for position, row in enumerate(dict.fromkeys(gold_keys))}
    if not rows or not 0 <= len(rows[0]) - len(gold_rows[0]) <= MAX_EXTRA_COLUMN_COUNT:
        return 0.0
    assignments = islice(_iter_column_assignments(list(positions), rows), MAX_ASSIGNMENT_COUNT)
    projections = ([tuple(row[index] for index in indices) for row in rows] for indices in assignments)
    return max((_compute_row_f1(positions, projection, check_order) for projection in projections), default=0.0)


def _iter_column_assignments(gold_rows: Sequence[GoldRow], rows: Sequence[KeyRow]) -> Iterator[tuple[int, ...]]:
    """Yield a distinct reply column index for each gold column, among the columns that share a value with it."""
    reply_columns = [frozenset[Key | None]().union(*column) for column in zip(*rows, strict=True)]
    candidates = [
        [index for index, keys in enumerate(reply_columns) if not keys.isdisjoint(gold_column)]
        for gold_column in zip(*gold_rows, strict=True)
    ]
    return _extend_assignment((), candidates)


def _extend_assignment(prefix: tuple[int, ...], candidates: Sequence[Sequence[int]]) -> Iterator[tuple[int, ...]]:
    if len(prefix) == len(candidates):
        yield prefix
        return
    for index in candidates[len(prefix)]:
        if index not in prefix:
            yield from _extend_assignment((*prefix, index), candidates)


def _compute_row_f1(positions: dict[GoldRow, int], rows: Sequence[tuple[CellKeys, ...]], check_order: bool) -> float:
    row_positions = {
        row: min((positions[keys] for keys in product(*row) if keys in positions), default=None) for row in rows
    }
    matched = list(dict.fromkeys(position for position in row_positions.values() if position is not None))
    if check_order and matched != sorted(matched):
        return 0.0
    unmatched_count = sum(position is None for position in row_positions.values())
    return 2 * len(matched) / (len(matched) + unmatched_count + len(positions))

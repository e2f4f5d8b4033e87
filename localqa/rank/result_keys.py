"""Compare the results of candidates whose plans were built in different ways."""

from collections.abc import Hashable

from localqa.answers.keys import make_answer_key
from localqa.execute.rows import is_computed
from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.logical_form.plans import Ask
from localqa.store.arrays import Array

MAX_COMPARED_ROW_COUNT = 2000  # larger results are compared by their number of rows


def make_result_key(state: SearchState, candidate: Candidate) -> Hashable:
    """Equal for results that differ only in the order of rows or columns, or in an entity standing for its name."""
    if isinstance(candidate.plan, Ask):
        return candidate.value
    rows = state.evaluator.evaluate(candidate.plan)
    if len(rows) > MAX_COMPARED_ROW_COUNT:
        return len(rows)
    hidden_variables = {column.variable for column in candidate.columns if not column.is_requested}
    columns = [_make_cell_keys(state, column) for name, column in rows.columns.items() if name not in hidden_variables]
    return frozenset(map(frozenset, zip(*columns, strict=True)))


def _make_cell_keys(state: SearchState, column: Array) -> list[Hashable]:
    if is_computed(column):
        return [make_answer_key(f"{value:.15g}") if value == value else None for value in column.tolist()]
    return [make_answer_key(state.graph.get_name(node)) if node >= 0 else None for node in column.tolist()]

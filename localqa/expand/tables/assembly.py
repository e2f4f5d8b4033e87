"""Put rows, fields, sort keys and a limit together as one candidate."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from localqa.analyze.question import merge_masks
from localqa.expand.candidate import Candidate, DerivationStep, OutputColumn, StepKind
from localqa.expand.state import SearchState
from localqa.expand.tables.fields import Field
from localqa.expand.tables.patterns import select_extremes
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, project
from localqa.logical_form.traversal import get_variables
from localqa.store.arrays import NO_NODES, unique_sorted


class SortField(NamedTuple):
    field: Field
    descending: bool


@dataclass(frozen=True)
class Table:
    """`parts` are the resolved parts that are no column, such as the members of groups."""

    rows: p.Plan
    fields: tuple[Field, ...]
    sorts: tuple[SortField, ...] = ()
    limit: int | None = None
    parts: tuple[Field, ...] = ()

    @property
    def probability(self) -> float:
        """The weakest part decides, and each other part lowers it a little."""
        weakest, *others = sorted(field.probability for field in (*self.parts, *self.fields))
        return weakest * math.pow(math.prod(others), 0.25)

    def add_sort(self, field: Field, descending: bool) -> Table:
        """`field` takes the place of the column of the same variable, or else is shown last."""
        fields = tuple(field if other.variable == field.variable else other for other in self.fields)
        fields += () if field in fields else (replace(field, is_requested=False),)
        return replace(self, fields=fields, sorts=(*self.sorts, SortField(field, descending)))


def build_candidate(state: SearchState, table: Table, directive_mask: int) -> Candidate | None:
    """None if the table has no rows, or a column without any cell."""
    plan = _build_plan(state, table)
    names = _make_variable_names(table.fields)
    root = p.Project(plan, tuple((name, field.variable) for name, field in zip(names, table.fields, strict=True)))
    columns = list(state.evaluator.evaluate(root).columns.values())
    if not all(((column == column) & ((column >= 0) | (column.dtype.kind == "f"))).any() for column in columns):
        return None
    steps = [step for field in (*table.parts, *table.fields) for step in field.steps]
    steps.append(DerivationStep(StepKind.TABLE, directive_mask & ~merge_masks(step.mask for step in steps), 0))
    nodes = next((unique_sorted(column[column >= 0]) for column in columns if column.dtype.kind != "f"), NO_NODES)
    return Candidate(
        plan=root,
        nodes=nodes,
        steps=tuple(steps),
        step_plans=(root,) * len(steps),
        covered_mask=merge_masks(step.mask for step in steps),
        search_score=0.0,
        topic_mask=steps[0].mask,
        head_mask=steps[0].mask,
        columns=tuple(
            OutputColumn(name, field.name, field.is_requested) for name, field in zip(names, table.fields, strict=True)
        ),
    )


def _make_variable_names(fields: tuple[Field, ...]) -> list[str]:
    """The columns' names, made distinct."""
    names = [field.name for field in fields]
    return [f"{name} {index}" if name in names[:index] or name == ANSWER else name for index, name in enumerate(names)]


def _build_plan(state: SearchState, table: Table) -> p.Plan:
    plan, keys = (
        table.rows,
        tuple(p.SortKey(field.value or field.variable, descending) for field, descending in table.sorts),
    )
    for index, (field, descending) in enumerate(table.sorts):
        is_limited = bool(table.limit) and not index
        if field.pattern and field.variable not in get_variables(plan):
            pattern = _select_one_value(state, table.rows, field, descending)
            plan = p.Join(plan, pattern) if is_limited else _add_optional(plan, pattern)
        if table.limit and is_limited:
            plan = p.Slice(p.OrderBy(plan, keys[:1]), 0, table.limit)
    for field in table.fields:
        if field.pattern and field.variable not in get_variables(plan):
            plan = _add_optional(plan, field.pattern)
    return p.OrderBy(plan, keys) if keys else plan


def _add_optional(plan: p.Plan, pattern: p.Plan) -> p.Plan:
    """A count that keeps its zeros already has every row."""
    is_complete = (
        isinstance(pattern, p.Group) and isinstance(pattern.source, p.LeftJoin) and pattern.source.left == plan
    )
    return pattern if is_complete else p.LeftJoin(plan, pattern)


def _select_one_value(state: SearchState, rows: p.Plan, field: Field, descending: bool) -> p.Plan:
    """A row with several values takes one rank: by its earliest date, or by the number that sorts first."""
    assert field.pattern is not None
    joined, owners = p.Join(rows, field.pattern), get_variables(rows)
    if not field.value or field.value == field.variable:
        return field.pattern
    function = p.AggregateFunction.MAX if descending and not field.is_date else p.AggregateFunction.MIN
    if len(state.evaluator.evaluate(project(joined, *owners))) == len(state.evaluator.evaluate(joined)):
        return field.pattern
    return select_extremes(field.pattern, joined, owners, function, field.value)

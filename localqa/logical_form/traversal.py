"""Structural queries on plans: children, variables, and the origin of a variable."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import assert_never

from msgspec.structs import replace

from localqa.logical_form import plans as p
from localqa.logical_form.expressions import Expression


def get_children(plan: p.Query) -> tuple[p.Plan, ...]:
    if isinstance(plan, p.Join | p.LeftJoin | p.AntiJoin | p.Union):
        return plan.left, plan.right
    return () if isinstance(plan, p.Values | p.ClassScan | p.Triple | p.Amount | p.Description) else (plan.source,)


def walk_plan(plan: p.Query) -> Iterator[p.Query]:
    """Yield `plan` and its descendants in pre-order."""
    stack = [plan]
    while stack:
        yield (node := stack.pop())
        stack += reversed(get_children(node))


@lru_cache(4096)
def get_variables(plan: p.Plan) -> tuple[str, ...]:
    """The variables that the rows of `plan` bind, in column order."""
    match plan:
        case p.Values() | p.ClassScan():
            return (plan.variable,)
        case p.Triple():
            return plan.subject, plan.object
        case p.Amount():
            return plan.subject, plan.literal, plan.value
        case p.Description():
            return plan.subject, plan.text
        case p.Project():
            return tuple(name for name, _ in plan.columns)
        case p.Join() | p.LeftJoin():
            return tuple(dict.fromkeys(get_variables(plan.left) + get_variables(plan.right)))
        case p.AntiJoin() | p.Union():
            return get_variables(plan.left)
        case p.Filter() | p.OrderBy() | p.Slice():
            return get_variables(plan.source)
        case p.Extend():
            return *get_variables(plan.source), plan.variable
        case p.Group():
            return *plan.keys, *(aggregate.variable for aggregate in plan.aggregates)
        case _:
            assert_never(plan)


def get_shared_variables(left: p.Plan, right: p.Plan) -> tuple[str, ...]:
    return tuple(name for name in get_variables(left) if name in get_variables(right))


def find_definition(plan: p.Plan, variable: str) -> tuple[p.Plan, str]:
    """The leaf, `Extend` or `Group` that first binds `variable`, and the variable's name there."""
    if isinstance(plan, p.Project):
        return find_definition(plan.source, dict(plan.columns)[variable])
    if isinstance(plan, p.Group) and variable not in plan.keys:
        return plan, variable
    source = next((child for child in get_children(plan) if variable in get_variables(child)), None)
    return (plan, variable) if source is None else find_definition(source, variable)


def find_computation(plan: p.Plan, variable: str) -> tuple[p.Plan, p.Amount | p.Aggregate | Expression] | None:
    """What computes `variable`, with the plan that binds its operands. None if the variable holds nodes."""
    definition, name = find_definition(plan, variable)
    if isinstance(definition, p.Group):
        return definition.source, next(entry for entry in definition.aggregates if entry.variable == name)
    if isinstance(definition, p.Extend):
        return definition.source, definition.expression
    return (definition, definition) if isinstance(definition, p.Amount) and name == definition.value else None


def find_ordering(plan: p.Query) -> p.OrderBy | None:
    """The sort that decides the order of the rows of `plan`, if there is one."""
    while isinstance(plan, p.Project | p.Slice):
        plan = plan.source
    return plan if isinstance(plan, p.OrderBy) else None


def transform_plan(plan: p.Plan, rewrite: Callable[[p.Plan], p.Plan]) -> p.Plan:
    """Apply `rewrite` to every node of `plan`, children first."""
    children = [transform_plan(child, rewrite) for child in get_children(plan)]
    fields = ("left", "right") if len(children) == 2 else ("source",)
    return rewrite(replace(plan, **dict(zip(fields, children, strict=False))) if children else plan)

"""Operators as functions over plans. A set plan has the single variable `ANSWER`, so any two of them compose."""

from collections.abc import Iterable
from typing import NamedTuple

from localqa.logical_form import plans as p
from localqa.logical_form.expressions import Constant, Expression, call

ANSWER = "answer"
TARGET, LITERAL, VALUE, KEY, COUNTED = "target", "literal", "value", "key", "counted"
OTHER, OTHER_LITERAL, OTHER_VALUE = "other", "other_literal", "other_value"
_SELECT_TARGET, _SELECT_ANSWER = ((ANSWER, TARGET),), ((ANSWER, ANSWER),)


class Hop(NamedTuple):
    """The operands of `follow`."""

    source: p.Plan
    triple: p.Triple


def project(plan: p.Plan, *variables: str) -> p.Project:
    return p.Project(plan, tuple((name, name) for name in variables))


def select_variable(plan: p.Plan, variable: str = ANSWER) -> p.Project:
    """The set plan of one variable of `plan`."""
    return p.Project(plan, ((ANSWER, variable),))


def rename_answer(set_plan: p.Plan, variable: str) -> p.Project:
    return p.Project(set_plan, ((variable, ANSWER),))


def join_all(plan: p.Plan, others: Iterable[p.Plan], *, optional: bool = False) -> p.Plan:
    for other in others:
        plan = p.LeftJoin(plan, other) if optional else p.Join(plan, other)
    return plan


def follow(source: p.Plan, predicates: tuple[str, ...], repeat: str = "", is_current: bool = False) -> p.Project:
    return p.Project(p.Join(source, p.Triple(ANSWER, predicates, TARGET, repeat, is_current)), _SELECT_TARGET)


def match_hop(plan: p.Query) -> Hop | None:
    """The inverse of `follow`, which also looks through `exclude_term`."""
    if isinstance(plan, p.Filter):
        plan = plan.source
    if isinstance(plan, p.Project) and plan.columns == _SELECT_TARGET and isinstance(join := plan.source, p.Join):
        triple = join.right
        if isinstance(triple, p.Triple) and (triple.subject, triple.object) == (ANSWER, TARGET):
            return Hop(join.left, triple)
    return None


def exclude_term(source: p.Plan, term: str) -> p.Filter:
    return p.Filter(source, call("not", call("same", ANSWER, Constant(term))))


def scan_subjects(predicate: str) -> p.Project:
    """Everything that has a fact of `predicate`."""
    return p.Project(p.Triple(ANSWER, (predicate,), TARGET), _SELECT_ANSWER)


def match_subject_scan(plan: p.Query) -> p.Triple | None:
    """The inverse of `scan_subjects`."""
    if isinstance(plan, p.Project) and plan.columns == _SELECT_ANSWER and isinstance(triple := plan.source, p.Triple):
        return triple if triple.subject == ANSWER and not triple.is_current else None
    return None


def make_amount(predicate: str, is_date: bool, unit: str = "", is_current: bool = False) -> p.Amount:
    """An `Amount` of `ANSWER`, for the builders below."""
    return p.Amount(ANSWER, predicate, LITERAL, VALUE, is_date, unit, is_current)


def rebind_amount(amount: p.Amount, subject: str, literal: str, value: str) -> p.Amount:
    return p.Amount(subject, amount.predicate, literal, value, amount.is_date, amount.unit, amount.is_current)


def filter_by_amount(source: p.Plan, amount: p.Amount, condition: Expression) -> p.Project:
    """The members with a `VALUE` that meets `condition`."""
    return select_variable(p.Filter(p.Join(source, amount), condition))


def join_other_amount(source: p.Plan, amount: p.Amount, other: p.Plan) -> p.Join:
    """Pair each `VALUE` of a member of `source` with each `OTHER_VALUE` of a member of `other`."""
    operand = p.Join(rename_answer(other, OTHER), rebind_amount(amount, OTHER, OTHER_LITERAL, OTHER_VALUE))
    return p.Join(p.Join(source, amount), operand)


def compare_amounts(source: p.Plan, amount: p.Amount, sign: str, other: p.Plan) -> p.Project:
    """The members whose amount stands in `sign` to that of `other`. Dates are equal if their years are."""
    values = (VALUE, OTHER_VALUE)
    operands = [call("year", name) for name in values] if amount.is_date and sign == "=" else values
    condition = call("and", call(sign, *operands), call("not", call("same", ANSWER, OTHER)))
    return select_variable(p.Filter(join_other_amount(source, amount, other), condition))


def group_members(rows: p.Plan, function: str, argument: str) -> p.Group:
    """Bind `KEY` to an aggregate for each `ANSWER`."""
    return p.Group(rows, (ANSWER,), (p.Aggregate(KEY, p.AggregateFunction(function), argument),))


def count_facts(source: p.Plan, predicate: str, counted: p.Plan | None = None, with_zero: bool = False) -> p.Group:
    """Bind `KEY` to each member's number of facts of `predicate`; with `counted`, of those that lead into that set."""
    facts: p.Plan = p.Triple(ANSWER, (predicate,), COUNTED)
    if counted:
        facts = p.Join(facts, rename_answer(counted, COUNTED))
    return group_members(p.LeftJoin(source, facts) if with_zero else p.Join(source, facts), "count", COUNTED)


def compare_counts(counts: p.Group, sign: str, operand: float | p.Group) -> p.Project:
    """The members of a `count_facts` whose count stands in `sign` to a number, or to the count of `operand`."""
    if isinstance(operand, p.Group):
        other = p.Project(operand, ((OTHER, ANSWER), (OTHER_VALUE, KEY)))
        return select_variable(p.Filter(p.Join(counts, other), call(sign, KEY, OTHER_VALUE)))
    return select_variable(p.Filter(counts, call(sign, KEY, operand)))


def select_top(keyed: p.Group, descending: bool, offset: int = 0, limit: int = 1) -> p.Project:
    """The members of a `group_members` at the given ranks by `KEY`."""
    return select_variable(p.Slice(p.OrderBy(keyed, (p.SortKey(KEY, descending),)), offset, limit))


def select_top_by_amount(
    source: p.Plan, amount: p.Amount, descending: bool, offset: int = 0, limit: int = 1
) -> p.Project:
    keyed = group_members(p.Join(source, amount), "max" if descending else "min", VALUE)
    return select_top(keyed, descending, offset, limit)


def is_top_k(plan: p.Query) -> bool:
    return isinstance(plan, p.Project) and isinstance(plan.source, p.Slice)


def aggregate_rows(rows: p.Plan, function: str, argument: str) -> p.Project:
    """A single value over all `rows`."""
    return select_variable(p.Group(rows, (), (p.Aggregate(KEY, p.AggregateFunction(function), argument),)), KEY)


def count_members(source: p.Plan) -> p.Project:
    return aggregate_rows(source, "count", ANSWER)

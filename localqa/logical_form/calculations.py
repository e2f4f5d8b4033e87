"""Plans that compute one value from the numbers or dates of a few operands."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from localqa.logical_form import plans as p
from localqa.logical_form.builders import KEY, rebind_amount, rename_answer, select_variable
from localqa.logical_form.expressions import Call, Expression, Function, Instant, Variable, call

RESULT = "result"
ELAPSED_UNITS = ("year", "month", "week", "day")
DAYS_PER_UNIT = {"year": 365.25, "month": 30.4375, "week": 7.0}

type OperandPlan = tuple[p.Plan, p.Amount | None]  # a set plan and its amount, or the plan of one number


class ElapsedTime(NamedTuple):
    unit: str
    start: Expression
    end: Expression


def get_value_name(index: int) -> str:
    """The variable that holds the value of the operand at `index`."""
    return f"value_{index + 1}"


def bind_operands(operands: Sequence[OperandPlan]) -> p.Plan:
    """One row for each combination of values. Operands with the same set plan read the same member."""
    groups: dict[p.Plan, tuple[str, p.Plan]] = {}
    for index, (plan, amount) in enumerate(operands):
        subject = f"subject_{index + 1}" if amount else get_value_name(index)
        subject, rows = groups.get(plan) or (subject, rename_answer(plan, subject))
        if amount:
            rows = p.Join(rows, rebind_amount(amount, subject, f"literal_{index + 1}", get_value_name(index)))
        groups[plan] = subject, rows
    return reduce(p.Join, (rows for _, rows in groups.values()))


def build_calculation(operands: Sequence[OperandPlan], expression: Expression) -> p.Project:
    return select_variable(p.Extend(bind_operands(operands), RESULT, expression), RESULT)


def build_elapsed_time(unit: str, start: Expression, end: Expression) -> Expression:
    """Years and months are completed ones. `unit` is one of `ELAPSED_UNITS`."""
    if unit == "month":
        years, months = (call("-", call(part, end), call(part, start)) for part in ("year", "month"))
        is_incomplete = call("if", call("<", call("day", end), call("day", start)), 1, 0)
        return call("-", call("+", call("*", years, 12), months), is_incomplete)
    return call("age", start, end) if unit == "year" else _convert_days(call("days", start, end), unit)


def _convert_days(days: Expression, unit: str) -> Expression:
    return days if unit == "day" else call("/", days, DAYS_PER_UNIT[unit])


def build_total_time(rows: p.Plan, unit: str) -> p.Project:
    """The sum over `rows` of the time from the first operand to the second."""
    days = p.Extend(rows, "days", call("days", get_value_name(0), get_value_name(1)))
    total = p.Group(days, (), (p.Aggregate(KEY, p.AggregateFunction.SUM, "days"),))
    return select_variable(p.Extend(total, RESULT, _convert_days(Variable(KEY), unit)), RESULT)


def match_elapsed_time(expression: Expression) -> ElapsedTime | None:
    """The inverse of `build_elapsed_time`, which also takes a difference of years."""
    match expression:
        case Call(Function.SUBTRACT, (end, start)) if Function.YEAR in (_get_function(end), _get_function(start)):
            bounds = [bound for side in (start, end) for bound in _list_bounds(side)]
            return ElapsedTime("year", *bounds) if len(bounds) == 2 else None
    if len(bounds := list(dict.fromkeys(_list_bounds(expression)))) != 2:
        return None
    options = (ElapsedTime(unit, *pair) for unit in ELAPSED_UNITS for pair in (bounds, bounds[::-1]))
    return next((option for option in options if build_elapsed_time(*option) == expression), None)


def _get_function(expression: Expression) -> Function | None:
    return expression.function if isinstance(expression, Call) else None


def _list_bounds(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Variable | Instant):
        yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from _list_bounds(argument)

"""What a computed variable measures, as far as its plan says."""

from functools import lru_cache
from typing import NamedTuple

from localqa.logical_form import plans as p
from localqa.logical_form.calculations import DAYS_PER_UNIT, match_elapsed_time
from localqa.logical_form.expressions import Call, Expression, Function, Number, Variable
from localqa.logical_form.traversal import find_computation

_RESULT_UNITS = {Function.AGE: "year", Function.DAYS: "day"}
_UNIT_PRESERVING = (Function.ADD, Function.SUBTRACT, Function.ABS, Function.FLOOR)


class ValueType(NamedTuple):
    is_date: bool = False
    unit: str = ""
    function: str = ""  # the outermost function or aggregate


@lru_cache(1024)
def find_value_type(plan: p.Plan, variable: str) -> ValueType:
    if not (computation := find_computation(plan, variable)):
        return ValueType()
    source, operation = computation
    if isinstance(operation, p.Amount):
        return ValueType(operation.is_date, operation.unit)
    if isinstance(operation, p.Aggregate):
        is_count = operation.function == p.AggregateFunction.COUNT
        return ValueType(function=operation.function) if is_count else find_value_type(source, operation.argument)
    return _find_expression_type(source, operation)


def _find_expression_type(plan: p.Plan, expression: Expression) -> ValueType:
    if isinstance(expression, Variable):
        return find_value_type(plan, expression.name)
    if not isinstance(expression, Call):
        return ValueType()
    function, operand = expression.function, _find_expression_type(plan, expression.arguments[0])
    if elapsed := match_elapsed_time(expression):
        return ValueType(False, elapsed.unit, function)
    if operand.function == Function.YEAR and function != Function.SUBTRACT:
        return operand  # such as a decade
    if operand.function == Function.YEAR:
        return ValueType(unit="year")
    if function == Function.MULTIPLY and expression.arguments[1] == Number(100):
        return ValueType(unit="percent")
    if function == Function.DIVIDE:
        return ValueType(False, _find_quotient_unit(plan, operand.unit, expression.arguments[1]), function)
    return ValueType(False, operand.unit if function in _UNIT_PRESERVING else _RESULT_UNITS.get(function, ""), function)


def _find_quotient_unit(plan: p.Plan, dividend_unit: str, divisor: Expression) -> str:
    if dividend_unit == "day" and isinstance(divisor, Number):
        return next((unit for unit, day_count in DAYS_PER_UNIT.items() if day_count == divisor.value), "day")
    if not (divisor_unit := _find_expression_type(plan, divisor).unit):
        return dividend_unit
    return "" if dividend_unit else f"per {divisor_unit}"

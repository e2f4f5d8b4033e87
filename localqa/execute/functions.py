"""Expressions evaluated on columns. A condition is 1, 0, or NaN where it has no value."""

from collections.abc import Callable
from typing import Any, assert_never

import numpy as np

from localqa.execute.rows import UNBOUND, Rows
from localqa.logical_form import expressions as e
from localqa.logical_form.expressions import Function
from localqa.store.arrays import Array
from localqa.store.graph import Graph
from localqa.store.instants import LocalDays, split_fractional_years, to_fractional_year
from localqa.store.schema import Kind
from localqa.store.statements import mask_during

_ABSENT = -2  # a constant that the graph lacks equals no node
_COMPARISONS: dict[Function, np.ufunc] = {
    Function.LESS: np.less,
    Function.AT_MOST: np.less_equal,
    Function.GREATER: np.greater,
    Function.AT_LEAST: np.greater_equal,
    Function.EQUAL: np.equal,
    Function.NOT_EQUAL: np.not_equal,
}
_OPERATIONS: dict[Function, Callable[..., Any]] = {
    Function.AND: lambda left, right: np.where((left == 0) | (right == 0), 0, left * right),
    Function.OR: lambda left, right: np.where((left == 1) | (right == 1), 1, left + right),
    Function.NOT: lambda operand: 1 - operand,
    Function.IF: lambda test, left, right: np.where(test == 1, left, np.where(test == 0, right, np.nan)),
    Function.ADD: np.add,
    Function.SUBTRACT: np.subtract,
    Function.MULTIPLY: np.multiply,
    Function.DIVIDE: lambda left, right: left / np.where(right == 0, np.nan, right),
    Function.ABS: np.abs,
    Function.FLOOR: np.floor,
    Function.SAME: lambda left, right: np.where((left == UNBOUND) | (right == UNBOUND), np.nan, left == right),
}
_DATE_PARTS = (Function.YEAR, Function.MONTH, Function.DAY)
_TEXT_TESTS: dict[Function, Callable[[str, str], bool]] = {
    Function.STARTS_WITH: str.startswith,
    Function.ENDS_WITH: str.endswith,
    Function.CONTAINS: str.__contains__,
}


def evaluate_expression(graph: Graph, expression: e.Expression, rows: Rows, local_days: LocalDays) -> Array:
    match expression:
        case e.Variable():
            return rows.columns[expression.name]
        case e.Number():
            return np.full(len(rows), expression.value, float)
        case e.Instant():
            return np.full(len(rows), to_fractional_year(expression.year, expression.month, expression.day))
        case e.Constant():
            node = graph.find_term(expression.term)
            return np.full(len(rows), _ABSENT if node is None else node, np.int32)
        case e.String():
            raise ValueError("A string can only be the second argument of a text test.")
        case e.Call():
            return _evaluate_call(graph, expression, rows, local_days)
        case _:
            assert_never(expression)


def _evaluate_call(graph: Graph, call: e.Call, rows: Rows, local_days: LocalDays) -> Array:
    function = call.function
    if function in (Function.AGE, Function.DAYS):
        return _evaluate_call(graph, e.expand_date_function(call), rows, local_days)
    if function in _TEXT_TESTS and isinstance(pattern := call.arguments[1], e.String):
        nodes = evaluate_expression(graph, call.arguments[0], rows, local_days)
        test, text = _TEXT_TESTS[function], pattern.value.lower()
        results = [np.nan if node == UNBOUND else test(get_name(graph, node), text) for node in nodes.tolist()]
        return np.array(results, float)
    arguments = [evaluate_expression(graph, argument, rows, local_days) for argument in call.arguments]
    if function == Function.DURING:
        return np.where(arguments[0] == UNBOUND, np.nan, mask_during(graph, *arguments))
    if function in _DATE_PARTS:
        return split_fractional_years(_to_local_days(arguments[0], local_days))[_DATE_PARTS.index(function)]
    if function in _COMPARISONS:
        result = np.where(np.isnan(arguments[0] + arguments[1]), np.nan, _COMPARISONS[function](*arguments))
    else:
        result = _OPERATIONS[function](*arguments)
    return np.asarray(result)


def _to_local_days(instants: Array, local_days: LocalDays) -> Array:
    """As in SPARQL, the year, month and day of a time are those of its own time zone."""
    return np.array([local_days.get(value, value) for value in instants.tolist()]) if local_days else instants


def get_name(graph: Graph, node: int) -> str:
    """What text tests read: the label or lexical form in lower case. It is empty for an entity without a label."""
    return (graph.get_value(node) if graph.get_kind(node) >= Kind.TEXT else graph.labels[node]).lower()


def get_sort_text(graph: Graph, node: int) -> str:
    return get_name(graph, node) or graph.get_value(node).lower()

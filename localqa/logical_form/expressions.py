"""Scalar expressions over the variables of a plan's row. As in SPARQL, an unbound argument gives no value."""

from enum import StrEnum
from functools import reduce

import msgspec


class Node(msgspec.Struct, frozen=True, cache_hash=True, tag=True, omit_defaults=True, gc=False):
    """The base of every plan and expression. Equal nodes hash alike, so a node can key a memo."""


class Function(StrEnum):
    # Numbers with numbers, and dates with dates.
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    EQUAL = "="
    NOT_EQUAL = "!="
    # Conditions.
    AND = "and"
    OR = "or"
    NOT = "not"
    IF = "if"
    # Numbers.
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    ABS = "abs"
    FLOOR = "floor"
    # Dates. AGE (in completed years) and DAYS take a start and an end.
    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    AGE = "age"
    DAYS = "days"
    # Nodes. The text tests ignore case, and read an entity's label or a literal's lexical form.
    SAME = "same"
    STARTS_WITH = "starts with"
    ENDS_WITH = "ends with"
    CONTAINS = "contains"
    # (statement, start, end): the statement held at some time from start until before end.
    DURING = "during"


COMPARISONS = frozenset(map(Function, ("<", "<=", ">", ">=", "=", "!=")))
TEXT_TESTS = frozenset({Function.STARTS_WITH, Function.ENDS_WITH, Function.CONTAINS})


class Variable(Node, frozen=True):
    name: str


class Number(Node, frozen=True):
    value: float


class Instant(Node, frozen=True):
    """Midnight UTC at the start of a day. Year 0 is 1 BCE."""

    year: int
    month: int = 1
    day: int = 1


class String(Node, frozen=True):
    value: str


class Constant(Node, frozen=True):
    """An IRI or a literal, in N-Triples syntax."""

    term: str


class Call(Node, frozen=True):
    function: Function
    arguments: tuple[Expression, ...]


type Expression = Variable | Number | Instant | String | Constant | Call

MIN_INSTANT, MAX_INSTANT = Instant(-(10**11)), Instant(10**11)


def call(function: str, *arguments: Expression | str | float) -> Call:
    """Build a call. A `str` argument names a variable, and a `float` is a number."""
    return Call(Function(function), tuple(map(_to_expression, arguments)))


def _to_expression(argument: Expression | str | float) -> Expression:
    if isinstance(argument, str):
        return Variable(argument)
    return Number(float(argument)) if isinstance(argument, float | int) else argument


def combine(function: str, operands: list[Expression]) -> Expression:
    """Fold one or more `operands` with a binary function."""
    return reduce(lambda left, right: call(function, left, right), operands)


def list_variables(expression: Expression) -> list[str]:
    if isinstance(expression, Call):
        return [name for argument in expression.arguments for name in list_variables(argument)]
    return [expression.name] if isinstance(expression, Variable) else []


def expand_date_function(expression: Call) -> Call:
    """Define AGE and DAYS by arithmetic on years, months and days, since SPARQL 1.1 cannot subtract dates."""
    start, end = expression.arguments
    if expression.function == Function.DAYS:
        return call("-", _build_day_number(end), _build_day_number(start))
    start_day, end_day = (call("+", call("*", call("month", date), 32), call("day", date)) for date in (start, end))
    return call("-", call("-", call("year", end), call("year", start)), call("if", call("<", end_day, start_day), 1, 0))


def _build_day_number(date: Expression) -> Expression:
    # Years start in March here, so that the leap day is the last day of a year.
    is_early = call("if", call("<", call("month", date), 3), 1, 0)
    year, month = call("-", call("year", date), is_early), call("+", call("month", date), call("*", is_early, 12))
    terms: list[Expression] = [call("*", year, 365), call("day", date)]
    terms.append(call("floor", call("/", call("-", call("*", month, 153), 457), 5)))
    terms += [call("floor", call("/", year, period)) for period in (4, 400)]
    return call("-", combine("+", terms), call("floor", call("/", year, 100)))

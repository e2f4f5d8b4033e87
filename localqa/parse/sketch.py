"""Sketches: queries without joins, and their form as a sequence of keywords and pointers.

sketch    = column+ (connector condition)* (GROUP reference+)? ((ASC | DESC) column)* (LIMIT | NTH) operand? END
column    = aggregate? reference
reference = (INVERSE? link)* (class | attribute)
condition = column operator operand*
operand   = token index | attribute of the same class | ONE | ZERO | TRUE | FALSE | SUBQUERY sketch
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from localqa.parse.schema import Item, ItemKind


class Keyword(StrEnum):
    """The order fixes the network's output columns. UNKNOWN stands for an item or value that the graph lacks."""

    END = auto()
    UNKNOWN = auto()
    INVERSE = auto()
    COUNT = auto()
    SUM = auto()
    AVERAGE = auto()
    MIN = auto()
    MAX = auto()
    WHERE = auto()
    AND = auto()
    OR = auto()
    INTERSECT = auto()
    EXCEPT = auto()
    EQUAL = "="
    NOT_EQUAL = "!="
    LESS = "<"
    LESS_OR_EQUAL = "<="
    GREATER = ">"
    GREATER_OR_EQUAL = ">="
    BETWEEN = auto()
    CONTAINS = auto()
    LACKS = auto()
    STARTS = auto()
    ENDS = auto()
    EXISTS = auto()
    ONE = auto()
    ZERO = auto()
    TRUE = auto()
    FALSE = auto()
    SUBQUERY = auto()
    GROUP = auto()
    ASC = auto()
    DESC = auto()
    LIMIT = auto()
    NTH = auto()


KEYWORDS = list(Keyword)


def _list_keywords(first: Keyword, last: Keyword) -> list[Keyword]:
    return KEYWORDS[KEYWORDS.index(first) : KEYWORDS.index(last) + 1]


AGGREGATES = _list_keywords(Keyword.COUNT, Keyword.MAX)
CONNECTORS = _list_keywords(Keyword.WHERE, Keyword.EXCEPT)
OPERATORS = _list_keywords(Keyword.EQUAL, Keyword.EXISTS)
CONSTANTS = _list_keywords(Keyword.ONE, Keyword.FALSE)

type Symbol = Keyword | Item | int
type Operand = Symbol | Sketch


class SketchError(ValueError):
    """The symbols are not a sketch, or the sketch has no plan on this graph."""


class Step(NamedTuple):
    link: Item
    is_inverse: bool = False

    @property
    def source(self) -> Item:
        return (self.link.range if self.is_inverse else None) or self.link.owner

    @property
    def target(self) -> Item:
        return (None if self.is_inverse else self.link.range) or self.link.owner


type Path = tuple[Step, ...]


class Column(NamedTuple):
    """`path` holds the steps that the network chose or, once joins are resolved, all steps from the root class."""

    item: Item
    path: Path = ()
    aggregate: Keyword | None = None


class Condition(NamedTuple):
    connector: Keyword
    column: Column
    operator: Keyword
    operands: tuple[Operand, ...] = ()


class Order(NamedTuple):
    column: Column
    descending: bool


@dataclass(frozen=True)
class Sketch:
    """With `is_nth`, `limit` is the rank of the one row to keep."""

    columns: tuple[Column, ...]
    conditions: tuple[Condition, ...] = ()
    groups: tuple[Column, ...] = ()
    orders: tuple[Order, ...] = ()
    limit: Operand | None = None
    is_nth: bool = False

    def list_columns(self) -> list[Column]:
        """Every column outside subqueries, in the order of the symbols."""
        conditions, orders = (entry.column for entry in self.conditions), (entry.column for entry in self.orders)
        return [*self.columns, *conditions, *self.groups, *orders]

    def replace_columns(self, columns: Sequence[Column]) -> Sketch:
        """The same sketch with `columns` in place of `list_columns()`."""
        remaining = iter(columns)
        return Sketch(
            tuple(next(remaining) for _ in self.columns),
            tuple(entry._replace(column=next(remaining)) for entry in self.conditions),
            tuple(next(remaining) for _ in self.groups),
            tuple(entry._replace(column=next(remaining)) for entry in self.orders),
            self.limit,
            self.is_nth,
        )


def write_symbols(sketch: Sketch) -> Iterator[Symbol]:
    for column in sketch.columns:
        yield from _write_column(column)
    for condition in sketch.conditions:
        yield from (condition.connector, *_write_column(condition.column), condition.operator)
        for operand in condition.operands:
            yield from _write_operand(operand)
    if sketch.groups:
        yield from (Keyword.GROUP, *(symbol for column in sketch.groups for symbol in _write_column(column)))
    for order in sketch.orders:
        yield from (Keyword.DESC if order.descending else Keyword.ASC, *_write_column(order.column))
    if sketch.limit is not None:
        yield from (Keyword.NTH if sketch.is_nth else Keyword.LIMIT, *_write_operand(sketch.limit))
    yield Keyword.END


def _write_column(column: Column) -> Iterator[Symbol]:
    if column.aggregate:
        yield column.aggregate
    for step in column.path:
        yield from (Keyword.INVERSE, step.link) if step.is_inverse else (step.link,)
    yield column.item


def _write_operand(operand: Operand) -> list[Symbol]:
    return [Keyword.SUBQUERY, *write_symbols(operand)] if isinstance(operand, Sketch) else [operand]


def read_sketch(symbols: Sequence[Symbol]) -> Sketch:
    """The inverse of `write_symbols`. Raises SketchError if `symbols` do not follow the grammar."""
    stack = list(reversed(symbols))
    sketch = _read_sketch(stack)
    if stack:
        raise SketchError(f"{len(stack)} symbols follow the end of the sketch")
    return sketch


def _pop_keyword(stack: list[Symbol], *keywords: Keyword) -> Keyword | None:
    if stack and isinstance(symbol := stack[-1], Keyword) and symbol in keywords:
        stack.pop()
        return symbol
    return None


def _read_sketch(stack: list[Symbol]) -> Sketch:
    columns, conditions, orders = _read_columns(stack), [], []
    while connector := _pop_keyword(stack, *CONNECTORS):
        conditions.append(_read_condition(stack, connector))
    groups = _read_columns(stack) if _pop_keyword(stack, Keyword.GROUP) else ()
    while direction := _pop_keyword(stack, Keyword.ASC, Keyword.DESC):
        orders.append(Order(_read_column(stack), direction == Keyword.DESC))
    limit_keyword = _pop_keyword(stack, Keyword.LIMIT, Keyword.NTH)
    limit = _read_operand(stack) if limit_keyword else None
    if not _pop_keyword(stack, Keyword.END):
        raise SketchError("expected END")
    return Sketch(columns, tuple(conditions), groups, tuple(orders), limit, limit_keyword == Keyword.NTH)


def _read_columns(stack: list[Symbol]) -> tuple[Column, ...]:
    columns = [_read_column(stack)]
    while stack and (isinstance(stack[-1], Item) or stack[-1] in (*AGGREGATES, Keyword.INVERSE)):
        columns.append(_read_column(stack))
    return tuple(columns)


def _read_column(stack: list[Symbol]) -> Column:
    aggregate, steps = _pop_keyword(stack, *AGGREGATES), list[Step]()
    while True:
        is_inverse = bool(_pop_keyword(stack, Keyword.INVERSE))
        if not stack or not isinstance(item := stack.pop(), Item) or (is_inverse and item.kind != ItemKind.LINK):
            raise SketchError("expected a schema item")
        if item.kind != ItemKind.LINK:
            return Column(item, tuple(steps), aggregate)
        steps.append(Step(item, is_inverse))


def _read_condition(stack: list[Symbol], connector: Keyword) -> Condition:
    column = _read_column(stack)
    if not (operator := _pop_keyword(stack, *OPERATORS)):
        raise SketchError("expected an operator")
    operand_count = {Keyword.EXISTS: 0, Keyword.BETWEEN: 2}.get(operator, 1)
    return Condition(connector, column, operator, tuple(_read_operand(stack) for _ in range(operand_count)))


def _read_operand(stack: list[Symbol]) -> Operand:
    if _pop_keyword(stack, Keyword.SUBQUERY):
        return _read_sketch(stack)
    if constant := _pop_keyword(stack, *CONSTANTS):
        return constant
    if stack and not isinstance(pointer := stack.pop(), Keyword):
        return pointer
    raise SketchError("expected an operand")

"""Convert an SQL query into the sketch that asks the same of the graph made from its database."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from localqa.parse.joins import JoinResolver
from localqa.parse.schema import Item, ItemKind
from localqa.parse.sketch import Column, Condition, Keyword, Operand, Order, Sketch, SketchError
from localqa.training.parser.rooting import simplify_sketch
from localqa.training.parser.sql_joins import Cell, JoinGraph, Mapping, RowVariable
from localqa.training.parser.sql_operands import OperandAligner

_AGGREGATES: dict[type, str] = {exp.Count: "count", exp.Sum: "sum", exp.Avg: "average", exp.Min: "min", exp.Max: "max"}
_OPERATORS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.In: "=",
}
_SET_CONNECTORS = {exp.Union: Keyword.OR, exp.Intersect: Keyword.INTERSECT, exp.Except: Keyword.EXCEPT}
# The operator, and the change to an integer operand, that give the same condition on a count.
_EQUIVALENT_BOUNDS = {">": (">=", 1), ">=": (">", -1), "<": ("<=", -1), "<=": ("<", 1)}

type _Scope = dict[str, RowVariable]


class _Reference(NamedTuple):
    row: RowVariable
    item: Item
    aggregate: Keyword | None = None


@dataclass
class _Clauses:
    """A sketch whose columns are still references to rows."""

    columns: list[_Reference] = field(default_factory=list)
    conditions: list[tuple[Keyword, _Reference, Keyword, tuple[Operand, ...]]] = field(default_factory=list)
    groups: list[_Reference] = field(default_factory=list)
    orders: list[tuple[_Reference, bool]] = field(default_factory=list)
    limit: Operand | None = None

    def list_references(self) -> list[_Reference]:
        conditions, orders = (entry[1] for entry in self.conditions), (entry[0] for entry in self.orders)
        return [*self.columns, *conditions, *self.groups, *orders]


@lru_cache(16)
def parse_sql(sql: str) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql.replace('"', "'"), read="sqlite")
    except sqlglot.errors.SqlglotError as error:
        raise SketchError("invalid SQL") from error


class SqlConverter:
    """Converts one query. With `prefers_entities`, a foreign key to an id column selects the row that it refers to."""

    def __init__(self, mapping: Mapping, resolver: JoinResolver, aligner: OperandAligner, prefers_entities: bool):
        self._mapping, self._resolver, self._aligner = mapping, resolver, aligner
        self._prefers_entities = prefers_entities
        self._joins, self._clauses = JoinGraph(mapping), _Clauses()

    def convert_query(self, query: exp.Expr, is_key_set: bool = False) -> Sketch:
        """Raises SketchError if no sketch says the same. With `is_key_set`, a selected key stands for its row."""
        self._add_query(query.unnest())
        if is_key_set:
            self._clauses.columns = [_to_entity(reference) for reference in self._clauses.columns]
        return simplify_sketch(self._resolver, self._build_sketch(self._clauses.columns[0].row))

    def _build_sketch(self, root: RowVariable) -> Sketch:
        clauses, paths = self._clauses, self._joins.find_paths(root)
        references = clauses.list_references()
        if any(entry.row.get_representative() not in paths for entry in references):
            raise SketchError("the columns are not connected")
        columns = [Column(entry.item, paths[entry.row.get_representative()], entry.aggregate) for entry in references]
        sketch = Sketch(
            (columns[0],) * len(clauses.columns),
            tuple(Condition(connector, columns[0], *rest) for connector, _, *rest in clauses.conditions),  # type: ignore[arg-type]
            (columns[0],) * len(clauses.groups),
            tuple(Order(columns[0], descending) for _, descending in clauses.orders),
            clauses.limit,
        )
        return sketch.replace_columns(columns)

    def _add_query(self, query: exp.Expr) -> None:
        if isinstance(query, exp.SetOperation):
            self._add_query(query.left)
            self._add_block(query.right, self._clauses.columns[0], _SET_CONNECTORS[type(query)])
        elif not isinstance(query, exp.Select):
            raise SketchError("not a SELECT")
        elif isinstance(source := query.args["from_"].this, exp.Subquery):
            if not isinstance(query.selects[0], exp.Count) or len(query.selects) > 1 or query.args.get("where"):
                raise SketchError("FROM holds a subquery")
            self._add_query(source.unnest())
            self._clauses.columns = [_to_entity(self._clauses.columns[0])._replace(aggregate=Keyword.COUNT)]
        else:
            self._add_select(query)

    def _add_select(self, select: exp.Select) -> None:
        clauses, scope = self._clauses, self._joins.add_tables(select)
        clauses.columns = [self._convert_column(select, scope, column, True) for column in select.selects]
        self._add_ordering(select, scope)
        self._add_conditions(select, scope, Keyword.WHERE, clauses.columns)
        # SQLite returns the other columns of the row that holds a lone MIN or MAX.
        aggregated = [entry for entry in clauses.columns if entry.aggregate]
        is_lone = len(aggregated) == 1 < len(clauses.columns) and not clauses.groups and not clauses.orders
        if is_lone and aggregated[0].aggregate in (Keyword.MIN, Keyword.MAX):
            clauses.columns = [entry._replace(aggregate=None) for entry in clauses.columns]
            self._add_superlative(aggregated[0])

    def _add_superlative(self, extreme: _Reference) -> None:
        self._clauses.orders = [(extreme._replace(aggregate=None), extreme.aggregate == Keyword.MAX)]
        self._clauses.limit = Keyword.ONE

    def _add_ordering(self, select: exp.Select, scope: _Scope) -> None:
        for key in select.args["order"].expressions if select.args.get("order") else ():
            self._clauses.orders.append((self._convert_column(select, scope, key.this), bool(key.args.get("desc"))))
        if limit := select.args.get("limit"):
            row_count = float(limit.expression.name)
            self._clauses.limit = Keyword.ONE if row_count == 1 else self._aligner.align_number(row_count)

    def _add_block(self, select: exp.Expr, anchor: _Reference, connector: Keyword) -> None:
        """Add the conditions of `select`, whose first column is compared with `anchor`."""
        if not isinstance(select, exp.Select) or select.args.get("limit"):
            raise SketchError("a set operand has a LIMIT or is a set operation")
        scope = self._joins.add_tables(select)
        column = self._convert_column(select, scope, select.selects[0], True)
        if column.row.table != anchor.row.table or _to_entity(column).item is not _to_entity(anchor).item:
            raise SketchError("set operands have different columns")
        self._joins.merge_rows(anchor.row, column.row)
        start = len(self._clauses.conditions)
        self._add_conditions(select, scope, connector, [column])
        conditions = self._clauses.conditions
        if start == len(conditions):
            raise SketchError("a set operand has no condition")
        items = [{entry[1].item for entry in part} for part in (conditions[:start], conditions[start:])]
        if connector == Keyword.INTERSECT and items[0].isdisjoint(items[1]) and anchor.item.is_unique:
            conditions[start] = (Keyword.AND, *conditions[start][1:])
        if not start and connector != Keyword.EXCEPT:
            conditions[start] = (Keyword.WHERE, *conditions[start][1:])

    def _add_conditions(self, select: exp.Select, scope: _Scope, connector: Keyword, columns: list[_Reference]) -> None:
        """Add the WHERE, GROUP BY and HAVING clauses, and an EXISTS for each table that only restricts the rows."""
        clauses, start = self._clauses, len(self._clauses.conditions)
        if group := select.args.get("group"):
            keys = (_to_entity(self._convert_column(select, scope, key)) for key in group.expressions)
            clauses.groups = clauses.groups or list(dict.fromkeys(keys))
        predicates = [
            entry
            for name in ("where", "having")
            if select.args.get(name)
            for entry in _flatten_predicate(select.args[name].this, Keyword.AND)
        ]
        exclusions = [entry for entry in predicates if self._is_exclusion(scope, entry[1])]
        for own_connector, predicate in predicates:
            if (own_connector, predicate) not in exclusions:
                self._add_predicate(select, scope, own_connector, predicate, len(predicates) == 1)
        references = [
            *columns,
            *(entry[1] for entry in clauses.conditions[start:]),
            *(entry[0] for entry in clauses.orders),
        ]
        for row in self._list_unreferenced_rows(scope, references):
            clauses.conditions.append(
                (Keyword.AND, _Reference(row, self._mapping.get_class(row.table)), Keyword.EXISTS, ())
            )
        if len(clauses.conditions) > start:
            clauses.conditions[start] = (connector, *clauses.conditions[start][1:])
        for _, predicate in exclusions:
            anchor = self._convert_column(select, scope, predicate.this.this, True)
            if (
                connector == Keyword.EXCEPT
                or anchor.row.get_representative() is not columns[0].row.get_representative()
            ):
                raise SketchError("NOT IN applies to another row than the first column")
            self._add_block(predicate.this.args["query"].unnest(), anchor, Keyword.EXCEPT)

    def _is_exclusion(self, scope: _Scope, predicate: exp.Expr) -> bool:
        """Whether `predicate` is `key NOT IN (subquery)`."""
        if not (isinstance(predicate, exp.Not) and predicate.this.args.get("query")):
            return False
        item = self._get_attribute(self._joins.find_cell(scope, predicate.this.this))
        return item.is_unique or item.is_name

    def _list_unreferenced_rows(self, scope: _Scope, references: list[_Reference]) -> list[RowVariable]:
        joins, first_row = self._joins, references[0].row
        rows = [end for row in scope.values() for end in (joins.get_edge_ends(row) if joins.is_edge(row) else [row])]
        paths = joins.find_paths(first_row)
        row_paths = {row.get_representative(): paths.get(row.get_representative()) for row in rows}
        used_paths = [paths.get(entry.row.get_representative(), ()) for entry in references]
        unreferenced_rows = []
        for row, path in sorted(row_paths.items(), key=lambda entry: -len(entry[1] or ())):
            if path is None:
                raise SketchError("a table is not joined")
            is_restrictive = bool(path) and (
                path[-1].is_inverse or path[-1].link.is_optional or path[-1].link.is_multivalued
            )
            if is_restrictive and not any(other[: len(path)] == path for other in used_paths):
                unreferenced_rows.append(row)
                used_paths.append(path)
        return unreferenced_rows

    def _add_predicate(
        self, select: exp.Select, scope: _Scope, connector: Keyword, predicate: exp.Expr, is_only: bool
    ) -> None:
        is_negated = isinstance(predicate, exp.Not) or bool(predicate.args.get("negate"))
        predicate = predicate.this if isinstance(predicate, exp.Not) else predicate
        reference = self._convert_column(select, scope, predicate.this)
        value = predicate.args.get("query") or predicate.args.get("expression")
        operands: tuple[Operand, ...]
        if isinstance(predicate, exp.Between):
            operator = Keyword.BETWEEN
            operands = tuple(self._convert_operand(reference, predicate.args[end]) for end in ("low", "high"))
        elif isinstance(predicate, exp.Like) and value:
            operator = Keyword.LACKS if is_negated else _get_text_operator(value.name)
            operands = (self._aligner.align_text(value.name.strip("%")),)
        elif type(predicate) in _OPERATORS and value:
            operator = Keyword.NOT_EQUAL if is_negated else Keyword(_OPERATORS[type(predicate)])
            if isinstance(value, exp.Subquery):
                if operator == Keyword.EQUAL and self._flatten_subquery(
                    select, reference, value.unnest(), connector, is_only
                ):
                    return
                reference = _to_entity(reference) if operator in (Keyword.EQUAL, Keyword.NOT_EQUAL) else reference
            other = self._convert_column(select, scope, value) if isinstance(value, exp.Column) else None
            if other and other.row is not reference.row:
                raise SketchError("a condition compares columns of two rows")
            operands = (other.item if other else self._convert_operand(reference, value),)
            if (
                reference.aggregate == Keyword.COUNT
                and isinstance(value, exp.Literal)
                and operator in _EQUIVALENT_BOUNDS
            ):
                other_operator, change = _EQUIVALENT_BOUNDS[operator]
                other_operand = self._aligner.align_number(float(value.name) + change)
                if isinstance(operands[0], Keyword) and (
                    isinstance(other_operand, int) or operands[0] == Keyword.UNKNOWN
                ):
                    operator, operands = Keyword(other_operator), (other_operand,)
        else:
            raise SketchError(f"unsupported predicate: {type(predicate).__name__}")
        self._clauses.conditions.append((connector, reference, operator, operands))

    def _flatten_subquery(
        self, outer: exp.Select, reference: _Reference, inner: exp.Expr, connector: Keyword, is_only: bool
    ) -> bool:
        """Add `reference = (inner)` as a join or a superlative, if that says the same."""
        if not isinstance(inner, exp.Select) or not isinstance(inner.args["from_"].this, exp.Table):
            return False
        is_simple_outer = is_only and not any(outer.args.get(name) for name in ("group", "order"))
        column = inner.selects[0]
        if isinstance(column, exp.Min | exp.Max):
            is_same_column = (
                column.this.name.lower() == outer.args["where"].this.this.name.lower()
                if is_simple_outer and outer.args.get("where")
                else False
            )
            if not is_same_column or any(inner.args.get(name) for name in ("where", "joins", "group")):
                return False
            self._add_superlative(reference._replace(aggregate=Keyword(_AGGREGATES[type(column)])))
            return True
        is_ranked = bool(inner.args.get("limit") or inner.args.get("group"))
        has_aggregates = any(entry.aggregate for entry in self._clauses.columns)
        if not reference.item.is_unique or reference.aggregate or column.find(exp.AggFunc):
            return False
        if is_ranked and (
            not is_simple_outer or (has_aggregates and inner.args.get("group") and inner.args.get("limit"))
        ):
            return False
        scope = self._joins.add_tables(inner)
        inner_reference = self._convert_column(inner, scope, column)
        if inner_reference.item is not reference.item:
            raise SketchError("a join follows no foreign key")
        self._joins.merge_rows(reference.row, inner_reference.row)
        self._add_ordering(inner, scope)
        self._add_conditions(inner, scope, connector, [inner_reference])
        return True

    def _convert_operand(self, reference: _Reference, value: exp.Expr) -> Operand:
        if isinstance(value, exp.Subquery):
            converter = SqlConverter(self._mapping, self._resolver, self._aligner, False)
            return converter.convert_query(value, reference.item.kind == ItemKind.CLASS)
        if not isinstance(value, exp.Literal | exp.Neg):
            raise SketchError(f"unsupported operand: {type(value).__name__}")
        text = value.sql() if isinstance(value, exp.Neg) else value.name.strip()
        if reference.aggregate and value.is_number:
            return self._aligner.align_number(float(text))
        return self._aligner.align_value(reference.item, text)

    def _get_attribute(self, cell: Cell) -> Item:
        return self._mapping.get_item(self._mapping.get_attribute_iris(cell.row.table).get(cell.column))

    def _convert_column(
        self, select: exp.Select, scope: _Scope, column: exp.Expr, is_shown: bool = False
    ) -> _Reference:
        column = column.unalias().unnest()
        if type(column) not in _AGGREGATES:
            cell = self._joins.find_cell(scope, column)
            reference = _Reference(cell.row, self._get_attribute(cell))
            if is_shown and self._prefers_entities and cell.child and reference.item.kind == ItemKind.NUMBER:
                names = (item for item in self._mapping.list_items(reference.item.owner) if item.is_name)
                return reference._replace(item=next(names, reference.item))
            return reference
        aggregate, argument = Keyword(_AGGREGATES[type(column)]), column.this
        if aggregate == Keyword.COUNT and not isinstance(argument, exp.Distinct):
            row = self._find_counted_row(select, scope)
            return _Reference(row, self._mapping.get_class(row.table), aggregate)
        argument = argument.expressions[0] if isinstance(argument, exp.Distinct) else argument
        reference = self._convert_column(select, scope, argument)
        is_row_count = aggregate == Keyword.COUNT and reference.item.is_key
        return (_to_entity(reference) if is_row_count else reference)._replace(aggregate=aggregate)

    def _find_counted_row(self, select: exp.Select, scope: _Scope) -> RowVariable:
        """The row that COUNT(*) counts: one that no other refers to. For an edge, the end that is not fixed."""
        joins = self._joins
        rows = list(dict.fromkeys(row.get_representative() for row in scope.values()))
        parents = {parent.get_representative() for row in rows for parent in row.parents.values()}
        clauses = [select.args[name] for name in ("group", "where") if select.args.get(name)]
        columns = [
            column for clause in clauses for column in clause.find_all(exp.Column) if column.parent_select is select
        ]
        fixed_rows = [joins.find_cell(scope, column).row.get_representative() for column in columns]
        options = [row for row in rows if row not in parents] or rows
        row = min(options, key=lambda row: bool(select.args.get("group")) and row is fixed_rows[0])
        if not joins.is_edge(row):
            return row
        if not fixed_rows:
            raise SketchError("COUNT(*) counts edges")
        paths = joins.find_paths(fixed_rows[0])
        return max(joins.get_edge_ends(row), key=lambda end: len(paths.get(end, ())))


def _to_entity(reference: _Reference) -> _Reference:
    item = reference.item
    is_identifying = (item.is_key or item.is_name) and not reference.aggregate
    return reference._replace(item=item.owner) if is_identifying else reference


def _get_text_operator(pattern: str) -> Keyword:
    if pattern.startswith("%") == pattern.endswith("%"):
        return Keyword.CONTAINS
    return Keyword.ENDS if pattern.startswith("%") else Keyword.STARTS


def _flatten_predicate(predicate: exp.Expr, connector: Keyword) -> list[tuple[Keyword, exp.Expr]]:
    predicate = predicate.unnest()
    if isinstance(predicate, exp.And | exp.Or):
        right_connector = Keyword.AND if isinstance(predicate, exp.And) else Keyword.OR
        return _flatten_predicate(predicate.left, connector) + _flatten_predicate(predicate.right, right_connector)
    return [(connector, predicate)]

"""The join tree of an SQL query, as paths of links in the graph that was made from its database."""

from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from localqa.parse.schema import Item, ItemKind, Schema
from localqa.parse.sketch import Path, SketchError, Step


@dataclass(eq=False)
class RowVariable:
    """A row of `table`. `parents` holds the row that each foreign key refers to, by the key's columns."""

    table: str
    parents: dict[tuple[str, ...], RowVariable] = field(default_factory=dict)
    merged_into: RowVariable | None = None

    def get_representative(self) -> RowVariable:
        return self.merged_into.get_representative() if self.merged_into else self


@dataclass(frozen=True)
class Cell:
    """An SQL column. `child` is the row whose foreign key was followed to reach `row`, if any."""

    row: RowVariable
    column: str
    child: RowVariable | None = None


class Mapping:
    """The content of a `mapping.json`, with lower-case SQL names."""

    def __init__(self, tables: dict[str, Any], schema: Schema) -> None:
        self.tables = {name.lower(): table for name, table in tables.items()}
        self._schema, self._items = schema, {item.iri: item for item in schema.items}

    def get_item(self, iri: str | None) -> Item:
        if not iri or iri not in self._items:
            raise SketchError(f"the graph has no facts for {iri}")
        return self._items[iri]

    def list_items(self, owner: Item) -> list[Item]:
        return [item for item in self._schema.items if item.owner is owner]

    def get_class(self, table: str) -> Item:
        return self.get_item(self.tables[table].get("class"))

    def get_attribute_iris(self, table: str) -> dict[str, str]:
        return {name.lower(): iri for name, iri in self.tables[table].get("datatype_properties", {}).items()}

    def list_foreign_keys(self, table: str) -> list[dict[str, Any]]:
        entry = self.tables[table]
        return [entry["subject"], entry["object"]] if "edge" in entry else list(entry["object_properties"])

    def has_column(self, table: str, column: str) -> bool:
        key_columns = (name.lower() for key in self.list_foreign_keys(table) for name in key["columns"])
        return column in self.get_attribute_iris(table) or column in key_columns


class JoinGraph:
    """The rows that a query mentions. Rows that are joined on a key are merged."""

    def __init__(self, mapping: Mapping) -> None:
        self.mapping = mapping
        self._rows: list[RowVariable] = []

    def add_row(self, table: str) -> RowVariable:
        if table not in self.mapping.tables:
            raise SketchError(f"the mapping has no table {table}")
        self._rows.append(RowVariable(table))
        return self._rows[-1]

    def add_tables(self, select: exp.Select) -> dict[str, RowVariable]:
        """Add the FROM and JOIN clauses of `select`. Returns its rows by alias."""
        tables = [select.args["from_"].this, *(join.this for join in select.args.get("joins") or [])]
        if not all(isinstance(table, exp.Table) for table in tables):
            raise SketchError("FROM holds a subquery")
        scope = {table.alias_or_name.lower(): self.add_row(table.name.lower()) for table in tables}
        for join in select.args.get("joins") or []:
            if (condition := join.args.get("on")) and condition.find(exp.Or):
                raise SketchError("a join condition holds OR")
            for equality in condition.find_all(exp.EQ) if condition else ():
                self.join_cells(self.find_cell(scope, equality.left), self.find_cell(scope, equality.right))
        return scope

    def find_cell(self, scope: dict[str, RowVariable], column: exp.Expr) -> Cell:
        if isinstance(column, exp.Column):
            for alias, row in scope.items():
                is_in_scope = column.table.lower() in ("", alias, row.table)
                if is_in_scope and self.mapping.has_column(row.table, column.name.lower()):
                    return self._follow_foreign_keys(Cell(row, column.name.lower()))
        raise SketchError(f"not a mapped column: {type(column).__name__}")

    def _follow_foreign_keys(self, cell: Cell, depth: int = 0) -> Cell:
        for key in self.mapping.list_foreign_keys(cell.row.table) if depth < 4 else ():
            if cell.column in (columns := [name.lower() for name in key["columns"]]):
                parent_column = key["parent_columns"][columns.index(cell.column)].lower()
                parent_cell = Cell(self._get_parent(cell.row, key), parent_column, cell.child or cell.row)
                return self._follow_foreign_keys(parent_cell, depth + 1)
        return cell

    def _get_parent(self, row: RowVariable, key: dict[str, Any]) -> RowVariable:
        parents, columns = row.get_representative().parents, tuple(key["columns"])
        if columns not in parents:
            parents[columns] = self.add_row(key["parent"].lower())
        return parents[columns].get_representative()

    def join_cells(self, left: Cell, right: Cell) -> None:
        if (left.row.table, left.column) != (right.row.table, right.column):
            raise SketchError("a join follows no foreign key")
        self.merge_rows(left.row, right.row)

    def merge_rows(self, first: RowVariable, second: RowVariable) -> None:
        first, second = first.get_representative(), second.get_representative()
        if first is not second:
            second.merged_into = first
            for columns, parent in second.parents.items():
                self.merge_rows(first.parents.setdefault(columns, parent), parent)

    def is_edge(self, row: RowVariable) -> bool:
        return "edge" in self.mapping.tables[row.table]

    def get_edge_ends(self, row: RowVariable) -> list[RowVariable]:
        return [self._get_parent(row, key) for key in self.mapping.list_foreign_keys(row.table)]

    def list_edges(self) -> list[tuple[RowVariable, Item, RowVariable]]:
        edges = []
        for row in [row for row in self._rows if not row.merged_into]:
            if self.is_edge(row):
                source, target = self.get_edge_ends(row)
                edges.append((source, self.mapping.get_item(self.mapping.tables[row.table]["edge"]), target))
                continue
            for key in self.mapping.list_foreign_keys(row.table):
                if tuple(key["columns"]) in row.parents:
                    edges.append((row, self.mapping.get_item(key["property"]), self._get_parent(row, key)))
        if any(link.kind != ItemKind.LINK for _, link, _ in edges):
            raise SketchError("a foreign key is not a link")
        return edges

    def find_paths(self, root: RowVariable) -> dict[RowVariable, Path]:
        """The path from `root` to each row that is connected to it."""
        paths: dict[RowVariable, Path] = {root.get_representative(): ()}
        edges = self.list_edges()
        for _ in edges:
            for source, link, target in edges:
                if source in paths:
                    paths.setdefault(target, (*paths[source], Step(link)))
                elif target in paths:
                    paths[source] = (*paths[target], Step(link, True))
        return paths

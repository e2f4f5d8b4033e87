"""Execute a plan: on Oxigraph by its SPARQL, or on the index where the optimizer expects Oxigraph to be slow."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import isnan
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from localqa.execute.evaluator import Evaluator
from localqa.execute.graph import open_graph
from localqa.execute.optimizer import Optimizer
from localqa.execute.result_terms import convert_term, make_computed_term, normalize_value
from localqa.execute.rows import UNBOUND, Rows, is_computed
from localqa.execute.sparql import SparqlWriter
from localqa.logical_form import plans as p
from localqa.logical_form.traversal import find_definition, find_ordering, get_variables
from localqa.logical_form.units import ValueType, find_value_type
from localqa.result import Term
from localqa.store.arrays import Array, isin_sorted
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.instants import parse_instant
from localqa.store.schema import Kind

MAX_OXIGRAPH_YEAR = 5e12  # a cast of a later or earlier date overflows, and drops its row


class Cell(NamedTuple):
    """`term` is in Oxigraph's canonical form, with no label. `binding` is its node or computed value, if indexed."""

    term: Term
    binding: int | float | None


type Row = tuple[Cell | None, ...]
type _IndexRow = tuple[int | float | None, ...]


@dataclass(frozen=True, slots=True)
class Execution:
    """`rows` has a cell for each variable of the plan. An `Ask` has one empty row if it holds, and none otherwise."""

    sparql: str
    rows: list[Row]
    is_truncated: bool
    used_index: bool


class Executor:
    def __init__(self, generation: Path, graph: Graph) -> None:
        self._generation, self._graph = generation, graph

    @cached_property
    def store(self) -> ox.Store:
        return open_graph(self._generation)

    def execute(self, evaluator: Evaluator, query: p.Query, limit: int) -> Execution:
        optimizer = Optimizer(evaluator)
        sparql = SparqlWriter(evaluator, optimizer).write_query(query)
        use_index = optimizer.is_slow(query) or evaluator.has_read_year_beyond(MAX_OXIGRAPH_YEAR)
        if isinstance(query, p.Ask):
            holds = len(evaluator.evaluate(query.source)) if use_index else self.store.query(sparql)
            return Execution(sparql, [()] * bool(holds), False, use_index)
        index_rows = evaluator.evaluate(query).select(get_variables(query))
        if not find_ordering(query) and not is_computed(first := next(iter(index_rows.columns.values()))):
            index_rows = index_rows.take((-self._graph.popularity[first]).argsort(kind="stable"))
        # Which rows a limit keeps must not depend on the engine.
        if use_index or len(index_rows) > limit:
            return Execution(
                sparql, self._convert_index_rows(query, index_rows.take(slice(limit))), len(index_rows) > limit, True
            )
        definition, name = find_definition(query, get_variables(query)[0])
        if isinstance(definition, p.Description) and name == definition.text:
            index_rows = index_rows.take(slice(0))
        results = self.run(sparql, limit + 1)
        return Execution(sparql, self._match_rows(results[:limit], index_rows), len(results) > limit, False)

    def run(self, sparql: str, limit: int) -> list[tuple[Term | None, ...]]:
        """The first `limit` rows of a SELECT query, without labels."""
        solutions = self.store.query(sparql)
        assert isinstance(solutions, ox.QuerySolutions)
        return [tuple(term and convert_term(term) for term in row) for row in islice(solutions, limit)]

    def _match_rows(self, results: list[tuple[Term | None, ...]], index_rows: Rows) -> list[Row]:
        """Bind Oxigraph's rows to those of the index, in the order of the index. Any that it lacks come last."""
        columns = list(index_rows.columns.values())
        key_indices = [index for index, column in enumerate(columns) if not is_computed(column)]

        def get_index_key(value: int | float | None) -> str | None:
            if isinstance(value, int):
                return normalize_value(self._graph.get_value(value), self._graph.get_datatype(value))
            return None if value is None else f"{value:.9g}"

        def get_result_key(index: int, term: Term | None) -> str | None:
            if term and is_computed(columns[index]):
                return get_index_key(parse_instant(term.value)[0] if "T" in term.value else float(term.value))
            return normalize_value(term.value, term.datatype) if term else None

        rows = _list_rows(index_rows)
        if len({tuple(row[index] for index in key_indices) for row in rows}) < len(rows):
            key_indices = list(range(len(columns)))
        unmatched = {tuple(get_result_key(index, terms[index]) for index in key_indices): terms for terms in results}
        matched = [
            tuple(Cell(term, value) if term else None for term, value in zip(terms, row, strict=True))
            for row in rows
            if (terms := unmatched.pop(tuple(get_index_key(row[index]) for index in key_indices), None))
        ]
        return matched + [tuple(Cell(term, None) if term else None for term in terms) for terms in unmatched.values()]

    def _convert_index_rows(self, plan: p.Plan, index_rows: Rows) -> list[Row]:
        """The rows of the index with the terms that Oxigraph would give."""
        graph, rows = self._graph, _list_rows(index_rows)
        nodes = {value for row in rows for value in row if isinstance(value, int)}
        literals = [node for node in nodes if graph.get_kind(node) >= Kind.TEXT]
        values = " ".join(f"({node} {graph.terms[node]})" for node in literals)
        results = (
            self.run(f"SELECT ?node ?term {{ VALUES (?node ?term) {{ {values} }} }}", len(literals)) if literals else []
        )
        terms = {int(node.value): term for node, term in results if node and term}
        types = [find_value_type(plan, name) for name in index_rows.columns]

        def make_cell(value: int | float, value_type: ValueType) -> Cell:
            if isinstance(value, int):
                return Cell(terms.get(value) or Term(graph.get_value(value), ""), value)
            return Cell(make_computed_term(value, value_type), value)

        cell_rows = (
            tuple(None if value is None else make_cell(value, kind) for value, kind in zip(row, types, strict=True))
            for row in rows
        )
        # Oxigraph stores two lexical forms of one number as one term.
        return list({tuple(cell and cell.term for cell in row): row for row in cell_rows}.values())

    def locate(self, term: Term, candidates: Array) -> int | None:
        """The node of `term` among the sorted `candidates`."""
        graph = self._graph
        if graph.kinds[candidates].max(initial=0) < Kind.TEXT:
            node = graph.find_node(term.value)
            return node if node is not None and isin_sorted(make_singleton_array(node), candidates)[0] else None
        key = normalize_value(term.value, term.datatype)
        nodes: list[int] = candidates.tolist()
        return next((n for n in nodes if normalize_value(graph.get_value(n), graph.get_datatype(n)) == key), None)

    def close(self) -> None:
        self.__dict__.pop("store", None)


def _list_rows(rows: Rows) -> list[_IndexRow]:
    columns = (
        [None if (isnan(cell) if is_computed(column) else cell == UNBOUND) else cell for cell in column.tolist()]
        for column in rows.columns.values()
    )
    return list(zip(*columns, strict=True))

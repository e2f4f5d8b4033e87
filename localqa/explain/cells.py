"""The rows of an executed plan as labelled answers, each with its evidence."""

from dataclasses import replace
from math import nan

from localqa.execute.answers import Cell, Execution
from localqa.execute.evaluator import Evaluator
from localqa.execute.rows import UNBOUND, is_computed
from localqa.expand.candidate import Candidate
from localqa.explain.dates import format_date
from localqa.explain.facts import TripleFormatter, find_term_in_paths
from localqa.explain.provenance import MAX_GROUP_MEMBER_COUNT, ProvenanceTracer, deduplicate_paths
from localqa.explain.values import format_computed_number
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER
from localqa.logical_form.expressions import Function
from localqa.logical_form.traversal import find_definition, get_variables, walk_plan
from localqa.logical_form.units import find_value_type
from localqa.result import Answer, Column, Path, Step, Table, Term
from localqa.store import schema
from localqa.store.instants import split_fractional_year

MAX_COMPARED_COUNT = 10


class CellBuilder:
    def __init__(self, evaluator: Evaluator, facts: TripleFormatter) -> None:
        self._evaluator, self._graph, self._facts = evaluator, evaluator.graph, facts
        self._tracer = ProvenanceTracer(evaluator, facts)

    def build_truth_value(self, candidate: Candidate, holds: bool) -> Answer:
        """With the facts that support a yes, or that contradict a no."""
        plan = candidate.set_plan if holds else candidate.counter_evidence
        nodes = self._evaluator.get_nodes(plan)[:MAX_GROUP_MEMBER_COUNT].tolist() if plan else []
        paths = [path for node in nodes if plan for path in self._tracer.trace_node(plan, node)]
        if not holds:
            paths += self._trace_failed_filter(candidate.set_plan)
        term = Term(str(holds).lower(), "yes" if holds else "no", "literal", schema.XSD + "boolean")
        return Answer.from_term(term, deduplicate_paths(paths))

    def _trace_failed_filter(self, plan: p.Plan) -> list[Path]:
        """A comparison that fails is shown by the values that were compared."""
        if not (isinstance(plan, p.Project) and isinstance(plan.source, p.Filter)):
            return []
        return self._trace_rows(plan.source.source, MAX_GROUP_MEMBER_COUNT)

    def _trace_rows(self, plan: p.Plan, row_count: int) -> list[Path]:
        rows = self._evaluator.evaluate(plan).take(slice(row_count)).to_dicts()
        return [path for row in rows for paths in self._tracer.trace_row(plan, row).values() for path in paths]

    def trace_ranking(self, query: p.Query) -> tuple[Path, ...]:
        """The facts of the leading values behind a superlative."""
        for plan in walk_plan(query):
            if isinstance(plan, p.Slice):
                row_count = max(MAX_COMPARED_COUNT, plan.offset + plan.limit + 1)
                leaders = p.Slice(plan.source, 0, row_count)
                rows = self._evaluator.evaluate(leaders).take(slice(row_count)).to_dicts()
                traced = (self._tracer.trace_row(leaders, row)[plan.source.keys[0].variable] for row in rows)
                return tuple(paths[0][-1:] for paths in traced if paths)
        return ()

    def build_rows(self, plan: p.Plan, execution: Execution) -> list[tuple[Answer | None, ...]]:
        variables, columns = get_variables(plan), self._evaluator.evaluate(plan).columns
        unbound = {name: nan if is_computed(columns[name]) else UNBOUND for name in variables}
        rows = []
        for cells in execution.rows:
            evidence: dict[str, tuple[Path, ...]] = {}
            if all(cell is None or cell.binding is not None for cell in cells):
                pairs = zip(variables, cells, strict=True)
                binding = {
                    name: unbound[name] if not cell or cell.binding is None else cell.binding for name, cell in pairs
                }
                evidence = self._tracer.trace_row(plan, binding)
            pairs = zip(variables, cells, strict=True)
            rows.append(
                tuple(cell and self._build_cell(plan, name, cell, evidence.get(name, ())) for name, cell in pairs)
            )
        return rows

    def _build_cell(self, plan: p.Plan, variable: str, cell: Cell, paths: tuple[Path, ...]) -> Answer:
        term, node = cell.term, cell.binding
        if isinstance(node, float):
            return Answer.from_term(self.label_computed_term(plan, variable, term, node), paths)
        if node is None:
            term, definition = replace(term, label=term.value), find_definition(plan, variable)[0]
            if isinstance(definition, p.Description):
                subject = self._facts.get_term(int(self._evaluator.get_nodes(plan)[0]))
                paths = ((Step(subject, Term(definition.predicate, "description"), term),),)
            return Answer.from_term(term, paths)
        shown = find_term_in_paths(self._facts.get_term(node), paths)
        if term.kind == "literal":
            shown = replace(term, label=shown.label, precision=shown.precision, unit=shown.unit)
        return Answer.from_term(shown, paths, self._graph.descriptions[node])

    def label_computed_term(self, plan: p.Plan, variable: str, term: Term, value: float) -> Term:
        value_type = find_value_type(plan, variable)
        if value_type.is_date:
            year, month, day = split_fractional_year(value)
            text = f"{'-' * (year < 0)}{abs(year):04d}-{month:02d}-{day:02d}"
            return replace(term, label=format_date(text), precision="day")
        if value_type.function == Function.YEAR:
            return replace(term, label=term.value)
        unit = self._graph.find_unit(value_type.unit)
        return replace(term, label=format_computed_number(term.value, unit), unit=unit.symbol if unit else None)

    def build_table(self, candidate: Candidate, rows: list[tuple[Answer | None, ...]]) -> Table:
        units = (
            self._graph.find_unit(find_value_type(candidate.set_plan, entry.variable).unit)
            for entry in candidate.columns
        )
        columns = (
            Column(entry.name, unit.symbol if unit else None)
            for entry, unit in zip(candidate.columns, units, strict=True)
        )
        return Table(tuple(columns), tuple(rows))

    def preview_plan(self, query: p.Query, count: int) -> tuple[tuple[Term, ...], int]:
        """The first `count` values of the last column of `query`, and the number of its rows."""
        if isinstance(query, p.Ask):
            holds = len(self._evaluator.evaluate(query.source)) > 0
            return (Term(str(holds).lower(), "yes" if holds else "no", "literal"),), 1
        variable = ANSWER if ANSWER in get_variables(query) else get_variables(query)[-1]
        column = self._evaluator.evaluate(query).columns[variable]
        values = [
            value for value in column[:count].tolist() if value == value and (value != UNBOUND or is_computed(column))
        ]
        return tuple(self._preview_value(query, variable, value) for value in values), len(column)

    def _preview_value(self, plan: p.Plan, variable: str, value: float) -> Term:
        if isinstance(value, float):
            return self.label_computed_term(plan, variable, Term(f"{value:.15g}", "", "literal"), value)
        term = self._facts.get_term(int(value))
        is_statement = term.value.startswith(schema.WD + "statement/")
        if len(get_variables(plan)) > 1 or not (is_statement or self._graph.get_kind(int(value)) > schema.Kind.TEXT):
            return term
        # A unit, a precision and a statement's value belong to the fact.
        paths = self._tracer.trace_node(plan, value)
        return paths[0][-1].end if is_statement and paths else find_term_in_paths(term, paths)

"""Evaluate plans on the index. Set plans take a path of sorted arrays, and all others are evaluated as columns."""

from dataclasses import replace
from typing import assert_never

import numpy as np

from localqa.execute import scans
from localqa.execute.functions import evaluate_expression, get_sort_text
from localqa.execute.rows import (
    MAX_ROW_COUNT,
    Rows,
    check_row_count,
    concatenate_rows,
    deduplicate_rows,
    group_rows,
    is_computed,
    join_rows,
    select_window,
)
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, Hop, match_hop, match_subject_scan
from localqa.logical_form.traversal import get_variables
from localqa.store.arrays import NO_NODES, Array, intersect_sorted, isin_sorted, union_sorted, unique_sorted
from localqa.store.classes import Classes, RdfClass
from localqa.store.graph import Graph
from localqa.store.instants import LocalDays
from localqa.store.numeric_columns import NumericColumn, read_numeric_column
from localqa.store.relation_ids import invert_relations

_ROW_INDEX = "#row"


class Evaluator:
    """Memoizes every result, so use one for each question. Raises `ResultTooLargeError` past `MAX_ROW_COUNT` rows."""

    def __init__(self, graph: Graph, classes: Classes) -> None:
        self.graph, self.classes = graph, classes
        self._nodes: dict[p.Plan, Array] = {}
        self._rows: dict[p.Plan, Rows] = {}
        self._class_nodes: dict[str, int | None] = {}
        self._columns: dict[tuple[int, str, bool], tuple[Array, NumericColumn]] = {}
        self._local_days: LocalDays = {}

    def make_values(self, nodes: Array, name_word: str = "") -> p.Values:
        """The set plan of sorted `nodes`."""
        plan = p.Values(ANSWER, tuple(self.graph.terms[node] for node in nodes.tolist()), name_word)
        self._nodes[plan] = nodes
        return plan

    def make_class_scan(self, rdf_class: RdfClass) -> p.ClassScan:
        self._class_nodes[iri := self.graph.get_value(rdf_class.node)] = rdf_class.node
        return p.ClassScan(ANSWER, iri, self.graph.format_relations(rdf_class.relation_ids))

    def resolve_class(self, scan: p.ClassScan) -> RdfClass | None:
        if scan.class_iri not in self._class_nodes:
            self._class_nodes[scan.class_iri] = self.graph.find_node(scan.class_iri)
        if (node := self._class_nodes[scan.class_iri]) is None:
            return None
        rdf_class, relation_ids = self.classes.get_class(node), self.graph.parse_relations(scan.predicates)
        return rdf_class if rdf_class.relation_ids == relation_ids else replace(rdf_class, relation_ids=relation_ids)

    def get_cached_nodes(self, plan: p.Plan) -> Array | None:
        return self._nodes.get(plan)

    def is_cached(self, plan: p.Plan) -> bool:
        return plan in self._nodes or plan in self._rows

    def get_nodes(self, plan: p.Plan, max_edge_count: int = MAX_ROW_COUNT) -> Array:
        """The sorted nodes of a plan with one variable. A hop over more than `max_edge_count` edges is an error."""
        if (nodes := self._nodes.get(plan)) is None:
            nodes = self._nodes[plan] = self._compute_nodes(plan, max_edge_count)
        return nodes

    def _compute_nodes(self, plan: p.Plan, max_edge_count: int) -> Array:
        if hop := _match_plain_hop(plan):
            sources, relation_ids = self.get_nodes(hop.source), self.graph.parse_relations(hop.triple.predicates)
            edges = self.graph.edges
            if hop.triple.repeat:
                starts = edges.follow(sources, relation_ids) if hop.triple.repeat == "+" else sources
                return edges.compute_closure(starts, relation_ids)
            if len(sources) == 1:
                return edges.follow(sources, relation_ids)
            lists = edges.find_any_lists(sources, relation_ids)
            check_row_count(int(edges.get_sizes(lists).sum()), max_edge_count)
            return unique_sorted(edges.read_lists(lists)[0])
        match plan:
            case p.Values():
                nodes = (self.graph.find_term(term) for term in plan.terms)
                return unique_sorted(np.array([node for node in nodes if node is not None], np.int32))
            case p.ClassScan():
                return self.classes.get_members(rdf_class) if (rdf_class := self.resolve_class(plan)) else NO_NODES
            case p.Join() if (right := self._nodes.get(plan.right)) is not None:
                return intersect_sorted(self.get_nodes(plan.left), right)
            case p.Join() | p.AntiJoin():
                left = self.get_nodes(plan.left)
                mask = self.mask_nodes(plan.right, get_variables(plan)[0], left)
                selected: Array = left[mask if isinstance(plan, p.Join) else ~mask]
                return selected
            case p.Union():
                return union_sorted(self.get_nodes(plan.left), self.get_nodes(plan.right))
        return unique_sorted(self._compute_rows(plan).columns[get_variables(plan)[0]])

    def mask_nodes(self, plan: p.Plan, variable: str, nodes: Array) -> Array:
        """Which `nodes` occur in `plan` as `variable`. A class, a region or a relation is not listed to find out."""
        if (members := self._nodes.get(plan)) is not None:
            return isin_sorted(nodes, members)
        mask = np.zeros(len(nodes), bool)
        if isinstance(plan, p.ClassScan):
            return self.classes.mask_members(nodes, rdf_class) if (rdf_class := self.resolve_class(plan)) else mask
        if (scan := match_subject_scan(plan)) and not scan.repeat:
            for relation_id in self.graph.parse_relations(scan.predicates):
                mask[self.graph.edges.find_lists(nodes, relation_id)[1]] = True
            return mask
        if (hop := _match_plain_hop(plan)) and (hop.triple.repeat or hop.source not in self._nodes):
            return self._mask_hop_targets(hop, nodes)
        if len(get_variables(plan)) == 1:
            return isin_sorted(nodes, self.get_nodes(plan))
        mask[self.extend_rows(Rows({variable: nodes, _ROW_INDEX: np.arange(len(nodes))}), plan).columns[_ROW_INDEX]] = 1
        return mask

    def _mask_hop_targets(self, hop: Hop, nodes: Array) -> Array:
        backward = invert_relations(self.graph.parse_relations(hop.triple.predicates))
        if hop.triple.repeat:
            goals = self.get_nodes(hop.source)
            reaching = scans.find_reaching_nodes(self.graph, unique_sorted(nodes), backward, goals)[0]
            return isin_sorted(nodes, union_sorted(reaching, goals) if hop.triple.repeat == "*" else reaching)
        mask = np.zeros(len(nodes), bool)
        owners, sources = scans.read_edges(self.graph, nodes, backward, hop.triple)
        mask[owners[self.mask_nodes(hop.source, ANSWER, sources)]] = True
        return mask

    def evaluate(self, plan: p.Plan) -> Rows:
        """The distinct rows of `plan`, in the order of its sort if it has one."""
        if (rows := self._rows.get(plan)) is None:
            variables = get_variables(plan)
            if len(variables) == 1 and (_match_plain_hop(plan) or isinstance(plan, p.Join | p.AntiJoin)):
                rows = Rows({variables[0]: self.get_nodes(plan)})
            elif plan in self._nodes and not isinstance(plan, p.Project):
                rows = Rows({variables[0]: self._nodes[plan]})
            else:
                rows = self._compute_rows(plan)
            self._rows[plan] = rows
        return rows

    def _compute_rows(self, plan: p.Plan) -> Rows:
        match plan:
            case p.Values() | p.ClassScan():
                return Rows({plan.variable: self.get_nodes(plan)})
            case p.Triple() | p.Amount():
                return self.extend_rows(Rows({plan.subject: self.find_subjects(plan)}), plan)
            case p.Description():
                return Rows({plan.subject: NO_NODES, plan.text: NO_NODES})
            case p.Join():
                return self.extend_rows(self.evaluate(plan.left), plan.right)
            case p.LeftJoin() | p.AntiJoin():
                return self._compute_outer_join(plan)
            case p.Union():
                return deduplicate_rows(concatenate_rows(self.evaluate(plan.left), self.evaluate(plan.right)))
            case p.Filter() | p.Extend():
                return self._apply_expression(plan, self.evaluate(plan.source))
            case p.Group():
                return group_rows(self.evaluate(plan.source), plan.keys, plan.aggregates)
            case p.OrderBy():
                return self.evaluate(plan.source).take(np.lexsort(self._compute_sort_keys(plan)[::-1]))
            case p.Slice():
                window = select_window(self._compute_sort_keys(plan.source), plan.offset, plan.limit)
                return self.evaluate(plan.source.source).take(window)
            case p.Project():
                if (scan := match_subject_scan(plan)) and not scan.repeat:
                    return Rows({ANSWER: self.find_subjects(scan)})
                columns = self.evaluate(plan.source).columns
                return deduplicate_rows(Rows({name: columns[variable] for name, variable in plan.columns}))
            case _:
                assert_never(plan)

    def find_subjects(self, plan: p.Triple | p.Amount) -> Array:
        predicates = plan.predicates if isinstance(plan, p.Triple) else (plan.predicate,)
        parts = [self.graph.edges.get_subjects(relation_id) for relation_id in self.graph.parse_relations(predicates)]
        return parts[0] if len(parts) == 1 else unique_sorted(np.concatenate([NO_NODES, *parts]))

    def extend_rows(self, rows: Rows, plan: p.Plan) -> Rows:
        """Join `rows` with `plan`, reading only the facts of the nodes that `rows` binds where possible."""
        columns, variables = rows.columns, get_variables(plan)
        match plan:
            case p.Triple() if plan.subject in columns or plan.object in columns:
                start, end, relation_ids = plan.subject, plan.object, self.graph.parse_relations(plan.predicates)
                if start not in columns:
                    start, end, relation_ids = end, start, invert_relations(relation_ids)
                owners, targets = scans.read_edges(self.graph, columns[start], relation_ids, plan)
                return _bind_column(rows, owners, end, targets)
            case p.Amount() if plan.subject in columns:
                nodes = columns[plan.subject]
                column = self.read_column(nodes, plan.predicate, plan.is_date)
                owners, literals, values = scans.read_amounts(self.graph, nodes, column, plan)
                return _bind_column(rows, owners, plan.literal, literals, **{plan.value: values})
            case p.Description() if plan.subject in columns:
                return Rows(columns | {plan.text: columns[plan.subject]})
            case _ if len(variables) == 1 and variables[0] in columns:
                return rows.take(self.mask_nodes(plan, variables[0], columns[variables[0]]))
            case p.Join() if not columns.keys().isdisjoint(variables):
                is_reversed = columns.keys().isdisjoint(get_variables(plan.left))
                first, second = (plan.right, plan.left) if is_reversed else (plan.left, plan.right)
                return self.extend_rows(self.extend_rows(rows, first), second)
            case p.Filter() | p.Extend() if not columns.keys().isdisjoint(get_variables(plan.source)):
                return self._apply_expression(plan, self.extend_rows(rows, plan.source))
        return join_rows(rows, self.evaluate(plan))

    def read_column(self, nodes: Array, predicate: str, is_date: bool) -> NumericColumn:
        # The entry keeps `nodes` alive, so its id stays unique.
        if (key := (id(nodes), predicate, is_date)) not in self._columns:
            column = NumericColumn(NO_NODES, NO_NODES, np.empty(0), 0)
            for relation_id in self.graph.parse_relations((predicate,)):
                column = read_numeric_column(self.graph, nodes, relation_id, is_date)
            self._columns[key] = nodes, column
            self._local_days |= column.local_days
        return self._columns[key][1]

    def has_read_year_beyond(self, year: float) -> bool:
        date_columns = (column for (_, _, is_date), (_, column) in self._columns.items() if is_date)
        return any(np.abs(column.values).max(initial=0) > year for column in date_columns)

    def _compute_outer_join(self, plan: p.LeftJoin | p.AntiJoin) -> Rows:
        left = self.evaluate(plan.left)
        indexed = Rows(left.columns | {_ROW_INDEX: np.arange(len(left))})
        matched, is_unmatched = self.extend_rows(indexed, plan.right), np.ones(len(left), bool)
        is_unmatched[matched.columns[_ROW_INDEX]] = False
        if isinstance(plan, p.AntiJoin):
            return left.take(is_unmatched)
        rows = concatenate_rows(matched, indexed.take(is_unmatched))
        return rows.select(get_variables(plan)).take(rows.columns[_ROW_INDEX].argsort(kind="stable"))

    def _apply_expression(self, plan: p.Filter | p.Extend, rows: Rows) -> Rows:
        if isinstance(plan, p.Filter):
            return rows.take(evaluate_expression(self.graph, plan.condition, rows, self._local_days) == 1)
        return Rows(
            rows.columns | {plan.variable: evaluate_expression(self.graph, plan.expression, rows, self._local_days)}
        )

    def _compute_sort_keys(self, plan: p.OrderBy) -> list[Array]:
        """Ascending keys, NaN for an unbound value."""
        keys = []
        for key in plan.keys:
            if not is_computed(column := self.evaluate(plan.source).columns[key.variable]):
                texts = [get_sort_text(self.graph, node) if node >= 0 else "" for node in column.tolist()]
                column = np.where(column < 0, np.nan, np.unique(np.array(texts, object), return_inverse=True)[1])
            keys.append(-column if key.descending else column)
        return keys


def _match_plain_hop(plan: p.Plan) -> Hop | None:
    """A hop from a set plan that needs no statements and no filter."""
    hop = match_hop(plan) if isinstance(plan, p.Project) else None
    return hop if hop and not hop.triple.is_current and len(get_variables(hop.source)) == 1 else None


def _bind_column(rows: Rows, owners: Array, variable: str, nodes: Array, **added: Array) -> Rows:
    """The rows `owners` with `variable` bound to `nodes`. If it is already bound, the rows in which they agree."""
    if variable not in rows.columns:
        return rows.take(owners, **{variable: nodes}, **added)
    extended = rows.take(owners, **added)
    return extended.take(extended.columns[variable] == nodes)

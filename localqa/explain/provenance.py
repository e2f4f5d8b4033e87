"""The paths of facts that justify a row of a plan, found from the row's bindings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import isnan
from typing import assert_never

import numpy as np
from msgspec.structs import replace

from localqa.execute.evaluator import Evaluator
from localqa.execute.rows import UNBOUND, Rows, is_computed
from localqa.execute.scans import read_edges
from localqa.explain.facts import TripleFormatter
from localqa.explain.routes import RouteFinder
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, TARGET, Hop, match_hop
from localqa.logical_form.expressions import list_variables
from localqa.logical_form.traversal import get_variables, transform_plan
from localqa.result import Path
from localqa.store.arrays import Array
from localqa.store.graph import make_singleton_array
from localqa.store.relation_ids import invert_relations

MAX_ROUTE_COUNT = 2  # to one row of a projection
MAX_GROUP_MEMBER_COUNT = 25
MAX_TOTAL_MEMBER_COUNT = 1000  # of a count or a sum over a whole set
MAX_MAPPED_SOURCE_COUNT = 3000

type Binding = Mapping[str, float]
# For each variable, its paths. The first ends at its node, so that a later step can extend it.
type Evidence = dict[str, list[Path]]


class ProvenanceTracer:
    def __init__(self, evaluator: Evaluator, facts: TripleFormatter) -> None:
        self._evaluator, self._graph, self._routes = evaluator, evaluator.graph, RouteFinder(evaluator, facts)
        self._sources: dict[p.Plan, dict[int, list[int]]] = {}
        self._orders: dict[tuple[p.Plan, str], tuple[Array, Array]] = {}
        self._node_paths: dict[tuple[p.Plan, float], list[Path]] = {}

    def trace_node(self, plan: p.Plan, node: float) -> tuple[Path, ...]:
        """The evidence that `node` is in a plan with one variable."""
        return deduplicate_paths(self._trace_node(plan, node))

    def trace_row(self, plan: p.Plan, binding: Binding) -> dict[str, tuple[Path, ...]]:
        return {name: deduplicate_paths(paths) for name, paths in self._trace(plan, binding).items()}

    def _trace_node(self, plan: p.Plan, node: float) -> list[Path]:
        if (paths := self._node_paths.get((plan, node))) is None:
            hop = match_hop(plan) if isinstance(plan, p.Project) else None
            if hop and len(get_variables(hop.source)) == 1:
                paths = self._trace_hop(plan, hop, int(node))
            else:
                name = get_variables(plan)[0]
                paths = self._trace_operator(plan, {name: node})[name]
            self._node_paths[plan, node] = paths
        return paths

    def _trace(self, plan: p.Plan, binding: Binding) -> Evidence:
        if len(variables := get_variables(plan)) == 1:
            return {variables[0]: self._trace_node(plan, binding[variables[0]])}
        return self._trace_operator(plan, binding)

    def _trace_operator(self, plan: p.Plan, binding: Binding) -> Evidence:
        match plan:
            case p.Values():
                # An entity that was found by a word in its name is shown with its class.
                return {plan.variable: [self._routes.find_type(int(binding[plan.variable])) if plan.name_word else ()]}
            case p.ClassScan():
                return {plan.variable: [self._routes.find_membership(plan, int(binding[plan.variable]))]}
            case p.Triple() | p.Amount() | p.Description():
                evidence = self._extend({plan.subject: [()]}, plan, binding)
                return evidence | {plan.subject: [(), *evidence[get_variables(plan)[1]]]}
            case p.Join():
                return self._extend(self._trace(plan.left, binding), plan.right, binding)
            case p.LeftJoin():
                evidence = self._trace(plan.left, binding)
                optional = [name for name in get_variables(plan.right) if name not in evidence]
                if all(_is_unbound(binding[name]) for name in optional):
                    return evidence | {name: [()] for name in optional}
                return self._extend(evidence, plan.right, binding)
            case p.AntiJoin():
                return self._trace(plan.left, binding)
            case p.Union():
                sides = [side for side in (plan.left, plan.right) if self._contains(side, binding)]
                return _merge(self._trace(side, binding) for side in sides)
            case p.Filter() | p.OrderBy() | p.Slice():
                return self._trace(plan.source, binding)
            case p.Extend():
                evidence = self._trace(plan.source, binding)
                return evidence | {
                    plan.variable: [(), *(path for name in list_variables(plan.expression) for path in evidence[name])]
                }
            case p.Group():
                return self._trace_group(plan, binding)
            case p.Project():
                source_binding = {variable: binding[name] for name, variable in plan.columns}
                rows = self._find_rows(plan.source, source_binding).take(slice(MAX_ROUTE_COUNT)).to_dicts()
                return _merge(_project(self._trace(plan.source, row), plan.columns) for row in rows)
            case _:
                assert_never(plan)

    def _extend(self, evidence: Evidence, plan: p.Plan, binding: Binding) -> Evidence:
        """Add the evidence of `plan`, continuing the paths of the variables that `evidence` already has."""
        match plan:
            case p.Triple() if plan.subject in evidence or plan.object in evidence:
                start, end, relation_ids = plan.subject, plan.object, self._graph.parse_relations(plan.predicates)
                if start not in evidence:
                    start, end, relation_ids = end, start, invert_relations(relation_ids)
                route = self._routes.find_route(int(binding[start]), relation_ids, plan.repeat, int(binding[end]))
                return _merge([evidence, {end: [evidence[start][0] + route]}])
            case p.Amount() if plan.subject in evidence:
                step = self._routes.find_amount(plan, int(binding[plan.subject]), int(binding[plan.literal]))
                paths = [evidence[plan.subject][0] + step]
                return evidence | {plan.literal: paths, plan.value: paths}
            case p.Description():
                return evidence | {plan.text: [()]}
            case p.Join() if not evidence.keys().isdisjoint(get_variables(plan.left)):
                return self._extend(self._extend(evidence, plan.left, binding), plan.right, binding)
        return _merge([evidence, self._trace(plan, binding)])

    def _trace_hop(self, plan: p.Plan, hop: Hop, node: int) -> list[Path]:
        relation_ids, paths = self._graph.parse_relations(hop.triple.predicates), list[Path]()
        for source in self._find_sources(plan, hop, node)[: 1 if hop.triple.repeat else MAX_ROUTE_COUNT]:
            first, *branches = self._trace_node(hop.source, source)
            paths += [first + self._routes.find_route(source, relation_ids, hop.triple.repeat, node), *branches]
        return paths or [()]

    def _find_sources(self, plan: p.Plan, hop: Hop, node: int) -> list[int]:
        """The nodes of the hop's source that lead to `node`."""
        sources, relation_ids = (
            self._evaluator.get_cached_nodes(hop.source),
            self._graph.parse_relations(hop.triple.predicates),
        )
        if sources is not None and len(sources) == 1:
            return [int(sources[0])]
        if sources is None or len(sources) > MAX_MAPPED_SOURCE_COUNT or hop.triple.repeat:
            origins = read_edges(self._graph, make_singleton_array(node), invert_relations(relation_ids), hop.triple)[1]
            members: list[int] = origins[self._evaluator.mask_nodes(hop.source, ANSWER, origins)].tolist()
            return members
        if plan not in self._sources:
            sources_by_target = self._sources.setdefault(plan, defaultdict(list))
            columns = self._evaluator.evaluate(p.Join(hop.source, hop.triple)).columns
            for source, target in zip(columns[ANSWER].tolist(), columns[TARGET].tolist(), strict=True):
                sources_by_target[target].append(source)
        return self._sources[plan][node]

    def _trace_group(self, plan: p.Group, binding: Binding) -> Evidence:
        rows = self._find_rows(plan.source, {name: binding[name] for name in plan.keys})
        if not len(rows) and (undated := transform_plan(plan.source, _ignore_tense)) != plan.source:
            # A count of zero at present is shown by the facts that have ended.
            return self._trace_group(replace(plan, source=undated), binding)
        first_member = self._trace(plan.source, rows.take(slice(1)).to_dicts()[0]) if plan.keys else {}
        evidence = {name: first_member[name] for name in plan.keys}
        for entry in plan.aggregates:
            members = rows
            if entry.function in (p.AggregateFunction.MIN, p.AggregateFunction.MAX):
                members = rows.take(rows.columns[entry.argument] == binding[entry.variable]).take(slice(1))
            members = members.take(slice(MAX_GROUP_MEMBER_COUNT if plan.keys else MAX_TOTAL_MEMBER_COUNT))
            traced = (
                _project(self._trace(plan.source, row), ((entry.variable, entry.argument),))
                for row in members.to_dicts()
            )
            evidence[entry.variable] = [(), *(path for member in traced for path in member[entry.variable])]
        return evidence

    def _contains(self, plan: p.Plan, binding: Binding) -> bool:
        return len(self._find_rows(plan, {name: binding[name] for name in get_variables(plan)})) > 0

    def _find_rows(self, plan: p.Plan, binding: Binding) -> Rows:
        """The rows of `plan` that agree with `binding`."""
        rows = self._evaluator.evaluate(plan)
        # A computed value follows from the nodes, and another engine may round it differently.
        names = [name for name in binding if not is_computed(rows.columns[name])] or list(binding)
        if not names or (len(rows) == 1 == len(binding) and is_computed(rows.columns[names[0]])):
            return rows
        if (plan, names[0]) not in self._orders:
            order = rows.columns[names[0]].argsort(kind="stable")
            self._orders[plan, names[0]] = order, rows.columns[names[0]][order]
        order, keys = self._orders[plan, names[0]]
        key = np.array(binding[names[0]], keys.dtype)
        rows = rows.take(order[keys.searchsorted(key) : keys.searchsorted(key, "right")])
        for name in names[1:]:
            rows = rows.take(rows.columns[name] == binding[name])
        return rows


def _ignore_tense(plan: p.Plan) -> p.Plan:
    return replace(plan, is_current=False) if isinstance(plan, p.Triple | p.Amount) else plan


def _is_unbound(value: float) -> bool:
    return value == UNBOUND if isinstance(value, int) else isnan(value)


def _merge(parts: Iterable[Evidence]) -> Evidence:
    merged: Evidence = {}
    for evidence in parts:
        for name, paths in evidence.items():
            previous = merged.get(name)
            merged[name] = paths if previous is None else previous + paths if previous[0] else paths + previous
    return merged


def _project(evidence: Evidence, columns: tuple[tuple[str, str], ...]) -> Evidence:
    """The facts of the hidden variables become branches of the first column, less those that a column shows."""
    projected = {name: evidence[variable] for name, variable in columns}
    trunks, visible = [paths[0] for paths in projected.values() if paths[0]], {variable for _, variable in columns}
    branches = []
    for path in (path for variable, paths in evidence.items() if variable not in visible for path in paths):
        shared_length = max((_count_shared_steps(path, trunk) for trunk in trunks), default=0)
        branches.append(path[shared_length:])
    return projected | {columns[0][0]: projected[columns[0][0]] + branches}


def _count_shared_steps(first: Path, second: Path) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next(
        (index for index, (left, right) in pairs if left is not right and left != right), min(len(first), len(second))
    )


def deduplicate_paths(paths: Iterable[Path]) -> tuple[Path, ...]:
    """The non-empty paths that differ in more than their direction."""
    if len(nonempty := tuple(filter(None, paths))) < 2:
        return nonempty
    first_paths: dict[frozenset[tuple[str, str, str, int]], Path] = {}
    for path in nonempty:
        facts = ((step.subject.value, step.predicate.value, step.object.value, hash(step.qualifiers)) for step in path)
        first_paths.setdefault(frozenset(facts), path)
    return tuple(first_paths.values())

"""Cost estimates for Oxigraph, which has no statistics and follows the written order. The index knows each size."""

from enum import Enum, auto
from typing import assert_never

from localqa.execute.evaluator import Evaluator
from localqa.logical_form import plans as p
from localqa.logical_form.builders import match_hop
from localqa.logical_form.traversal import get_children, get_variables, walk_plan
from localqa.store.numeric_columns import NumericColumn
from localqa.store.statements import has_dated_values

# Costs are in rows read, which take about 2 µs each.
LOOKUP_COST = 5
AMOUNT_COST = 15
PATH_COST = 150  # of walking a hierarchy from one node
STATEMENT_COST = 400  # of checking the time qualifiers of one fact
UNCHECKABLE = float("inf")
SLOW_COST = 5000
MAX_UNPLANNED_ROW_COUNT = 300  # testing so few rows is quick, so the other side's size is not worth finding out


class JoinMethod(Enum):
    """How to intersect two set plans."""

    CHECK_RIGHT = auto()
    CHECK_LEFT = auto()
    LIST_BOTH = auto()


class Optimizer:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._costs: dict[p.Plan, float] = {}

    def is_slow(self, query: p.Query) -> bool:
        """Whether the index should evaluate `query` in place of Oxigraph."""
        if any(isinstance(plan, p.Description) for plan in walk_plan(query)):
            return False
        if any(self._count_scanned_statements(plan) * LOOKUP_COST > SLOW_COST for plan in walk_plan(query)):
            return True
        return self.estimate_cost(query.source if isinstance(query, p.Ask) else query) > SLOW_COST

    def _count_scanned_statements(self, plan: p.Query) -> int:
        """To find the latest of dated values, Oxigraph reads every statement of the relation."""
        if not isinstance(plan, p.Triple | p.Amount) or not plan.is_current:
            return 0
        graph = self._evaluator.graph
        relation_ids = graph.parse_relations(plan.predicates if isinstance(plan, p.Triple) else (plan.predicate,))
        return sum(graph.get_property(entry).claims for entry in relation_ids if has_dated_values(graph, entry))

    def count_rows(self, plan: p.Plan) -> int:
        evaluator = self._evaluator
        if (nodes := evaluator.get_cached_nodes(plan)) is not None:
            return len(nodes)
        if isinstance(plan, p.ClassScan):
            return rdf_class.size if (rdf_class := evaluator.resolve_class(plan)) else 0
        return len(evaluator.evaluate(plan))

    def estimate_cost(self, plan: p.Plan) -> float:
        """The cost of listing the rows of `plan`."""
        if plan not in self._costs:
            self._costs[plan] = self._compute_cost(plan)
        return self._costs[plan]

    def _compute_cost(self, plan: p.Plan) -> float:
        if (hop := match_hop(plan)) and isinstance(plan, p.Project) and len(get_variables(hop.source)) == 1:
            row_cost = PATH_COST / 5 if hop.triple.repeat else STATEMENT_COST if hop.triple.is_current else 1
            lookups = self.count_rows(hop.source) * LOOKUP_COST
            return self.estimate_cost(hop.source) + lookups + self.count_rows(plan) * row_cost
        match plan:
            case p.Values() | p.Description():
                return 1
            case p.ClassScan():
                rdf_class = self._evaluator.resolve_class(plan)
                return rdf_class.size + 2 * LOOKUP_COST * len(rdf_class.closure) if rdf_class else 1
            case p.Triple() | p.Amount():
                return len(self._evaluator.find_subjects(plan)) * self.estimate_check_cost(plan) / LOOKUP_COST
            case p.Join() if is_intersection(plan):
                return min(self._estimate_join_costs(plan).values())
            case p.Join() | p.LeftJoin() | p.AntiJoin():
                check_cost = self.count_rows(plan.left) * self.estimate_check_cost(plan.right)
                is_checkable = self.estimate_check_cost(plan.right) < UNCHECKABLE
                return self.estimate_cost(plan.left) + (check_cost if is_checkable else self.estimate_cost(plan.right))
            case p.Union() | p.Filter() | p.Extend() | p.OrderBy() | p.Slice() | p.Project():
                return sum(map(self.estimate_cost, get_children(plan)))
            case p.Group():
                return self.estimate_cost(plan.source) + self.count_rows(plan.source)
            case _:
                assert_never(plan)

    def estimate_check_cost(self, plan: p.Plan) -> float:
        """The cost of matching `plan` once one of its variables is bound."""
        match plan:
            case p.Values():
                return 0
            case p.ClassScan():
                rdf_class = self._evaluator.resolve_class(plan)
                return PATH_COST if rdf_class and len(rdf_class.closure) > 1 else LOOKUP_COST
            case p.Triple():
                return PATH_COST if plan.repeat else STATEMENT_COST if plan.is_current else LOOKUP_COST
            case p.Amount():
                return STATEMENT_COST if plan.is_current else AMOUNT_COST * (3 if plan.unit else 1)
            case p.Description():
                return LOOKUP_COST
            case p.Union() | p.Group() | p.Slice() | p.LeftJoin():
                return UNCHECKABLE
        if (hop := match_hop(plan)) and not hop.triple.repeat and not _is_anchored(hop.source):
            return UNCHECKABLE  # the way back from a checked node may lead through a hub
        return sum(map(self.estimate_check_cost, get_children(plan)))

    def choose_join_method(self, join: p.Join) -> JoinMethod:
        costs = self._estimate_join_costs(join)
        return min(costs, key=lambda method: costs[method])

    def _estimate_join_costs(self, join: p.Join) -> dict[JoinMethod, float]:
        def estimate(listed: p.Plan, checked: p.Plan) -> float:
            return self.estimate_cost(listed) + max(1, self.count_rows(listed)) * self.estimate_check_cost(checked)

        costs = {JoinMethod.CHECK_RIGHT: estimate(join.left, join.right)}
        is_unlisted = self._evaluator.get_cached_nodes(join.right) is None and not isinstance(join.right, p.ClassScan)
        if is_unlisted and self.count_rows(join.left) <= MAX_UNPLANNED_ROW_COUNT and min(costs.values()) < UNCHECKABLE:
            return costs
        costs[JoinMethod.CHECK_LEFT] = estimate(join.right, join.left)
        costs[JoinMethod.LIST_BOTH] = 2 * (self.estimate_cost(join.left) + self.estimate_cost(join.right)) + 100
        return costs

    def has_ties(self, plan: p.Slice) -> bool:
        """Whether LIMIT alone would cut through rows with equal sort keys."""
        window_size = min(plan.limit, max(0, self.count_rows(plan.source.source) - plan.offset))
        return self.count_rows(plan) > window_size

    def read_column(self, amount: p.Amount, subjects: p.Plan | None) -> NumericColumn:
        """The facts of `amount` for the rows of `subjects`, or all its facts if that does not bind its subject."""
        if subjects is None or amount.subject not in get_variables(subjects):
            nodes = self._evaluator.find_subjects(amount)
        else:
            nodes = self._evaluator.evaluate(subjects).columns[amount.subject]
        return self._evaluator.read_column(nodes, amount.predicate, amount.is_date)


def is_intersection(join: p.Join) -> bool:
    return len(get_variables(join)) == 1


def _is_anchored(plan: p.Plan) -> bool:
    """Whether `plan` is named nodes, or a region around them."""
    hop = match_hop(plan)
    return isinstance(plan, p.Values) or bool(hop and hop.triple.repeat and _is_anchored(hop.source))

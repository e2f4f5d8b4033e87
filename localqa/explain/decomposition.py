"""A plan as a tree of sub-questions, each with its intermediate answers."""

from collections.abc import Iterator

from localqa.execute.evaluator import Evaluator
from localqa.explain.cells import CellBuilder
from localqa.explain.verbalizer import Verbalizer
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, Hop, match_hop, match_subject_scan
from localqa.logical_form.expressions import TEXT_TESTS, Call, Function
from localqa.logical_form.traversal import get_children, get_variables
from localqa.result import SubQuestion

PREVIEW_COUNT = 5
_OPERATIONS: dict[type, str] = {
    p.Ask: "yes/no", p.Join: "conjunction", p.Union: "union", p.AntiJoin: "negation", p.Slice: "superlative",
    p.Filter: "comparative", p.Extend: "arithmetic", p.LeftJoin: "table", p.OrderBy: "table",
}  # fmt: skip


def decompose_query(evaluator: Evaluator, verbalizer: Verbalizer, cells: CellBuilder, query: p.Query) -> SubQuestion:
    parts = tuple(decompose_query(evaluator, verbalizer, cells, part) for part in _find_parts(evaluator, query))
    operation = ("composition" if parts else "simple") if _match_plain_hop(query) else _get_operation(query)
    return SubQuestion(operation, verbalizer.verbalize_query(query), *cells.preview_plan(query, PREVIEW_COUNT), parts)


def _match_plain_hop(query: p.Query) -> Hop | None:
    """A hop, unless a time or text filter is applied to it, which is a step of its own."""
    condition = query.condition if isinstance(query, p.Filter) else None
    return None if isinstance(condition, Call) and condition.function != Function.NOT else match_hop(query)


def _find_parts(evaluator: Evaluator, query: p.Query) -> Iterator[p.Plan]:
    """The nearest set plans below `query`. A name is no sub-question, nor is a set that was only tested against."""
    hop = _match_plain_hop(query)
    for child in (hop.source,) if hop else get_children(query):
        if get_variables(child) != (ANSWER,):
            yield from _find_parts(evaluator, child)
        elif not isinstance(child, p.Values) and not match_subject_scan(child) and evaluator.is_cached(child):
            yield child


def _get_operation(query: p.Query) -> str:
    plan = query.source if isinstance(query, p.Project) else query
    match plan:
        case p.Group(aggregates=(aggregate, *_)):
            return "count" if aggregate.function == p.AggregateFunction.COUNT else "aggregate"
        case p.Filter(condition=Call(function)) if function == Function.DURING or function in TEXT_TESTS:
            return "time" if function == Function.DURING else "conjunction"
    return _OPERATIONS.get(type(plan), "simple")

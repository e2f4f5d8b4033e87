"""The caveats of an answer."""

from collections.abc import Iterator

import numpy as np

from localqa.analyze.question import get_token_indices
from localqa.execute.optimizer import Optimizer
from localqa.expand.arithmetic.request import parse_request
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.class_meaning import strip_class_exclusions
from localqa.expand.state import SearchState
from localqa.formatting import format_count
from localqa.link.mentions import Mention
from localqa.logical_form import plans as p
from localqa.logical_form.traversal import walk_plan
from localqa.verify.quantities import find_unitless_label
from localqa.verify.words import find_ignored_modifiers

MAX_HOMONYM_COUNT = 3
MAX_POPULARITY_GAP = 1.5  # a natural logarithm


def generate_notes(state: SearchState, candidate: Candidate) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys((*_describe_links(state, candidate), *candidate.notes, *_describe_plan(state, candidate)))
    )


def _describe_links(state: SearchState, candidate: Candidate) -> Iterator[str]:
    graph = state.graph
    for step in candidate.steps:
        if step.mention and step.mention.form == "typo" and step.mask:
            yield f"Read “{state.question.quote(step.mask)}” as {graph.get_name(step.mention.node)}."
        if step.mention and step.mask and (note := _describe_homonyms(state, candidate, step.mention)):
            yield note
    if ignored_mask := find_ignored_modifiers(state, candidate):
        words = (state.question.quote(1 << index) for index in get_token_indices(ignored_mask))
        yield f"The answer does not take “{'”, “'.join(words)}” into account."
    yield from _describe_untyped_nodes(state, candidate)
    if (origin := candidate.origin) and not state.content_token_mask & ~origin.mask and graph.descriptions[origin.node]:
        yield f"{graph.get_name(origin.node)}: {graph.descriptions[origin.node]}"


def _describe_homonyms(state: SearchState, candidate: Candidate, mention: Mention) -> str | None:
    """Say who else has the name, unless the entity is by far the best known or the question singles it out."""
    graph, others = state.graph, mention.homonyms[mention.homonyms != mention.node]
    others = others[graph.popularity[others] > graph.popularity[mention.node] - MAX_POPULARITY_GAP]
    is_singled_out = mention.description_mask or candidate.has_step(StepKind.DISAMBIGUATION, StepKind.APPOSITION)
    if len(mention.nodes) > 1 or not len(others) or is_singled_out:
        return None

    def describe_node(node: int) -> str:
        return f"{graph.get_name(node)} ({graph.descriptions[node][:60] or graph.get_value(node)})"

    listed = others[(-graph.popularity[others]).argsort(kind="stable")[:MAX_HOMONYM_COUNT]].tolist()
    remainder = f" and {len(others) - len(listed):,} more" * (len(others) > len(listed))
    other_texts = ", ".join(map(describe_node, listed))
    return f"This is about {describe_node(mention.node)}. The dump also has {other_texts}{remainder}."


def _describe_untyped_nodes(state: SearchState, candidate: Candidate) -> Iterator[str]:
    """A class word drops what has no class at all, which may be most of the answers."""
    for step, plan in zip(candidate.steps, candidate.step_plans, strict=True):
        if step.kind == StepKind.TYPE_FILTER and step.class_mention and isinstance(plan, p.Join):
            nodes, relation_ids = state.evaluator.get_nodes(plan.left), step.class_mention.rdf_class.relation_ids
            is_typed = np.zeros(len(nodes), bool)
            for relation_id in relation_ids:
                is_typed[state.graph.edges.find_lists(nodes, relation_id)[1]] = True
            if (untyped_count := int((~is_typed).sum())) > state.count_nodes(plan):
                name = state.graph.get_name(step.class_mention.rdf_class.node)
                yield f"Left out: {untyped_count:,} more that may be a {name}, for which the dump records no class."


def _describe_plan(state: SearchState, candidate: Candidate) -> Iterator[str]:
    if (asked_plan := strip_class_exclusions(candidate)) != candidate.plan:
        yield "Members of the class that are dissolved, historical or filed there by mistake are left out."
    for plan in walk_plan(asked_plan):
        if isinstance(plan, p.Join | p.LeftJoin) and isinstance(plan.right, p.Amount):
            yield from _describe_amount(state, plan.right, plan.left)
        elif isinstance(plan, p.Slice):
            yield "This ranks what the dump holds, which may be incomplete or out of date."
        elif isinstance(plan, p.Group) and any(entry.function not in ("min", "max") for entry in plan.aggregates):
            yield "This counts what the dump holds, which may be incomplete."
        elif isinstance(plan, p.AntiJoin) or (isinstance(plan, p.Ask) and candidate.value == "false"):
            yield "“No” and “not” mean that the dump does not record it."
    if (request := parse_request(state)) and request.unit and (label := find_unitless_label(state, candidate)):
        yield f"The dump gives no unit for {label}, so the number is as stored and was not converted."
    if state.question.get_trigger_mask("current") and not candidate.has_step(StepKind.ARITHMETIC):
        yield "“Current” means as of this dump."


def _describe_amount(state: SearchState, amount: p.Amount, subjects: p.Plan) -> Iterator[str]:
    column = Optimizer(state.evaluator).read_column(amount, subjects)
    label = "".join(
        state.graph.get_property(entry).names[0] for entry in state.graph.parse_relations((amount.predicate,))
    )
    if column.invalid_count:
        kind = "date" if amount.is_date else "number"
        yield f"Left out: {format_count(column.invalid_count, 'value')} of {label} that is no valid {kind}."
    if amount.is_date:
        return
    values = column.convert(state.graph, amount.unit)
    if unconverted_count := int((values != values).sum()):
        yield f"Left out: {format_count(unconverted_count, 'value')} of {label} in a unit that cannot be converted."
    has_unit = any(comparison.quantity and comparison.quantity.unit for comparison in state.question.comparisons)
    if has_unit and not amount.unit:
        yield f"The dump gives no unit for {label}; its numbers were taken to be in the question's unit."

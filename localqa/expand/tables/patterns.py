"""Turn the plan of a sub-question about a sample into a pattern that holds for each row of a table."""

from dataclasses import replace

from msgspec.structs import replace as replace_node

from localqa.expand.state import SearchState
from localqa.expand.statements import get_exit_relation
from localqa.expand.subquestions import build_pattern
from localqa.expand.tables.fields import Field
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, rebind_amount, rename_answer
from localqa.logical_form.expressions import call
from localqa.logical_form.traversal import walk_plan
from localqa.store.relation_ids import is_statement_entry, to_direct


def build_row_pattern(plan: p.Query, leaf: p.Plan, owners: p.Plan, owner: str, target: str) -> p.Plan | None:
    """As `build_pattern`, but a superlative picks a winner for each member of the set plan `owners`."""
    if pattern := build_pattern(plan, leaf, owner, target):
        return pattern
    for node in walk_plan(plan):
        match node:
            case p.Project(p.Slice(p.OrderBy(p.Group(p.Join(source, p.Amount() as amount), _, (aggregate,))), 0, 1)):
                winner = target if node == plan else f"{target}_winner"
                if not (members := build_pattern(source, leaf, owner, winner)):
                    return None
                amount = rebind_amount(amount, winner, f"{winner}_literal", f"{winner}_key")
                rows = p.Join(p.Join(rename_answer(owners, owner), members), amount)
                winners = select_extremes(rows, rows, (owner,), aggregate.function, amount.value)
                if node == plan:
                    return winners
                rest = build_pattern(plan, node, winner, target)
                return rest and p.Join(winners, rest)
    return None


def select_extremes(
    pattern: p.Plan, rows: p.Plan, keys: tuple[str, ...], function: p.AggregateFunction, value: str
) -> p.Filter:
    """The rows of `pattern` whose `value` is the minimum or maximum in their group of `rows`."""
    extremes = p.Group(rows, keys, (p.Aggregate(extreme := f"{value}_extreme", function, value),))
    return p.Filter(p.Join(pattern, extremes), call("=", value, extreme))


def merge_dependent_fields(state: SearchState, subjects: p.Plan, fields: list[Field]) -> list[Field] | None:
    """Keep each spouse in one row with the date of that marriage, and each child with its own birthplace.

    None if two fields start with the same relation and no column shows its values.
    """
    fields, start_ids = list(fields), [_get_first_relation(state, field) for field in fields]
    for start_id in {entry for entry in start_ids if entry is not None and start_ids.count(entry) > 1}:
        indices = [index for index, entry in enumerate(start_ids) if entry == start_id]
        parents = [index for index in indices if isinstance(fields[index].pattern, p.Triple)]
        if len(parents) != 1 or not (triple := fields[parents[0]].last_triple):
            return None
        pattern: p.Plan = p.Join(subjects, triple)
        for index in indices:
            match fields[index].pattern:
                case p.Join(p.Triple() as first, p.Triple() as second):
                    pattern = p.LeftJoin(pattern, _attach_to_value(state, first, second, triple.object))
                case _ if index != parents[0]:
                    return None
        for index in indices:
            fields[index] = replace(fields[index], pattern=pattern if index == parents[0] else None)
    return fields


def _get_first_relation(state: SearchState, field: Field) -> int | None:
    pattern = field.pattern
    while isinstance(pattern, p.Join):
        pattern = pattern.left
    if not isinstance(pattern, p.Triple) or pattern.subject != ANSWER:
        return None
    return to_direct(state.graph.parse_relations(pattern.predicates)[0])


def _attach_to_value(state: SearchState, first: p.Triple, second: p.Triple, value: str) -> p.Plan:
    """The step `second` from the variable `value`, or from its statement if `first` enters statements."""
    if not is_statement_entry(relation_id := state.graph.parse_relations(first.predicates)[0]):
        return replace_node(second, subject=value)
    exit_triple = p.Triple(first.object, (state.get_predicate(get_exit_relation(to_direct(relation_id))),), value)
    return p.Join(p.Join(first, exit_triple), second)

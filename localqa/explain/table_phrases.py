"""A table's plan in English: its subject or its groups, then its columns, conditions, order and limit."""

import re
from collections.abc import Callable, Iterator

from localqa.explain.phrases import join_words, pluralize
from localqa.logical_form import expressions as e
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER, match_subject_scan, select_variable
from localqa.logical_form.traversal import find_definition, find_ordering, get_children, get_variables, walk_plan
from localqa.logical_form.units import find_value_type

_SIGNS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least", "=": "exactly"}

type SetVerbalizer = Callable[[p.Plan], str]


def verbalize_table(plan: p.Project, column_names: list[str], verbalize_set: SetVerbalizer) -> str | None:
    """None if the rows of `plan` do not start from a set, or have a condition on what no column shows."""
    spine = list(_walk_spine(plan.source))
    if get_variables(subject := spine[-1]) != (ANSWER,):
        return None
    names = {variable: name for (_, variable), name in zip(plan.columns, column_names, strict=True)}
    conditions = [_describe_condition(node.condition, names) for node in spine[:-1] if isinstance(node, p.Filter)]
    if not all(conditions):
        return None
    groups = [node for node in spine if isinstance(node, p.Group)]
    if groups and ANSWER not in groups[0].keys:
        text = _describe_groups(
            groups[0], names, "" if match_subject_scan(subject) else _to_plural_set(verbalize_set(subject))
        )
    else:
        text = _describe_columns(subject, names, verbalize_set) + _describe_members(plan, subject, names, verbalize_set)
    return ", ".join((text, *conditions, *_describe_order(plan, spine, names)))


def _walk_spine(plan: p.Plan) -> Iterator[p.Plan]:
    """`plan` and its first descendants, down to a set plan."""
    yield plan
    if get_variables(plan) != (ANSWER,) and (children := get_children(plan)):
        yield from _walk_spine(children[0])


def _to_plural_set(text: str) -> str:
    """ "The child of A" as "the children of A"."""
    return f"the {pluralize(text[4:])}" if re.match(r"the ([a-z]+ ){1,3}of ", text) else text


def _describe_groups(group: p.Group, names: dict[str, str], members: str) -> str:
    keys = [name for variable, name in names.items() if variable in group.keys]
    measures = [name for variable, name in names.items() if variable not in group.keys]
    suffix = f" for each {join_words(keys)}" if keys else ""
    if members and len(measures) == 1 and group.aggregates[0].function == p.AggregateFunction.COUNT:
        return f"the number of {members.removeprefix('the ')}{',' * (' ' in members and bool(keys))}{suffix}"
    return f"the {join_words(measures)}{suffix}" + f", among {members}" * bool(members)


def _describe_columns(subject: p.Plan, names: dict[str, str], verbalize_set: SetVerbalizer) -> str:
    columns = join_words([name for variable, name in names.items() if variable != ANSWER])
    if isinstance(subject, p.Values) and not subject.name_word:
        listing = join_words([verbalize_set(p.Values(ANSWER, (term,))) for term in subject.terms])
        return f"the {columns} of {'each of ' * (len(subject.terms) > 1)}{listing}" if columns else listing
    text = _to_plural_set(verbalize_set(subject))
    if ANSWER not in names:
        return f"each distinct {columns} of {text}"
    return f"{text}, with the {columns} of each" if columns else text


def _describe_members(plan: p.Project, subject: p.Plan, names: dict[str, str], verbalize_set: SetVerbalizer) -> str:
    """What an aggregate for each name is over, since a column's name does not say by which relation."""
    for variable in names if isinstance(subject, p.Values) else ():
        group = find_definition(plan.source, variable)[0]
        if isinstance(group, p.Group):
            join = next(
                (node for node in walk_plan(group) if isinstance(node, p.Join | p.LeftJoin) and node.left == subject),
                None,
            )
            is_forward = join and isinstance(join.right, p.Triple) and join.right.predicates[0][0] != p.INVERSE_PREFIX
            if join and not is_forward and not isinstance(join.right, p.Union):
                members = select_variable(p.Join(subject, join.right), get_variables(join)[-1])
                return f", among {verbalize_set(members)}"
    return ""


def _describe_condition(condition: e.Expression, names: dict[str, str]) -> str:
    match condition:
        case e.Call(sign, (e.Variable(variable), e.Number(value))) if variable in names and sign in _SIGNS:
            return f"where the {names[variable]} is {_SIGNS[sign]} {value:,.15g}"
    return ""


def _describe_order(plan: p.Project, spine: list[p.Plan], names: dict[str, str]) -> Iterator[str]:
    if ordering := find_ordering(plan):
        yield "sorted " + ", then ".join(_describe_key(ordering, key, names) for key in ordering.keys)
    yield from (f"limited to the first {node.limit}" for node in spine[:-1] if isinstance(node, p.Slice))


def _describe_key(ordering: p.OrderBy, key: p.SortKey, names: dict[str, str]) -> str:
    definition, name = find_definition(ordering.source, key.variable)
    if key.variable == ANSWER or not isinstance(definition, p.Amount | p.Group | p.Extend):
        label = "name" if key.variable == ANSWER else names.get(key.variable, "name")
        return f"by {label}{' from Z to A' * key.descending}"
    shown = definition.literal if isinstance(definition, p.Amount) and name == definition.value else key.variable
    value_type = find_value_type(ordering.source, key.variable)
    ends = (
        ("earliest", "latest")
        if value_type.is_date or value_type.function == e.Function.YEAR
        else ("lowest", "highest")
    )
    return f"by {names.get(shown, 'value')} with the {ends[key.descending]} first"

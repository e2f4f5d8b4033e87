"""Sums, averages and extremes as fields."""

from dataclasses import replace

from localqa.expand.tables.fields import Field
from localqa.expand.tables.phrases import Phrase
from localqa.expand.tables.relation_lookup import find_named_relation
from localqa.logical_form import plans as p
from localqa.store.graph import Graph
from localqa.store.relation_ids import make_relation_id
from localqa.store.schema import Kind

_FUNCTION_NAMES = {"sum": "total", "average": "average", "min": "lowest", "max": "highest"}
_UNKNOWN_SUPPORT = 0.2  # enough for a label or an alias, but not for a stem


def aggregate_amount(rows: p.Plan, keys: tuple[str, ...], function: p.AggregateFunction, amount: Field) -> Field | None:
    """`function` of `amount` for each combination of `keys` in `rows`. None for a sum or an average of dates."""
    if not amount.pattern or (amount.is_date and function in ("sum", "average")):
        return None
    variable = f"{amount.variable}_{function}"
    group = p.Group(p.Join(rows, amount.pattern), keys, (p.Aggregate(variable, function, amount.value),))
    name = f"{_FUNCTION_NAMES[function]} {amount.name}"
    return replace(amount, name=name, variable=variable, pattern=group, value=variable)


def find_numeric_relation(graph: Graph, phrase: Phrase) -> int | None:
    """The relation with numbers that `phrase` names, whatever its subjects."""
    indices = (index for index, entry in enumerate(graph.properties) if entry.facts and entry.kind == Kind.NUMBER)
    return find_named_relation(graph, dict.fromkeys(map(make_relation_id, indices), _UNKNOWN_SUPPORT), phrase)

"""The numbers or dates that a set of nodes has for one relation, with the unit of each."""

from dataclasses import dataclass, field

import numpy as np

from localqa.store import schema
from localqa.store.arrays import Array, unique_sorted
from localqa.store.graph import Graph
from localqa.store.instants import DateForm, LocalDays, read_instants
from localqa.store.relation_ids import is_direct, replace_role
from localqa.store.schema import Kind, Role
from localqa.store.statements import match_statements
from localqa.store.units import IDENTITY, Conversion, get_conversion, get_implied_unit
from localqa.store.value_nodes import get_unit_relations

_NO_UNIT = schema.WD + "Q199"


@dataclass(frozen=True, eq=False)
class NumericColumn:
    """One row for each valid fact. `owners` index the nodes that were read, and `unit_indices` index `units`."""

    owners: Array
    literals: Array
    values: Array
    invalid_count: int
    date_forms: DateForm = DateForm.ZONED_TIME
    units: tuple[str, ...] = ()  # IRIs, with an empty string for a number that has no unit
    unit_indices: Array | None = None
    default_unit: str = ""  # of a number that has no unit: the implied one, else the commonest
    local_days: LocalDays = field(default_factory=dict)

    def get_conversions(self, graph: Graph, target: str) -> dict[str, Conversion | None]:
        """For each of `units`, the conversion to `target`."""
        sources = {unit: unit or self.default_unit for unit in self.units or ("",)}
        return {
            unit: IDENTITY
            if not target or source in ("", target)
            else get_conversion(graph.find_unit(source), graph.find_unit(target))
            for unit, source in sources.items()
        }

    def convert(self, graph: Graph, target: str) -> Array:
        """The values in the unit `target`, NaN where they cannot be converted."""
        conversions = list(self.get_conversions(graph, target).values())
        if all(conversion == IDENTITY for conversion in conversions):
            return self.values
        table = np.array([conversion or (np.nan, np.nan) for conversion in conversions])
        factors, offsets = (table if self.unit_indices is None else table[self.unit_indices]).T
        converted: Array = self.values * factors + offsets
        return converted


def read_numeric_column(graph: Graph, nodes: Array, relation_id: int, is_date: bool) -> NumericColumn:
    if not is_date and (unit_relations := get_unit_relations(graph, relation_id)):
        return _read_value_nodes(graph, nodes, unit_relations)
    owners, literals = graph.edges.get_pairs(nodes, relation_id)
    fact_count = len(owners)
    is_valid = graph.kinds[literals] == (Kind.DATE if is_date else Kind.NUMBER)
    owners, literals = owners[is_valid], literals[is_valid]
    if is_date:
        values, forms, local_days = read_instants(graph, literals)
        is_valid = ~np.isnan(values)
        owners, literals, values = owners[is_valid], literals[is_valid], values[is_valid]
        return NumericColumn(owners, literals, values, fact_count - len(owners), forms, local_days=local_days)
    entry, values, invalid_count = graph.get_property(relation_id), graph.numbers[literals], fact_count - len(owners)
    implied_unit = get_implied_unit(entry.iri, entry.names[0])
    if not entry.units or not is_direct(relation_id):
        return NumericColumn(owners, literals, values, invalid_count, default_unit=implied_unit)
    units, unit_indices = _read_units(graph, nodes[owners], literals, relation_id)
    counted = unit_indices
    if len(units) > 1 and not (nodes[1:] > nodes[:-1]).all():  # a node that occurs twice counts once
        counted = unit_indices[np.unique(nodes[owners].astype(np.int64) << 32 | literals, return_index=True)[1]]
    counts = np.bincount(counted, minlength=len(units)) * [bool(unit) for unit in units]
    commonest = min(zip(-counts, units, strict=True))[1] if counts.any() else entry.units[0]
    default_unit = implied_unit or ("" if commonest == _NO_UNIT else commonest)
    return NumericColumn(owners, literals, values, invalid_count, DateForm(0), units, unit_indices, default_unit)


def _read_value_nodes(graph: Graph, nodes: Array, unit_relations: dict[str, int]) -> NumericColumn:
    pairs = {unit: graph.edges.get_pairs(nodes, relation_id) for unit, relation_id in unit_relations.items()}
    pairs = {unit: pair for unit, pair in pairs.items() if len(pair[0])} or pairs
    owners, literals = (np.concatenate(column) for column in zip(*pairs.values(), strict=True))
    unit_indices = np.arange(len(pairs)).repeat([len(pair[0]) for pair in pairs.values()])
    subject_counts = {unit: len(unique_sorted(nodes[pair[0]])) for unit, pair in pairs.items() if unit}
    default_unit = max(subject_counts, key=lambda unit: subject_counts[unit], default="")
    is_valid = graph.kinds[literals] == Kind.NUMBER
    owners, literals, invalid_count = owners[is_valid], literals[is_valid], int(np.count_nonzero(~is_valid))
    values, units = graph.numbers[literals], tuple(pairs)
    return NumericColumn(
        owners, literals, values, invalid_count, DateForm(0), units, unit_indices[is_valid], default_unit
    )


def _read_units(graph: Graph, subjects: Array, literals: Array, relation_id: int) -> tuple[tuple[str, ...], Array]:
    """The units that occur, and each fact's index among them."""
    unit_relations = graph.get_relation_ids(schema.UNIT, role=Role.META)
    if not graph.get_property(relation_id).claims or not unit_relations:
        datatypes = (graph.get_datatype(literal) or "" for literal in literals.tolist())
        iris = (datatype if datatype.startswith(schema.DBPEDIA_UNIT) else "" for datatype in datatypes)
        indices: dict[str, int] = {}
        unit_indices = np.array([indices.setdefault(iri, len(indices)) for iri in iris], np.intp)
        return tuple(indices), unit_indices
    rows, statements = match_statements(graph, subjects, relation_id, literals)
    owners, value_nodes = graph.edges.get_pairs(statements, replace_role(relation_id, Role.VALUE_NODE))
    with_unit, unit_nodes = graph.edges.get_pairs(value_nodes, unit_relations[0])
    fact_units = np.full(len(subjects), -1)
    fact_units[rows[owners[with_unit]]] = unit_nodes
    nodes = unique_sorted(fact_units)
    iris = (graph.get_value(node) if node >= 0 else "" for node in nodes.tolist())
    return tuple("" if iri == _NO_UNIT else iri for iri in iris), nodes.searchsorted(fact_units)

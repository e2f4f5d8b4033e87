"""The statements behind direct facts, and what their time qualifiers say."""

from datetime import UTC, datetime

import numpy as np

from localqa.store import schema
from localqa.store.arrays import NO_NODES, Array, unique_sorted
from localqa.store.graph import Graph
from localqa.store.instants import to_fractional_year
from localqa.store.relation_ids import replace_role
from localqa.store.schema import Kind, Role

TIME_QUALIFIERS = (schema.START_TIME, schema.END_TIME, schema.POINT_IN_TIME)


def find_qualifier(graph: Graph, property_iri: str) -> int | None:
    return next(iter(graph.get_relation_ids(property_iri, role=Role.QUALIFIER)), None)


def match_statements(graph: Graph, subjects: Array, relation_id: int, objects: Array) -> tuple[Array, Array]:
    """For the forward facts (`subjects[i]`, `objects[i]`): each `i` that has a statement, and that statement."""
    rows, statements = graph.edges.get_pairs(subjects, replace_role(relation_id, Role.CLAIM))
    owners, values = graph.edges.get_pairs(statements, replace_role(relation_id, Role.VALUE))
    expected = objects[rows[owners]]
    # A dump may spell the same number in two ways.
    matches = owners[(values == expected) | (graph.numbers[values] == graph.numbers[expected])]
    return rows[matches], statements[matches]


def read_times(graph: Graph, statements: Array, property_iri: str) -> Array:
    """Each statement's latest time under one qualifier, as a fractional year; NaN if it has none."""
    times = np.full(len(statements), np.nan)
    if (qualifier := find_qualifier(graph, property_iri)) is not None:
        owners, dates = graph.edges.get_pairs(statements, qualifier)
        np.fmax.at(times, owners, graph.numbers[dates])
    return times


def mask_during(graph: Graph, statements: Array, start: Array | float, end: Array | float) -> Array:
    """Which statements held at some time from `start` until before `end`. One without a time never did."""
    rows, (starts, ends, points) = _combine_times(graph, statements)
    first = np.where(np.isnan(starts), np.where(np.isnan(points), ends, points), starts)
    last, mask = np.where(np.isnan(ends), points, ends), np.zeros(len(statements), bool)
    since, until = (np.broadcast_to(bound, len(statements))[rows] for bound in (start, end))
    mask[rows[(first < until) & ~(last < since)]] = True
    return mask


def _combine_times(graph: Graph, statements: Array) -> tuple[Array, list[Array]]:
    """Each combination of a statement's `TIME_QUALIFIERS` values, NaN for none, with its index in `statements`."""
    rows, columns = np.arange(len(statements)), list[Array]()
    for iri in TIME_QUALIFIERS:
        qualifier = find_qualifier(graph, iri)
        owners, dates = (
            (NO_NODES, NO_NODES) if qualifier is None else graph.edges.get_pairs(statements[rows], qualifier)
        )
        is_known = ~np.isnan(times := graph.numbers[dates])
        undated = np.flatnonzero(np.bincount(owners[is_known], minlength=len(rows)) == 0)
        selected = np.concatenate((owners[is_known], undated))
        padded_times = np.concatenate((times[is_known], np.full(len(undated), np.nan)))
        rows, columns = rows[selected], [*(column[selected] for column in columns), padded_times]
    return rows, columns


def get_today() -> float:
    today = datetime.now(UTC)
    return to_fractional_year(today.year, today.month, today.day)


def mask_ended(graph: Graph, statements: Array) -> Array:
    """Which statements have an end time that is past or unknown."""
    mask = np.zeros(len(statements), bool)
    if (qualifier := find_qualifier(graph, schema.END_TIME)) is not None:
        owners, dates = graph.edges.get_pairs(statements, qualifier)
        mask[owners[~(graph.numbers[dates] > get_today())]] = True
    return mask


def has_dated_values(graph: Graph, relation_id: int) -> bool:
    """Whether a later value replaces an earlier one: true of a population, but not of an award."""
    return graph.get_property(relation_id).kind == Kind.NUMBER


def mask_current(graph: Graph, subjects: Array, relation_id: int, objects: Array) -> Array:
    """Which of the forward facts hold at present, as `Triple.is_current` defines it."""
    mask = np.ones(len(subjects), bool)
    if not graph.get_property(relation_id).claims:
        return mask
    rows, statements = match_statements(graph, subjects, relation_id, objects)
    mask[rows] = False
    mask[rows[~mask_ended(graph, statements)]] = True
    if has_dated_values(graph, relation_id) and len(nodes := unique_sorted(subjects)):
        times, latest = np.full(len(subjects), -np.inf), np.full(len(nodes), -np.inf)
        np.fmax.at(times, rows, read_times(graph, statements, schema.POINT_IN_TIME))
        owners, values = graph.edges.get_pairs(nodes, relation_id)
        rows, statements = match_statements(graph, nodes[owners], relation_id, values)
        np.fmax.at(latest, owners[rows], read_times(graph, statements, schema.POINT_IN_TIME))
        mask &= times >= latest[nodes.searchsorted(subjects)]
    return mask

"""The time from one date to another, at the precision of the coarser."""

from collections.abc import Iterator, Sequence
from enum import IntEnum

from localqa.expand.arithmetic.operands import Operand, get_label, get_relation_id, read_values
from localqa.expand.arithmetic.proposals import generate_calculation
from localqa.expand.arithmetic.request import WORDS
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.logical_form.builders import ANSWER, LITERAL
from localqa.logical_form.calculations import ELAPSED_UNITS, build_elapsed_time, get_value_name
from localqa.logical_form.expressions import Expression, Instant, Variable, call
from localqa.logical_form.plans import Join
from localqa.store import schema
from localqa.store.instants import DateForm, parse_instant, split_fractional_year, to_fractional_year
from localqa.store.relation_ids import is_direct, replace_role
from localqa.store.schema import Role
from localqa.store.statements import get_today, match_statements

type Moment = Operand | Instant | int  # a date in the graph, a given day, or a given year


class Precision(IntEnum):
    """Wikibase's codes."""

    DECADE = 8
    YEAR = 9
    MONTH = 10
    DAY = 11


def get_current_day() -> Instant:
    return Instant(*split_fractional_year(get_today()))


def read_times(state: SearchState, moment: Moment) -> list[float]:
    """As fractional years, in ascending order."""
    if isinstance(moment, Instant):
        return [to_fractional_year(moment.year, moment.month, moment.day)]
    return [float(moment)] if isinstance(moment, int) else read_values(state, moment)


def get_precision(state: SearchState, moment: Moment) -> Precision:
    """The finest precision among the values, since a dump often has both a year and the day in it."""
    if not isinstance(moment, Operand) or not moment.amount or not moment.is_date:
        return Precision.DAY if isinstance(moment, Instant) else Precision.YEAR
    graph, relation_id = state.graph, get_relation_id(state, moment)
    columns = state.evaluator.evaluate(Join(moment.candidate.set_plan, moment.amount)).columns
    statements, role = columns[ANSWER], Role.QUALIFIER_NODE
    if is_direct(relation_id):
        statements, role = match_statements(graph, statements, relation_id, columns[LITERAL])[1], Role.VALUE_NODE
    value_nodes = graph.edges.get_pairs(statements, replace_role(relation_id, role))[1].tolist()
    codes = [int(graph.numbers[code]) for node in value_nodes for code in graph.get_metadata(node, schema.PRECISION)]
    is_wikibase = graph.get_property(relation_id).iri.startswith(schema.WDT)
    codes = codes or [_infer_precision(graph.get_value(node), is_wikibase) for node in columns[LITERAL].tolist()]
    return Precision(min(max(*codes, Precision.DECADE, Precision.DECADE), Precision.DAY))


def _infer_precision(lexical_form: str, is_wikibase: bool) -> Precision:
    """Wikibase pads a year to 1 January."""
    value, form = parse_instant(lexical_form)
    if DateForm.YEAR in form or (is_wikibase and value.is_integer()):
        return Precision.YEAR
    return Precision.MONTH if DateForm.MONTH in form else Precision.DAY


def generate_elapsed_time(
    state: SearchState, start: Moment, end: Moment, unit: str, notes: Sequence[str] = ()
) -> Iterator[Proposal]:
    """Without `unit`, in completed years, or in days if it is less than a year."""
    start, end = _select_first_release(state, start), _select_first_release(state, end)
    starts, ends = read_times(state, start), read_times(state, end)
    precision = min(get_precision(state, start), get_precision(state, end))
    if not starts or not ends or precision < Precision.YEAR or _is_missing_year_zero(state, start, starts[0], ends[-1]):
        return
    if int(ends[-1]) < int(starts[0]) or (precision > Precision.YEAR and ends[-1] < starts[0]):
        return
    shortest_unit = {Precision.DAY: "day", Precision.MONTH: "month"}.get(precision, "year")
    unit = unit or (shortest_unit if ends[-1] - starts[0] < 1 else "year")
    if unit not in ELAPSED_UNITS[: ELAPSED_UNITS.index(shortest_unit) + 1]:
        return
    operands = [moment for moment in (start, end) if isinstance(moment, Operand)]
    bounds = [_build_bound(moment, operands, precision == Precision.YEAR) for moment in (start, end)]
    expression = call("-", *bounds[::-1]) if precision == Precision.YEAR else build_elapsed_time(unit, *bounds)
    notes = [*notes, *_describe_precision(state, (start, end), unit)]
    yield from generate_calculation(state, operands, expression, notes)


def _select_first_release(state: SearchState, moment: Moment) -> Moment:
    """A work has a release date for each country, and dates from the first."""
    if not isinstance(moment, Operand) or get_label(state, moment).lower() not in WORDS["relations"]["release"]:
        return moment
    is_repeated = moment.is_date and len(moment.candidate.nodes) == 1 and len(read_values(state, moment)) > 1
    return moment._replace(is_earliest=is_repeated)


def _is_missing_year_zero(state: SearchState, start: Moment, first: float, last: float) -> bool:
    """DBpedia writes 1 BCE as -0001, so a period across the epoch would come out a year too long."""
    predicate = start.amount.predicate if isinstance(start, Operand) and start.amount else ""
    return first < 0 < last and predicate.startswith(schema.VOCABULARIES["dbpedia"])


def _build_bound(moment: Moment, operands: list[Operand], as_year: bool) -> Expression:
    if isinstance(moment, int):
        return call("year", Instant(moment))
    if isinstance(moment, Instant):
        return call("year", moment) if as_year else moment
    variable = Variable(get_value_name(operands.index(moment)))
    return call("year", variable) if as_year and moment.is_date else variable


def _describe_precision(state: SearchState, moments: tuple[Moment, Moment], unit: str) -> Iterator[str]:
    months = {split_fractional_year(read_times(state, moment)[0])[1] for moment in moments}
    for moment in moments:
        precision = get_precision(state, moment)
        if precision == Precision.YEAR or (precision == Precision.MONTH and (unit == "month" or len(months) == 1)):
            name = f"The {get_label(state, moment)} is known" if isinstance(moment, Operand) else "The date is given"
            yield f"{name} only to the {precision.name.lower()}, so the result may be off by one {unit}."

"""Population densities and amounts for each inhabitant, where the dump stores none."""

from collections.abc import Iterator

from localqa.expand.arithmetic.conversions import generate_value_in_unit
from localqa.expand.arithmetic.matching import Constraints, choose_operands
from localqa.expand.arithmetic.operands import (
    find_labelled,
    find_uncovered,
    get_dimension,
    get_label,
    read_units,
    select_latest,
)
from localqa.expand.arithmetic.proposals import generate_calculation
from localqa.expand.arithmetic.request import Request, get_filler_mask, get_phrase_mask, get_word_mask
from localqa.expand.arithmetic.subjects import find_spans, resolve_phrase
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.expand.subquestions import SubQuestions
from localqa.logical_form.calculations import get_value_name
from localqa.logical_form.expressions import call

_QUOTIENT = call("/", get_value_name(0), get_value_name(1))


def generate_density(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    mask = request.mask | get_phrase_mask(state, "amount", "average") | get_word_mask(state, "live living inhabitants")
    area_unit = "square mile" if get_word_mask(state, "mile miles mi mi2") & request.mask else "square kilometre"
    has_unit = bool(get_word_mask(state, "per") & request.mask)
    for subject in resolve_phrase(state, questions, state.all_token_mask & ~mask):
        if subject.amount or subject.candidate.is_scalar or find_uncovered(state, mask, [subject]):
            continue
        if stored := find_labelled(state, subject, "density"):
            # A density of unknown unit is left to the search, whose answer says so.
            unit = f"inhabitant per {area_unit}" if has_unit else request.unit
            yield from generate_value_in_unit(state, stored, unit) if get_dimension(state, stored) else ()
            return
        population, area = (find_labelled(state, subject, kind) for kind in ("population", "area"))
        if population and area and request.dimension in ("", "population density"):
            is_known = get_dimension(state, area) == "area"
            if is_known or not (has_unit or any(read_units(state, area))):
                operands = [
                    select_latest(state, entry) for entry in (population, area.convert_to_unit(area_unit * is_known))
                ]
                notes = [] if is_known else ["The dump gives no unit for the area."]
                yield from generate_calculation(state, operands, _QUOTIENT, notes)
            return


def generate_per_capita(state: SearchState, request: Request, questions: SubQuestions) -> Iterator[Proposal]:
    spans = find_spans(state, request.mask)
    constraints = Constraints(request.unit_mask, get_filler_mask(state, "numbers"), dimension=request.dimension)
    if stored := choose_operands(state, ([span] for span in spans), constraints):
        yield from generate_value_in_unit(state, stored[0], request.unit)
        return
    operands = choose_operands(state, ([span] for span in spans), constraints._replace(reserved_mask=request.mask))
    if not operands or " per " in get_label(state, total := operands[0]):
        return
    units = read_units(state, total)
    if (population := find_labelled(state, total, "population")) and (get_dimension(state, total) or len(units) == 1):
        pair = [select_latest(state, entry) for entry in (total.convert_to_unit(request.unit or units[0]), population)]
        yield from generate_calculation(state, pair, _QUOTIENT) if total.amount != population.amount else ()

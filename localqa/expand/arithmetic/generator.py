"""The generator: dispatch a question's request to the module for its operator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from localqa.expand.arithmetic.ages import generate_ages
from localqa.expand.arithmetic.conversions import generate_conversions
from localqa.expand.arithmetic.durations import generate_durations, generate_intervals
from localqa.expand.arithmetic.numbers import generate_binary_operation, generate_total
from localqa.expand.arithmetic.rates import generate_density, generate_per_capita
from localqa.expand.arithmetic.request import Operator, Request, get_phrase_mask, parse_request
from localqa.expand.generator import Proposal
from localqa.expand.state import SearchState
from localqa.expand.subquestions import QuestionResolver, SubQuestions

type _Handler = Callable[[SearchState, Request, SubQuestions], Iterator[Proposal]]

_HANDLERS: dict[Operator, tuple[_Handler, ...]] = {
    Operator.CONVERSION: (generate_conversions,),
    Operator.AGE: (generate_ages,),
    Operator.DURATION: (generate_durations,),
    Operator.DIFFERENCE: (generate_binary_operation,),
    Operator.RATIO: (generate_binary_operation,),
    Operator.FRACTION: (generate_binary_operation,),
    Operator.PERCENTAGE: (generate_binary_operation,),
    Operator.DENSITY: (generate_density,),
    Operator.PER_CAPITA: (generate_per_capita,),
    Operator.SUM: (generate_total, generate_conversions),
    Operator.AVERAGE: (generate_total, generate_conversions),
}


@dataclass(frozen=True, slots=True)
class ArithmeticGenerator:
    resolver: QuestionResolver

    def generate_proposals(self, state: SearchState) -> Iterator[Proposal]:
        if request := parse_request(state):
            questions = SubQuestions(state, self.resolver)
            for handler in _select_handlers(state, request):
                yield from handler(state, request, questions)


def _select_handlers(state: SearchState, request: Request) -> tuple[_Handler, ...]:
    """A difference may be one of dates. "Older" tries stored ages first."""
    comparative = request.comparative
    is_temporal = request.dimension == "time" or get_phrase_mask(state, "age", "duration", "survival")
    if comparative and comparative.later is not None and not comparative.hints.startswith("length"):
        is_temporal = True
    elif comparative:
        is_temporal = False
    return _HANDLERS[request.operator] + (generate_intervals,) * bool(
        request.operator == Operator.DIFFERENCE and is_temporal
    )

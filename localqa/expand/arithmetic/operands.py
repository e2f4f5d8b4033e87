"""An operand of a calculation: a set of subjects, and the number or date that is read from them."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.analyze.rules import stem
from localqa.expand.arithmetic.request import WORDS, get_filler_mask
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.logical_form.builders import VALUE, aggregate_rows, make_amount
from localqa.logical_form.calculations import OperandPlan
from localqa.logical_form.plans import Amount, Join
from localqa.store.relation_ids import is_direct, mask_inverse
from localqa.store.schema import Kind
from localqa.store.units import get_implied_unit, split_unit


class Operand(NamedTuple):
    """Without `amount`, `candidate` is only a subject, or is itself a number such as a count."""

    candidate: Candidate
    probability: float
    amount: Amount | None = None
    is_earliest: bool = False  # of several dates only the first counts

    @property
    def mask(self) -> int:
        return self.candidate.covered_mask

    @property
    def step(self) -> DerivationStep:
        """The step that chose `amount`."""
        return self.candidate.steps[-1]

    @property
    def is_date(self) -> bool:
        return bool(self.amount and self.amount.is_date)

    @property
    def plan(self) -> OperandPlan:
        if self.is_earliest and self.amount:
            return aggregate_rows(Join(self.candidate.set_plan, self.amount), "min", VALUE), None
        return self.candidate.set_plan, self.amount

    def convert_to_unit(self, unit: str) -> Operand:
        return self._replace(amount=replace(self.amount, unit=unit)) if self.amount else self


def get_relation_id(state: SearchState, operand: Operand) -> int:
    assert operand.amount
    return state.graph.parse_relations((operand.amount.predicate,))[0]


def get_label(state: SearchState, operand: Operand) -> str:
    return state.graph.get_property(get_relation_id(state, operand)).names[0] if operand.amount else "number"


def get_subject_name(state: SearchState, operand: Operand) -> str:
    return state.graph.get_name(int(operand.candidate.nodes[0]))


def list_measure_relations(state: SearchState, subject: Operand) -> list[tuple[int, bool]]:
    """The relations that give `subject` a number or a date, each with whether it is a date."""
    relation_ids, _, samples = state.summarize_relations(subject.candidate.set_plan)
    kinds = state.graph.kinds[samples]
    is_usable = ((kinds == Kind.NUMBER) | (kinds == Kind.DATE)) & ~mask_inverse(relation_ids)
    return list(zip(relation_ids[is_usable].tolist(), (kinds[is_usable] == Kind.DATE).tolist(), strict=True))


def add_measure(state: SearchState, subject: Operand, step: DerivationStep, is_date: bool) -> Operand:
    amount = make_amount(state.get_predicate(step.relation_id), is_date)
    return Operand(subject.candidate.add_steps(step), subject.probability, amount)


def find_labelled(state: SearchState, subject: Operand, *kinds: str) -> Operand | None:
    """The measure of `subject` with the earliest label among the lists `kinds` of `relations` in `words.toml`."""
    labels = [label for kind in kinds for label in WORDS["relations"][kind]]
    matches = [
        (labels.index(label), not is_date, -entry.facts, relation_id)
        for relation_id, is_date in list_measure_relations(state, subject)
        if (label := _strip_unit((entry := state.graph.get_property(relation_id)).names[0])) in labels
    ]
    # An ontology's relation, which has a unit, is better than a raw one of the same name.
    matches.sort(key=lambda match: (match[1], not _get_implied_unit(state, match[3]), match))
    if not matches:
        return None
    _, is_number, _, relation_id = matches[0]
    return add_measure(state, subject, DerivationStep(StepKind.MEASURE, 0, 0, relation_id), not is_number)


def _strip_unit(label: str) -> str:
    return split_unit(label)[0].removeprefix("has ")


def _get_implied_unit(state: SearchState, relation_id: int) -> str:
    entry = state.graph.get_property(relation_id)
    return get_implied_unit(entry.iri, entry.names[0])


def read_values(state: SearchState, operand: Operand) -> list[float]:
    """The distinct values of `operand`, in ascending order."""
    if not operand.amount:
        return [float(operand.candidate.value or "nan")]
    values = state.evaluator.evaluate(Join(operand.candidate.set_plan, operand.amount)).columns[VALUE]
    return sorted(set(values.tolist()))[: 1 if operand.is_earliest else None]


def read_units(state: SearchState, operand: Operand) -> list[str]:
    """The units of the facts of `operand`, with an empty string if a fact has none. None is guessed."""
    if not operand.amount:
        return [""]
    column = state.evaluator.read_column(operand.candidate.nodes, operand.amount.predicate, False)
    implied_unit = _get_implied_unit(state, get_relation_id(state, operand))
    return list(dict.fromkeys(unit or implied_unit for unit in column.units or ("",)))


def get_dimension(state: SearchState, operand: Operand) -> str:
    """An empty string unless every fact has a known unit of one dimension."""
    units = map(state.graph.find_unit, read_units(state, operand))
    dimensions = {unit.dimension if unit else "" for unit in units}
    return dimensions.pop() if len(dimensions) == 1 else ""


def select_latest(state: SearchState, operand: Operand) -> Operand:
    """Of several dated values only the latest, since a calculation needs one value for each operand."""
    if not operand.amount or len(read_values(state, operand)) < 2 or not is_direct(get_relation_id(state, operand)):
        return operand
    latest = operand._replace(amount=replace(operand.amount, is_current=True))
    return latest if 0 < len(read_values(state, latest)) < len(read_values(state, operand)) else operand


def find_uncovered(state: SearchState, covered_mask: int, operands: Iterable[Operand] = ()) -> int:
    """The content tokens that are left. A repeated word of a relation's name is covered once for all."""
    words, steps = state.question.words, [step for operand in operands for step in operand.candidate.steps]
    covered_mask |= merge_masks(step.mask for step in steps) | get_filler_mask(state, "any")
    stems = {stem(words[index]) for step in steps if step.has_relation for index in get_token_indices(step.mask)}
    indices = get_token_indices(state.content_token_mask & ~covered_mask)
    return merge_masks(1 << index for index in indices if stem(words[index]) not in stems)

"""The parts of a table before it is assembled: its rows, and a field for each further column."""

from dataclasses import dataclass, replace

from localqa.expand.candidate import DerivationStep
from localqa.expand.state import SearchState
from localqa.logical_form import plans as p
from localqa.logical_form.builders import ANSWER
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import Kind

STATEMENT = "statement"


@dataclass(frozen=True)
class Field:
    """`pattern` binds `variable` for the rows of a table; it is None if they bind it already.

    `value` is the variable that holds the field's comparable form, if it is a number or a date.
    """

    name: str
    variable: str
    pattern: p.Plan | None = None
    steps: tuple[DerivationStep, ...] = ()
    probability: float = 1.0
    value: str = ""
    is_date: bool = False
    is_requested: bool = True

    @property
    def last_triple(self) -> p.Triple | None:
        """The step that reaches `variable`, before any filter by class."""
        pattern = self.pattern
        while isinstance(pattern, p.Join):
            pattern = pattern.right if isinstance(pattern.right, p.Triple) else pattern.left
        return pattern if isinstance(pattern, p.Triple) else None

    def has_same_facts(self, other: Field) -> bool:
        triple, other_triple = self.last_triple, other.last_triple
        if triple and other_triple:
            return triple.subject == other_triple.subject and triple.predicates[0] == other_triple.predicates[0]
        return self.name == other.name


@dataclass(frozen=True)
class Subject:
    """`plan` is a set plan, and `field` is its column."""

    plan: p.Plan
    field: Field


def make_subject(plan: p.Plan, name: str, steps: tuple[DerivationStep, ...], probability: float) -> Subject:
    return Subject(plan, Field(name, ANSWER, None, steps, probability))


def convert_to_amount(state: SearchState, rows: p.Plan, field: Field) -> Field | None:
    """`field` with a `value`, in the commonest unit among `rows`. None unless it holds numbers or dates."""
    if field.value:
        return field
    triple, pattern = field.last_triple, field.pattern
    prefix = pattern.left if isinstance(pattern, p.Join) and pattern.right == triple else None
    if not triple or (pattern != triple and not prefix):
        return None
    relation_id = state.graph.parse_relations(triple.predicates)[0]
    kind = state.graph.get_property(relation_id).kind
    if is_inverse(relation_id) or kind not in (Kind.NUMBER, Kind.DATE):
        return None
    owners = state.evaluator.evaluate(p.Join(rows, prefix) if prefix else rows).columns[triple.subject]
    column = state.evaluator.read_column(owners, triple.predicates[0], is_date := kind == Kind.DATE)
    if not len(column.values):
        return None
    value = f"{field.variable}_value"
    amount = p.Amount(
        triple.subject, triple.predicates[0], field.variable, value, is_date, column.default_unit, triple.is_current
    )
    return replace(field, pattern=p.Join(prefix, amount) if prefix else amount, value=value, is_date=is_date)

"""A candidate meaning of the question: a plan, and which tokens each step of its derivation accounts for."""

from collections.abc import Iterable
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from localqa.analyze.question import merge_masks
from localqa.configuration import CONFIG
from localqa.link.mentions import ClassMention, Mention
from localqa.link.relations import NO_MATCH, RelationMatch
from localqa.logical_form.plans import Ask, Plan, Query
from localqa.store.arrays import Array
from localqa.store.relation_ids import NO_RELATION


class StepKind(StrEnum):
    """The values are public in `Link.value`, and are stored in the keys of trained lexical weights."""

    ENTITY = "thing"
    CLASS_SCAN = "members"
    APPOSITION = "apposition"
    DISAMBIGUATION = "context"
    VALUE = "value"
    HOP = "hop"
    RETURN_HOP = "return"
    EQUIVALENT_RELATIONS = "twin"
    COMPOSITION = "composed"
    CONTAINER = "around"
    UNFILTERED_SEX = "either sex"
    CLASS_CHECK = "class"
    TYPE_FILTER = "filter"
    OPERAND = "second"
    JOIN = "join"
    CONTAINMENT = "within"
    NEGATION = "not"
    UNION = "union"
    INTERSECTION = "meet"
    STRING_FILTER = "spelt"
    MEASURE = "measure"
    COMPARISON = "compare"
    HAVING_COUNT = "outnumber"
    TOP_K = "top"
    TOP_K_BY_COUNT = "most"
    AGGREGATE = "total"
    STATEMENT = "statement"
    QUALIFIER_ENTRY = "by qualifier"
    STATEMENT_EXIT = "exit"
    QUALIFIER_FILTER = "given"
    QUALIFIER = "qualifier"
    CURRENT = "current"
    TEMPORAL_FILTER = "during"
    SEQUENCE = "sequence"
    COUNT = "count"
    STORED_COUNT = "stored count"
    EXISTS = "exists"
    MEMBERSHIP = "among"
    YES = "yes"
    NO = "no"
    TAUGHT = "taught"
    DESCRIPTION = "described"
    TABLE = "table"
    ARITHMETIC = "arithmetic"
    PARSE = "parse"


# The steps that lead to other nodes.
MOVES = frozenset(
    StepKind[name]
    for name in ("HOP", "RETURN_HOP", "STATEMENT", "QUALIFIER_ENTRY", "QUALIFIER", "COMPOSITION", "CONTAINER")
)


class DerivationStep(NamedTuple):
    kind: StepKind
    mask: int
    score_delta: float
    relation_id: int = NO_RELATION
    match: RelationMatch = NO_MATCH
    mention: Mention | None = None
    class_mention: ClassMention | None = None
    selectivity: float = 1.0  # the fraction of the previous nodes that the step kept or could use

    @property
    def has_relation(self) -> bool:
        return self.relation_id != NO_RELATION

    @property
    def is_named(self) -> bool:
        return self.match.strength > CONFIG.search.named_strength

    def with_min_score(self, min_score: float, bonus: float = 0.0) -> DerivationStep:
        return self._replace(score_delta=max(self.score_delta, min_score) + bonus)


class OutputColumn(NamedTuple):
    """A column of a table. One that is not requested, such as a sort key, is left out of `Result.answers`."""

    variable: str
    name: str
    is_requested: bool = True


class Candidate(msgspec.Struct, frozen=True, eq=False):
    """`nodes` is the memoized result of a set plan. For a number or a truth value, it is the nodes behind `value`."""

    plan: Query
    nodes: Array
    steps: tuple[DerivationStep, ...]
    step_plans: tuple[Query, ...]  # the plan after each step, which aligns the step's tokens with it
    covered_mask: int
    search_score: float  # guides the search; the ranker decides
    topic_mask: int  # the tokens that it starts from
    head_mask: int  # the tokens of its latest hop
    path: tuple[int, ...] = ()  # the relations from the topic to the answer
    value: str | None = None
    counter_evidence: Plan | None = None  # for "no", the facts that say otherwise; None if nothing is recorded
    columns: tuple[OutputColumn, ...] = ()  # of a table; a set or a single value has none
    notes: tuple[str, ...] = ()  # caveats that the plan does not show

    @staticmethod
    def start(plan: Plan, nodes: Array, step: DerivationStep) -> Candidate:
        return Candidate(plan, nodes, (step,), (plan,), step.mask, step.score_delta, step.mask, step.mask)

    def extend(self, plan: Query, nodes: Array, *steps: DerivationStep, hops: tuple[int, ...] = ()) -> Candidate:
        covered_mask, search_score = self.covered_mask, self.search_score
        for step in steps:
            covered_mask |= step.mask
            search_score += step.score_delta
        return Candidate(
            plan,
            nodes,
            self.steps + steps,
            self.step_plans + (plan,) * len(steps),
            covered_mask,
            search_score,
            self.topic_mask,
            (steps[0].mask if hops else 0) or self.head_mask,
            self.path + hops,
            columns=self.columns,
        )

    def add_steps(self, *steps: DerivationStep) -> Candidate:
        """Account for more tokens without changing the plan."""
        return self.extend(self.plan, self.nodes, *steps)

    def finish(self, plan: Query, nodes: Array, value: str, *steps: DerivationStep) -> Candidate:
        """End in a number or a truth value."""
        return replace(self.extend(plan, nodes, *steps), value=value)

    @property
    def set_plan(self) -> Plan:
        """The plan, or for a yes/no question the plan that it tests."""
        return self.plan.source if isinstance(self.plan, Ask) else self.plan

    @property
    def is_scalar(self) -> bool:
        return self.value is not None

    @property
    def origin(self) -> Mention | None:
        return self.steps[0].mention

    @property
    def description_mask(self) -> int:
        """The tokens that occur in the descriptions of its entities."""
        return merge_masks(step.mention.description_mask for step in self.steps if step.mention)

    @property
    def apposition_mask(self) -> int:
        """The tokens of `description_mask` that stand just before their name, as in "the 1997 film Titanic"."""
        mentions = (step.mention for step in self.steps if step.mention)
        return merge_masks(
            entry.description_mask & (entry.mask >> 1 | entry.mask >> 2 | entry.mask >> 3) for entry in mentions
        )

    def has_step(self, *kinds: StepKind) -> bool:
        return any(step.kind in kinds for step in self.steps)


def sort_by_search_score(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=attrgetter("search_score"), reverse=True)


def select_best_steps(steps: Iterable[DerivationStep], count: int | None = None) -> list[DerivationStep]:
    return sorted(steps, key=attrgetter("score_delta"), reverse=True)[:count]

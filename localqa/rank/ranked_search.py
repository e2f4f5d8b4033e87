"""The main generator: the beam search, with its candidates in the ranker's order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from localqa.configuration import CONFIG
from localqa.expand.candidate import Candidate, StepKind
from localqa.expand.containment import get_containment_relations
from localqa.expand.generator import Proposal
from localqa.expand.search import generate_candidates
from localqa.expand.state import SearchState, memoize_per_question
from localqa.rank.model import Model, Ranking
from localqa.store.relation_ids import invert_relations
from localqa.verify.literal import is_literal_reading

NEUTRAL_PROBABILITY = 0.5  # leaves the estimate to the calibrator
_OPERATORS = (
    StepKind.COUNT,
    StepKind.AGGREGATE,
    StepKind.TOP_K,
    StepKind.TOP_K_BY_COUNT,
    StepKind.COMPARISON,
    StepKind.NEGATION,
)


@dataclass(eq=False)
class RankedSearch:
    model: Model

    def rank_candidates(self, state: SearchState) -> Ranking | None:
        """None if the search finds no candidate."""
        return _rank_candidates(state, self)

    def generate_proposals(self, state: SearchState) -> Iterator[Proposal]:
        if ranking := self.rank_candidates(state):
            for index, candidate in enumerate(ranking.candidates[: CONFIG.decision.max_proposal_count]):
                yield Proposal(
                    candidate, ranking.estimate_confidence(index), "search", index, float(ranking.probabilities[index])
                )


@dataclass(eq=False)
class LiteralSearch:
    """The search's literal readings, for the constructions that the ranker has seen too seldom to trust."""

    search: RankedSearch

    def generate_proposals(self, state: SearchState) -> Iterator[Proposal]:
        ranking = self.search.rank_candidates(state)
        # Among thousands of relations, some reading is nearly always literal.
        for candidate in ranking.candidates if ranking and state.relations.names.is_small else ():
            if is_literal_reading(state, candidate):
                yield Proposal(candidate, NEUTRAL_PROBABILITY, "literal")


@memoize_per_question
def _rank_candidates(state: SearchState, search: RankedSearch) -> Ranking | None:
    if not (candidates := generate_candidates(state)):
        return None
    ranking = search.model.rank(state, candidates)
    if index := _find_transitive_variant(state, ranking.candidates):
        swapped = list(ranking.candidates)
        swapped[0], swapped[index] = swapped[index], swapped[0]
        return replace(ranking, candidates=swapped)
    return ranking


def _find_transitive_variant(state: SearchState, candidates: list[Candidate]) -> int:
    """ "The cities in X" means at any depth: the index of the candidate that says so, if the best takes one step."""
    best, inward = candidates[0], invert_relations(get_containment_relations(state.graph))
    if not state.class_noun_mask & best.covered_mask or not any(step.relation_id in inward for step in best.steps):
        return 0
    operators = [step.kind for step in best.steps if step.kind in _OPERATORS]
    for index, other in enumerate(candidates):
        if (
            other.has_step(StepKind.CONTAINMENT)
            and operators == [step.kind for step in other.steps if step.kind in _OPERATORS]
            and not best.covered_mask & state.get_uncovered_content(other)
            and len(other.path) < len(best.path)
        ):
            return index
    return 0

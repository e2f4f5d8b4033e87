"""Retrieve passages for one question, generate text candidates and extract their features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from localqa.analyze.question import get_token_indices
from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import Array
from localqa.store.graph import Graph
from localqa.store.schema import WD, CoarseType
from localqa.store.spelling import split_words
from localqa.text.candidates import PassageMatches, PassageSource, TextCandidate, generate_text_candidates
from localqa.text.features import compute_graph_coverage, extract_text_features
from localqa.text.index import TextIndex
from localqa.text.passages import TokenizedPassage
from localqa.text.question import TextQuestion
from localqa.text.retrieval import PassageRetriever
from localqa.text.spans import extract_spans

PASSAGE_CACHE_SIZE = 128
MIN_WORD_SIMILARITY = 0.5  # for a passage token to cover a question token
MIN_NAME_SIMILARITY = 0.8
_NEGATIONS = frozenset(("not", "no", "never", "without", "non", "except", "neither", "nor"))


@dataclass(frozen=True)
class TextProposals:
    matches: PassageMatches
    candidates: list[TextCandidate]
    features: Array

    @property
    def answer_ids(self) -> Array:
        """An id for each candidate, equal for candidates with the same answer."""
        ids: dict[object, int] = {}
        return np.array([ids.setdefault(candidate.answer_key, len(ids)) for candidate in self.candidates])

    def make_equivalent_candidate(self, candidate: TextCandidate) -> Candidate:
        """Return a graph candidate with the answers and covered tokens of `candidate`, for the constraint checks."""
        state, passage = self.matches.question.state, candidate.source.passage
        by_graph, by_text = self._get_covered_masks(candidate)
        covered_mask = by_graph | by_text
        negations = state.question.get_trigger_mask("negation", "except")
        sentence = passage.words[passage.starts[candidate.sentence] : passage.starts[candidate.sentence + 1]]
        covered_mask = covered_mask & ~negations if _NEGATIONS.isdisjoint(sentence) else covered_mask | negations
        steps = (
            candidate.source.graph_candidate.steps
            if candidate.source.graph_candidate
            else (DerivationStep(StepKind.DESCRIPTION, covered_mask, 0),)
        )
        plan = state.evaluator.make_values(candidate.nodes)
        return Candidate(
            plan, candidate.nodes, steps, (plan,) * len(steps), covered_mask, 0, covered_mask, covered_mask
        )

    def is_irrelevant(self, candidate: TextCandidate) -> bool:
        """Return whether `candidate` uses a gloss that covers no further token or leaves a name uncovered."""
        state, excerpt = self.matches.question.state, candidate.source.passage.excerpt
        if not excerpt.is_gloss:
            return False
        by_graph, by_text = self._get_covered_masks(candidate)
        uncovered_mask = state.content_token_mask & ~by_graph
        is_relation = state.graph.get_value(excerpt.subject).startswith(WD + "P")
        repeats_question = not candidate.fact and set(split_words(state.graph.get_name(excerpt.subject))) <= {
            *state.question.words
        }
        return (
            is_relation
            or repeats_question
            or not uncovered_mask & by_text
            or bool(uncovered_mask & ~by_text & state.links.name_mask)
        )

    def _get_covered_masks(self, candidate: TextCandidate) -> tuple[int, int]:
        """Return the masks of the question tokens that graph steps cover and that the passage contains."""
        matches = self.matches
        by_graph, readable = compute_graph_coverage(matches, [candidate])
        # Different names have similar embeddings, so names need a closer match.
        min_similarity = np.where(
            matches.question.unpack_masks([matches.question.state.links.name_mask])[0],
            MIN_NAME_SIMILARITY,
            MIN_WORD_SIMILARITY,
        )
        return _pack_mask(by_graph[0]), _pack_mask(
            matches.passages[candidate.source_index] * readable[0] >= min_similarity
        )

    def has_first_name_mismatch(self, candidate: TextCandidate) -> bool:
        """Return whether the question has the surname of the passage's subject after a different first name."""
        state, excerpt = self.matches.question.state, candidate.source.passage.excerpt
        graph, words = state.graph, state.question.words
        name = split_words(graph.labels[excerpt.subject].split(" (")[0])
        if len(name) < 2 or name[-1] not in words[1:] or not graph.coarse_types[excerpt.subject] & CoarseType.PERSON:
            return False
        before = words.index(name[-1], 1) - 1
        if not state.content_token_mask >> before & 1 or words[before] in candidate.source.passage.words:
            return False
        named_nodes = graph.names.find_by_word(words[before])[:20].tolist()
        first_names = (
            split_words(graph.labels[node])[0]
            for node in named_nodes
            if graph.get_coarse_type(node) & CoarseType.PERSON
        )
        return 3 * sum(word == words[before] for word in first_names) > len(named_nodes)


def _pack_mask(flags: Array) -> int:
    return sum(1 << index for index in np.flatnonzero(flags).tolist())


def has_uncovered_numeric_constraint(state: SearchState, covered_mask: int) -> bool:
    """Return whether an ordinal ("second largest") or a numeric comparison is outside `covered_mask`."""
    question = state.question
    ordinals = (
        index
        for ordering in question.orderings
        if ordering.offset
        for index in get_token_indices(ordering.mask & state.content_token_mask)
    )
    bounds = (
        index
        for comparison in question.comparisons
        if comparison.number_sign != "=" and comparison.quantity
        for index in get_token_indices(comparison.mask)
    )
    return any(not covered_mask >> index & 1 for index in (*ordinals, *bounds))


class TextReader:
    def __init__(
        self, graph: Graph, index: TextIndex, model: SemanticModel, synonyms: Mapping[str, Sequence[str]]
    ) -> None:
        self.graph, self.index, self._model, self._synonyms = graph, index, model, synonyms
        self.get_passage = lru_cache(PASSAGE_CACHE_SIZE)(self._load_passage)
        self.get_spans = lru_cache(PASSAGE_CACHE_SIZE)(extract_spans)

    def _load_passage(self, number: int) -> TokenizedPassage:
        excerpt = self.index.get_excerpt(number)
        return TokenizedPassage(excerpt, self.graph.labels[excerpt.source], self._model)

    def generate_proposals(
        self, state: SearchState, graph_candidates: Sequence[Candidate], probabilities: Array, confidence: float
    ) -> TextProposals | None:
        """Return None if there is no text candidate. Boolean questions get none: absence from text is not a "no".

        `graph_candidates` are best first, with their `probabilities`; `confidence` is that of the first, or 0.
        """
        if state.question.answer_type == "boolean" or not state.content_token_mask:
            return None
        question = TextQuestion(state, self.index, self._synonyms)
        if not question.weights.any():
            return None
        retriever = PassageRetriever(question, self.index, graph_candidates)
        passages = [self.get_passage(number) for number in retriever.retrieve_passages()]
        if not passages:
            return None
        matches = PassageMatches(
            question,
            [PassageSource(passage, retriever.find_candidate_for(passage.excerpt.subject)) for passage in passages],
        )
        candidates = generate_text_candidates(matches, self.get_spans)
        if not candidates:
            return None
        features = extract_text_features(matches, candidates, graph_candidates, probabilities, confidence)
        return TextProposals(matches, candidates, features)

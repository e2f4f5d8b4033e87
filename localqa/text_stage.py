"""The pipeline's text stage: decide whether a text answer replaces the graph's result."""

import math
from dataclasses import dataclass, replace

import numpy as np

from localqa.configuration import CONFIG
from localqa.engine import QuestionLinker
from localqa.execute.answers import Executor
from localqa.expand.candidate import Candidate
from localqa.expand.question_forms import estimate_link_probability, find_defined_entity
from localqa.expand.state import SearchState
from localqa.explain.facts import TripleFormatter
from localqa.explain.text_reply import TextResultBuilder
from localqa.rank.model import Ranking
from localqa.rank.text_model import TextModel, load_pretrained_text_model
from localqa.result import Result
from localqa.store.schema import Kind
from localqa.text.candidates import PassageSource, TextCandidate
from localqa.text.index import TextIndex
from localqa.text.reader import TextProposals, TextReader, has_uncovered_numeric_constraint
from localqa.text.spans import Span, SpanType, find_definition
from localqa.text.synonyms import load_pretrained_synonyms
from localqa.verify.verifier import verify_candidate

# Higher than the graph's threshold: most questions that reach this stage ask for facts missing from the store.
MIN_CONFIDENCE = 0.6
# A text answer replaces a graph answer only if its confidence is higher by this margin.
REPLACEMENT_MARGIN = 0.05
MISSED_FOCUS_PENALTY = 0.3  # subtracted from the confidence of a graph candidate that misses the focus


def should_search_text(state: SearchState, graph_candidate: Candidate) -> bool:
    """Return whether `graph_candidate` leaves enough tokens uncovered to form a description."""
    uncovered_count = (state.content_token_mask & ~graph_candidate.covered_mask).bit_count()
    is_list = len(graph_candidate.nodes) > 1 and not graph_candidate.is_scalar
    return uncovered_count >= (1 if is_list else 2) or (
        uncovered_count > 0 and _is_focus_missed(state, graph_candidate)
    )


def _is_focus_missed(state: SearchState, graph_candidate: Candidate) -> bool:
    """Return whether `graph_candidate` ignores the focus noun, or gives an entity for a date or number question."""
    question = state.question
    if question.answer_type in ("date", "number") and not graph_candidate.is_scalar:
        return bool(state.graph.get_kind(graph_candidate.nodes[0]) == Kind.ENTITY)
    return bool(question.focus_mask) and not question.focus_mask & graph_candidate.covered_mask


def _get_replacement_threshold(
    state: SearchState, graph_candidate: Candidate, result: Result, candidate: TextCandidate
) -> float:
    """Return the confidence needed to replace `result`; infinite for a gloss or a repeat of a graph answer."""
    is_repeat = candidate.span and candidate.span.node in graph_candidate.nodes.tolist()
    if is_repeat or candidate.source.passage.excerpt.is_gloss:
        return math.inf
    return max(
        MIN_CONFIDENCE,
        result.confidence - MISSED_FOCUS_PENALTY * _is_focus_missed(state, graph_candidate) + REPLACEMENT_MARGIN,
    )


def _has_uncovered_constraint(state: SearchState, proposals: TextProposals, candidate: TextCandidate) -> bool:
    """Return whether the question has a constraint that neither a graph step nor the passage covers."""
    equivalent = proposals.make_equivalent_candidate(candidate)
    return (
        verify_candidate(state, equivalent) is not None
        or has_uncovered_numeric_constraint(state, equivalent.covered_mask)
        or proposals.has_first_name_mismatch(candidate)
    )


def generate_text_proposals(reader: TextReader, state: SearchState, ranking: Ranking | None) -> TextProposals | None:
    if not ranking:
        return reader.generate_proposals(state, (), np.empty(0), 0.0)
    return reader.generate_proposals(state, ranking.candidates, ranking.probabilities, ranking.confidence)


@dataclass
class TextStage:
    reader: TextReader
    model: TextModel
    result_builder: TextResultBuilder

    def update_result(self, state: SearchState, ranking: Ranking | None, result: Result, limit: int) -> Result:
        """Return the graph's `result`, or a text answer if `result` declines or leaves a description uncovered."""
        best = ranking.candidates[0] if ranking else None
        relations = set(best.path).difference(state.classes.type_relations) if best else ()
        is_confident = (
            result.answers and relations and ranking and ranking.confidence >= CONFIG.decision.abstention_threshold
        )
        if not is_confident and (definition := self._answer_definition(state, limit)):
            return definition
        if result.answers and not (best and should_search_text(state, best)):
            return result
        if not (proposals := generate_text_proposals(self.reader, state, ranking)):
            return result
        index, confidence = self.model.select_best(proposals)
        candidate = proposals.candidates[index]
        threshold = (
            _get_replacement_threshold(state, best, result, candidate) if result.answers and best else MIN_CONFIDENCE
        )
        if (
            confidence < threshold
            or _has_uncovered_constraint(state, proposals, candidate)
            or proposals.is_irrelevant(candidate)
        ):
            return result
        return self._build_result(state, candidate, confidence, limit) or result

    def _answer_definition(self, state: SearchState, limit: int) -> Result | None:
        """Answer "What is X?" with the defining phrase of the first sentence about X."""
        mention, index = find_defined_entity(state), self.reader.index
        if mention is None or not len(index.filter_nodes_with_text(mention.nodes)):
            return None
        word_query = index.build_word_query(
            dict.fromkeys(index.analyze_terms(f"{state.question.quote(mention.mask)} is"), 1.0)
        )
        passages = (
            self.reader.get_passage(hit.number)
            for hit in index.search(index.filter_query(word_query, "subject", [mention.node]), 4)
        )
        for passage in sorted(
            (passage for passage in passages if passage.excerpt.is_opening), key=lambda passage: passage.excerpt.number
        ):
            if character_range := find_definition(sentence := passage.excerpt.sentences[0]):
                span = Span(SpanType.PHRASE, sentence[slice(*character_range)], *character_range, 0, 0, None)
                candidate = TextCandidate(PassageSource(passage, state.start_at_mention(mention)), 0, 0, 0, span)
                return self._build_result(
                    state, candidate, estimate_link_probability(state.start_at_mention(mention)), limit
                )
        return None

    def _build_result(
        self, state: SearchState, candidate: TextCandidate, confidence: float, limit: int
    ) -> Result | None:
        result = self.result_builder.build_result(state, candidate, limit)
        return replace(result, confidence=round(confidence, 3)) if result.answers else None


def open_text_stage(linker: QuestionLinker, executor: Executor, facts: TripleFormatter) -> TextStage | None:
    """Return None if the store has no text or no text index."""
    if not (index := TextIndex.open(linker.graph.directory)):
        return None
    reader = TextReader(linker.graph, index, linker.names.model, load_pretrained_synonyms())
    return TextStage(reader, load_pretrained_text_model(), TextResultBuilder(executor, facts))

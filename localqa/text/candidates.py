"""Generate text candidates.

Each is supported by one passage, whose subject a graph candidate may reach. The answer is a span of the passage, its
subject, or a fact about its subject. With a graph candidate, a span is a graph-then-text answer, and a subject is a
graph answer selected by text.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from localqa.expand.candidate import Candidate, DerivationStep, StepKind
from localqa.expand.state import get_top_indices
from localqa.store.arrays import Array
from localqa.store.graph import make_singleton_array
from localqa.text.passages import TokenizedPassage
from localqa.text.question import TextQuestion
from localqa.text.retrieval import extend_by_relation, score_relations
from localqa.text.spans import Span

MAX_SENTENCE_COUNT, MAX_SPAN_COUNT = 14, 70
SENTENCE_MARGIN = 0.3  # sentences that score this far below the best are skipped
MAX_DESCRIBED_COUNT, MAX_FACT_COUNT, MAX_FACT_VALUE_COUNT = 3, 3, 30
MIN_DESCRIPTION_COVERAGE = 0.45  # fraction of a description's weight that a passage must match


class PassageSource(NamedTuple):
    passage: TokenizedPassage
    graph_candidate: Candidate | None

    @property
    def covered_mask(self) -> int:
        return self.graph_candidate.covered_mask if self.graph_candidate else 0

    @property
    def link_confidence(self) -> float:
        """The confidence that the question refers to this passage's subject. A weakly matched hop lowers it."""
        if self.graph_candidate is None:
            return 0.0
        strengths = [step.match.strength for step in self.graph_candidate.steps if step.kind == StepKind.HOP]
        return min(1.0, 0.4 + 0.4 * self.graph_candidate.search_score) * (0.55 + 0.45 * min(strengths, default=1))

    @property
    def is_named(self) -> bool:
        return self.graph_candidate is not None and not self.graph_candidate.path


@dataclass(frozen=True, slots=True, eq=False)
class TextCandidate:
    """`row` indexes its sentence in `PassageMatches`. Without `span` or `fact`, the answer is the passage subject."""

    source: PassageSource
    source_index: int
    row: int
    sentence: int
    span: Span | None = None
    fact: Candidate | None = None

    @property
    def nodes(self) -> Array:
        if self.fact:
            return self.fact.nodes
        node = self.span.node if self.span else self.source.passage.excerpt.subject
        return make_singleton_array(-1 if node is None else node)

    @property
    def answer_key(self) -> object:
        """A key that is equal for candidates with the same answer."""
        return self.span.text.lower() if self.span and self.span.node is None else self.nodes.tobytes()


class PassageMatches:
    """The similarity of each question token to each token, sentence, title and passage of `sources`."""

    def __init__(self, question: TextQuestion, sources: Sequence[PassageSource]) -> None:
        self.question, self.sources = question, sources
        passages = [source.passage for source in sources]
        self.tokens = question.compute_similarity(passages)
        self.token_offsets = np.cumsum([0] + [passage.starts[-1] for passage in passages]).tolist()
        starts = [
            offset + start
            for passage, offset in zip(passages, self.token_offsets, strict=False)
            for start in passage.starts[:-1]
        ]
        self.sentences = np.maximum.reduceat(self.tokens, starts)
        counts = np.array([len(passage) + 1 for passage in passages])
        self.first_rows, self.source_indices = counts.cumsum() - counts, np.arange(len(passages)).repeat(counts)
        self.title_rows = self.first_rows + counts - 1
        self.titles = self.sentences[self.title_rows]
        self.passages = np.maximum.reduceat(self.sentences, self.first_rows)
        self.covered_mask = question.unpack_masks([source.covered_mask for source in sources])

    def find_best_sentence(self, source_index: int, weights: Array) -> int:
        """Return the row of the source's sentence that best matches the question tokens under `weights`."""
        first = int(self.first_rows[source_index])
        return first + int((self.sentences[first : self.title_rows[source_index]] @ weights).argmax())

    def make_candidate(self, row: int, span: Span | None = None, fact: Candidate | None = None) -> TextCandidate:
        source_index = int(self.source_indices[row])
        return TextCandidate(
            self.sources[source_index], source_index, row, row - int(self.first_rows[source_index]), span, fact
        )


def generate_text_candidates(
    matches: PassageMatches, extract_spans: Callable[[TokenizedPassage, int], list[Span]]
) -> list[TextCandidate]:
    """Return span candidates, then subject candidates, then fact candidates."""
    return [
        *_generate_span_candidates(matches, extract_spans),
        *_generate_subject_candidates(matches),
        *_generate_fact_candidates(matches),
    ]


def _generate_span_candidates(
    matches: PassageMatches, extract_spans: Callable[[TokenizedPassage, int], list[Span]]
) -> Iterator[TextCandidate]:
    question, scores, count = matches.question, _score_sentences(matches), 0
    for row in get_top_indices(scores, MAX_SENTENCE_COUNT):
        if count >= MAX_SPAN_COUNT or scores[row] < max(0.3, scores.max() - SENTENCE_MARGIN):
            break
        sentence_candidate = matches.make_candidate(row)
        similarity = matches.tokens[matches.token_offsets[sentence_candidate.source_index] :]
        for span in extract_spans(sentence_candidate.source.passage, sentence_candidate.sentence):
            # A span that only repeats question words is not an answer.
            if span.span_type in question.span_types and not _is_question_repeat(
                sentence_candidate.source.passage, span, similarity
            ):
                count += 1
                yield TextCandidate(
                    sentence_candidate.source, sentence_candidate.source_index, row, sentence_candidate.sentence, span
                )


def _is_question_repeat(passage: TokenizedPassage, span: Span, similarity: Array) -> bool:
    return all(passage.roles[index] or similarity[index].max() == 1 for index in range(span.first, span.stop))


def _score_sentences(matches: PassageMatches) -> Array:
    weights = matches.question.weights / matches.question.weights.sum()
    link_confidence = np.array([source.link_confidence for source in matches.sources])
    known_coverage = np.maximum(matches.covered_mask * link_confidence[:, None], 0.85 * matches.titles)
    passage_scores = np.maximum(known_coverage, matches.passages) @ weights + 0.4 * link_confidence**2
    scores: Array = (
        0.6 * np.maximum(known_coverage[matches.source_indices], matches.sentences) @ weights
        + 0.4 * passage_scores[matches.source_indices]
    )
    scores[matches.first_rows] += 0.02
    scores[matches.title_rows] = -1
    scores[np.array([source.passage.excerpt.is_gloss for source in matches.sources])[matches.source_indices]] = -1
    return scores


def _generate_subject_candidates(matches: PassageMatches) -> Iterator[TextCandidate]:
    if matches.question.answer_type not in ("date", "number"):
        for source_index, source in enumerate(matches.sources):
            if not (source.graph_candidate and source.is_named and source.graph_candidate.search_score > 0.8):
                yield matches.make_candidate(
                    matches.find_best_sentence(
                        source_index, matches.question.weights * (1 - matches.covered_mask[source_index])
                    )
                )


def _generate_fact_candidates(matches: PassageMatches) -> Iterator[TextCandidate]:
    question = matches.question
    for mask in question.find_description_masks():
        weights = question.weights * question.unpack_masks([mask])[0]
        coverage = np.maximum(matches.passages, matches.covered_mask) @ weights / weights.sum()
        for source_index in get_top_indices(coverage, MAX_DESCRIBED_COUNT):
            # The linker has already scored the gloss of an entity that the question names.
            is_known = matches.sources[source_index].is_named and matches.sources[source_index].passage.excerpt.is_gloss
            if coverage[source_index] >= max(MIN_DESCRIPTION_COVERAGE, coverage.max() - 0.2) and not is_known:
                row = matches.find_best_sentence(source_index, weights * (1 - matches.covered_mask[source_index]))
                subject = matches.sources[source_index].passage.excerpt.subject
                yield from (
                    matches.make_candidate(row, fact=fact) for fact in _find_subject_facts(question, subject, mask)
                )


def _find_subject_facts(question: TextQuestion, subject: int, description: int) -> Iterator[Candidate]:
    state, edges = question.state, question.state.graph.edges
    start = Candidate.start(
        state.evaluator.make_values(nodes := make_singleton_array(subject)),
        nodes,
        DerivationStep(StepKind.DESCRIPTION, description, 0),
    )
    adjacency_lists, _ = edges.get_lists(nodes)
    relation_ids = edges.get_relation_ids(adjacency_lists[edges.get_sizes(adjacency_lists) <= MAX_FACT_VALUE_COUNT])
    for index in get_top_indices(score_relations(state, start, relation_ids), MAX_FACT_COUNT):
        yield extend_by_relation(state, start, int(relation_ids[index]))

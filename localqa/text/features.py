"""Extract the features of text candidates. `feature_names` names them; none holds an entity or predicate id."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from localqa.expand.candidate import Candidate, StepKind
from localqa.store.arrays import Array
from localqa.store.relation_ids import is_inverse
from localqa.store.schema import Kind, NameKind
from localqa.text.candidates import PassageMatches, PassageSource, TextCandidate
from localqa.text.question import ANSWER_TYPES
from localqa.text.span_features import SPAN_FEATURE_COUNT, extract_span_features

MENTION_FEATURE_COUNT, RELATION_FEATURE_COUNT, NODE_FEATURE_COUNT = 10, 10, 15
WH_WORDS = ("which", "what", "whose", "how", "why")


def extract_text_features(
    matches: PassageMatches,
    candidates: Sequence[TextCandidate],
    graph_candidates: Sequence[Candidate],
    probabilities: Array,
    confidence: float,
) -> Array:
    count, source_indices = len(candidates), [candidate.source_index for candidate in candidates]
    spans = [candidate for candidate in candidates if candidate.span]
    span_features = np.zeros((count, SPAN_FEATURE_COUNT), np.float32)
    if spans:
        span_features[: len(spans)] = extract_span_features(matches, spans)
    answers = _AnswerFeatureExtractor(matches, candidates, graph_candidates, probabilities, confidence)
    blocks = (
        np.tile(_extract_question_features(matches), (count, 1)),
        np.array([_extract_source_features(matches, source) for source in matches.sources])[source_indices],
        _extract_coverage_features(matches, candidates),
        span_features,
        _extract_relation_word_features(matches, candidates),
        np.array([answers.extract_features(candidate) for candidate in candidates]),
    )
    return np.concatenate(blocks, axis=1, dtype=np.float32)


def _extract_question_features(matches: PassageMatches) -> list[float]:
    question = matches.question
    return [
        *(question.answer_type == kind for kind in ANSWER_TYPES),
        *(question.analysis.get_word(question.wh_index) == word for word in WH_WORDS),
        question.is_naming,
        question.head_index >= 0,
        math.log1p(question.weights.sum()),
        bool(question.is_capitalized.any()),
        not {"that", "who", "whose", "where", "which"}.isdisjoint(question.words[question.wh_index + 2 :]),
        not {"did", "does", "do"}.isdisjoint(question.words),
        bool(question.analysis.orderings),
        question.preposition >= 0,
        question.head_index >= 0 and question.words[question.head_index].endswith("s"),
    ]


def _extract_source_features(matches: PassageMatches, source: PassageSource) -> list[float]:
    graph, graph_candidate, passage = matches.question.state.graph, source.graph_candidate, source.passage
    row = [float(graph.popularity[passage.excerpt.subject]) / 5, math.log(len(passage.words)) - 4.5, source.is_named]
    if graph_candidate is None or (mention := graph_candidate.origin) is None:
        return row + [0.0] * (MENTION_FEATURE_COUNT + RELATION_FEATURE_COUNT)
    best_score = matches.question.state.links.entity_mentions[0].score
    return [
        *row,
        1,
        mention.lexical,
        mention.prior,
        min(mention.mention_score, 3) / 2,
        mention.is_nested,
        mention.score - best_score,
        mention.kind == NameKind.PARTIAL,
        len(graph_candidate.path) > 1,
        math.log(len(graph_candidate.nodes)) / 3,
        bool(graph_candidate.covered_mask >> max(matches.question.head_index, 0) & 1),
        *_extract_relation_features(matches, graph_candidate),
    ]


def _extract_relation_features(matches: PassageMatches, candidate: Candidate | None) -> list[float]:
    steps = [step for step in candidate.steps if step.kind == StepKind.HOP] if candidate else []
    if not candidate or not steps:
        return [0.0] * RELATION_FEATURE_COUNT
    state, (_, mask, score_delta, relation_id, match, *_) = matches.question.state, steps[-1]
    semantic, evidence = (
        state.relations.get_semantic_scores(candidate.topic_mask),
        state.get_template_evidence(candidate.topic_mask),
    )
    return [
        1,
        match.strength,
        score_delta,
        bool(mask),
        2 * float(semantic[relation_id]),
        2 * float(semantic[relation_id] - semantic.max()),
        float(evidence.max_probabilities[relation_id]),
        is_inverse(relation_id),
        -match.direction if is_inverse(relation_id) else match.direction,
        math.log((1 + state.graph.get_property(relation_id).facts) / state.graph.max_fact_count) / 5,
    ]


def compute_graph_coverage(matches: PassageMatches, candidates: Sequence[TextCandidate]) -> tuple[Array, Array]:
    """Return two candidate-by-token matrices: tokens that graph steps cover, and tokens that text may cover."""
    question = matches.question
    all_token_mask = question.state.all_token_mask
    facts = question.unpack_masks(
        [candidate.fact.covered_mask & ~candidate.fact.topic_mask if candidate.fact else 0 for candidate in candidates]
    )
    readable = question.unpack_masks(
        [candidate.fact.topic_mask if candidate.fact else all_token_mask for candidate in candidates]
    )
    return np.maximum(
        matches.covered_mask[[candidate.source_index for candidate in candidates]] * readable, facts
    ), readable


def _extract_coverage_features(matches: PassageMatches, candidates: Sequence[TextCandidate]) -> Array:
    """Measure how much of the question the graph and the text cover together, and what remains."""
    question, source_indices = matches.question, [candidate.source_index for candidate in candidates]
    weights, focus = question.weights, question.unpack_masks([question.focus_mask])[0]
    by_graph, readable = compute_graph_coverage(matches, candidates)
    title, passage = matches.titles[source_indices] * readable, matches.passages[source_indices] * readable
    sentence = matches.sentences[[candidate.row for candidate in candidates]] * readable
    covered = np.maximum(by_graph, title)
    remaining = weights * (1 - covered) * readable
    columns = [by_graph @ weights / weights.sum(), title @ weights / weights.sum(), remaining.sum(axis=1) / 2]
    columns.append((1 - np.maximum(readable, by_graph)) @ weights)
    for similarity in (sentence, passage):
        uncovered = weights * (1 - np.maximum(covered, similarity))
        columns += [
            uncovered.sum(axis=1) / 2,
            uncovered.sum(axis=1) / weights.sum(),
            uncovered.max(axis=1),
            uncovered @ question.is_capitalized,
            uncovered @ focus,
            (remaining * similarity).sum(axis=1) / 2,
            (remaining * (similarity == 1)).sum(axis=1) / 2,
            (remaining * similarity).sum(axis=1) / (remaining.sum(axis=1) + 0.1),
            (remaining * (similarity < 0.25)).sum(axis=1),
            (remaining * similarity * (1 - focus)).sum(axis=1) / ((remaining * (1 - focus)).sum(axis=1) + 0.1),
        ]
    first_sentences = matches.sentences[matches.first_rows[source_indices]]
    columns += [
        first_sentences[:, question.head_index] * (question.head_index >= 0),
        (first_sentences * remaining).sum(axis=1) / 2,
    ]
    return np.stack(columns, axis=1)


def _extract_relation_word_features(matches: PassageMatches, candidates: Sequence[TextCandidate]) -> Array:
    """Measure how far the uncovered words only name a relation: text is rarely right about a missing graph fact."""
    question, state = matches.question, matches.question.state
    by_graph, readable = compute_graph_coverage(matches, candidates)
    source_indices, rows = (
        [candidate.source_index for candidate in candidates],
        [candidate.row for candidate in candidates],
    )
    remaining = (
        question.unpack_masks([state.content_token_mask])
        * readable
        * (1 - np.maximum(by_graph, matches.titles[source_indices] == 1))
    )
    is_relation_word, missing = (
        question.unpack_masks([state.relations.get_relation_word_mask()])[0],
        remaining * (matches.sentences[rows] < 0.5),
    )
    topic = state.links.entity_mentions[0].mask if state.links.entity_mentions else 0
    max_relation_score = np.full(len(remaining), 2 * state.get_relation_scores(topic).max(initial=0))
    counts = np.minimum(
        np.column_stack(
            (
                remaining @ is_relation_word,
                remaining @ (1 - is_relation_word),
                missing @ is_relation_word,
                missing @ (1 - is_relation_word),
            )
        ),
        4,
    )
    return np.column_stack(
        (counts / 2, (missing.sum(axis=1) == remaining.sum(axis=1)) & remaining.any(axis=1), max_relation_score)
    )


class _AnswerFeatureExtractor:
    """Features of each candidate's answer: its type, and its agreement with the graph and with other sentences."""

    def __init__(
        self,
        matches: PassageMatches,
        candidates: Sequence[TextCandidate],
        graph_candidates: Sequence[Candidate],
        probabilities: Array,
        confidence: float,
    ) -> None:
        self._matches, self._question, self._state = matches, matches.question, matches.question.state
        self._sentence_counts = Counter(
            answer_key for answer_key, _ in {(candidate.answer_key, candidate.row) for candidate in candidates}
        )
        self._mention_scores = {
            mention.node: mention.mention_score for mention in self._state.links.entity_mentions[::-1]
        }
        self._confidence = confidence
        self._support: Counter[int] = Counter()
        self._top_nodes: set[int] = set()
        self._node_features: dict[int, list[float]] = {-1: [0.0] * NODE_FEATURE_COUNT}
        for rank, candidate in enumerate(graph_candidates[:5]):
            if candidate.path and not candidate.is_scalar and len(candidate.nodes) <= 200:
                self._top_nodes.update(candidate.nodes.tolist() if not rank else ())
                self._support.update(dict.fromkeys(candidate.nodes.tolist(), probabilities[rank]))

    def extract_features(self, candidate: TextCandidate) -> list[float]:
        nodes = candidate.nodes
        if (node := int(nodes[0])) not in self._node_features:
            self._node_features[node] = self._extract_node_features(node)
        return [
            candidate.span is not None,
            candidate.fact is not None,
            candidate.span is None and candidate.fact is None,
            candidate.sentence == 0,
            min(candidate.sentence, 8) / 4,
            node == candidate.source.passage.excerpt.subject,
            math.log(len(nodes)),
            math.log(self._sentence_counts[candidate.answer_key]),
            self._support[candidate.source.passage.excerpt.subject],
            *self._node_features[node],
            *_extract_relation_features(self._matches, candidate.fact),
        ]

    def _extract_node_features(self, node: int) -> list[float]:
        graph, question = self._state.graph, self._question
        kind, coarse_type = graph.get_kind(node), graph.get_coarse_type(node)
        vectors = self._state.get_class_word_vectors(node) if question.head_index >= 0 and kind == Kind.ENTITY else ()
        similarity = float((vectors @ question.vectors[question.head_index]).max()) if len(vectors) else 0.0
        type_matches = {
            "person": coarse_type & 1,
            "place": coarse_type & 2,
            "date": kind == Kind.DATE,
            "number": kind == Kind.NUMBER,
        }
        return [
            kind == Kind.ENTITY,
            kind == Kind.NUMBER,
            kind == Kind.DATE,
            *(coarse_type >> bit & 1 for bit in range(5)),
            bool(type_matches.get(question.answer_type)),
            float(graph.popularity[node]) / 5,
            similarity,
            min(self._mention_scores.get(node, 0), 2),
            self._support[node],
            node in self._top_nodes,
            self._confidence * (node in self._top_nodes),
        ]

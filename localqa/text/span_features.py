"""Span features: proximity to the question's words in the sentence, and agreement with the answer type."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from localqa.models.lexicon import normalize_vectors
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import Array
from localqa.text.candidates import PassageMatches, TextCandidate
from localqa.text.passages import END, ROLE_COUNT, ROLES
from localqa.text.spans import SpanType

WINDOW_SIZE = 16  # tokens on each side
# The type of an unlinked span is estimated by its similarity to these words.
TYPE_PROTOTYPES = {
    "person": "john david mary robert james smith william",
    "place": "london france city california river island africa",
    "organization": "company university party association band corporation",
    "nationality": "french american british german italian",
    "length": "metres kilometres feet miles",
    "duration": "years months days minutes",
    "money": "million dollars billion",
    "verb": "includes became takes follows using",
}
_MEASURE_WORDS = (
    "tall high far long deep wide big large", "long old age", "much cost gross budget",
)  # fmt: skip
SPAN_FEATURE_COUNT = len(SpanType) + 2 * ROLE_COUNT + len(TYPE_PROTOTYPES) + 43
_SKIPPED_ROLES = (ROLES["the"], ROLES['"'])


@lru_cache(2)
def _embed_type_prototypes(model: SemanticModel) -> Array:
    return normalize_vectors(
        np.stack([model.embed_words(words.split()).sum(axis=0) for words in TYPE_PROTOTYPES.values()])
    )


def extract_span_features(matches: PassageMatches, candidates: Sequence[TextCandidate]) -> Array:
    spans = [
        (matches.token_offsets[candidate.source_index], candidate.span) for candidate in candidates if candidate.span
    ]
    firsts = np.array([offset + span.first for offset, span in spans])
    stops = np.array([offset + span.stop for offset, span in spans])
    roles = np.concatenate([source.passage.roles for source in matches.sources])
    left, right = firsts[:, None] - 1 - np.arange(WINDOW_SIZE), stops[:, None] + np.arange(WINDOW_SIZE)
    weights = (
        matches.question.weights
        * (1 - 0.7 * np.maximum(matches.covered_mask, matches.titles))[
            [candidate.source_index for candidate in candidates]
        ]
    )
    sides = [_compute_window_similarity(matches, roles, window) for window in (left, right)]
    before = roles.take(left[:, :3], mode="wrap")
    before = before[np.arange(len(spans)), np.isin(before, _SKIPPED_ROLES).argmin(axis=1)]
    columns = [
        *_extract_proximity_features(matches, sides, weights),
        *_extract_overlap_features(matches, firsts, stops),
        before == matches.question.preposition,
        roles.take(left[:, 0], mode="wrap") == ROLES["the"],
    ]
    blocks = (
        np.stack(columns, axis=1),
        np.eye(ROLE_COUNT)[before],
        np.eye(ROLE_COUNT)[roles[stops]],
        np.eye(len(SpanType))[[span.span_type for _, span in spans]],
        _extract_embedding_features(matches, candidates),
        np.array(_extract_shape_features(candidates)),
    )
    return np.concatenate(blocks, axis=1)


def _compute_window_similarity(matches: PassageMatches, roles: Array, window: Array) -> tuple[Array, Array]:
    """Return the similarity and distance of each `window` token in the sentence. Function words add less distance."""
    window_roles = roles.take(window, mode="wrap")
    within = np.cumsum(window_roles == ROLES[END], axis=1) == 0
    increments = np.where(window_roles == 0, 1, np.where(window_roles == ROLES[","], 0.7, 0.3))
    similarity = matches.tokens.take(window, axis=0, mode="wrap") * within[..., None]
    return similarity, (increments.cumsum(axis=1) - increments).astype(np.float32)


def _extract_proximity_features(
    matches: PassageMatches, sides: list[tuple[Array, Array]], weights: Array
) -> list[Array]:
    question = matches.question
    focus, fractions = (
        question.unpack_masks([question.focus_mask])[0],
        weights / (weights.sum(axis=1, keepdims=True) + 0.05),
    )
    content_indices = np.flatnonzero((question.weights > 0) & ~question.is_capitalized & (focus == 0))
    # The verb is usually the first or the last lower-case content word.
    selector = np.zeros((len(question.words), 3), np.float32)
    selector[content_indices[:1], 0] = selector[content_indices[-1:], 1] = 1
    selector[question.head_index, 2] = question.head_index >= 0
    columns, long_ranges = [], []
    for similarity, distances in sides:
        short_range, long_range = ((similarity * (decay**distances)[..., None]).max(axis=1) for decay in (0.45, 0.85))
        columns += [
            (short_range * fractions).sum(axis=1) * 2,
            (long_range * fractions).sum(axis=1) * 2,
            (short_range * weights).max(axis=1),
        ]
        columns += [
            *(short_range @ selector).T,
            *(long_range @ selector).T,
            (similarity[:, 0] * (question.weights > 0)).max(axis=1),
        ]
        long_ranges.append(long_range)
    max_long_range = np.maximum(*long_ranges)
    return [
        *columns,
        (max_long_range * fractions).sum(axis=1) * 2,
        (max_long_range * weights).sum(axis=1),
        max_long_range @ question.is_capitalized / 2,
    ]


def _extract_overlap_features(matches: PassageMatches, firsts: Array, stops: Array) -> list[Array]:
    question = matches.question
    indices = np.minimum(firsts[:, None] + np.arange(6), stops[:, None] - 1)
    inside, focus = matches.tokens[indices].max(axis=1), question.unpack_masks([question.focus_mask])[0]
    others = question.weights * (1 - focus)
    return [
        (inside * focus).max(axis=1),
        (inside == 1) @ others,
        (inside * others).max(axis=1),
        inside @ question.is_capitalized,
    ]


def _extract_embedding_features(matches: PassageMatches, candidates: Sequence[TextCandidate]) -> Array:
    question = matches.question
    spans = [(candidate.source.passage.vectors, candidate.span) for candidate in candidates if candidate.span]
    first_vectors = np.array([vectors[span.first] for vectors, span in spans])
    last_vectors = np.array([vectors[span.stop - 1] for vectors, span in spans])
    prototypes = _embed_type_prototypes(question.state.relations.names.model)
    head = question.vectors[question.head_index] * (question.head_index >= 0)
    question_vector = normalize_vectors((question.weights * ~question.is_capitalized) @ question.vectors)
    similarity = np.maximum(first_vectors @ prototypes.T, last_vectors @ prototypes.T)
    measures = np.array(
        [not set(words.split()).isdisjoint(question.words[question.wh_index :][:2]) for words in _MEASURE_WORDS]
    )
    columns = (
        first_vectors @ head,
        last_vectors @ head,
        np.maximum(first_vectors @ question_vector, last_vectors @ question_vector),
        similarity @ (prototypes @ head) / 2,
        (similarity[:, 4:7] * measures).max(axis=1),
        ~last_vectors.any(axis=1),
    )
    return 2 * np.column_stack((similarity, *columns))


def _extract_shape_features(candidates: Sequence[TextCandidate]) -> list[list[float]]:
    rows, seen = [], dict[tuple[int, SpanType], int]()
    for candidate in candidates:
        if span := candidate.span:
            sentence = candidate.source.passage.excerpt.sentences[candidate.sentence]
            seen[candidate.row, span.span_type] = occurrence = seen.get((candidate.row, span.span_type), -1) + 1
            is_bracketed = sentence.rfind("(", 0, span.start) > sentence.rfind(")", 0, span.start)
            size = span.stop - span.first
            rows.append([
                min(size, 6) / 3, size == 1, span.start == 0, span.start / len(sentence), is_bracketed,
                1 / (1 + occurrence), span.text.endswith("ing"),
                " and " in span.text or " in " in span.text or " to " in span.text,
            ])  # fmt: skip
    return rows

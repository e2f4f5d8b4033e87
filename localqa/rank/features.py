"""Describe a candidate by named numbers that hold no entity or predicate id, and so mean the same on any graph."""

import math

import numpy as np

from localqa.analyze.question import get_token_indices
from localqa.expand.candidate import MOVES, Candidate, StepKind
from localqa.expand.state import SearchState
from localqa.link.templates import estimate_probability
from localqa.rank import agreement, answer_features, coverage_features, phrasing, step_features
from localqa.rank.pattern_keys import get_path_key, get_typed_pattern_key
from localqa.store.arrays import Array

_ANSWER_TYPES = ("thing", "person", "place", "date", "number", "boolean")
_STEP_INDICES = {kind: index for index, kind in enumerate(StepKind)}
_RELATIVE_PRONOUNS = frozenset({"that", "whose", "who", "which", "where"})
_QUESTION_FEATURES = (
    *(f"expects_{name}" for name in _ANSWER_TYPES),
    *("log_weight", "has_capitals", "has_focus", "has_and", "has_or", "has_both", "has_possessive"),
    *("has_relative_clause", "has_plural_focus"),
)
_TEMPLATE_FEATURES = (
    *(f"{key}_{name}" for key in ("typed", "whole", "gist") for name in ("probability", "max_probability")),
    *("max_semantic_score", "max_phrase_probability", "max_mean_phrase_probability"),
)
_GROUPS = {
    "search": ("score_gap",),
    "question": _QUESTION_FEATURES,
    "step_count": tuple(kind.name.lower() for kind in StepKind),
    "topic": step_features.MENTION_FEATURES,
    "weakest_operand": step_features.MENTION_FEATURES,
    "last_move": step_features.RELATION_FEATURES,
    "weakest_move": step_features.RELATION_FEATURES,
    "weakest_constraint": step_features.RELATION_FEATURES,
    "shape": step_features.SHAPE_FEATURES,
    "coverage": coverage_features.FEATURES,
    "template": _TEMPLATE_FEATURES,
    "answers": answer_features.FEATURES,
    "phrasing": phrasing.FEATURES,
    "location": ("is_expanded",),
    "agreement": agreement.FEATURES,
}
# Weights are stored by these names, so rename a feature when its meaning changes.
FEATURE_NAMES = tuple(f"{group}.{name}" for group, names in _GROUPS.items() for name in names)


class FeatureExtractor:
    """The features of the candidates of one question, in the order of `FEATURE_NAMES`."""

    def __init__(self, state: SearchState) -> None:
        self._state = state
        word_vectors = state.relations.names.model.embed_words(state.question.words)
        self._steps = step_features.StepFeatures(state)
        self._coverage = coverage_features.CoverageFeatures(state)
        self._answers = answer_features.AnswerFeatures(state, word_vectors)
        self._phrasing = phrasing.PhrasingFeatures(state, word_vectors)
        self._question_features = _describe_question(state)

    def extract_features(self, candidates: list[Candidate], overlap: Array) -> Array:
        best_score = max(candidate.search_score for candidate in candidates)
        rows = [[max(-4.0, entry.search_score - best_score), *self._describe_candidate(entry)] for entry in candidates]
        agreement_features = agreement.describe_agreement(candidates, overlap)
        return np.hstack((np.array(rows, np.float32), agreement_features), dtype=np.float32)

    def _describe_candidate(self, candidate: Candidate) -> list[float]:
        step_counts = [0.0] * len(_STEP_INDICES)
        for step in candidate.steps:
            step_counts[_STEP_INDICES[step.kind]] += 1
        relation_steps = [step for step in candidate.steps if step.has_relation]
        moves = [step for step in relation_steps if step.kind in MOVES]
        constraints = [step for step in relation_steps if step.kind not in MOVES]
        operands = [step.mention for step in candidate.steps[1:] if step.mention]
        steps = self._steps
        return [
            *self._question_features,
            *step_counts,
            *steps.describe_mention(candidate.origin),
            *steps.describe_mention(min(operands, key=lambda mention: mention.score, default=None)),
            *steps.describe_relation(candidate, moves[-1] if moves else None),
            *steps.describe_relation(candidate, min(moves[:-1], key=lambda step: step.score_delta, default=None)),
            *steps.describe_relation(candidate, min(constraints, key=lambda step: step.score_delta, default=None)),
            *steps.describe_shape(candidate, moves),
            *self._coverage.describe(candidate, relation_steps),
            *self._describe_templates(candidate),
            *self._answers.describe(candidate, moves),
            *self._phrasing.describe(candidate),
            any(step.kind == StepKind.EQUIVALENT_RELATIONS and not step.selectivity for step in candidate.steps),
        ]

    def _describe_templates(self, candidate: Candidate) -> list[float]:
        state = self._state
        evidence, path_key = state.get_template_evidence(candidate.topic_mask), get_path_key(state, candidate)
        typed = state.templates.table.get(get_typed_pattern_key(state, candidate), {}) if evidence.whole else {}
        row = []
        for paths in (typed, evidence.whole, evidence.gist):
            row += [estimate_probability(paths, path_key), max(paths.values(), default=0) / (sum(paths.values()) + 0.5)]
        return row + step_features.get_max_relation_scores(state, candidate.topic_mask)


def _describe_question(state: SearchState) -> list[float]:
    question, words = state.question, state.question.words
    return [
        *(question.answer_type == name for name in _ANSWER_TYPES),
        math.log1p(state.get_weight(state.all_token_mask)),
        bool(state.capital_mask),
        bool(question.focus_mask),
        *(word in words for word in ("and", "or", "both", "'s")),
        not _RELATIVE_PRONOUNS.isdisjoint(words[2:]),
        any(words[index].endswith("s") for index in get_token_indices(question.focus_mask)),
    ]

"""Features of a candidate's steps: how well its names and relations are linked, and how the steps are arranged."""

import math
from itertools import pairwise

from localqa.analyze.question import get_first_index, merge_masks
from localqa.expand.candidate import MOVES, Candidate, DerivationStep, StepKind
from localqa.expand.state import SearchState, memoize_per_question
from localqa.link.mentions import Mention
from localqa.store import schema
from localqa.store.relation_ids import invert_relation, is_inverse
from localqa.store.schema import NameKind

_FORMS = ("plural", "typo", "and", "or", "word")
_SUPERLATIVES = (StepKind.TOP_K, StepKind.TOP_K_BY_COUNT)
_SELECTIONS = (*_SUPERLATIVES, StepKind.SEQUENCE, StepKind.MEMBERSHIP, StepKind.CONTAINMENT)
MENTION_FEATURES = (
    "lexical", "popularity", "reciprocal_rank", "prior", "mention_score", "connectivity", "relevance", "coherence",
    "is_nested", "score_gap", "length", "capital_fraction", "relation_word_fraction", "is_class", "is_partial",
    "is_demonym", "is_value_or_acronym", *(f"form_{form}" for form in _FORMS),
)  # fmt: skip
RELATION_FEATURES = (
    "exists", "strength", "coverage", "is_unnamed", "is_label", "is_inverse_name", "direction", "is_inverse",
    "semantic_score", "semantic_gap", "semantic_direction", "phrase_probability", "mean_phrase_probability",
    "log_frequency", "is_raw", "selectivity", "covers_focus",
)  # fmt: skip
SHAPE_FEATURES = (
    "move_count", "crossing_count", "left_to_right_count", "right_to_left_count", "unnamed_move_count",
    "last_covers_head", "inner_covers_head", "last_covers_focus", "is_head_uncovered", "min_class_strength",
    "min_class_selectivity", "last_selectivity", "superlative_distance", "relation_count", "join_repeats_path",
)  # fmt: skip


@memoize_per_question
def get_max_relation_scores(state: SearchState, topic_mask: int) -> list[float]:
    """The best that any relation of the graph scores, whether or not the topic has it."""
    evidence = state.get_template_evidence(topic_mask)
    scores = (state.relations.get_semantic_scores(topic_mask), evidence.max_probabilities, evidence.mean_probabilities)
    return [float(values.max(initial=0)) for values in scores]


class StepFeatures:
    def __init__(self, state: SearchState) -> None:
        self._state = state
        self._best_link_score = max((mention.score for mention in state.links.entity_mentions), default=0.0)
        self._cache: dict[object, list[float]] = {}

    def describe_mention(self, mention: Mention | None) -> list[float]:
        if mention is None:
            return [0.0] * len(MENTION_FEATURES)
        if mention not in self._cache:
            state, length, kind = self._state, mention.mask.bit_count(), mention.kind
            self._cache[mention] = [
                mention.lexical, mention.popularity / 5, 1 / (1 + mention.rank), mention.prior,
                min(mention.mention_score, 3), mention.connectivity, mention.relevance, mention.coherence,
                mention.is_nested, mention.score - self._best_link_score, min(length, 4) / 2,
                (mention.mask & state.capital_mask).bit_count() / length,
                (mention.mask & state.relation_word_mask).bit_count() / length,
                any(other.mask == mention.mask for other in state.links.class_mentions),
                kind == NameKind.PARTIAL, kind == NameKind.DEMONYM, kind in (NameKind.VALUE, NameKind.ACRONYM),
                *(mention.form == form for form in _FORMS),
            ]  # fmt: skip
        return self._cache[mention]

    def describe_relation(self, candidate: Candidate, step: DerivationStep | None) -> list[float]:
        if step is None:
            return [0.0] * len(RELATION_FEATURES)
        key = (
            topic_mask := candidate.topic_mask,
            relation_id := step.relation_id,
            match := step.match,
            step.selectivity,
        )
        if key not in self._cache:
            state = self._state
            semantic, evidence = (
                state.relations.get_semantic_scores(topic_mask),
                state.get_template_evidence(topic_mask),
            )
            entry, score = state.graph.get_property(relation_id), float(semantic[relation_id])
            self._cache[key] = [
                1, match.strength, match.coverage, match.mask == 0, match.is_label, match.is_inverse_name,
                -match.direction if is_inverse(relation_id) else match.direction, is_inverse(relation_id), 2 * score,
                2 * (score - get_max_relation_scores(state, topic_mask)[0]),
                2 * (score - float(semantic[invert_relation(relation_id)])),
                float(evidence.max_probabilities[relation_id]), float(evidence.mean_probabilities[relation_id]),
                math.log((1 + entry.facts) / state.graph.max_fact_count) / 5,
                entry.iri.startswith(schema.RAW_NAMESPACES), step.selectivity,
                bool(match.mask & state.question.focus_mask),
            ]  # fmt: skip
        return self._cache[key]

    def describe_shape(self, candidate: Candidate, moves: list[DerivationStep]) -> list[float]:
        """Whether the steps follow the word order: each further from the topic, and each class beside its step."""
        steps, content_mask, focus_mask = (
            candidate.steps,
            self._state.content_token_mask,
            self._state.question.focus_mask,
        )
        origin = get_first_index(candidate.topic_mask)
        pairs = list(
            pairwise(get_first_index(step.mask & content_mask or step.mask) - origin for step in moves if step.mask)
        )
        last_move = max((index for index, step in enumerate(steps) if step.kind in MOVES), default=0)
        last_mask = merge_masks(step.mask for step in steps[last_move:] if step.kind != StepKind.OPERAND)
        inner_mask, head_mask = merge_masks(step.mask for step in steps[:last_move]), 1 << focus_mask.bit_length() >> 1
        selections = [step for step in steps if step.kind in _SELECTIONS]
        return [
            len(moves),
            sum(first * second > 0 and abs(second) < abs(first) for first, second in pairs),
            sum(first < 0 < second for first, second in pairs),
            sum(first > 0 > second for first, second in pairs),
            sum(not step.mask for step in moves),
            bool(last_mask & head_mask),
            bool(inner_mask & head_mask),
            bool(last_mask & focus_mask),
            bool(head_mask & ~candidate.covered_mask),
            min((step.class_mention.strength for step in steps if step.class_mention), default=0),
            min((step.selectivity for step in steps if step.class_mention), default=1),
            selections[-1].selectivity if selections else 0,
            _measure_superlative_distance(candidate),
            len({step.relation_id for step in steps if step.has_relation}),
            any(step.kind == StepKind.JOIN and step.relation_id in candidate.path for step in steps),
        ]


def _measure_superlative_distance(candidate: Candidate) -> float:
    """How far each superlative stands from the noun that it is applied to."""
    noun_mask, distance = candidate.steps[0].mask, 0
    for step in candidate.steps[1:]:
        if step.kind in _SUPERLATIVES and noun_mask:
            gap = get_first_index(noun_mask) - get_first_index(step.mask)
            distance += min(6, gap - 1 if gap > 0 else -gap // 2)
        elif step.kind in MOVES or step.kind in (StepKind.CLASS_CHECK, StepKind.TYPE_FILTER):
            noun_mask = step.mask
    return distance / 3

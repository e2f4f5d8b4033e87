"""The name of each column of `extract_text_features`, in order. The weights are stored under these names."""

from collections.abc import Iterable

from localqa.text.features import WH_WORDS
from localqa.text.passages import ROLE_COUNT, ROLES
from localqa.text.question import ANSWER_TYPES
from localqa.text.span_features import TYPE_PROTOTYPES
from localqa.text.spans import SpanType


def _add_prefix(prefix: str, names: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{prefix}.{name}" for name in (names.split() if isinstance(names, str) else names))


_FIRST_WORDS = {role: word for word, role in reversed(ROLES.items())}
_ROLES = ("content_word", "function_word", *(_FIRST_WORDS[role] for role in range(2, ROLE_COUNT)))
_RELATION = """is_present match_strength score_delta is_named semantic_score semantic_margin template_probability
    is_inverse direction_agreement log_frequency"""
_COVERAGE = """uncovered_weight uncovered_fraction max_uncovered_weight uncovered_name_weight uncovered_focus_weight
    matched_weight exactly_matched_weight matched_fraction unmatched_weight matched_non_focus_fraction"""
_PROXIMITY = """near_fraction far_fraction max_near_weight near_first_word near_last_word near_head far_first_word
    far_last_word far_head adjacent_similarity"""

_QUESTION_FEATURES = (
    *_add_prefix("question.answer_type", ANSWER_TYPES),
    *_add_prefix("question.wh_word", WH_WORDS),
    *_add_prefix("question", """is_naming has_head log_weight has_capitals has_relative_clause has_do_support
        has_ordering has_preposition has_plural_head"""),
)  # fmt: skip
_SOURCE_FEATURES = (
    *_add_prefix("source", "popularity log_length is_named"),
    *_add_prefix("source.mention", """is_present lexical_score prior mention_score is_nested score_margin is_partial
        is_multi_hop log_node_count covers_head"""),
    *_add_prefix("source.relation", _RELATION),
)  # fmt: skip
_COVERAGE_FEATURES = (
    *_add_prefix("coverage", "graph_fraction title_fraction remaining_weight unreadable_weight"),
    *_add_prefix("coverage.sentence", _COVERAGE),
    *_add_prefix("coverage.passage", _COVERAGE),
    *_add_prefix("coverage.first_sentence", "head_similarity matched_weight"),
)
_SPAN_FEATURES = (
    *_add_prefix("span.left", _PROXIMITY),
    *_add_prefix("span.right", _PROXIMITY),
    *_add_prefix("span.window", "matched_fraction matched_weight matched_name_count"),
    *_add_prefix("span.overlap", "focus_similarity exact_weight max_weight name_similarity"),
    *_add_prefix("span", "follows_question_preposition follows_article"),
    *_add_prefix("span.previous_role", _ROLES),
    *_add_prefix("span.next_role", _ROLES),
    *_add_prefix("span.type", (span_type.name.lower() for span_type in SpanType)),
    *_add_prefix("span.prototype", TYPE_PROTOTYPES),
    *_add_prefix("span.embedding", """first_word_head_similarity last_word_head_similarity question_similarity
        prototype_head_agreement measure_agreement is_out_of_vocabulary"""),
    *_add_prefix("span.shape", """length is_single_token starts_sentence relative_offset is_bracketed reciprocal_rank
        ends_with_ing has_connective"""),
)  # fmt: skip
_RELATION_WORD_FEATURES = _add_prefix(
    "relation_words",
    "remaining_count other_remaining_count missing_count other_missing_count are_all_missing max_relation_score",
)
_ANSWER_FEATURES = (
    *_add_prefix("answer", """is_span is_fact has_no_span_or_fact is_in_first_sentence sentence_index
        is_passage_subject log_node_count log_sentence_count subject_graph_support"""),
    *_add_prefix("answer.node", """is_entity is_number is_date is_person is_place is_group is_work is_typed
        has_expected_type popularity class_head_similarity mention_score graph_support is_top_graph_answer
        top_graph_confidence"""),
    *_add_prefix("answer.relation", _RELATION),
)  # fmt: skip
TEXT_FEATURE_NAMES = (
    *_QUESTION_FEATURES,
    *_SOURCE_FEATURES,
    *_COVERAGE_FEATURES,
    *_SPAN_FEATURES,
    *_RELATION_WORD_FEATURES,
    *_ANSWER_FEATURES,
)

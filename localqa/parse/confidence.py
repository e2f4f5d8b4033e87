"""The features of a parsed candidate, and the logistic model that turns them into a probability of being right."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from localqa.analyze.question import get_token_indices, merge_masks
from localqa.parse.alignment import (
    Alignment,
    AlignmentKind,
    align_item,
    align_keyword,
    mask_content_tokens,
    mask_words,
)
from localqa.parse.linking import LinkedTokens, Match
from localqa.parse.patterns import ExpansionContext
from localqa.parse.schema import Item
from localqa.parse.sketch import CONNECTORS, Keyword, Symbol
from localqa.parse.values import MatchLevel

MIN_CONFIDENCE = 0.5  # below this, the parser alone should decline
# A candidate with any of these ignores a part of the question, or only repeats it.
DISQUALIFYING_FEATURES = ("unknown_names", "unaccounted_numbers", "echoed_value")
_DETERMINERS = ("a", "an", "the", "any", "many", "what", "which", "'s", "their", "its", "average", "total")
_NEGATION_WORDS = ("not", "no", "never", "without", "t", "neither", "except", "nobody")
_NEGATIONS = {
    Keyword.EXCEPT,
    Keyword.NOT_EQUAL,
    Keyword.LACKS,
    Keyword.FALSE,
    Keyword.LESS_OR_EQUAL,
    Keyword.GREATER_OR_EQUAL,
}
_MAX_COUNT = 3
_MIN_SIMILARITY = 0.2


def read_weights(path: Path) -> dict[str, float]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def compute_confidence(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    logit = weights["bias"] + sum(weights.get(name, 0) * value for name, value in features.items())
    return (1 + math.tanh(logit / 2)) / 2


def measure_coverage(
    context: ExpansionContext, symbols: Sequence[Symbol], alignments: Sequence[Alignment]
) -> dict[str, float]:
    """Count the ways in which a sketch and the question fail to account for each other. Zero is best for each."""
    covered_mask = merge_masks(alignment.mask for alignment in alignments)
    items = list(dict.fromkeys(symbol for symbol in symbols if isinstance(symbol, Item)))
    counts = _count_unaccounted_tokens(context.linked, covered_mask) | _count_unsupported_parts(
        context, items, alignments
    )
    counts["unknown_words_without_condition"] = counts["unknown_last_word"] and set(CONNECTORS).isdisjoint(symbols)
    counts["unaccounted_negation"] *= _NEGATIONS.isdisjoint(symbols)
    return {name: float(min(count, _MAX_COUNT)) for name, count in counts.items()}


def is_substitute_answer(context: ExpansionContext, features: Mapping[str, float]) -> bool:
    """Whether a question about a value has a noun that the schema lacks, and no word names the answer instead."""
    return bool(context.value_links and features["unknown_nouns"] and features["unmentioned_answer"])


def _count_unaccounted_tokens(linked: LinkedTokens, covered_mask: int) -> dict[str, Any]:
    question, content_mask = linked.question, mask_content_tokens(linked.question)
    indices = list(get_token_indices(content_mask & ~covered_mask))
    matches = linked.matches[indices]
    is_value = matches[..., Match.EXACT_VALUE : Match.PARTIAL_VALUE + 1].any(axis=(1, 2))
    is_item = matches[..., Match.STEM].any(axis=1)
    is_name = np.array([question.tokens[index].capital for index in indices], bool)
    is_unknown = ~is_item & ~is_value & (matches[..., Match.SIMILAR_WORD].max(axis=1) < _MIN_SIMILARITY)
    unknown_indices = list(compress(indices, is_unknown))
    numbers = [entry for entry in linked.quantities if entry.value != 1 and not entry.mask & covered_mask]
    return {
        "unaccounted_words": len(indices),
        "unaccounted_fraction": len(indices) / max(content_mask.bit_count(), 1),
        "unaccounted_focus": bool(question.focus_mask & content_mask) and not question.focus_mask & covered_mask,
        "unknown_words": len(unknown_indices),
        "unknown_nouns": sum(question.get_word(index - 1) in _DETERMINERS for index in unknown_indices),
        "unknown_last_word": len(question.tokens) - 1 in unknown_indices
        and not question.words[-1].endswith(("ed", "ing")),
        "unaccounted_item_words": matches[..., Match.ALL_WORDS].any(axis=1).sum(),
        "unaccounted_values": (matches[..., Match.EXACT_VALUE].any(axis=1) & ~is_item).any(),
        "unaccounted_names": (is_name & ~is_item).any(),
        "unknown_names": (is_name & ~is_item & ~is_value).any(),
        "unaccounted_quotations": any(mask & content_mask & ~covered_mask for mask in linked.quotations),
        "unaccounted_numbers": bool(numbers),
        "unaccounted_negation": bool(mask_words(question, _NEGATION_WORDS) & ~covered_mask),
        "unaccounted_superlative": bool(align_keyword(question, Keyword.MAX) & ~covered_mask),
        "unaccounted_average": bool(align_keyword(question, Keyword.AVERAGE) & ~covered_mask),
        "unaccounted_count": bool(mask_words(question, ("many",)) & ~covered_mask),
    }


def _count_unsupported_parts(
    context: ExpansionContext, items: list[Item], alignments: Sequence[Alignment]
) -> dict[str, float]:
    matches, valued_items = context.linked.matches, {link.item for link in context.value_links}
    properties = [item for item in items if not (item.is_entity or item in valued_items)]
    joined_items = (
        item for column in context.columns for step in column.path for item in (step.link, step.source, step.target)
    )
    used_indices = [item.index for item in (*items, *(item.owner for item in items), *joined_items)]
    # The length of the longest item name that each token is part of, among all items and among those used.
    phrase_lengths = matches[..., Match.PHRASE] * [len(item.words) for item in context.schema.items]
    is_outmatched = phrase_lengths.max(axis=1) > np.maximum(phrase_lengths[:, used_indices].max(axis=1), 1)
    answer = context.columns[0]
    steps = (step for column in context.columns for step in column.path if not answer.path or column is answer)
    answer_items = [
        answer.item,
        *([answer.item.owner, *(step.link for step in steps)] if answer.item.is_entity else ()),
    ]
    # How far the words that only resemble an item are from it.
    item_mask = merge_masks(
        entry.mask for entry in alignments if entry.kind in (AlignmentKind.ITEM, AlignmentKind.JOIN)
    )
    other_mask = merge_masks(
        entry.mask for entry in alignments if entry.kind in (AlignmentKind.VALUE, AlignmentKind.OPERATOR)
    )
    is_synonym = np.isin(np.arange(len(matches)), get_token_indices(item_mask & ~other_mask))
    is_synonym &= ~matches[:, used_indices][..., [Match.STEM, Match.HINT]].any(axis=(1, 2))
    synonym_distances = is_synonym * (1 - 2 * matches[:, used_indices, Match.SIMILAR_WORD].max(axis=1)).clip(0)
    unaligned_kinds = [entry.kind for entry in alignments if not entry.mask and entry.name != Keyword.GROUP]
    return {
        "unmentioned_answer": not any(align_item(context.linked, item) for item in answer_items),
        "echoed_value": answer.item in valued_items and context.columns == [answer, answer],
        "counted_name": answer.aggregate == Keyword.COUNT
        and any(
            column.item.is_name and column.item in valued_items and column.path == answer.path
            for column in context.columns[1:]
        ),
        "synonym_distance": synonym_distances.sum(),
        "synonym_focus": synonym_distances[list(get_token_indices(context.linked.question.focus_mask))].max(initial=0),
        "unused_phrases": is_outmatched.sum() / 2,
        "unmentioned_items": sum(not align_item(context.linked, item) for item in properties),
        "loosely_matched_items": sum(
            not matches[:, item.index, [Match.ALL_WORDS, Match.HINT]].any() for item in properties
        ),
        "unmentioned_schema": 1 - matches[:, used_indices][..., [Match.SIMILAR_WORD, Match.EXACT_VALUE]].max(),
        "unmentioned_operators": unaligned_kinds.count(AlignmentKind.OPERATOR),
        "unmentioned_joins": unaligned_kinds.count(AlignmentKind.JOIN) / 2,
        "partial_values": sum(link.level == MatchLevel.PARTIAL for link in context.value_links),
        "numbers_out_of_range": sum(
            not matches[index, item.index, Match.IN_RANGE] for item, index in context.compared_tokens
        ),
    }

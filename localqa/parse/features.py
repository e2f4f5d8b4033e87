"""The network's input: a node for each token and each selected item, and features for each pair of nodes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from localqa.analyze.question import merge_masks
from localqa.parse.linking import LinkedTokens, Match
from localqa.parse.schema import Item, ItemKind, Schema
from localqa.store.arrays import Array

MAX_ITEM_COUNT = 56
TOKEN_FLAG_COUNT, ITEM_FLAG_COUNT, ITEM_RELATION_COUNT = 14, len(ItemKind) + 9, 11
_MAX_DISTANCE = 4
_DISTANCE_COUNT = 2 * _MAX_DISTANCE + 1
NODE_FEATURE_COUNT = TOKEN_FLAG_COUNT + ITEM_FLAG_COUNT + 2 * len(Match) + 1
PAIR_FEATURE_COUNT = _DISTANCE_COUNT + 1 + len(Match) + ITEM_RELATION_COUNT
_RELEVANCE_WEIGHTS = np.array([0.3, 0.7, 0.4, 1.0, 0.5, 0.6, 0.0, 1.8, 1.2, 0.5, 0.2, 0.3], np.float32)


@dataclass(frozen=True)
class SchemaFeatures:
    """Rows follow `Schema.items`. `ranges` holds the class that a link leads to, and the owner for other items."""

    words: list[list[str]]
    vectors: Array
    flags: Array
    owners: Array
    ranges: Array
    adjacency: Array  # from class to class, by item index

    @property
    def is_link(self) -> Array:
        mask: Array = self.flags[:, ItemKind.LINK] > 0
        return mask


@dataclass(frozen=True)
class QuestionFeatures:
    words: list[str]
    vectors: Array
    flags: Array
    matches: Array
    span_ids: Array  # equal and positive for the tokens of one value


class NetworkInput(NamedTuple):
    """Tokens come first and items after them. `word_ids` has a node's first and last word, with 0 for a rare one."""

    vectors: Array
    word_ids: Array
    nodes: Array
    pairs: Array


def extract_schema_features(schema: Schema, vectors: Array) -> SchemaFeatures:
    owners = np.array([item.owner.index for item in schema.items])
    ranges = np.array([(item.range or item.owner).index for item in schema.items])
    adjacency = np.zeros((len(owners), len(owners)), bool)
    for link in schema.get_items(ItemKind.LINK):
        adjacency[owners[link.index], ranges[link.index]] = True
    flags = np.array([_list_item_flags(item) for item in schema.items], np.float32)
    return SchemaFeatures([item.words for item in schema.items], vectors, flags, owners, ranges, adjacency)


def _list_item_flags(item: Item) -> list[bool]:
    is_category = item.kind != ItemKind.CLASS and len(item.nodes) <= 0.6 * len(item.owner.nodes)
    return [
        *(item.kind == kind for kind in ItemKind),
        *(item.is_name, item.is_key, item.is_unique, item.is_boolean, item.is_multivalued, is_category),
        *(item.range is item.owner, len(item.words) == 1, True),
    ]


def extract_question_features(linked: LinkedTokens) -> QuestionFeatures:
    question = linked.question
    masks = [
        merge_masks(linked.quotations),
        merge_masks(quantity.mask for quantity in linked.quantities),
        merge_masks(quantity.mask for quantity in linked.quantities if quantity.until is not None),
        merge_masks(ordering.mask for ordering in question.orderings if ordering.more),
        merge_masks(ordering.mask for ordering in question.orderings if ordering.more is False),
        merge_masks(ordering.mask for ordering in question.orderings if ordering.later),
        merge_masks(ordering.mask for ordering in question.orderings if ordering.later is False),
    ]
    flags = [
        [
            *(mask >> index & 1 for mask in masks),
            *(token.capital, token.opens_clause, token.weight, token.word.endswith("s"), token.word.endswith("est")),
            *(index / len(question.tokens), 1),
        ]
        for index, token in enumerate(question.tokens)
    ]
    span_ids = np.zeros(len(flags), np.int64)
    spans = [*(link.mask for link in linked.values), *(entry.mask for entry in linked.quantities), *linked.quotations]
    for span_id, mask in enumerate(sorted(spans, key=int.bit_count), 1):
        span_ids[[index for index in range(len(flags)) if mask >> index & 1]] = span_id
    is_word = np.array([not word[0].isdigit() for word in question.words])
    vectors = linked.vectors * is_word[:, None]
    return QuestionFeatures(question.words, vectors, np.array(flags, np.float32), linked.matches, span_ids)


def score_items(schema: SchemaFeatures, question: QuestionFeatures) -> Array:
    """Estimate each item's relevance from its own matches, those of its class, and those of adjacent classes."""
    own_scores = (question.matches @ _RELEVANCE_WEIGHTS).max(axis=0)
    class_scores = np.zeros_like(own_scores)
    np.maximum.at(class_scores, schema.owners, own_scores)
    class_scores = (class_scores + own_scores)[schema.owners] / 2
    neighbor_scores = ((schema.adjacency | schema.adjacency.T) * class_scores).max(axis=1)[schema.owners]
    is_name_or_key = schema.flags[:, len(ItemKind)] + schema.flags[:, len(ItemKind) + 1] / 2
    link_scores = schema.is_link * np.minimum(class_scores, class_scores[schema.ranges])
    scores: Array = own_scores + class_scores + 0.15 * neighbor_scores + 0.7 * is_name_or_key + 0.4 * link_scores
    return scores


def select_items(schema: SchemaFeatures, scores: Array, max_count: int = MAX_ITEM_COUNT) -> Array:
    """The sorted indices of about `max_count` items with the best finite `scores`, with the classes they refer to."""
    selected: set[int] = set()
    for index in np.argsort(-scores, kind="stable").tolist():
        if len(selected) >= max_count or scores[index] == -np.inf:
            break
        selected |= {index, int(schema.owners[index]), int(schema.ranges[index])}
    return np.array(sorted(selected))


def build_network_input(
    schema: SchemaFeatures, question: QuestionFeatures, indices: Array, vocabulary: dict[str, int]
) -> NetworkInput:
    token_count, matches = len(question.words), question.matches[:, indices]
    node_count = token_count + len(indices)
    names = [[word] for word in question.words] + [schema.words[index] for index in indices.tolist()]
    word_ids = np.array([(vocabulary.get(name[0], 0), vocabulary.get(name[-1], 0)) for name in names])
    nodes = np.zeros((node_count, NODE_FEATURE_COUNT), np.float32)
    token_features = np.hstack([question.flags, matches.max(axis=1)])
    nodes[:token_count, : token_features.shape[1]] = token_features
    coverage = np.minimum(matches[..., Match.STEM].sum(axis=0) / [len(name) for name in names[token_count:]], 1)
    nodes[token_count:, token_features.shape[1] :] = np.column_stack(
        [schema.flags[indices], matches.max(axis=0), coverage]
    )
    pairs = np.zeros((node_count, node_count, PAIR_FEATURE_COUNT), np.float32)
    match_channels = slice(_DISTANCE_COUNT + 1, _DISTANCE_COUNT + 1 + len(Match))
    pairs[:token_count, :token_count, : match_channels.start] = _build_token_pairs(question.span_ids)
    pairs[:token_count, token_count:, match_channels] = matches
    pairs[token_count:, :token_count, match_channels] = matches.transpose(1, 0, 2)
    pairs[token_count:, token_count:, match_channels.stop :] = _build_item_pairs(schema, indices)
    return NetworkInput(np.vstack([question.vectors, schema.vectors[indices]]), word_ids, nodes, pairs)


def _build_token_pairs(span_ids: Array) -> Array:
    positions = np.arange(len(span_ids))
    distances = (positions - positions[:, None]).clip(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
    return np.dstack(
        [np.eye(_DISTANCE_COUNT, dtype=np.float32)[distances], (span_ids == span_ids[:, None]) & (span_ids > 0)]
    )


def _build_item_pairs(schema: SchemaFeatures, indices: Array) -> Array:
    owners, ranges, vectors = schema.owners[indices], schema.ranges[indices], schema.vectors[indices]
    is_same, is_sibling = indices == indices[:, None], owners == owners[:, None]
    is_owner = (owners[:, None] == indices) & ~is_same
    is_range = (ranges[:, None] == owners) & schema.is_link[indices, None]
    is_adjacent = schema.adjacency[np.ix_(owners, owners)]
    neighbors = (schema.adjacency[owners] | schema.adjacency.T[owners]).astype(np.float32)
    shares_neighbor = (neighbors @ neighbors.T > 0) & ~is_sibling
    similarities = (vectors @ vectors.T - 0.5).clip(0) * 2
    directed = [is_owner, is_range, is_adjacent]
    is_class = np.broadcast_to(owners == indices, is_same.shape)
    return np.dstack(
        [is_same, is_sibling, shares_neighbor, similarities, is_class, *directed, *(mask.T for mask in directed)]
    )

"""Training examples, and their augmentation into padded batches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from localqa.parse.features import (
    NetworkInput,
    QuestionFeatures,
    SchemaFeatures,
    build_network_input,
    score_items,
    select_items,
)
from localqa.parse.linking import Match
from localqa.parse.schema import Item, ItemKind
from localqa.parse.sketch import KEYWORDS, Keyword, Symbol
from localqa.store.arrays import Array

IGNORED_TARGET = -100
MAX_SYMBOL_COUNT = 40
_MIN_GRAPH_COUNT = 7
_UNKNOWN_ID = KEYWORDS.index(Keyword.UNKNOWN)
_ITEM_COUNT_RANGE = (14, 44)
_REMOVAL_RATE, _KEY_REMOVAL_RATE, _SYNONYM_RATE = 0.035, 0.3, 0.08
_ITEM_DROPOUT, _MATCHED_WORD_DROPOUT, _WORD_DROPOUT = 0.3, 0.2, 0.03


@dataclass(frozen=True)
class Example:
    """`targets` index the keywords, then the question's tokens, then all items of the schema."""

    graph_name: str
    source: str
    schema: SchemaFeatures
    question: QuestionFeatures
    targets: Array


class Batch(NamedTuple):
    """The arguments of `ParserNetwork.forward`. `padding` is 0 for a node and very negative elsewhere."""

    vectors: Array
    word_ids: Array
    nodes: Array
    pairs: Array
    padding: Array
    targets: Array


def encode_symbols(symbols: Iterable[Symbol], token_count: int) -> Array:
    """Encode `symbols` up to the first UNKNOWN, at which decoding stops."""
    targets = []
    for symbol in symbols:
        if isinstance(symbol, Keyword):
            targets.append(KEYWORDS.index(symbol))
        else:
            targets.append(len(KEYWORDS) + (token_count + symbol.index if isinstance(symbol, Item) else symbol))
    return _truncate_targets(np.array(targets[:MAX_SYMBOL_COUNT]))


def _truncate_targets(targets: Array) -> Array:
    return targets[: int(np.argmax(targets == _UNKNOWN_ID)) + 1] if _UNKNOWN_ID in targets else targets


def build_vocabulary(examples: Sequence[Example]) -> dict[str, int]:
    """Number, from 1, the words that occur with many graphs. Other words have only their fixed vectors."""
    words_by_graph: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        domain_name = example.graph_name.partition("-")[0]
        if domain_name not in words_by_graph:
            words_by_graph[domain_name].update(word for name in example.schema.words for word in name)
        if example.targets[0] != _UNKNOWN_ID:
            words_by_graph[domain_name].update(example.question.words)
    graph_counts = Counter(word for words in words_by_graph.values() for word in words if not word[0].isdigit())
    words = sorted(word for word, count in graph_counts.items() if count >= _MIN_GRAPH_COUNT)
    return {word: word_id for word_id, word in enumerate(words, 1)}


def build_batch(examples: Sequence[Example], vocabulary: dict[str, int], rng: np.random.Generator | None) -> Batch:
    """With `rng`, the examples are augmented."""
    node_count = (
        round(rng.uniform(*_ITEM_COUNT_RANGE)) + max(len(entry.question.words) for entry in examples) if rng else 0
    )
    inputs, targets = zip(*(_build_input(example, vocabulary, node_count, rng) for example in examples), strict=True)
    padding = _pad_arrays([np.zeros(len(entry.nodes), np.float32) for entry in inputs], -1e4)
    vectors, word_ids, nodes, pairs = (_pad_arrays(arrays, 0) for arrays in zip(*inputs, strict=True))
    return Batch(vectors, word_ids, nodes, pairs, padding, _pad_arrays(targets, IGNORED_TARGET))


def _pad_arrays(arrays: Sequence[Array], fill_value: float) -> Array:
    padded = np.full((len(arrays), *np.max([array.shape for array in arrays], axis=0)), fill_value, arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded


def _build_input(
    example: Example, vocabulary: dict[str, int], node_count: int, rng: np.random.Generator | None
) -> tuple[NetworkInput, Array]:
    schema, targets, token_count = example.schema, example.targets.copy(), len(example.question.words)
    question = replace(example.question, matches=example.question.matches.astype(np.float32))
    item_offset = len(KEYWORDS) + token_count
    if rng:
        _reduce_name_matches(question.matches, rng)
    scores, used_indices = score_items(schema, question), targets[targets >= item_offset] - item_offset
    is_attribute = (schema.owners != np.arange(len(scores))) & ~schema.is_link
    if rng and rng.random() < _KEY_REMOVAL_RATE:
        scores[schema.flags[:, len(ItemKind) + 1] > schema.flags[:, len(ItemKind)]] = -np.inf
    scores[used_indices] = np.inf
    removable_indices = used_indices[is_attribute[used_indices] & (schema.flags[used_indices, len(ItemKind)] == 0)]
    if rng and len(removable_indices) and rng.random() < _REMOVAL_RATE:
        scores[removed_index := rng.choice(removable_indices)] = -np.inf
        targets = _truncate_targets(np.where(targets == item_offset + removed_index, _UNKNOWN_ID, targets))
    if rng:
        scores += rng.normal(0, 0.25, len(scores))
        indices = select_items(schema, scores, max(node_count - token_count, 3 * len(set(used_indices))))
    else:
        indices = select_items(schema, scores)
    targets[targets >= item_offset] = item_offset + indices.searchsorted(targets[targets >= item_offset] - item_offset)
    network_input = build_network_input(schema, question, indices, vocabulary)
    if rng:
        is_matched = question.matches[..., [Match.STEM, Match.EXACT_VALUE]].any(axis=(1, 2))
        rates = np.append(np.where(is_matched, _MATCHED_WORD_DROPOUT, _WORD_DROPOUT), [_ITEM_DROPOUT] * len(indices))
        is_dropped = rng.random(len(rates)) < rates
        network_input.vectors[is_dropped] = network_input.word_ids[is_dropped] = 0
    return network_input, targets


def _reduce_name_matches(matches: Array, rng: np.random.Generator) -> None:
    """Weaken the name matches of a few tokens to what a synonym would give."""
    for index in np.flatnonzero(rng.random(len(matches)) < _SYNONYM_RATE):
        matches[index, :, Match.STEM : Match.PHRASE + 1] = 0
        strength = rng.uniform(0.15, 0.65)
        matches[index, :, [Match.SIMILAR_WORD, Match.OWNER]] *= strength
        matches[index, :, Match.SIMILAR_NAME] *= 0.3 + 0.7 * strength

"""Match a question with a schema: how each token relates to each item."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from localqa.analyze.numerals import Numeral, find_numerals
from localqa.analyze.quantities import find_quantities
from localqa.analyze.question import Quantity, Question, get_token_indices
from localqa.analyze.rules import STOP_WORDS, stem
from localqa.models.lexicon import normalize_vectors
from localqa.models.semantic import SemanticModel
from localqa.parse.schema import Item, ItemKind, Schema
from localqa.parse.schema_reader import sample_evenly
from localqa.parse.values import ValueLink, ValueLinker, find_quotations
from localqa.store.arrays import Array
from localqa.store.graph import Graph
from localqa.store.spelling import split_words

_MIN_SIMILARITY = 0.3


class Match(IntEnum):
    """The channels of `LinkedTokens.matches`. The three for values are in the order of `MatchLevel`."""

    STEM = 0
    ALL_WORDS = 1
    PHRASE = 2
    SIMILAR_WORD = 3
    SIMILAR_NAME = 4
    HINT = 5
    OWNER = 6
    EXACT_VALUE = 7
    INEXACT_VALUE = 8
    PARTIAL_VALUE = 9
    IN_RANGE = 10
    SIMILAR_VALUE = 11


@dataclass(frozen=True)
class LinkedTokens:
    """`vectors` has a row for each token, and `matches` is indexed by token, item and `Match`."""

    question: Question
    vectors: Array
    matches: Array
    values: list[ValueLink]
    numerals: dict[int, Numeral]
    quantities: list[Quantity]
    quotations: dict[int, str]


def _list_content_words(item: Item) -> list[str]:
    return [word for word in item.words if word not in STOP_WORDS] or item.words


class SchemaLinker:
    """Holds the vectors and indexes of one schema, which are computed once."""

    def __init__(self, graph: Graph, schema: Schema, model: SemanticModel) -> None:
        self._graph, self._model, self._items = graph, model, schema.items
        self._value_linker = ValueLinker(graph, schema, model)
        names = [_list_content_words(item) for item in schema.items]
        self._name_starts = np.cumsum([0, *map(len, names)])[:-1]
        self._word_vectors = model.embed_words([word for name in names for word in name])
        self._stems = [list(map(stem, name)) for name in names]
        self._owners = np.array([item.owner.index for item in schema.items])
        self.item_vectors = normalize_vectors(np.add.reduceat(self._word_vectors, self._name_starts))
        self._value_vectors = np.array([self._embed_values(item) for item in schema.items])
        self._numbers = {
            item: np.sort(graph.numbers[item.nodes]) for item in schema.get_items(ItemKind.NUMBER, ItemKind.DATE)
        }

    def _embed_values(self, item: Item) -> Array:
        nodes = sample_evenly(item.nodes, 6) if item.kind in (ItemKind.TEXT, ItemKind.TYPE) else []
        words = [word for node in nodes for word in split_words(self._graph.get_name(node)[:40])[:3]]
        return normalize_vectors(
            self._model.embed_words([word for word in words if self._model.has_word(word)]).sum(axis=0)
        )

    def link_tokens(self, question: Question) -> LinkedTokens:
        vectors = self._model.embed_words(question.words)
        matches = np.zeros((len(vectors), len(self._items), len(Match)), np.float32)
        self._match_names(question, matches)
        word_similarities = np.maximum.reduceat(vectors @ self._word_vectors.T, self._name_starts, axis=1)
        scaled_similarities = (word_similarities - _MIN_SIMILARITY).clip(0) / (1 - _MIN_SIMILARITY)
        matches[..., Match.SIMILAR_WORD] = np.maximum(scaled_similarities, 0.8 * matches[..., Match.STEM])
        matches[..., Match.SIMILAR_NAME] = (vectors @ self.item_vectors.T).clip(0)
        matches[..., Match.SIMILAR_VALUE] = (vectors @ self._value_vectors.T - 0.15).clip(0)
        matches[..., Match.OWNER] = matches[:, self._owners, Match.SIMILAR_WORD]
        values, numerals = self._value_linker.link_values(question), find_numerals(question)
        # In "between 5 and 10 million", the analysis of the range scales its lower bound.
        bounds = {
            entry.quantity.mask: entry.quantity for entry in question.comparisons if entry.quantity and entry.upper
        }
        quantities = [bounds.get(quantity.mask, quantity) for quantity in find_quantities(question, numerals)]
        for link in values:
            matches[get_token_indices(link.mask), link.item.index, Match.EXACT_VALUE + link.level] = 1
        for quantity in quantities:
            self._match_quantity(quantity, matches)
        return LinkedTokens(question, vectors, matches, values, numerals, quantities, find_quotations(question))

    def _match_names(self, question: Question, matches: Array) -> None:
        stems = list(map(stem, question.words))
        content_indices = [index for index, word in enumerate(question.words) if word not in STOP_WORDS]
        content_stems, stem_set = [stems[index] for index in content_indices], set(stems)
        hints = [
            (index, set(map(stem, token.hints.split()))) for index, token in enumerate(question.tokens) if token.hints
        ]
        for item, name in zip(self._items, self._stems, strict=True):
            for index, hint_stems in hints:
                matches[index, item.index, Match.HINT] = not hint_stems.isdisjoint(name)
            if stem_set.isdisjoint(name):
                continue
            indices = [index for index, token_stem in enumerate(stems) if token_stem in name]
            matches[indices, item.index, Match.STEM] = 1
            # "Singer name" is named in full by "name".
            distinctive_stems = set(name).difference(self._stems[item.owner.index]) or set(name)
            matches[indices, item.index, Match.ALL_WORDS] = distinctive_stems <= stem_set
            for start in range(len(content_stems)):
                if content_stems[start : start + len(name)] == name:
                    matches[content_indices[start : start + len(name)], item.index, Match.PHRASE] = 1

    def _match_quantity(self, quantity: Quantity, matches: Array) -> None:
        indices = get_token_indices(quantity.mask)
        for item, numbers in self._numbers.items():
            if item.kind == ItemKind.DATE and quantity.until is None:
                continue
            min_value, max_value = numbers[0], np.nanmax(numbers)
            margin = 30 if item.kind == ItemKind.DATE else (max_value - min_value) / 4
            matches[indices, item.index, Match.IN_RANGE] = min_value - margin <= quantity.value <= max_value + margin
            position = numbers.searchsorted(quantity.value)
            if position < len(numbers) and numbers[position] == quantity.value:
                matches[indices, item.index, Match.INEXACT_VALUE] = 1

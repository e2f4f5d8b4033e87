"""The names of a graph's relations, as matrices for vectorized comparison with a question's words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from localqa.analyze.rules import PREPOSITIONS, RULES, STOP_WORDS, stem
from localqa.configuration import CONFIG
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import Array
from localqa.store.graph import Graph, Property
from localqa.store.relation_ids import get_property_index, invert_relation, is_inverse, make_relation_id
from localqa.store.schema import WDT
from localqa.store.spelling import get_name_from_iri, split_words

MAX_NAME_LENGTH = 5  # content words
_CONFIG = CONFIG.link


class Name(NamedTuple):
    words: tuple[int, ...]
    word_fractions: tuple[float, ...]
    weight: float
    preposition: str  # the final word, if it is a preposition
    is_inverse: bool  # it is a name of the inverse property


class RelationNames:
    def __init__(self, graph: Graph, model: SemanticModel) -> None:
        self.graph, self.model = graph, model
        self.is_small = len(graph.properties) <= _CONFIG.small_schema_property_count
        self._split_names = split_names = [
            [split_words(name) for name in _get_all_names(entry)] for entry in graph.properties
        ]
        self.vectors = model.encode_relations(split_names).reshape(len(split_names) * 2, model.dimension)
        self.keys = [make_relation_key(names[0]) for names in split_names]
        self.by_key = _group_indices(self.keys)
        self._by_local_name = _group_indices(entry.iri.rpartition("/")[2] for entry in graph.properties)
        self._word_ids: dict[str, int] = {}
        self._build_tables()
        self._word_vectors = model.embed_words(list(self._word_ids))
        self._by_stem = _group_indices(map(stem, self._word_ids))
        self.get_similarities = lru_cache(2048)(self._compute_similarities)
        self.get_name = lru_cache(None)(self._read_name)
        self.get_equivalent_relations = lru_cache(None)(self._find_equivalent_relations)
        self.encode = lru_cache(2048)(model.encode_question)

    def _build_tables(self) -> None:
        """Build one column for each name: a property's names, then those of its inverses."""
        self._columns: list[tuple[list[str], float]] = []
        self.starts = [0]
        for property_index, entry in enumerate(self.graph.properties):
            for source in (property_index, *(other for other in entry.inverses if other != property_index)):
                weight, names = 1.0, self._split_names[source]
                if source != property_index:
                    weight, names = _CONFIG.inverse_name_weight, names[: _CONFIG.max_inverse_name_count]
                self._columns += [
                    (name, weight * (_CONFIG.alias_weight if rank else 1)) for rank, name in enumerate(names)
                ]
            self.starts.append(len(self._columns))
        word_ids, padding = self._word_ids, [-1] * MAX_NAME_LENGTH
        rows = [
            ([word_ids.setdefault(word, len(word_ids)) for word in name if word not in STOP_WORDS] + padding)[
                :MAX_NAME_LENGTH
            ]
            for name, _ in self._columns
        ]
        self.word_table = np.ascontiguousarray(np.array(rows, np.intp).reshape(-1, MAX_NAME_LENGTH).T)
        # Inverse document frequency: a word in the names of many properties has a low weight.
        property_indices = np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))
        pairs = np.unique((self.word_table * len(self.starts) + property_indices)[self.word_table >= 0])
        counts = np.bincount(pairs // len(self.starts), minlength=len(word_ids))
        word_weights = np.append(np.array([0.3 if len(word) < 2 else 1 for word in word_ids]) / np.log(6 + counts), 0)
        word_fractions = word_weights[self.word_table]
        word_fractions *= np.array([weight for _, weight in self._columns]) / np.maximum(
            word_fractions.sum(axis=0), 1e-9
        )
        self.weight_table = word_fractions.astype(np.float32)

    def _read_name(self, column: int) -> Name:
        words, weight = self._columns[column]
        word_ids = tuple(word_id for word_id in self.word_table[:, column].tolist() if word_id >= 0)
        word_fractions = tuple((self.weight_table[: len(word_ids), column] / weight).tolist())
        return Name(
            word_ids,
            word_fractions,
            weight,
            words[-1] if words and words[-1] in PREPOSITIONS else "",
            weight <= _CONFIG.inverse_name_weight,
        )

    def _compute_similarities(self, word: str, hints: str) -> Array:
        """The similarity, from 0 to 1, of `word` and its `hints` to each word of the relation names."""
        row = np.zeros(len(self._word_ids) + 1, np.float32)
        if word not in STOP_WORDS:
            cosines = self._word_vectors @ self.model.embed_words([word])[0]
            row[:-1] = np.where(cosines > _CONFIG.min_word_cosine, np.minimum(cosines, _CONFIG.max_word_cosine), 0)
            abbreviations = (
                self.find_abbreviation(word[:size]) for size in (3, 4) if len(word) > size + 2 and self.is_small
            )
            row[[word_id for word_id in abbreviations if word_id is not None]] = _CONFIG.abbreviation_similarity
            row[self._by_stem.get(stem(word), [])] = _CONFIG.stem_similarity
            row[self._word_ids.get(word, -1)] = 1
        for rank, hint in enumerate(hints.split()):
            hint_ids = self._by_stem.get(stem(hint), [])
            row[hint_ids] = np.maximum(row[hint_ids], _CONFIG.hint_similarity - _CONFIG.hint_rank_penalty * rank)
        row[-1] = 0
        return row

    def score_relations(self, vector: Array) -> Array:
        """`vectors @ vector`, reading only the forward rows: an inverse differs in the sign of its direction part."""
        forward, split = self.vectors[::2], self.model.content_dimension
        content, direction = forward[:, :split] @ vector[:split], forward[:, split:] @ vector[split:]
        return np.column_stack((content + direction, content - direction)).ravel()

    def score_words(self, words: Sequence[str]) -> Array:
        """The similarity of each property to each of `words`, which have no direction part."""
        split = self.model.content_dimension
        scores: Array = self.vectors[::2, :split] @ self.model.embed_tokens(words)[:, :split].T
        return scores

    def get_key(self, relation_id: int) -> str:
        return "^" * is_inverse(relation_id) + self.keys[get_property_index(relation_id)]

    def get_relation_ids(self, key: str) -> list[int]:
        return [make_relation_id(index, key.startswith("^")) for index in self.by_key.get(key.lstrip("^"), ())]

    def _is_symmetric(self, relation_id: int) -> bool:
        entry = self.graph.get_property(relation_id)
        return (
            get_property_index(relation_id) in entry.inverses
            or entry.names[0].lower() in RULES["symmetric"]["relations"]
        )

    def _find_equivalent_relations(self, relation_id: int) -> tuple[int, ...]:
        """The relations with the same name, the inverses of its inverse properties, and its inverse if symmetric."""
        inverses = [
            make_relation_id(index, not is_inverse(relation_id))
            for index in self.graph.get_property(relation_id).inverses
        ]
        # Father and mother are both inverses of child, but child is the inverse of neither alone.
        unique_inverses = [other for other in inverses if len(self.graph.get_property(other).inverses) == 1]
        homonyms = self._by_local_name[self.graph.get_property(relation_id).iri.rpartition("/")[2]]
        equivalents = (
            *self.get_relation_ids(self.get_key(relation_id)),
            *(make_relation_id(index, is_inverse(relation_id)) for index in homonyms),
            *unique_inverses,
        )
        return tuple(other for other in dict.fromkeys(equivalents) if other != relation_id) + (
            invert_relation(relation_id),
        ) * self._is_symmetric(relation_id)

    def find_abbreviation(self, letters: str) -> int | None:
        """The id of the name word `letters`, or None if there is none or it is a common English word."""
        return (
            self._word_ids.get(letters)
            if len(letters) < 3 or self.model.get_rarity(letters) > _CONFIG.min_name_rarity
            else None
        )


def _group_indices(keys: Iterable[str]) -> dict[str, list[int]]:
    indices = defaultdict(list)
    for index, key in enumerate(keys):
        indices[key].append(index)
    return indices


def _get_all_names(entry: Property) -> list[str]:
    """The names of `entry` and the local name of its IRI, unless that is a Wikidata id."""
    local_name = "" if entry.iri.startswith(WDT) else get_name_from_iri(entry.iri).lower()
    return entry.names + [local_name] * bool(local_name and local_name not in entry.names)


def make_relation_key(label: Sequence[str]) -> str:
    """A graph-independent key for `label`, which is equal for "place of birth" and "birth place"."""
    return " ".join(
        sorted(stem(word) for word in _get_content_words(label) if len(word) > 1)
        + [word for word in label[-1:] if word in PREPOSITIONS]
    )


def _get_content_words(name: Sequence[str]) -> list[str]:
    return [word for word in name if word not in STOP_WORDS][:MAX_NAME_LENGTH]

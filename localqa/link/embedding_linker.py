"""Link by word embeddings and head words: classes, demonyms, and entities whose names contain their class."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from localqa.analyze.question import Question
from localqa.analyze.rules import ADJECTIVES, get_singulars
from localqa.configuration import CONFIG
from localqa.link.mentions import ClassMention, Mention
from localqa.link.spans import Hit
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import Array
from localqa.store.classes import Classes, get_most_popular_nodes
from localqa.store.graph import Graph, make_singleton_array
from localqa.store.schema import CoarseType, NameKind
from localqa.store.spelling import get_name_from_iri, make_name_key, split_words

_CONFIG = CONFIG.link
_DEMONYM = re.compile(r".{2,}(an|ish|ese|ch|ic|i|ss|ek|ine)s?")
_IRREGULAR_ENDINGS = ("ish", "tch")


class EmbeddingLinker:
    def __init__(self, graph: Graph, classes: Classes, model: SemanticModel) -> None:
        self._graph, self._classes, self._model = graph, classes, model
        self.get_class_word_vectors = lru_cache(4096)(self._embed_class_words)
        self._get_class_size = lru_cache(4096)(self._count_members)

    def _count_members(self, node: int) -> int:
        return int(self._classes.count_direct_members(make_singleton_array(node))[0])

    def _embed_class_words(self, node: int) -> Array:
        """Embed the last words of the labels of `node` and its classes, and the first words of its description."""
        classes = [
            self._graph.edges.get_targets(node, relation_id)[:4].tolist()
            for relation_id in self._classes.membership_relations[:3]
        ]
        names = [split_words(self._graph.labels[other].split(" of ")[0]) for other in sum(classes, [node])]
        names.append(split_words(self._graph.descriptions[node][:30])[:3])
        words = [word for name in names for word in name[-2:] if self._model.has_word(word)]
        return self._model.embed_words(words)

    def _embed_labels(self, nodes: Array, max_length: int) -> tuple[Array, Array]:
        """The `nodes` whose label has at most `max_length` words, all known, and the embedding of each label."""
        names = {node: split_words(self._graph.labels[node]) for node in nodes.tolist()}
        names = {
            node: name
            for node, name in names.items()
            if 0 < len(name) <= max_length and all(map(self._model.has_word, name))
        }
        ends = sum(self._model.embed_words([name[end] for name in names.values()]) for end in (0, -1))
        return np.array(list(names), np.int32), ends / np.maximum(np.linalg.norm(ends, axis=1, keepdims=True), 1e-6)

    @cached_property
    def _largest_classes(self) -> Array:
        return self._classes.find_largest(_CONFIG.common_class_count)

    @cached_property
    def _dominant_class(self) -> int | None:
        """The class of nearly all entities, if there is one. An unlinked plural noun probably refers to it."""
        sizes = self._classes.count_direct_members(self._largest_classes)
        return (
            int(self._largest_classes[0])
            if len(sizes) and sizes[0] > _CONFIG.dominant_class_fraction * sizes.sum()
            else None
        )

    @cached_property
    def _class_embeddings(self) -> tuple[Array, Array]:
        return self._embed_labels(self._largest_classes[: _CONFIG.embedded_class_count], 2)

    @cached_property
    def _location_embeddings(self) -> tuple[Array, Array]:
        popular_nodes = get_most_popular_nodes(self._graph, _CONFIG.popular_node_count)
        locations = popular_nodes[self._graph.coarse_types[popular_nodes] & CoarseType.PLACE > 0]
        return self._embed_labels(
            locations[np.argsort(-self._graph.popularity[locations], kind="stable")[: _CONFIG.embedded_location_count]],
            2,
        )

    @cached_property
    def _location_prefixes(self) -> list[set[str]]:
        return [
            {word[:2] for word in split_words(self._graph.labels[node])}
            for node in self._location_embeddings[0].tolist()
        ]

    def load_embeddings(self) -> None:
        _ = self._class_embeddings, self._classes_by_head_word, self._location_prefixes

    def find_demonyms(self, question: Question) -> Iterator[Hit]:
        """Link "Danish" to the location with the nearest embedding, for graphs that record no demonyms."""
        for index, token in enumerate(question.tokens):
            if token.weight == 1 and _DEMONYM.fullmatch(token.word) and self._model.has_word(token.word):
                nodes, vectors = self._location_embeddings
                cosines = vectors @ self._model.embed_words([token.word])[0]
                if not token.word.endswith(_IRREGULAR_ENDINGS):
                    # Neighbouring countries have similar embeddings, so the first two letters must match too.
                    cosines[[token.word[:2] not in prefixes for prefixes in self._location_prefixes]] = 0
                if len(nodes) and cosines.max() > _CONFIG.min_demonym_cosine:
                    best = (cosines + _CONFIG.demonym_popularity_weight * self._graph.popularity[nodes]).argmax()
                    kind = np.array([NameKind.DEMONYM])
                    yield Hit(
                        1 << index, nodes[best : best + 1], kind, np.array([_CONFIG.demonym_lexical_score]), "exact"
                    )

    def find_classes(self, question: Question, hits: list[Hit]) -> list[ClassMention]:
        candidates: dict[tuple[int, int], tuple[float, float]] = {}
        hits = [
            hit.truncate(_CONFIG.max_nodes_per_span)
            for hit in hits
            if hit.form != "typo" and hit.kinds[0] != NameKind.PARTIAL
        ]
        if hits:
            nodes, lexical = (np.concatenate([hit[column] for hit in hits]) for column in (1, 3))
            sizes = self._classes.count_direct_members(nodes)
            row_hits = [hit for hit in hits for _ in hit.nodes]
            for row in np.flatnonzero((sizes > 0) & (lexical > _CONFIG.min_class_lexical_score)).tolist():
                strength = min(
                    1.0, lexical[row] * (_CONFIG.plural_class_factor if row_hits[row].form == "plural" else 1)
                )
                candidates[row_hits[row].mask, int(nodes[row])] = strength, sizes[row]
        for mask, node, strength in self._find_by_head_word(question):
            candidates.setdefault((mask, node), (strength, self._get_class_size(node)))
        for mask, node in self._find_compounds(question):
            candidates.setdefault(
                (mask, node),
                (_CONFIG.compound_strength, self._get_class_size(node)),
            )
        for mask, node, cosine in self._find_similar_classes(question):
            candidates.setdefault((mask, node), (cosine * _CONFIG.similar_class_factor, 100))

        def score_candidate(key: tuple[int, int]) -> float:
            return float(
                candidates[key][0]
                * (question.get_weight(key[0]) + _CONFIG.class_size_weight * np.log1p(candidates[key][1]))
            )

        mentions: list[ClassMention] = []
        for mask, node in sorted(candidates, key=score_candidate, reverse=True):
            is_within_limits = len(mentions) < _CONFIG.max_class_mention_count and sum(
                other.mask == mask for other in mentions
            ) < (_CONFIG.max_classes_per_focus if mask & question.focus_mask else _CONFIG.max_classes_per_span)
            if is_within_limits and (rdf_class := self._classes.get_class(node)).size:
                mentions.append(ClassMention(mask, rdf_class, float(candidates[mask, node][0])))
        return mentions

    @cached_property
    def _classes_by_head_word(self) -> dict[str, list[tuple[int, float]]]:
        """Common classes by the noun that heads their name, and by the name in their IRI; the largest first."""
        heads = defaultdict(list)
        for node in self._largest_classes.tolist():
            for word in split_words(re.split(r" (?:of|in) | \(", self._graph.labels[node])[0])[-1:]:
                heads[word].append((node, _CONFIG.head_word_strength))
            heads[make_name_key(get_name_from_iri(self._graph.get_value(node)))].append((node, 1.0))
        return {word: sorted(pairs, key=lambda pair: -pair[1]) for word, pairs in heads.items()}

    def _find_by_head_word(self, question: Question) -> Iterator[tuple[int, int, float]]:
        for index, token in enumerate(question.tokens):
            for word in (token.word, *get_singulars(token.word)) if token.weight and not token.capital else ():
                pairs = self._classes_by_head_word.get(word, [])[: 3 if question.focus_mask >> index & 1 else 1]
                yield from (
                    (1 << index, node, strength)
                    for node, strength in pairs
                    if strength == 1 or question.focus_mask >> index & 1
                )

    def _find_compounds(self, question: Question) -> Iterator[tuple[int, int]]:
        """ "Car models" are the class "automobile model": the same head, after a modifier with a similar embedding."""
        for index, (first, head) in enumerate(pairwise(question.tokens)):
            if first.weight == head.weight == 1 and not first.capital and not head.capital:
                nodes = [
                    node
                    for word in (head.word, *get_singulars(head.word))
                    for node, _ in self._classes_by_head_word.get(word, ())
                ]
                names = {node: name for node in nodes if len(name := split_words(self._graph.labels[node])) == 2}
                if names:
                    vectors = self._model.embed_words([first.word, *(name[0] for name in names.values())])
                    if (cosines := vectors[1:] @ vectors[0]).max() > _CONFIG.min_compound_cosine:
                        yield 3 << index, list(names)[cosines.argmax()]

    def _find_similar_classes(self, question: Question) -> Iterator[tuple[int, int, float]]:
        nodes, vectors = self._class_embeddings
        for index, token in enumerate(question.tokens if len(nodes) else ()):
            is_noun = question.focus_mask >> index & 1 or get_singulars(token.word)
            if is_noun and token.weight and not token.capital and token.word not in ADJECTIVES:
                cosines = vectors @ self._model.embed_words([token.word])[0]
                # With few classes to choose from, a lower similarity is sufficient.
                if cosines.max() > (
                    _CONFIG.min_class_cosine
                    if len(nodes) > _CONFIG.small_class_count
                    else _CONFIG.min_class_cosine_in_small_schema
                ):
                    yield 1 << index, int(nodes[cosines.argmax()]), max(_CONFIG.min_class_cosine, float(cosines.max()))
                elif (
                    get_singulars(token.word)
                    and self._dominant_class is not None
                    and len(self._graph.names.find_by_word(get_singulars(token.word)[-1])) < 3
                ):
                    yield 1 << index, self._dominant_class, _CONFIG.dominant_class_cosine

    def find_name_families(self, question: Question, classes: list[ClassMention]) -> Iterator[Mention]:
        """A plural that is no class may be a word in its members' names: "dragons"."""
        for index, token in enumerate(question.tokens):
            if token.weight < 1 or any(
                mention.mask >> index & 1 and mention.strength > _CONFIG.min_certain_class_strength
                for mention in classes
            ):
                continue
            # In a graph with few classes, names replace classes, so a singular also counts: "wolf creatures".
            is_before_class = get_singulars(question.get_word(index + 1)) and any(
                mention.mask == 2 << index for mention in classes
            )
            is_noun = len(self._largest_classes) < _CONFIG.small_class_count and (
                is_before_class or question.focus_mask == 1 << index
            )
            for singular in get_singulars(token.word) or [token.word] * bool(is_noun and not token.capital):
                nodes = np.sort(self._graph.names.find_by_word(singular)[: _CONFIG.max_name_family_size + 1])
                if 1 < len(nodes) <= _CONFIG.max_name_family_size and self._has_common_class(nodes):
                    yield Mention(
                        1 << index,
                        nodes,
                        NameKind.LABEL,
                        _CONFIG.family_lexical_score,
                        "word",
                        _CONFIG.family_popularity,
                        mention_score=_CONFIG.family_mention_score,
                        relevance=_CONFIG.family_relevance,
                        score=_CONFIG.family_score,
                    )

    def _has_common_class(self, nodes: Array) -> bool:
        if not self._classes.type_relations:
            return len(self._graph.terms) < _CONFIG.max_name_family_size
        classes = np.concatenate(
            [self._graph.edges.get_pairs(nodes, relation_id)[1] for relation_id in self._classes.type_relations]
        )
        return len(nodes) > 2 and int(
            np.unique(classes, return_counts=True)[1].max(initial=0)
        ) >= _CONFIG.min_family_class_fraction * len(nodes)

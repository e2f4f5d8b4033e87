"""Match the tokens of one question with relation names."""

from itertools import product
from typing import NamedTuple

import numpy as np

from localqa.analyze.question import POSSESSIVE, Question, get_first_index, get_token_indices, make_mask
from localqa.configuration import CONFIG
from localqa.link.relation_names import Name, RelationNames
from localqa.models.lexicon import TOPIC
from localqa.store.arrays import Array
from localqa.store.relation_ids import get_property_index, make_relation_id

_CONFIG = CONFIG.link


class RelationMatch(NamedTuple):
    mask: int = 0
    strength: float = 0.0  # the weighted fraction of the name that the question matches
    coverage: float = 0.0  # the token weight that the name accounts for
    direction: float = 0.0  # +1 if the phrase goes from subject to object, -1 for the reverse
    is_label: bool = False
    is_inverse_name: bool = False


NO_MATCH = RelationMatch()


class RelationMatcher:
    def __init__(self, names: RelationNames, question: Question) -> None:
        self.names, self._question = names, question
        self._table = np.stack([names.get_similarities(token.word, token.hints) for token in question.tokens])
        self._initials = self._find_initials() if names.is_small else {}
        self._name_scores = (self._table.max(axis=0)[names.word_table] * names.weight_table).sum(axis=0)
        has_names = len(names.starts) > 1
        # For each relation id, an upper bound on the match strength of its names.
        self.max_lexical_scores = (
            np.maximum.reduceat(self._name_scores, names.starts[:-1]).repeat(2) if has_names else np.empty(0)
        )
        # For each property and token, their semantic similarity.
        self.association = np.zeros((len(names.keys), len(question.tokens)), np.float32)
        columns = [index for index, token in enumerate(question.tokens) if token.weight]
        self.association[:, columns] = names.score_words([question.words[index] for index in columns])
        self._similar_tokens: dict[int, list[tuple[float, int]]] = {}
        self._candidate_names: dict[int, list[Name]] = {}
        self._matches: dict[tuple[int, int, int], RelationMatch] = {}
        self._semantic: dict[int, Array] = {}

    def _find_initials(self) -> dict[tuple[int, int], int]:
        """Find name words that are the initials of a phrase, such as "hp". Maps (word id, first token) to its mask."""
        tokens, initials = self._question.tokens, {}
        for start, size in product(range(len(tokens)), (2, 3)):
            phrase = [token for token in tokens[start : start + size] if token.weight == 1]
            word = (
                self.names.find_abbreviation("".join(token.word[0] for token in phrase))
                if len(phrase) == size
                else None
            )
            if word is not None:
                self._table[start, word], initials[word, start] = (
                    _CONFIG.initials_similarity,
                    make_mask(start, start + size),
                )
        return initials

    def get_question_pattern(self, topic: int, included_mask: int = -1) -> list[str]:
        """The words of `included_mask`, with one placeholder for the mask `topic`."""
        first, other_mask = get_first_index(topic), included_mask & ~topic
        words = enumerate(self._question.words)
        return [TOPIC if index == first else word for index, word in words if index == first or other_mask >> index & 1]

    def get_relation_word_mask(self) -> int:
        """The mask of the non-stop words that occur in a relation name."""
        is_name_word = (self._table.max(axis=1) > _CONFIG.min_relation_word_similarity).tolist()
        return sum(
            1 << index for index, token in enumerate(self._question.tokens) if token.weight and is_name_word[index]
        )

    def get_semantic_scores(self, topic: int) -> Array:
        """For each relation id, its similarity to the question pattern around the mask `topic`."""
        if topic not in self._semantic:
            self._semantic[topic] = self.names.score_relations(self.encode_pattern(topic))
        return self._semantic[topic]

    def encode_pattern(self, topic: int, included_mask: int = -1) -> Array:
        """The embedding of a question pattern, for dot products with relation embeddings."""
        return self.names.encode(tuple(self.get_question_pattern(topic, included_mask)))

    def match(self, relation_id: int, used_mask: int, source_mask: int) -> RelationMatch:
        """The best match of a name of `relation_id` outside `used_mask`, preferring tokens near `source_mask`."""
        key = (property_index := get_property_index(relation_id), used_mask, source_mask)
        if (best_match := self._matches.get(key)) is None:
            matches = [
                self._match_name(name, used_mask, source_mask) for name in self._get_candidate_names(property_index)
            ]
            best_match = max(matches, key=lambda match: match.coverage + match.strength / 4, default=NO_MATCH)
            self._matches[key] = best_match = (
                best_match
                if best_match.strength >= _CONFIG.min_relation_strength
                else self._match_by_association(property_index, used_mask)
            )
        return best_match

    def _get_candidate_names(self, property_index: int) -> list[Name]:
        if (candidate_names := self._candidate_names.get(property_index)) is None:
            start, end = self.names.starts[property_index : property_index + 2]
            scores = (
                self._name_scores[start:end].tolist()
                if self.max_lexical_scores[make_relation_id(property_index)] >= _CONFIG.min_relation_strength
                else []
            )
            get_name = self.names.get_name
            ranked = sorted(
                (-score * (3 + len(get_name(column).words)), column)
                for column, score in enumerate(scores, start)
                if score >= _CONFIG.min_relation_strength
            )
            self._candidate_names[property_index] = candidate_names = [
                get_name(column) for _, column in ranked[: _CONFIG.max_names_per_relation]
            ]
        return candidate_names

    def _match_name(self, name: Name, used_mask: int, source_mask: int) -> RelationMatch:
        mask, strength, coverage, origin = 0, 0.0, 0.0, source_mask.bit_length() - 0.5
        for word, fraction in zip(name.words, name.word_fractions, strict=True):
            best_score, best_index, best_similarity = 0.0, -1, 0.0
            for similarity, index in self._get_similar_tokens(word):
                if (
                    not used_mask >> index & 1
                    and (score := similarity - _CONFIG.token_distance_penalty * abs(index - origin)) > best_score
                ):
                    best_score, best_index, best_similarity = score, index, similarity
            if best_index >= 0:
                # A token that matches two words of a name is weaker evidence.
                is_repeated = mask >> best_index & 1
                strength += fraction * best_similarity * (_CONFIG.repeated_token_factor if is_repeated else 1)
                coverage += 0 if is_repeated else self._question.tokens[best_index].weight * best_similarity
                mask |= 1 << best_index
                if phrase := self._initials.get((word, best_index), 0) & ~used_mask & ~mask:
                    mask, coverage = mask | phrase, coverage + _CONFIG.initials_similarity
        if not mask:
            return NO_MATCH
        strength *= name.weight
        direction = self._infer_direction(name, mask, source_mask) * (-1 if name.is_inverse else 1)
        return RelationMatch(
            mask,
            strength,
            coverage * (_CONFIG.base_coverage_factor + _CONFIG.strength_coverage_factor * strength),
            direction,
            name.weight == 1,
            name.is_inverse,
        )

    def _get_similar_tokens(self, word: int) -> list[tuple[float, int]]:
        if (tokens := self._similar_tokens.get(word)) is None:
            tokens = [
                (similarity, index) for index, similarity in enumerate(self._table[:, word].tolist()) if similarity
            ]
            self._similar_tokens[word] = tokens
        return tokens

    def _match_by_association(self, property_index: int, used_mask: int) -> RelationMatch:
        """The fallback when no name matches: the token with the highest association with the property."""
        scores = [
            (score, index)
            for index, score in enumerate(self.association[property_index].tolist())
            if not used_mask >> index & 1
        ]
        score, index = max(scores, default=(0.0, 0))
        return (
            RelationMatch(1 << index, 0, self._question.tokens[index].weight * score * _CONFIG.association_factor)
            if score >= _CONFIG.min_association
            else NO_MATCH
        )

    def _infer_direction(self, name: Name, mask: int, source_mask: int) -> float:
        """ "The capital of X" and "X's capital" go forward; "directed by X" and "whose capital is X" go back."""
        question = self._question
        indices = [index for index in get_token_indices(mask) if question.tokens[index].weight] or get_token_indices(
            mask
        )
        following = question.get_word(indices[-1] + 1)
        if indices[-1] < get_first_index(source_mask):
            if name.preposition:
                return -1 if following == name.preposition else -0.5
            if following in ("of", "for"):
                return 1
            return (
                -1
                if following in ("is", "was", "are", "were", "by") or question.get_word(indices[0] - 1) == "whose"
                else 0
            )
        if name.preposition:
            return (
                1 if following == name.preposition else -1 if question.get_word(indices[0] - 1) == POSSESSIVE else 0.25
            )
        if following == "of" or question.get_word(indices[0] - 1) in ("the", "a", "an", "as"):
            return -0.5
        return 1 if question.get_word(source_mask.bit_length()) == POSSESSIVE else 0.25

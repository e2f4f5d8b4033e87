"""Rules for personal names: catalogue order, titles, initials, and given names that contradict a surname's match."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from localqa.analyze.question import POSSESSIVE, Question, get_first_index, make_mask, merge_masks
from localqa.analyze.rules import RULES
from localqa.configuration import CONFIG
from localqa.link.spans import KIND_SCORES, Hit
from localqa.store.arrays import NO_NODES, Array
from localqa.store.graph import Graph
from localqa.store.schema import CoarseType, NameKind
from localqa.store.spelling import split_words

_CONFIG = CONFIG.link
_ABBREVIATED_TITLES, _ROLES = (frozenset(RULES["titles"][key].split()) for key in ("abbreviated", "roles"))
_TITLES = _ABBREVIATED_TITLES | frozenset(RULES["titles"]["full"].split())
_TITLE_GENDERS = {title: gender for gender in ("male", "female") for title in RULES["titles"][gender].split()}
_NON_PERSON_TYPES = CoarseType.PLACE | CoarseType.GROUP | CoarseType.WORK
_DIMINUTIVE = re.compile(r"(.)\1(?:y|ie|i)$")
_LIFE_DATES = re.compile(r"(?:,? \(|, )[0-9]{4} ?[-–] ?(?:[0-9]{4})?(?!\w)")
_MAX_NAME_PART_LENGTH = 3  # words of the surname, and of the given names


def can_be_person(graph: Graph, node: int) -> bool:
    """Whether `node` is a person or has no other coarse type, as in a graph without classes."""
    coarse_type = graph.get_coarse_type(node)
    return bool(coarse_type & CoarseType.PERSON) or not coarse_type & _NON_PERSON_TYPES


def matches_gender(graph: Graph, node: int, gender: str | None) -> bool:
    """False if `gender` is "male" or "female" and `node` has the other one."""
    if gender is None:
        return True
    relation_ids = graph.find_relations(*RULES["sexes"]["relations"])
    values = [value for relation_id in relation_ids for value in graph.edges.get_targets(node, relation_id).tolist()]
    return ("female" if gender == "male" else "male") not in (graph.get_name(value).lower() for value in values)


def _is_short_form(word: str, given_name: str) -> bool:
    """True for "J." and "Chris" of Jane and Christopher, and "Danny" of Daniel; false for "Paul" of Paula."""
    if (root := _DIMINUTIVE.sub(r"\1", word)) != word:
        return given_name.startswith(root)
    return given_name.startswith(word) and (len(word) == 1 or len(given_name) > len(word) + 2)


class PersonalNameRules:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._is_given_name = lru_cache(4096)(self._check_given_name)

    def apply(self, question: Question, hits: list[Hit], relation_word_mask: int) -> list[Hit]:
        """Add, extend and remove `hits`. A token of `relation_word_mask` is not taken for an unknown given name."""
        hits = [*hits, *self._find_inverted_names(question, hits)]
        for index, token in enumerate(question.tokens[:-1]):
            if token.word in _TITLES and (question.get_word(index - 1) != "the" or question.tokens[index + 1].capital):
                hits = self._attach_title(question, hits, index)
            elif self._can_start_name(question, index):
                hits = self._check_name_pair(question, hits, index, bool(relation_word_mask >> index & 1))
        return hits

    def _find_inverted_names(self, question: Question, hits: list[Hit]) -> Iterator[Hit]:
        """Find "Jane Austen" by "Austen, Jane", and a label "Austen, Jane" by "Jane Austen"."""
        tokens = question.tokens
        full_name_masks = [hit.mask for hit in hits if hit.is_full_name]
        for middle in range(1, len(tokens)):
            has_comma = tokens[middle].opens_clause and question.get_gap(middle).strip() == ","
            if not has_comma and not (tokens[middle].capital and tokens[middle - 1].capital):
                continue
            if not has_comma and any(mask >> middle - 1 & 3 == 3 for mask in full_name_masks):
                continue
            for start in range(max(0, middle - _MAX_NAME_PART_LENGTH), middle):
                for end in range(middle + 1, min(len(tokens), middle + _MAX_NAME_PART_LENGTH) + 1):
                    if tokens[start].weight and tokens[middle - 1].weight:
                        yield from self._look_up_inverted(question, start, middle, end, has_comma)

    def _look_up_inverted(
        self, question: Question, start: int, middle: int, end: int, has_comma: bool
    ) -> Iterator[Hit]:
        key = "".join(token.key for token in (*question.tokens[middle:end], *question.tokens[start:middle]))
        nodes, kinds = self._graph.names.lookup(key) or (NO_NODES, NO_NODES)
        is_article = question.words[middle:end] in (["the"], ["a"], ["an"]) and question.quote(1 << middle).istitle()
        if not len(nodes) or not (is_article or question.tokens[middle].weight):
            return
        is_match = (kinds <= NameKind.ALIAS) & [
            (is_article or can_be_person(self._graph, node)) and (has_comma or ", " in self._graph.labels[node])
            for node in nodes.tolist()
        ]
        if is_match.any():
            if dates := _LIFE_DATES.match(question.text, question.tokens[end - 1].end):
                end = sum(token.start < dates.end() for token in question.tokens)
            yield Hit(
                make_mask(start, end), nodes[is_match], kinds[is_match], KIND_SCORES[kinds[is_match]], "exact", key
            )

    def _attach_title(self, question: Question, hits: list[Hit], index: int) -> list[Hit]:
        """Extend the names after the title at `index` over it, keeping the people whom the title can apply to."""
        title, title_mask = question.words[index], 1 << index
        following = [hit for hit in hits if get_first_index(hit.mask) == index + 1]
        is_abbreviation = title in _ABBREVIATED_TITLES and not question.quote(title_mask).isupper()
        is_in_name = any(hit.mask & title_mask and hit.mask > title_mask * 2 and hit.is_full_name for hit in hits)
        if (
            is_in_name
            or not (is_abbreviation or question.tokens[index + 1].capital)
            or question.tokens[index + 1].opens_clause
        ):
            return hits
        if not any(hit.is_full_name and hit.mask.bit_count() > 1 for hit in following):
            following.append(self._find_by_surname(question, index + 1))
        extended = []
        for hit in following:
            is_match = [
                can_be_person(self._graph, node) and matches_gender(self._graph, node, _TITLE_GENDERS.get(title))
                for node in hit.nodes.tolist()
            ]
            if any(is_match):
                extended.append(hit.select(np.array(is_match))._replace(mask=hit.mask | title_mask))
        if is_abbreviation and (extended or title in _TITLE_GENDERS):
            hits = [hit for hit in hits if not hit.mask >> index & 3 or hit.kinds[0] == NameKind.VALUE]
        return hits + extended

    def _find_by_surname(self, question: Question, index: int) -> Hit:
        surname = question.tokens[index].key
        nodes = self._graph.names.find_by_word(surname)[: _CONFIG.max_surname_match_count]
        nodes = nodes[np.array([self._get_name_words(node)[-1:] == [surname] for node in nodes.tolist()], bool)]
        kinds, lexical = np.full(len(nodes), NameKind.PARTIAL), np.full(len(nodes), _CONFIG.max_partial_score)
        return Hit(1 << index, nodes, kinds, lexical, "exact")

    def _get_name_words(self, node: int) -> list[str]:
        return split_words(self._graph.labels[node].split(" (")[0])

    @staticmethod
    def _can_start_name(question: Question, index: int) -> bool:
        """Whether the token `index` and the next are adjacent content words with the same capitalization."""
        first, second = question.tokens[index : index + 2]
        is_initial = len(first.word) == 1 and question.get_gap(index + 1).startswith(".")
        has_same_case = first.capital == second.capital or (index == 0 and second.capital)
        is_adjacent = is_initial or (first.weight == 1 and question.get_gap(index + 1) == " ")
        return (
            is_adjacent and has_same_case and second.weight == 1 and first.word.isalpha() and first.word not in _ROLES
        )

    def _check_name_pair(self, question: Question, hits: list[Hit], index: int, is_relation_word: bool) -> list[Hit]:
        """If the tokens `index` and `index + 1` are a personal name without a match, remove those of its halves."""
        first, second = question.tokens[index : index + 2]
        pair_mask, surname_mask = 3 << index, 2 << index
        overlapping = [hit for hit in hits if hit.mask & pair_mask and hit.kinds[0] != NameKind.VALUE]
        if not overlapping or any(self._covers_pair(hit, pair_mask) for hit in overlapping):
            return hits
        surname_nodes = [hit.nodes[0] for hit in overlapping if hit.mask == surname_mask and hit.form != "typo"]
        is_surname = bool(surname_nodes) and self._has_surname(
            int(max(surname_nodes, key=self._graph.popularity.__getitem__)), second.word
        )
        if not is_surname and (surname_nodes or not second.capital):
            return hits
        is_given_name = self._is_given_name(first.word, is_surname and second.capital)
        is_unknown = first.capital and not is_relation_word and not len(self._graph.names.find_by_word(first.word))
        if not (is_given_name or (is_surname and (is_unknown or len(first.word) == 1))) or self._is_subject(
            question, overlapping, index
        ):
            return hits
        hits = [hit for hit in hits if hit.mask & ~pair_mask or hit.kinds[0] == NameKind.VALUE or hit.form == "bound"]
        surnames = self._find_by_surname(question, index + 1)
        is_match = [_is_short_form(first.word, self._get_name_words(node)[0]) for node in surnames.nodes.tolist()]
        return [*hits, surnames.select(np.array(is_match))._replace(mask=pair_mask)] if any(is_match) else hits

    @staticmethod
    def _covers_pair(hit: Hit, pair_mask: int) -> bool:
        """Whether `hit` covers both tokens of `pair_mask`, or makes one of them part of another name."""
        return hit.mask & pair_mask == pair_mask or bool(
            hit.mask & ~pair_mask and hit.lexical[0] >= _CONFIG.typo_factor
        )

    def _has_surname(self, node: int, word: str) -> bool:
        words = self._get_name_words(node)
        return len(words) > 1 and words[-1] == word and can_be_person(self._graph, node)

    @staticmethod
    def _is_subject(question: Question, hits: list[Hit], index: int) -> bool:
        """Whether the token `index` is a whole name, as in "Is Athena Zeus's daughter?"."""
        is_after_copula = index == 1 and question.words[0] in ("is", "was")
        full_name_mask = merge_masks(hit.mask for hit in hits if hit.is_full_name)
        return is_after_copula and question.get_word(index + 2) == POSSESSIVE and bool(full_name_mask >> index & 1)

    def _check_given_name(self, word: str, include_untyped: bool) -> bool:
        """Whether `word` starts a person's name in the most popular label that has it, or in enough of them."""
        nodes: Array = self._graph.names.find_by_word(word)[: _CONFIG.given_name_sample_size]
        matches = [
            len(words := self._get_name_words(node)) > 1
            and words[0] == word
            and (
                can_be_person(self._graph, node)
                if include_untyped
                else bool(self._graph.get_coarse_type(node) & CoarseType.PERSON)
            )
            for node in nodes.tolist()
        ]
        return any(matches) and (matches[0] or sum(matches) >= _CONFIG.min_given_name_fraction * len(matches))

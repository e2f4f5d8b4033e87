"""Link spans of a question to the values of attributes: names, literals, categories and subclasses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np

from localqa.analyze.question import POSSESSIVE, Question, Token, make_mask, merge_masks
from localqa.analyze.rules import STOP_WORDS, get_singulars
from localqa.models.semantic import SemanticModel
from localqa.parse.schema import Item, ItemKind, Schema
from localqa.store.arrays import isin_sorted
from localqa.store.graph import Graph
from localqa.store.schema import Kind, NameKind
from localqa.store.spelling import split_camel_case, split_words

MAX_INDEXED_VALUE_COUNT = 1000  # for each attribute; the values of larger ones are found through the name index
MAX_CATEGORY_COUNT = 250
MAX_SPAN_LENGTH = 12
_MIN_SYNONYM_SIMILARITY, _MIN_DERIVATION_SIMILARITY = 0.66, 0.4
_QUOTATION = re.compile(r"""(?<!\w)(?:"([^"]+)"|'(.+?)'(?!\w)|“([^”]+)”|‘(.+?)’(?!\w))""")
_SEX_CODES = {
    **dict.fromkeys(("female", "woman", "girl", "lady"), ("f", "female", "woman")),
    **dict.fromkeys(("male", "man", "boy"), ("m", "male", "man")),
}


class MatchLevel(IntEnum):
    """INEXACT covers plurals, abbreviations, derived words and typos. PARTIAL is some of a value's words."""

    EXACT = 0
    INEXACT = 1
    PARTIAL = 2


@dataclass(frozen=True, slots=True)
class ValueLink:
    mask: int
    item: Item
    nodes: tuple[int, ...]
    level: MatchLevel


type _Posting = tuple[Item, int]


def find_quotations(question: Question) -> dict[int, str]:
    """Map the token mask of each quoted span to its text."""
    quotations = {}
    for match in _QUOTATION.finditer(question.text):
        tokens = enumerate(question.tokens)
        if mask := merge_masks(1 << index for index, token in tokens if match.start() <= token.start < match.end()):
            quotations[mask] = match[0][1:-1].strip()
    return quotations


def to_singular(word: str) -> str:
    """A form that a word's singular and plural share."""
    singular = (get_singulars(word) or [word])[0]
    return re.sub(r"(?<=..)(ie|y|e)$", "", singular)


def _get_initials(words: list[str]) -> str:
    return "".join(word[0] for word in words if word not in STOP_WORDS)


class ValueLinker:
    def __init__(self, graph: Graph, schema: Schema, model: SemanticModel) -> None:
        self._graph, self._model = graph, model
        self._attributes = [item for item in schema.items if item.kind not in (ItemKind.CLASS, ItemKind.LINK)]
        self._exact: dict[str, list[_Posting]] = defaultdict(list)
        self._singular: dict[str, list[_Posting]] = defaultdict(list)
        self._initials: dict[str, list[_Posting]] = defaultdict(list)
        self._partial: dict[str, list[_Posting]] = defaultdict(list)
        self._categories: dict[str, list[_Posting]] = defaultdict(list)
        for item in self._attributes:
            nodes = item.nodes[graph.kinds[item.nodes] <= Kind.TEXT]
            for node in nodes.tolist() if len(nodes) <= MAX_INDEXED_VALUE_COUNT else ():
                self._index_value(item, node)
        self._category_words = list(self._categories)
        self._category_vectors = model.embed_words(self._category_words)

    def _index_value(self, item: Item, node: int) -> None:
        text, posting = self._graph.get_name(node), (item, node)
        words = split_words(split_camel_case(text[:200]))
        if not words or len(words) > MAX_SPAN_LENGTH:
            return
        self._exact["".join(words)].append(posting)
        singulars = list(map(to_singular, words))
        self._singular["".join(singulars)].append(posting)
        if len(words) > 1:
            self._initials[_get_initials(words)].append(posting)
            for key in {*singulars, *map("".join, pairwise(singulars))}:
                self._partial[key].append(posting)
        elif len(item.nodes) <= MAX_CATEGORY_COUNT and words[0].isalpha() and len(words[0]) > 2:
            self._categories[words[0]].append(posting)

    def link_values(self, question: Question) -> list[ValueLink]:
        """For each attribute, return its best matches; a match within a longer one of the same level is dropped."""
        nodes: dict[tuple[int, Item, MatchLevel], list[int]] = defaultdict(list)
        for mask, level, postings in (*self._match_spans(question), *self._match_words(question)):
            for item, node in postings:
                nodes[mask, item, level].append(node)
        links = [ValueLink(mask, item, tuple(sorted(set(ids))), level) for (mask, item, level), ids in nodes.items()]
        return [link for link in links if not any(_is_dominated(link, other) for other in links)]

    def _match_spans(self, question: Question) -> Iterator[tuple[int, MatchLevel, list[_Posting]]]:
        quoted_mask = merge_masks(find_quotations(question))
        singulars = [to_singular(token.key) for token in question.tokens]
        for start in range(len(question.tokens)):
            is_name_prefix = True
            for end in range(start + 1, min(start + MAX_SPAN_LENGTH, len(question.tokens)) + 1):
                tokens, mask = question.tokens[start:end], make_mask(start, end)
                if not (mask & quoted_mask or any(token.weight or token.capital for token in tokens)):
                    continue
                key, singular_key = "".join(token.key for token in tokens), "".join(singulars[start:end])
                yield mask, MatchLevel.EXACT, self._exact.get(key, [])
                if is_name_prefix and (is_name_prefix := self._graph.names.lookup(key) is not None):
                    yield from ((mask, level, postings) for level, postings in self._search_name_index(key))
                if tokens[0].weight and tokens[-1].weight and tokens[-1].word != POSSESSIVE:
                    yield mask, MatchLevel.INEXACT, self._singular.get(singular_key, [])
                    yield mask, MatchLevel.INEXACT, self._match_abbreviation(question, tokens)
                    if tokens[0].weight >= 1 or mask & quoted_mask:
                        yield mask, MatchLevel.PARTIAL, self._partial.get(singular_key, [])

    def _search_name_index(self, key: str) -> Iterator[tuple[MatchLevel, list[_Posting]]]:
        """Match aliases, and the values of attributes that are too large to index here."""
        nodes, name_kinds = self._graph.names.lookup(key) or ((), ())
        for node, name_kind in list(zip(nodes, name_kinds, strict=True))[:50]:
            if name_kind != NameKind.PARTIAL:
                is_exact = name_kind in (NameKind.LABEL, NameKind.VALUE)
                items = (item for item in self._attributes if isin_sorted(np.array([node]), item.nodes)[0])
                yield MatchLevel.EXACT if is_exact else MatchLevel.INEXACT, [(item, int(node)) for item in items]

    def _match_abbreviation(self, question: Question, tokens: Sequence[Token]) -> list[_Posting]:
        """Match initials in the question with a full value, and a full name in the question with a code."""
        if len(tokens) == 1:
            is_acronym = len(tokens[0].word) > 1 and question.text[tokens[0].start : tokens[0].end].isupper()
            return self._initials.get(tokens[0].word, []) + self._match_country(tokens[0].word) if is_acronym else []
        initials = _get_initials([token.word for token in tokens])
        if len(initials) < 2 or not all(token.capital or not token.weight for token in tokens):
            return []
        postings = self._exact.get(initials, []) + self._match_country(initials)
        return [posting for posting in postings if self._graph.get_name(posting[1]).isupper()]

    def _match_country(self, initials: str) -> list[_Posting]:
        keys = ("us", "usa", "unitedstates") if initials in ("us", "usa") else ()
        return [posting for key in keys for posting in self._exact.get(key, [])]

    def _match_words(self, question: Question) -> Iterator[tuple[int, MatchLevel, list[_Posting]]]:
        """Match single words with codes for sexes, misspelt values, and categories of similar meaning or form."""
        similarities = self._model.embed_words(question.words) @ self._category_vectors.T
        for index, token in enumerate(question.tokens):
            keys = list(_SEX_CODES.get((get_singulars(token.word) or [token.word])[0], ()))
            if token.weight >= 1 and token.word.isalpha() and len(token.word) > 3:
                for column in np.flatnonzero(similarities[index] > _MIN_DERIVATION_SIMILARITY).tolist():
                    if _is_related_word(token, self._category_words[column], similarities[index, column]):
                        yield 1 << index, MatchLevel.INEXACT, self._categories[self._category_words[column]]
                keys += [token.word[:length] for length in range(4, len(token.word) - 1) if token.capital]
                if not self._model.has_word(token.word) and token.word not in self._exact:
                    keys += self._graph.names.find_fuzzy_matches(token.word)[:2]
            if token.word == "american":
                yield 1 << index, MatchLevel.INEXACT, self._match_country("us")
            yield from ((1 << index, MatchLevel.INEXACT, self._exact.get(key, [])) for key in keys)


def _is_related_word(token: Token, value: str, similarity: float) -> bool:
    """Whether `token` is derived from `value` ("French", "France") or, if it is no proper name, is a synonym."""
    has_same_root = token.word[:4] == value[:4]
    if token.capital:
        return has_same_root or (token.word[:2] == value[:2] and token.word.endswith(("ch", "sh", "an", "ese", "ss")))
    return token.word not in _SEX_CODES and (has_same_root or similarity >= _MIN_SYNONYM_SIMILARITY)


def _is_dominated(link: ValueLink, other: ValueLink) -> bool:
    if link is other or link.mask & ~other.mask:
        return False
    if link.item is other.item:
        return other.level <= link.level or (other.mask != link.mask and other.level < MatchLevel.PARTIAL)
    return link.level == MatchLevel.PARTIAL and other.level == MatchLevel.EXACT and other.mask != link.mask

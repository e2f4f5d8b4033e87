"""Look up a question's spans in the name index, allowing for plurals, partial names and typos."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from localqa.analyze.question import POSSESSIVE, Question, get_token_indices, make_mask, merge_masks
from localqa.analyze.rules import get_base_forms, get_singulars
from localqa.configuration import CONFIG
from localqa.models.semantic import SemanticModel
from localqa.store.arrays import NO_NODES, Array, isin_sorted
from localqa.store.graph import Graph
from localqa.store.schema import NameKind
from localqa.store.spelling import split_words

MAX_NAME_LENGTH = 14  # words
_CONFIG = CONFIG.link
KIND_SCORES = np.array(_CONFIG.name_kind_scores)
_FORM_FACTORS = {"exact": 1.0, "plural": _CONFIG.plural_factor, "typo": _CONFIG.typo_factor}


class Hit(NamedTuple):
    """The nodes that the span `mask` may name, with the `NameKind` and the lexical score of each."""

    mask: int
    nodes: Array
    kinds: Array
    lexical: Array
    form: str
    key: str = ""  # the name key that was looked up, for a full name
    unscored_nodes: Array = NO_NODES  # less popular matches of a partial name
    connected_count: int = 0  # the leading nodes that are connected to another span

    @property
    def is_full_name(self) -> bool:
        return self.form == "exact" and bool(self.key)

    @property
    def is_anchor(self) -> bool:
        """Whether the match is reliable enough to choose among another span's homonyms."""
        return self.form in ("exact", "bound")

    def truncate(self, count: int) -> Hit:
        return self.select(np.arange(count)) if len(self.nodes) > count else self

    def select(self, rows: Array) -> Hit:
        """The nodes at `rows`, which is an index array or a boolean mask."""
        return self._replace(
            nodes=self.nodes[rows], kinds=self.kinds[rows], lexical=self.lexical[rows], unscored_nodes=NO_NODES
        )


def make_bound_hit(mask: int, *nodes: int) -> Hit:
    """A hit that replaces the other candidates of its span."""
    return Hit(mask, np.array(nodes, np.int32), np.zeros(len(nodes), np.uint8), np.ones(len(nodes)), "bound")


class SpanFinder:
    def __init__(self, graph: Graph, model: SemanticModel, aliases: Mapping[str, int]) -> None:
        self._graph, self._model, self._aliases = graph, model, aliases

    def find(self, question: Question) -> list[Hit]:
        keys = [token.key for token in question.tokens]
        hits = [*self._find_aliases(keys), *self._find_full_names(question, keys, range(len(keys)))]
        for index, token in enumerate(question.tokens[:-1]):
            # A plural inside a name: "attorneys general".
            for singular in (
                get_singulars(token.word)[:1] if token.weight == 1 and question.tokens[index + 1].weight else ()
            ):
                variant_hits = list(
                    self._find_full_names(
                        question, [*keys[:index], singular, *keys[index + 1 :]], range(max(0, index - 2), index + 1)
                    )
                )
                hits += [
                    hit._replace(lexical=hit.lexical * _FORM_FACTORS["plural"], form="plural")
                    for hit in variant_hits
                    if hit.mask >> index & 3 == 3
                ]
        covered_mask = merge_masks(
            hit.mask for hit in hits if hit.mask.bit_count() > 1 and (hit.kinds < NameKind.ACRONYM).any()
        )
        hits += self._find_partial_names(question, keys, covered_mask)
        for index, word, is_likely in self._find_corrections(question, covered_mask):
            corrected_keys = [*keys[:index], word, *keys[index + 1 :]]
            variant_hits = list(self._find_full_names(question, corrected_keys, range(max(0, index - 4), index + 1)))
            # A known word is only corrected as part of a longer name.
            is_known = (
                not is_likely
                or self._model.has_word(keys[index])
                or len(self._graph.names.find_by_word(keys[index])) > 2
            )
            variant_hits += [] if is_known else self._find_partial_names(question, corrected_keys, ~(1 << index))
            variant_hits = [
                hit for hit in variant_hits if hit.mask >> index & 1 and not (is_known and hit.mask == 1 << index)
            ]
            hits += [hit._replace(lexical=hit.lexical * _FORM_FACTORS["typo"], form="typo") for hit in variant_hits]
        return hits

    def _find_aliases(self, keys: list[str]) -> Iterator[Hit]:
        for start in range(len(keys) if self._aliases else 0):
            for end in range(start + 1, min(len(keys), start + MAX_NAME_LENGTH) + 1):
                if (node := self._aliases.get("".join(keys[start:end]))) is not None:
                    yield make_bound_hit(make_mask(start, end), node)

    def _find_full_names(self, question: Question, keys: list[str], starts: range) -> Iterator[Hit]:
        names, tokens = self._graph.names, question.tokens
        for start in starts:
            prefix, weight = "", 0.0
            for end in range(start, 0 if tokens[start].word == POSSESSIVE else min(len(keys), start + MAX_NAME_LENGTH)):
                weight += tokens[end].weight
                postings = names.lookup(prefix + keys[end])
                # Two stop words are a title only where they end the question.
                if weight or end - start > 1 - (end == len(keys) - 1):
                    mask = make_mask(start, end + 1)
                    if postings and len(postings[0]):
                        yield from self._make_hit(question, mask, *postings, "exact", prefix + keys[end])
                    for singular in get_base_forms(keys[end]) if tokens[end].weight else ():
                        if (plural := names.lookup(prefix + singular)) and len(plural[0]):
                            yield from self._make_hit(question, mask, *plural, "plural", prefix + singular)
                if postings is None:
                    break
                prefix += keys[end]

    def _make_hit(
        self, question: Question, mask: int, nodes: Array, kinds: Array, form: str, key: str
    ) -> Iterator[Hit]:
        words = [question.tokens[index].key for index in get_token_indices(mask)]
        surface_form = question.quote(mask)
        if not surface_form.isupper() and (
            form != "exact" or self._model.get_rarity(words[0]) < _CONFIG.min_acronym_rarity
        ):
            is_not_acronym = kinds != NameKind.ACRONYM
            nodes, kinds = nodes[is_not_acronym], kinds[is_not_acronym]
        if not len(nodes):
            return
        lexical = KIND_SCORES[kinds] * _FORM_FACTORS[form]
        # Keys have no spaces, so "is a" would find "Isa".
        edges = (question.tokens[index] for index in (get_token_indices(mask)[0], get_token_indices(mask)[-1]))
        if len(words) > 1 and any(token.weight == 0 for token in edges):
            nodes, kinds, lexical = (column[: _CONFIG.max_nodes_per_span] for column in (nodes, kinds, lexical))
            label_words = [split_words(self._graph.get_name(node)) for node in nodes.tolist()]
            has_edge_words = np.array([words[0] in name and words[-1] in name for name in label_words])
            lexical *= np.where(
                has_edge_words,
                1,
                _CONFIG.stop_word_edge_factor
                if len(words) > 2 or words[0] == "the"
                else _CONFIG.short_stop_word_edge_factor,
            )
        yield Hit(mask, nodes, kinds, lexical, form, key)

    def _is_name_like(self, question: Question, index: int, word: str) -> bool:
        token = question.tokens[index]
        return (
            token.weight == 1
            and len(word) > 1
            and (token.capital or self._model.get_rarity(word) > _CONFIG.min_name_rarity)
        )

    def _find_partial_names(self, question: Question, keys: list[str], covered_mask: int) -> list[Hit]:
        """Find partial names: a surname, or a title without its subtitle."""
        hits = []
        for start, word in enumerate(keys):
            if question.tokens[start].weight < 1:
                continue
            nodes, words = self._find_nodes_with_word(word), [word]
            is_plural_noun = (
                not question.tokens[start].capital
                and self._model.has_word(word)
                and not len(self._graph.names.find_by_word(word))
            )
            for end in range(start, min(len(keys), start + _CONFIG.max_partial_name_length)):
                if end > start and question.tokens[end].weight:
                    others = self._find_nodes_with_word(keys[end])
                    nodes, words = nodes[isin_sorted(nodes, np.sort(others))], [*words, keys[end]]
                elif end > start:
                    continue
                if not len(nodes):
                    break
                mask = make_mask(start, end + 1)
                if mask & ~covered_mask and (
                    len(words) > 1
                    or (not is_plural_noun and (self._is_name_like(question, start, word) or len(nodes) < 4))
                ):
                    hit = self._make_partial_hit(mask, nodes[: _CONFIG.max_partial_match_count], words)
                    unscored_nodes = nodes[_CONFIG.max_partial_match_count : _CONFIG.max_surname_match_count]
                    hits.append(hit._replace(unscored_nodes=unscored_nodes) if question.tokens[start].capital else hit)
        return hits

    def _find_nodes_with_word(self, word: str) -> Array:
        nodes = self._graph.names.find_by_word(word)
        if not len(nodes) and (forms := get_singulars(word)):
            nodes = self._graph.names.find_by_word(forms[-1])
        return nodes[: _CONFIG.max_postings_per_word]

    def _make_partial_hit(self, mask: int, nodes: Array, words: list[str]) -> Hit:
        lexical = []
        for node in nodes.tolist():
            name = [word for word in split_words(self._graph.labels[node].split(" (")[0]) if len(word) > 1] or [""]
            has_same_last_word = words[-1] in (name[-1], name[-1] + "s")
            lexical.append(
                _CONFIG.partial_base_score
                + _CONFIG.partial_coverage_weight * min(1, len(words) / len(name))
                + _CONFIG.partial_last_word_bonus * has_same_last_word
                + _CONFIG.partial_first_word_bonus * (name[0] == words[0])
            )
        return Hit(
            mask, nodes, np.full(len(nodes), NameKind.PARTIAL), np.minimum(lexical, _CONFIG.max_partial_score), "exact"
        )

    def _find_corrections(self, question: Question, covered_mask: int) -> Iterator[tuple[int, str, bool]]:
        unknown_words = [
            (index, token.word)
            for index, token in enumerate(question.tokens)
            if len(token.word) >= 4 and token.word.isalpha() and not covered_mask >> index & 1
            if not self._model.has_word(token.word) or (token.capital and self._is_next_to_capital(question, index))
        ]
        for index, word in unknown_words[: _CONFIG.max_corrected_word_count]:
            for rank, correction in enumerate(
                self._graph.names.find_fuzzy_matches(word)[: _CONFIG.max_corrections_per_word]
            ):
                yield index, correction, rank < _CONFIG.likely_correction_count and len(word) > 4

    @staticmethod
    def _is_next_to_capital(question: Question, index: int) -> bool:
        return any(token.capital for token in question.tokens[max(0, index - 1) : index + 2 : 2])

"""A question prepared for text retrieval: weighted search terms and the expected answer type."""

from collections.abc import Mapping, Sequence

import numpy as np

from localqa.analyze.question import POSSESSIVE, get_token_indices, make_mask
from localqa.analyze.rules import PREPOSITIONS
from localqa.expand.state import SearchState
from localqa.store.arrays import Array
from localqa.text.index import TextIndex
from localqa.text.passages import TokenizedPassage, get_token_role, hash_stem
from localqa.text.spans import SpanType

SYNONYM_WEIGHT = 0.45
_WH_WORDS = frozenset(("who", "whom", "whose", "what", "which", "where", "when", "how", "why"))
_NAMING_WORDS = frozenset(
    ("called", "call", "name", "named", "nickname", "nicknamed", "title", "titled", "stand", "known")
)
_QUANTITY_NOUNS = frozenset(
    ("share", "percentage", "percent", "population", "number", "height", "length", "distance", "age")
)
_SPAN_TYPES = {
    "date": (SpanType.DATE,),
    "number": (SpanType.NUMBER,),
    "person": (SpanType.NAME, SpanType.QUOTED, SpanType.PHRASE),
    "place": (SpanType.NAME,),
    "thing": (SpanType.NAME, SpanType.QUOTED, SpanType.PHRASE, SpanType.PHRASE_PART),
}
ANSWER_TYPES = tuple(_SPAN_TYPES)


class TextQuestion:
    def __init__(self, state: SearchState, index: TextIndex, synonyms: Mapping[str, Sequence[str]]) -> None:
        self.state, self.analysis = state, state.question
        question, model = state.question, state.relations.names.model
        self.words = words = question.words
        self._terms = [
            index.analyze_terms(word) if token.weight else []
            for word, token in zip(words, question.tokens, strict=True)
        ]
        self.weights = np.array([self._compute_weight(index, position) for position in range(len(words))], np.float32)
        self.search_terms = self._build_search_terms(index, synonyms)
        self.vectors = model.embed_words(words) * np.array([[not word[0].isdigit()] for word in words], np.float32)
        self._stems = np.array([hash_stem(word) for word in words], np.uint32)
        self.is_capitalized = np.array([token.capital and token.weight == 1 for token in question.tokens])
        # A name should match only its own variants, such as "Turkey" and "Turkish".
        self._min_cosines = np.where(self.is_capitalized, 0.55, 0.3).astype(np.float32)
        hinted = [
            (position, word) for position, token in enumerate(question.tokens) for word in token.hints.split()[:3]
        ]
        self._hints = [(position, hash_stem(word)) for position, word in hinted if question.tokens[position].weight]
        self.wh_index = next((position for position, word in enumerate(words) if word in _WH_WORDS), 0)
        self.focus_mask = self._find_focus_mask()
        self.head_index = self.focus_mask.bit_length() - 1
        is_measure = question.get_word(self.wh_index) == "how" and question.get_word(self.wh_index + 1) in (
            "far",
            "old",
            "often",
        )
        self.answer_type = (
            "number" if is_measure or question.get_word(self.head_index) in _QUANTITY_NOUNS else question.answer_type
        )
        self.span_types = _SPAN_TYPES[self.answer_type]
        self.is_naming = not _NAMING_WORDS.isdisjoint(words)
        adjacent_words = (
            question.get_word(self.wh_index - 1),
            words[-1],
            "in" * (self.answer_type in ("place", "date")),
        )
        self.preposition = next((get_token_role(word) for word in adjacent_words if word in PREPOSITIONS), -1)

    def _compute_weight(self, index: TextIndex, position: int) -> float:
        """Return a token's IDF-like weight. English word rarity smooths the estimate for stores with little text."""
        token = self.analysis.tokens[position]
        if not (terms := self._terms[position]):
            return 0.0
        in_store = 1 - np.log1p(index.get_document_frequency(terms[0])) / np.log(index.passage_count + 200)
        return float(token.weight * (0.6 * in_store + 0.5 * self.state.relations.names.model.get_rarity(token.word)))

    def _build_search_terms(self, index: TextIndex, synonyms: Mapping[str, Sequence[str]]) -> dict[str, float]:
        terms: dict[str, float] = {}
        for token, token_terms in zip(self.analysis.tokens, self._terms, strict=True):
            if token.weight == 1 and not token.capital:
                terms = (
                    dict.fromkeys(index.analyze_terms(" ".join(synonyms.get(token.word, ()))), SYNONYM_WEIGHT) | terms
                )
            terms |= dict.fromkeys(token_terms, token.weight)
        return terms

    def _find_focus_mask(self) -> int:
        """Return the mask of the focus nouns. The analyzer's focus may extend into a name or a verb, which are
        excluded.
        """
        focus_mask = 0
        for position in get_token_indices(self.analysis.focus_mask):
            token = self.analysis.tokens[position]
            is_verb = token.word.endswith("ed") or self.analysis.get_word(position + 1) in ("the", "a", "an")
            if focus_mask and is_verb:
                break
            focus_mask |= (not token.capital) << position
        return focus_mask

    def unpack_masks(self, masks: Sequence[int]) -> Array:
        """Convert token bit masks to rows of 0 and 1."""
        bits: Array = np.array(masks, np.uint64)[:, None] >> np.arange(len(self.words), dtype=np.uint64) & np.uint64(1)
        return bits.astype(np.float32)

    def compute_similarity(self, passages: Sequence[TokenizedPassage]) -> Array:
        """Return a passage-token by question-token matrix: 1 for equal stems, at most 0.9 for similar embeddings."""
        cosines = np.concatenate([passage.vectors @ self.vectors.T for passage in passages])
        similarity: Array = np.clip((cosines - self._min_cosines) * 1.8, 0, 0.9)
        stems = np.concatenate([passage.stems for passage in passages])
        for position, hint in self._hints:
            similarity[stems == hint, position] = 0.8
        similarity[stems[:, None] == self._stems] = 1
        return similarity

    def find_description_masks(self) -> list[int]:
        """Return the masks of noun phrases that may describe the topic entity: "where did *the man who ...* die"."""
        tokens, words = self.analysis.tokens, self.words
        articles = [
            position
            for position, word in enumerate(words)
            if word in ("the", "a", "an") or self._starts_possessive_name(position)
        ]
        if not articles:
            return []
        starts = {
            articles[0],
            *[position for position in articles if self.analysis.get_word(position - 1) in PREPOSITIONS][:1],
        }
        if articles[0] == 0 or any(token.opens_clause and token.word in _WH_WORDS for token in tokens[3:]):
            clause_starts = [
                position
                for position in range(articles[0] + 1, len(words))
                if tokens[position].opens_clause or self._is_after_dash(position)
            ]
            masks = [make_mask(articles[0], clause_starts[-1])] if clause_starts else []
        else:
            masks = [
                make_mask(start, end)
                for start in sorted(starts)
                for end in self._find_description_ends(articles[0])
                if end > start
            ]
        masks = [mask for mask in masks if words[mask.bit_length() - 1] not in ("the", "a", "an", "of")]
        return [mask for mask in masks if (mask & self.state.content_token_mask).bit_count() >= 3]

    def _starts_possessive_name(self, position: int) -> bool:
        """Return whether a possessive name that acts as an article starts at `position`: "Peru's highest town"."""
        tokens = self.analysis.tokens
        end = next((other for other in range(position, len(tokens)) if not tokens[other].capital), position)
        is_start = not tokens[position - 1].capital and self.words[position - 1] != "the"
        return end > position and is_start and self.words[end] == POSSESSIVE

    def _is_after_dash(self, position: int) -> bool:
        before, token = self.analysis.tokens[position - 1 : position + 1]
        return self.analysis.text[before.end : token.start] in (" - ", " – ")

    def _find_description_ends(self, article: int) -> list[int]:
        """Return the possible end positions of a description. A verb follows it after "did", and may after "was"."""
        words, count = self.words, len(self.words)
        last = count - 1 - (words[-1] in PREPOSITIONS)
        if {"did", "does", "do"} & set(words[:article]):
            return [last, last - 2 if words[last - 1] in PREPOSITIONS else last - 1]
        if {"is", "was", "are", "were"}.isdisjoint(words[:article]) or self.analysis.tokens[-1].capital:
            return [count]
        return [last] if words[-1] == "born" else [count, last]

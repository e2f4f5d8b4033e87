"""Find the token that states a value of an SQL query."""

from difflib import SequenceMatcher

from localqa.analyze.question import get_first_index, merge_masks
from localqa.parse.linking import LinkedTokens
from localqa.parse.operands import get_number
from localqa.parse.schema import Item
from localqa.parse.schema_reader import FALSE_WORDS, TRUE_WORDS
from localqa.parse.sketch import Keyword
from localqa.store.graph import Graph
from localqa.store.spelling import make_name_key, split_words

_MIN_SPELLING_SIMILARITY = 0.7


class OperandAligner:
    def __init__(self, graph: Graph, linked: LinkedTokens) -> None:
        self._graph, self._linked = graph, linked
        self._used_indices: set[int] = set()

    def align_number(self, value: float) -> Keyword | int:
        """Return UNKNOWN if the question does not state `value`."""
        linked = self._linked
        inner_mask = merge_masks(entry.mask & (entry.mask - 1) for entry in linked.quantities)
        starts = (index for index in range(len(linked.question.tokens)) if not inner_mask >> index & 1)
        if indices := [index for index in starts if get_number(linked, index) == value]:
            index = min(indices, key=self._used_indices.__contains__)
            self._used_indices.add(index)
            return index
        return {0.0: Keyword.ZERO, 1.0: Keyword.ONE}.get(value, Keyword.UNKNOWN)

    def align_value(self, item: Item, text: str) -> Keyword | int:
        """Return UNKNOWN if no token resembles `text`, a value of `item`."""
        if item.is_boolean and text.lower() in TRUE_WORDS | FALSE_WORDS:
            return Keyword.TRUE if text.lower() in TRUE_WORDS else Keyword.FALSE
        key = make_name_key(text)
        for link in sorted(self._linked.values, key=lambda link: link.level):
            if link.item is item and key in (make_name_key(self._graph.get_name(node)) for node in link.nodes):
                return get_first_index(link.mask)
        if text.removeprefix("-").replace(".", "", 1).isdecimal():
            return self.align_number(float(text))
        if text[:4].isdecimal() and item.is_amount:
            dates = (entry for entry in self._linked.quantities if entry.until and int(entry.value) == int(text[:4]))
            indices = [get_first_index(entry.mask) for entry in dates]
            index = min(indices, key=self._used_indices.__contains__, default=-1)
            self._used_indices.add(index)
            return Keyword.UNKNOWN if index < 0 else index
        return self.align_text(text)

    def align_text(self, text: str) -> Keyword | int:
        key, words = make_name_key(text), self._linked.question.words
        for mask, quotation in self._linked.quotations.items():
            if make_name_key(quotation) == key:
                return get_first_index(mask)
        length, tokens = len(split_words(text)), self._linked.question.tokens
        similarity, _, index = max(
            (SequenceMatcher(None, key, "".join(words[index : index + length])).ratio(), tokens[index].capital, index)
            for index in range(len(words))
        )
        return index if key and similarity >= _MIN_SPELLING_SIMILARITY else Keyword.UNKNOWN

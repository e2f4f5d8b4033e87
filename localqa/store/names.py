"""The name index: exact names, names that contain a word, prefixes and fuzzy matches."""

from bisect import bisect_left
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from localqa.store.arrays import NO_NODES, Array, StringTable, isin_sorted, map_array

WORD_BYTES = 20
_LAST_CHARACTER = "\U0010ffff"


class NameIndex:
    """Keys come from `make_name_key`. The nodes of a key or word are sorted by descending popularity."""

    def __init__(self, directory: Path) -> None:
        self._keys = StringTable(directory, "name_keys")
        self._starts, self._nodes, self._kinds = (
            map_array(directory, f"name_{part}") for part in ("starts", "nodes", "kinds")
        )
        self._words, self._word_starts, self._word_nodes = (
            map_array(directory, name) for name in ("words", "word_starts", "word_nodes")
        )
        self.lookup = lru_cache(16384)(self._lookup)

    def _lookup(self, key: str) -> tuple[Array, Array] | None:
        """The nodes named `key` and the `NameKind` of each name. None if `key` is not a prefix of any name."""
        index = bisect_left(self._keys, key)
        if index == len(self._keys) or not (next_key := self._keys[index]).startswith(key):
            return None
        if next_key != key:
            return NO_NODES, NO_NODES
        postings = slice(self._starts[index], self._starts[index + 1])
        return self._nodes[postings], self._kinds[postings]

    def find_by_prefix(self, prefix: str) -> tuple[Array, Array]:
        first, last = (bisect_left(self._keys, key) for key in (prefix, prefix + _LAST_CHARACTER))
        postings = slice(self._starts[first], self._starts[last])
        return self._nodes[postings], self._kinds[postings]

    def find_by_word(self, word: str) -> Array:
        """The nodes whose label contains `word`."""
        encoded = word.encode()
        index = self._words.searchsorted(encoded[:WORD_BYTES])
        if index == len(self._words) or self._words[index] != encoded:
            return NO_NODES
        return self._word_nodes[self._word_starts[index] : self._word_starts[index + 1]]

    def find_fuzzy_matches(self, word: str) -> list[str]:
        """The label words at edit distance 1 from `word`, the most frequent first."""
        if not word.isascii() or len(word) >= WORD_BYTES:
            return []
        variants = np.array(sorted(_generate_single_edits(word) - {word}), self._words.dtype)
        indices = self._words.searchsorted(variants[isin_sorted(variants, self._words)])
        order = np.argsort(self._word_starts[indices] - self._word_starts[indices + 1], kind="stable")
        return [match.decode() for match in self._words[indices[order]]]


def _generate_single_edits(word: str) -> set[str]:
    """Every deletion, insertion, substitution and adjacent transposition of one letter in `word`."""
    splits = [(word[:offset], word[offset:]) for offset in range(len(word) + 1)]
    return {
        *(head + tail[1:] for head, tail in splits),
        *(head + tail[1::-1] + tail[2:] for head, tail in splits),
        *(head + letter + rest for head, tail in splits for rest in (tail, tail[1:]) for letter in ascii_lowercase),
    }

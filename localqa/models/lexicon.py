"""Word vectors, with a fallback for misspelt and unknown words."""

import string
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

TOPIC = "$x"
MAX_WORD_LENGTH = 32  # the rest of a longer word is ignored
_MIN_REPAIR_LENGTH = 5  # shorter words are at edit distance 1 from too many others
_FUNCTION_WORD_COUNT = 20  # about this many of the most frequent words have a rarity near 0
_MAX_KNOWN_RARITY = 0.95
_HASH_VECTOR_WEIGHT = 3.0**2  # an unknown word's hash vector has the weight of a three-letter subword


def normalize_vectors(vectors: NDArray[Any]) -> Vectors:
    """Scale along the last axis to length 1. Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


def quantize_vectors(vectors: Vectors) -> NDArray[np.int8]:
    """Scale each row of `vectors` to the int8 range, which preserves its direction but not its length."""
    rounded: NDArray[np.int8] = np.rint(vectors * 127 / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    return rounded


class Lexicon:
    """`words` in descending order of frequency, each with a row of `table`."""

    def __init__(self, words: Sequence[str], table: NDArray[np.int8]) -> None:
        self.ranks = dict(zip(words, range(len(words)), strict=True))
        self.table = table
        log_ranks = np.log1p(np.arange(len(words)) / _FUNCTION_WORD_COUNT)
        # Rank -1, an unknown word, reads the last entry.
        self._rarities = np.append(_MAX_KNOWN_RARITY * log_ranks / log_ranks[-1], 1).astype(np.float32)
        self._get_entry = lru_cache(20_000)(self._compute_entry)

    def get_rarity(self, word: str) -> float:
        return float(self._rarities[self.ranks.get(word, -1)])

    def _compute_entry(self, word: str) -> Vectors:
        """The vector of `word`, followed by its rarity."""
        vectors, rarities = self.look_up([word])
        return np.append(vectors, rarities)

    def read(self, words: Sequence[str]) -> tuple[Vectors, Vectors]:
        """A cached `look_up`, for the words of a question."""
        entries = np.array([self._get_entry(word) for word in words], np.float32).reshape(-1, self.table.shape[1] + 1)
        return entries[:, :-1], entries[:, -1]

    def look_up(self, words: Sequence[str], *, repair: bool = True) -> tuple[Vectors, Vectors]:
        """The unit vector and the rarity of each word. With `repair`, misspelt words are corrected first."""
        ranks = [self.ranks.get(word, -1) for word in words]
        if repair:
            ranks = [
                rank if rank >= 0 else self._find_correction_rank(word) for word, rank in zip(words, ranks, strict=True)
            ]
        rows = np.array(ranks, dtype=np.intp)
        vectors = self.table[rows].astype(np.float32)
        for position, rank in enumerate(ranks):
            if rank < 0:
                vectors[position] = self._embed_subwords(words[position][:MAX_WORD_LENGTH])
        return normalize_vectors(vectors), self._rarities[rows]

    def _find_correction_rank(self, word: str) -> int:
        """The rank of the most frequent word at edit distance 1 from `word`, or -1."""
        if not (_MIN_REPAIR_LENGTH <= len(word) <= MAX_WORD_LENGTH and word.isalpha()):
            return -1
        # Edits that add no new letter are more probable and fewer, so they are tried first.
        matches = self.ranks.keys() & _generate_same_letter_edits(
            word
        ) or self.ranks.keys() & _generate_new_letter_edits(word)
        return min((self.ranks[match] for match in matches), default=-1)

    def _embed_subwords(self, word: str) -> Vectors:
        """A sum of subword vectors weighted by length, plus a hash vector that separates words with short subwords."""
        subwords = list(self._split_subwords(word))
        weights = np.array([len(subword) ** 2 for subword in subwords], dtype=np.float32)
        vector: Vectors = weights @ self.table[[self.ranks[subword] for subword in subwords]]
        checksum = zlib.crc32(word.encode(errors="replace"))
        hash_vector = self.table[checksum % len(self.table), ::-1].astype(np.float32)
        return vector + _HASH_VECTOR_WEIGHT * hash_vector

    def _split_subwords(self, word: str) -> Iterator[str]:
        """Split `word` greedily into the longest known words of at least three letters."""
        start = 0
        while start < len(word):
            subword = next(
                (word[start:end] for end in range(len(word), start + 2, -1) if word[start:end] in self.ranks), ""
            )
            if len(subword) > 2:
                yield subword
            start += len(subword) or 1


def _generate_same_letter_edits(word: str) -> list[str]:
    deletions = [word[:index] + word[index + 1 :] for index in range(1, len(word))]
    transpositions = [
        word[:index] + word[index + 1] + word[index] + word[index + 2 :] for index in range(len(word) - 1)
    ]
    duplications = [word[: index + 1] + word[index:] for index in range(1, len(word))]
    return deletions + transpositions + duplications


def _generate_new_letter_edits(word: str) -> list[str]:
    splits = [(word[:index], word[index + skip :]) for index in range(1, len(word) + 1) for skip in (0, 1)]
    return [f"{head}{letter}{tail}" for head, tail in splits for letter in string.ascii_lowercase]

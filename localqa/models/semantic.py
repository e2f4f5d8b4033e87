"""Score the match between a question pattern and a relation, from the relation's names alone.

A vector has two parts: content and direction. The two directions of a relation share the first
part and have opposite second parts. `localqa.training.semantic_network` is the same network in trainable form.
"""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from localqa.errors import StoreError
from localqa.models.lexicon import TOPIC, Lexicon, Vectors, normalize_vectors, quantize_vectors

Names = Sequence[Sequence[str]]

FORMAT_VERSION = 1
PRETRAINED_WEIGHTS = Path(__file__).with_name("semantic.npz")
MAX_WORD_COUNT = 64  # of a question or a name; the rest is ignored
MAX_TOPIC_DISTANCE = 5  # words further than this from the topic share a position
CONTENT_NORM, DIRECTION_NORM = 0.9, 0.19**0.5  # the lengths of a relation vector's two parts


def compute_position_ids(words: Sequence[str]) -> list[int]:
    """The position id of each word, relative to the topic. Without a topic, all words have one extra id."""
    if TOPIC not in words:
        return [2 * MAX_TOPIC_DISTANCE + 1] * len(words)
    topic = words.index(TOPIC)
    return [
        MAX_TOPIC_DISTANCE + max(-MAX_TOPIC_DISTANCE, min(MAX_TOPIC_DISTANCE, index - topic))
        for index in range(len(words))
    ]


def save_model(path: Path, words: Sequence[str], vectors: Vectors, layers: Mapping[str, Vectors]) -> None:
    arrays: dict[str, Any] = {
        "version": np.array(FORMAT_VERSION),
        "words": np.frombuffer("\n".join(words).encode(), dtype=np.uint8),
        "table": quantize_vectors(vectors),
        **layers,
    }
    # An atomic rename keeps readers from opening a partial file.
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, **arrays)
    partial.replace(path)


class SemanticModel:
    """Words are lower-case, accent-free and unstemmed; a possessive is `'s` and the topic entity is `$x`."""

    def __init__(self, lexicon: Lexicon, layers: Mapping[str, Vectors]) -> None:
        self._lexicon = lexicon
        self._layers = layers
        self.dimension: int = lexicon.table.shape[1]
        self.content_dimension: int = layers["content"].shape[1]

    @classmethod
    def load(cls, path: Path | None = None) -> SemanticModel:
        """Read weights, by default the pretrained ones. Loading runs no code from the file."""
        path = path or PRETRAINED_WEIGHTS
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            if arrays.pop("version") != FORMAT_VERSION:
                raise StoreError(f"The semantic model {path} is from another version of localqa.")
            return cls(Lexicon(arrays.pop("words").tobytes().decode().split("\n"), arrays.pop("table")), arrays)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise StoreError(f"The semantic model {path} is missing or damaged. Reinstall localqa.") from error

    def has_word(self, word: str) -> bool:
        return word in self._lexicon.ranks

    def get_rarity(self, word: str) -> float:
        """From 0 for the most frequent English words, through 0.5 near the thousandth, to 1 for unknown ones."""
        return self._lexicon.get_rarity(word)

    def embed_words(self, words: Sequence[str]) -> Vectors:
        """Unit vectors for comparing a word with a word."""
        return (self._lexicon.read if len(words) <= MAX_WORD_COUNT else self._lexicon.look_up)(words)[0]

    def embed_tokens(self, words: Sequence[str]) -> Vectors:
        """Unit vectors for comparing one word with a relation. Both directions score the same."""
        content = normalize_vectors(self.embed_words(words) @ self._layers["content"])
        vectors = np.zeros((len(words), self.dimension), dtype=np.float32)
        vectors[:, : content.shape[1]] = content
        return vectors

    def encode_question(self, words: Sequence[str]) -> Vectors:
        """A unit vector whose dot product with a relation's scores the relation for the question `words`."""
        if not words:
            return np.zeros(self.dimension, dtype=np.float32)
        layers, words = self._layers, words[:MAX_WORD_COUNT]
        vectors, rarities = self._lexicon.read(words)
        states = self._encode_context(vectors, compute_position_ids(words))
        gates = states @ layers["gates"]
        weights = np.logaddexp(0, self._compute_salience(vectors, rarities) + gates[:, 0])
        bag = weights @ vectors @ layers["content"]
        signed_bag = (weights * np.tanh(gates[:, 1])) @ vectors @ layers["signed"]
        return normalize_vectors(np.concatenate([bag, signed_bag]) + states.max(axis=0) @ layers["phrasing"])

    def encode_relations(self, names: Sequence[Names]) -> Vectors:
        """Unit vectors `[relation, forward or inverse, d]` from each relation's label and aliases; zero if unnamed."""
        truncated_names = [[name[:MAX_WORD_COUNT] for name in relation if name] for relation in names]
        named_indices = [index for index, relation in enumerate(truncated_names) if relation]
        vectors = np.zeros((len(names), 2, self.dimension), dtype=np.float32)
        if named_indices:
            content, direction = self._encode_content_and_direction([truncated_names[index] for index in named_indices])
            vectors[named_indices, 0] = np.hstack([content, direction])
            vectors[named_indices, 1] = np.hstack([content, -direction])
        return vectors

    def _compute_salience(self, vectors: Vectors, rarities: Vectors) -> Vectors:
        rarity_weight, bias = self._layers["salience_of_rarity"]
        salience: Vectors = vectors @ self._layers["salience"] + rarity_weight * rarities + bias
        return salience

    def _encode_context(self, vectors: Vectors, position_ids: list[int]) -> Vectors:
        """A hidden state for each word, from its neighbours, its position and a max pool over the question."""
        layers = self._layers
        narrow = vectors @ layers["narrow"]
        local = narrow @ layers["own"] + layers["position"][position_ids]
        local[1:] += narrow[:-1] @ layers["previous"]
        local[:-1] += narrow[1:] @ layers["next"]
        local = np.maximum(local, 0)
        states: Vectors = np.maximum(local @ layers["local"] + local.max(axis=0) @ layers["whole"], 0)
        return states

    def _encode_content_and_direction(self, relations: Sequence[Names]) -> tuple[Vectors, Vectors]:
        layers = self._layers
        bags = self._encode_names([name for relation in relations for name in relation])
        counts = np.array([len(relation) for relation in relations])
        labels = bags[np.cumsum(counts) - counts]
        aliases = (_sum_runs(bags, np.arange(len(bags)), counts) - labels) / counts[:, None].astype(np.float32)
        name_vectors = normalize_vectors(labels + layers["alias_weight"] * aliases)
        # "author", "author of" and "has author" differ in direction by their first and last words.
        ends = [self._embed_distinct_words([relation[0][end] for relation in relations]) for end in (0, -1)]
        edges = [(vectors @ layers["narrow"])[rows] for vectors, _, rows in ends]
        form = np.maximum(np.hstack([name_vectors, *edges]) @ layers["form"] + layers["form_bias"], 0)
        content = name_vectors @ layers["content"] + form @ layers["form_content"]
        direction = form @ layers["form_direction"] + np.tanh(form @ layers["form_sign"]) * (
            name_vectors @ layers["signed"]
        )
        return CONTENT_NORM * normalize_vectors(content), DIRECTION_NORM * normalize_vectors(direction)

    def _encode_names(self, names: Names) -> Vectors:
        vectors, rarities, rows = self._embed_distinct_words([word for name in names for word in name])
        weighted = vectors * np.logaddexp(0, self._compute_salience(vectors, rarities))[:, None]
        return normalize_vectors(_sum_runs(weighted, rows, np.array([len(name) for name in names])))

    def _embed_distinct_words(self, words: Sequence[str]) -> tuple[Vectors, Vectors, NDArray[np.intp]]:
        """The vectors and rarities of the distinct `words`, and each word's row. Spelling is not corrected."""
        row_by_word: dict[str, int] = {}
        rows = np.array([row_by_word.setdefault(word, len(row_by_word)) for word in words], dtype=np.intp)
        return *self._lexicon.look_up(list(row_by_word), repair=False), rows


def _sum_runs(vectors: Vectors, rows: NDArray[np.intp], lengths: NDArray[np.intp]) -> Vectors:
    """Sum `vectors[rows]` over consecutive runs. For many short runs this is faster than `np.add.reduceat`."""
    starts = np.cumsum(lengths) - lengths
    sums: Vectors = vectors[rows[starts]]
    for offset in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > offset)
        sums[longer] += vectors[rows[starts[longer] + offset]]
    return sums

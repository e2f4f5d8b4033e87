"""Distil static vectors for common English words from a sentence encoder."""

import re
import string
from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from wordfreq import top_n_list

from localqa.models.lexicon import TOPIC, Vectors, normalize_vectors

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
VOCABULARY_SIZE = 45_000
DIMENSION = 192
_BATCH_SIZE = 512
_WHITENING = 0.5  # 0 keeps the teacher's variances, 1 makes them equal
_WORD = re.compile(r"[a-z]+|[0-9]")


def distill_vocabulary() -> tuple[list[str], Vectors]:
    """Return words in descending frequency, and their unit vectors."""
    common = [word for word in top_n_list("en", 2 * VOCABULARY_SIZE) if _WORD.fullmatch(word)]
    words = list(dict.fromkeys([TOPIC, "'s", *common[:VOCABULARY_SIZE], *string.digits]))
    return words, _reduce_dimension(_encode_with_teacher(words))


def _encode_with_teacher(words: Sequence[str]) -> Vectors:
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    teacher = AutoModel.from_pretrained(TEACHER).eval().requires_grad_(False)
    token_ids = tokenizer(list(words))["input_ids"]
    lengths = np.array([len(word) for word in token_ids])
    vectors = np.zeros((len(words), teacher.config.hidden_size), dtype=np.float32)
    for length in np.unique(lengths):  # batches of one length need no padding
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(_BATCH_SIZE, len(rows), _BATCH_SIZE)):
            states = teacher(input_ids=torch.tensor([token_ids[row] for row in batch])).last_hidden_state
            vectors[batch] = states.mean(dim=1).numpy()
    return normalize_vectors(vectors)


def _reduce_dimension(vectors: Vectors) -> Vectors:
    """Apply frequency-weighted PCA with partial whitening, so that unrelated words have a cosine near 0."""
    weights = 1 / (np.arange(len(vectors), dtype=np.float32) + 3000)
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    variances, axes = np.linalg.eigh(centred.T @ (centred * weights[:, None]))
    top_axes = np.argsort(-variances)[:DIMENSION]
    return normalize_vectors(centred @ axes[:, top_axes] / variances[top_axes] ** (_WHITENING / 2))

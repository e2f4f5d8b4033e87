"""Sample balanced training batches, with words encoded as rows of one embedding table."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from localqa.models.lexicon import TOPIC
from localqa.models.semantic import compute_position_ids
from localqa.training.semantic_examples import NAMES, PATTERNS, Corpus, Example
from localqa.training.semantic_mentions import Words

BATCH_SIZE = 160
_EXTRA_NEGATIVE_COUNT = 80  # negatives in addition to the in-batch ones
_MAX_QUESTION_LENGTH, _MAX_NAME_LENGTH, _MAX_ALIAS_COUNT = 16, 6, 6
_LABEL_ONLY_PROBABILITY, _ALIAS_AS_LABEL_PROBABILITY = 0.4, 0.1
_WORD_DROPOUT = 0.05
_SOURCE_WEIGHTS = {PATTERNS: 1.6, NAMES: 0.8, "wwq": 1.4}


@dataclass(frozen=True)
class Batch:
    questions: Tensor
    positions: Tensor
    labels: Tensor
    aliases: Tensor
    alias_relations: Tensor
    gold_relations: Tensor  # [question, relation, direction]
    ignored: Tensor  # [question, relation]


class Sampler:
    def __init__(self, corpus: Corpus, rows: Mapping[str, int], rng: random.Random) -> None:
        self._aliases, self._rows, self._rng = corpus.aliases, rows, rng
        self._examples = [example for example in corpus.examples if len(example.words) <= _MAX_QUESTION_LENGTH]
        self._cumulative = list(accumulate(_compute_balanced_weights(self._examples)))

    def sample_batch(self) -> Batch:
        sampled = self._rng.choices(self._examples, cum_weights=self._cumulative, k=BATCH_SIZE + _EXTRA_NEGATIVE_COUNT)
        examples = sampled[:BATCH_SIZE]
        labels = list(dict.fromkeys(label for example in sampled for label, _ in example.gold_relations))
        leaked_aliases = {example.alias for example in examples}
        names = [self._sample_names(label, leaked_aliases) for label in labels]
        questions = [self._drop_words(example.words) for example in examples]
        return Batch(
            self._encode_phrases(questions),
            _pad_rows([compute_position_ids(words) for words in questions], 0),
            self._encode_phrases([relation[0][-_MAX_NAME_LENGTH:] for relation in names]),
            self._encode_phrases([alias[:_MAX_NAME_LENGTH] for relation in names for alias in relation[1:]]),
            torch.tensor(
                [relation_index for relation_index, relation in enumerate(names) for _ in relation[1:]],
                dtype=torch.long,
            ),
            *self._build_targets(examples, labels),
        )

    def _sample_names(self, label: Words, leaked_aliases: set[Words]) -> list[Words]:
        """Sample a relation's names, so that the model learns from names instead of memorizing relations."""
        aliases = [alias for alias in self._aliases[label] if alias not in leaked_aliases]
        draw = self._rng.random()
        if not aliases or draw < _LABEL_ONLY_PROBABILITY:
            return [label]
        if draw < _LABEL_ONLY_PROBABILITY + _ALIAS_AS_LABEL_PROBABILITY:
            return [self._rng.choice(aliases)]
        return [label, *self._rng.sample(aliases, min(len(aliases), _MAX_ALIAS_COUNT))]

    def _drop_words(self, words: Words) -> Words:
        return tuple(word for word in words if word == TOPIC or len(words) < 5 or self._rng.random() > _WORD_DROPOUT)

    def _encode_phrases(self, phrases: Sequence[Words]) -> Tensor:
        return _pad_rows([[self._rows[word] for word in words] for words in phrases], -1)

    def _build_targets(self, examples: list[Example], labels: list[Words]) -> tuple[Tensor, Tensor]:
        columns = {label: column for column, label in enumerate(labels)}
        gold_relations = np.zeros((len(examples), len(labels), 2), dtype=bool)
        ignored = np.zeros(gold_relations.shape[:2], dtype=bool)
        for row, example in enumerate(examples):
            for label, inverse in example.gold_relations:
                gold_relations[row, columns[label], int(inverse)] = True
            ignored[row, [columns[label] for label in (*example.ignored, example.alias) if label in columns]] = True
        return torch.from_numpy(gold_relations), torch.from_numpy(ignored & ~gold_relations.any(axis=2))


def _compute_balanced_weights(examples: list[Example]) -> list[float]:
    """Weight examples so that sources and relations are sampled sublinearly in their frequency."""
    groups = Counter((example.source, example.gold_relations[-1]) for example in examples)
    damped = [groups[example.source, example.gold_relations[-1]] ** -0.5 for example in examples]
    totals: dict[str, float] = dict.fromkeys((example.source for example in examples), 0.0)
    for example, weight in zip(examples, damped, strict=True):
        totals[example.source] += weight
    source_scales = {source: _SOURCE_WEIGHTS.get(source, 1) * total**-0.5 for source, total in totals.items()}
    return [weight * source_scales[example.source] for example, weight in zip(examples, damped, strict=True)]


def _pad_rows(rows: list[list[int]], padding: int) -> Tensor:
    table = np.full((len(rows), max(map(len, rows), default=1)), padding)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table)

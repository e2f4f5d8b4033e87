"""Evaluate the semantic model on held-out rows and relations."""

import zlib
from collections import defaultdict

import numpy as np

from localqa.models.semantic import SemanticModel
from localqa.training.semantic_examples import NAMES, Corpus, Example

_ROW_MODULUS, _RELATION_MODULUS = 10, 5  # one row in 10 and one relation in 5 are held out


def is_held_out(example: Example) -> bool:
    return _has_held_out_relation(example) or _is_held_out_row(example)


def _is_held_out_row(example: Example) -> bool:
    return bool(example.row_id) and zlib.crc32(b"row " + example.row_id.encode()) % _ROW_MODULUS == 0


def _has_held_out_relation(example: Example) -> bool:
    return any(zlib.crc32(" ".join(label).encode()) % _RELATION_MODULUS == 0 for label, _ in example.gold_relations)


def validate_model(model: SemanticModel, corpus: Corpus) -> dict[str, dict[str, float]]:
    """For each group of held-out examples, rank both directions of every relation that occurs in a question."""
    questions = [example for example in corpus.examples if example.source != NAMES]
    groups: dict[str, list[Example]] = defaultdict(list)
    for example in filter(is_held_out, questions):
        groups["unseen relations" if _has_held_out_relation(example) else example.source].append(example)
    labels = sorted({label for example in questions for label, _ in example.gold_relations})
    without_aliases = Corpus({label: [] for label in labels})
    with_aliases = Corpus({label: corpus.aliases[label] for label in labels})
    return {
        group: _compute_metrics(model, without_aliases if group == "unseen relations" else with_aliases, examples)
        for group, examples in sorted(groups.items())
    }


def _compute_metrics(model: SemanticModel, relations: Corpus, examples: list[Example]) -> dict[str, float]:
    """Average by relation for unseen relations, and by question for other groups."""
    vectors = model.encode_relations([[label, *aliases] for label, aliases in relations.aliases.items()])
    columns = {label: column for column, label in enumerate(relations.aliases)}
    outcomes = defaultdict(list)
    for number, example in enumerate(examples):
        scores = vectors @ model.encode_question(example.words)
        gold_score, reverse_score = max(
            (scores[columns[label], int(inverse)], scores[columns[label], int(not inverse)])
            for label, inverse in example.gold_relations
        )
        rank = (scores > gold_score).sum()
        key = example.gold_relations[-1] if _has_held_out_relation(example) else number
        outcomes[key].append((rank < 1, rank < 5, gold_score > reverse_score, gold_score))
    means = np.mean([np.mean(group, axis=0) for group in outcomes.values()], axis=0)
    metrics = dict(zip(("top 1", "top 5", "direction", "score"), means.astype(float).round(3).tolist(), strict=True))
    return {"questions": len(examples), "relations": len(columns), **metrics}

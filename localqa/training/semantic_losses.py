"""The semantic model's losses: question matching, single-word matching and drift from the pretrained vectors."""

from collections.abc import Mapping
from itertools import combinations, product

import torch
from torch import Tensor
from torch.nn.functional import normalize, relu, softplus

from localqa.training.name_questions import PHRASES
from localqa.training.semantic_batches import Batch
from localqa.training.semantic_network import SemanticNetwork, WordBatch

_LOGIT_SCALE = 16.0
_THRESHOLD = 0.4  # positives are trained to score above this and negatives below, which calibrates the scores
_WORD_WEIGHT, _TOKEN_WEIGHT, _DRIFT_WEIGHT, _LAYER_WEIGHT = 0.3, 0.2, 2.5, 0.01
_MIN_SIMILAR_COSINE, _MAX_DISSIMILAR_COSINE = 0.65, 0.25
_DRIFT_SAMPLE_SIZE, _WORD_SAMPLE_SIZE = 256, 48
_MASKED_LOGIT = -1e4


def compute_matching_loss(network: SemanticNetwork, batch: Batch) -> Tensor:
    questions, labels = network.embed_words(batch.questions), network.embed_words(batch.labels)
    relations = network.encode_relations(labels, network.embed_words(batch.aliases), batch.alias_relations)
    scores = torch.einsum("qd,rkd->qrk", network.encode_questions(questions, batch.positions), relations)
    positive = batch.gold_relations.any(dim=2)
    negative = ~positive & ~batch.ignored
    return (
        _compute_contrastive_loss(
            scores.flatten(1),
            batch.gold_relations.flatten(1),
            (~batch.gold_relations & ~batch.ignored[..., None]).flatten(1),
        )
        + _compute_calibration_loss(scores.max(dim=2).values, positive, negative)
        + _compute_single_word_loss(
            network, questions, labels, relations, positive[:_WORD_SAMPLE_SIZE], negative[:_WORD_SAMPLE_SIZE]
        )
    )


def _compute_single_word_loss(
    network: SemanticNetwork,
    questions: WordBatch,
    labels: WordBatch,
    relations: Tensor,
    positive: Tensor,
    negative: Tensor,
) -> Tensor:
    """Require one word of each of the first questions to match its relation and the relation's label."""
    vectors, padding = questions.vectors[: len(positive)], ~questions.present[: len(positive), :, None]
    content = network.layers["content"]
    by_token = normalize(vectors @ content, dim=2) @ relations[:, 0, : content.shape[1]].T
    by_word = vectors @ network.encode_names(labels).T
    best = [(scores + _MASKED_LOGIT * padding).max(dim=1).values for scores in (by_token, by_word)]
    return _TOKEN_WEIGHT * _compute_contrastive_loss(
        best[0], positive, negative
    ) + _WORD_WEIGHT * _compute_contrastive_loss(best[1], positive, negative)


def _compute_contrastive_loss(scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """Require each `positive` column to outscore all `negative` columns."""
    logits = _LOGIT_SCALE * scores
    negative_logit = logits.masked_fill(~negative, _MASKED_LOGIT).logsumexp(dim=1, keepdim=True)
    return ((softplus(negative_logit - logits) * positive).sum(dim=1) / positive.sum(dim=1)).mean()


def _compute_calibration_loss(scores: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    margins = _LOGIT_SCALE * (scores - _THRESHOLD)
    too_high = softplus(margins.masked_fill(~negative, _MASKED_LOGIT).logsumexp(dim=1))
    return 0.1 * too_high.mean() + 0.3 * softplus(-margins[positive]).mean()


def compute_drift_loss(network: SemanticNetwork, batch: Batch) -> Tensor:
    """Penalize changes to word vectors and the content projection: unseen relations rely on the pretrained space."""
    used = torch.cat([batch.questions.flatten(), batch.labels.flatten()]).clamp(min=0).unique()
    rows = torch.cat([used, torch.randint(len(network.pretrained), (_DRIFT_SAMPLE_SIZE,))])
    drift = (network.compute_word_vectors(rows) - network.pretrained[rows]).square().sum(dim=1).mean()
    content = network.layers["content"]
    return _DRIFT_WEIGHT * drift + _LAYER_WEIGHT * (content - torch.eye(*content.shape)).square().sum()


class WordContrasts:
    """Word pairs whose vectors must be similar, and pairs whose vectors must be dissimilar."""

    def __init__(self, rows: Mapping[str, int]) -> None:
        lines = [
            [[rows[word] for word in side.split() if word in rows] for side in line.split("|")]
            for line in PHRASES["contrasts"]
        ]
        similar = [pair for sides in lines for side in sides for pair in combinations(side, 2)]
        dissimilar = [
            pair for sides in lines for side_a, side_b in combinations(sides, 2) for pair in product(side_a, side_b)
        ]
        self._rows, indices = torch.tensor(similar + dissimilar).unique(return_inverse=True)
        self._similar, self._dissimilar = indices[: len(similar)].T, indices[len(similar) :].T

    def compute_loss(self, network: SemanticNetwork) -> Tensor:
        vectors = network.compute_word_vectors(self._rows)
        cosines = vectors @ vectors.T
        return 3 * (
            relu(_MIN_SIMILAR_COSINE - cosines[*self._similar]).mean()
            + relu(cosines[*self._dissimilar] - _MAX_DISSIMILAR_COSINE).mean()
        )

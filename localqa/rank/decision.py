"""The confidence that the best candidate is right: a model of its own, which sees how clear the ranking was."""

import numpy as np

from localqa.models.network import MLPEnsemble, compute_softmax
from localqa.store.arrays import Array

RANKING_FEATURES = tuple(
    f"ranking.{name}" for name in ("probability", "answer_probability", "margin", "entropy", "score", "log_count")
)
OVERLAP_FEATURES = ("ranking.mean_overlap", "ranking.similar_probability")


def group_by_answers(overlap: Array) -> Array:
    """An id for each candidate, equal where the answers are."""
    groups: Array = (overlap > 0.999).argmax(axis=1)
    return groups


def extract_confidence_features(features: Array, scores: Array, groups: Array) -> Array:
    """The best candidate's features, followed by `RANKING_FEATURES`."""
    best, probabilities = int(scores.argmax()), compute_softmax(scores)
    agrees = groups == groups[best]
    margin = scores[best] - scores[~agrees].max(initial=scores[best] - 10)
    entropy = -(probabilities * np.log(probabilities + 1e-9)).sum()
    ranking = [probabilities[best], probabilities[agrees].sum(), min(margin, 10) / 4, entropy, scores[best] / 8]
    return np.concatenate((features[best], ranking, [np.log(len(scores)) / 4]), dtype=np.float32)


def extract_graph_confidence_features(features: Array, scores: Array, overlap: Array) -> Array:
    """Those of `extract_confidence_features`, followed by `OVERLAP_FEATURES`."""
    best, probabilities = int(scores.argmax()), compute_softmax(scores)
    similar = [overlap[best] @ probabilities, (overlap[best] >= 0.5) @ probabilities]
    return np.concatenate(
        (extract_confidence_features(features, scores, group_by_answers(overlap)), similar), dtype=np.float32
    )


def predict_confidence(confidence_model: MLPEnsemble, features: Array) -> float:
    return float(0.5 + 0.5 * np.tanh(confidence_model.score(features[None])[0] / 2))

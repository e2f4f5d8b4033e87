"""How far the candidates of one question give the same answers."""

import numpy as np

from localqa.expand.candidate import Candidate
from localqa.store.arrays import Array

MAX_COMPARED_COUNT = 200  # answers of each candidate
FEATURES = ("centrality", "size_deficit", "log_competitor_count")


def compute_overlaps(candidates: list[Candidate]) -> Array:
    """The F1 of each candidate's answers against each other's."""
    value_ids: dict[str, int] = {}
    answers = [
        entry.nodes[:MAX_COMPARED_COUNT]
        if entry.value is None
        else np.array([-value_ids.setdefault(entry.value, len(value_ids) + 1)])
        for entry in candidates
    ]
    sizes = np.array([len(nodes) for nodes in answers])
    nodes, columns = np.unique(np.concatenate(answers), return_inverse=True)
    incidence = np.zeros((len(candidates), len(nodes)), np.float32)
    incidence[np.arange(len(candidates)).repeat(sizes), columns] = 1
    scores: Array = 2 * (incidence @ incidence.T) / np.maximum(sizes[:, None] + sizes, 1)
    return scores


def describe_agreement(candidates: list[Candidate], overlap: Array) -> Array:
    """For each candidate: how central its answers are, and how many it has beside those that cover the same tokens."""
    scores = np.array([candidate.search_score for candidate in candidates])
    weights = np.exp(scores - scores.max())
    centrality = (overlap @ weights - weights) / (weights.sum() - weights + 0.1)
    sizes = np.log1p([len(candidate.nodes) for candidate in candidates])
    keys = np.array([(entry.topic_mask, entry.covered_mask, len(entry.path)) for entry in candidates], np.uint64)
    competes = (keys[:, None] == keys).all(axis=2)
    size_deficit = (competes * sizes).max(axis=1) - sizes
    return np.stack((centrality, np.minimum(size_deficit, 3), np.log(competes.sum(axis=1)) / 2), axis=1)

"""The ranker and the confidence model, as pretrained or as adapted to a store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.link import templates
from localqa.models.network import MLPEnsemble, compute_softmax, read_networks
from localqa.rank.agreement import compute_overlaps
from localqa.rank.decision import (
    OVERLAP_FEATURES,
    RANKING_FEATURES,
    extract_graph_confidence_features,
    group_by_answers,
    predict_confidence,
)
from localqa.rank.features import FEATURE_NAMES, FeatureExtractor
from localqa.rank.pattern_keys import get_lexical_feature_keys
from localqa.store.arrays import Array

PRETRAINED_NETWORKS = Path(__file__).with_name("networks.npz")
PRETRAINED_TEMPLATES = Path(templates.__file__).with_name("templates.tsv.gz")
# By the name under which each network is stored.
INPUT_NAMES = {"ranker": FEATURE_NAMES, "decider": FEATURE_NAMES + RANKING_FEATURES + OVERLAP_FEATURES}


@dataclass(frozen=True)
class Ranking:
    """Candidates from best to worst, with a row of each array for each."""

    candidates: list[Candidate]
    scores: Array
    features: Array
    overlap: Array
    confidence_model: MLPEnsemble

    @property
    def probabilities(self) -> Array:
        return compute_softmax(self.scores)

    @property
    def answer_groups(self) -> Array:
        """Equal for candidates with the same answers."""
        return group_by_answers(self.overlap)

    @cached_property
    def confidence(self) -> float:
        return self.estimate_confidence(0)

    def estimate_confidence(self, index: int) -> float:
        """The confidence in the candidate at `index`, once all before it are ruled out."""
        features = extract_graph_confidence_features(
            self.features[index:], self.scores[index:], self.overlap[index:, index:]
        )
        return predict_confidence(self.confidence_model, features)


@dataclass(frozen=True)
class Model:
    ranker: MLPEnsemble
    confidence_model: MLPEnsemble
    # Learned from a user's pairs: what their words mean in their graph.
    lexical_weights: Mapping[str, float] = field(default_factory=dict)

    def rank(self, state: SearchState, candidates: list[Candidate]) -> Ranking:
        overlap = compute_overlaps(candidates)
        features = FeatureExtractor(state).extract_features(candidates, overlap)
        scores = self.ranker.score(features)
        if self.lexical_weights:
            scores += self.score_lexical_features(get_lexical_feature_keys(state, entry) for entry in candidates)
        order = np.argsort(-scores, kind="stable")
        ranked = [candidates[index] for index in order.tolist()]
        return Ranking(ranked, scores[order], features[order], overlap[np.ix_(order, order)], self.confidence_model)

    def score_lexical_features(self, key_lists: Iterable[Iterable[str]]) -> Array:
        return np.array([sum(self.lexical_weights.get(key, 0.0) for key in keys) for keys in key_lists])


def load_pretrained_model() -> Model:
    networks = read_networks(PRETRAINED_NETWORKS, INPUT_NAMES)
    return Model(networks["ranker"], networks["decider"])


def load_pretrained_templates() -> templates.Templates:
    return templates.Templates(templates.StoredTable(PRETRAINED_TEMPLATES))

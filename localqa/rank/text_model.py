"""The text stage's networks: a candidate ranker and a confidence model."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from localqa.models.network import MLPEnsemble, read_networks
from localqa.rank.decision import RANKING_FEATURES, extract_confidence_features, predict_confidence
from localqa.text.feature_names import TEXT_FEATURE_NAMES
from localqa.text.reader import TextProposals

PRETRAINED_TEXT_NETWORKS = Path(__file__).with_name("text_networks.npz")
TEXT_INPUT_NAMES = {"ranker": TEXT_FEATURE_NAMES, "decider": TEXT_FEATURE_NAMES + RANKING_FEATURES}


@dataclass(frozen=True)
class TextModel:
    ranker: MLPEnsemble
    confidence_model: MLPEnsemble

    def select_best(self, proposals: TextProposals) -> tuple[int, float]:
        """Return the index of the best candidate and the confidence that it is correct."""
        scores = self.ranker.score(proposals.features)
        features = extract_confidence_features(proposals.features, scores, proposals.answer_ids)
        return int(scores.argmax()), predict_confidence(self.confidence_model, features)


@cache
def load_pretrained_text_model() -> TextModel:
    networks = read_networks(PRETRAINED_TEXT_NETWORKS, TEXT_INPUT_NAMES)
    return TextModel(networks["ranker"], networks["decider"])

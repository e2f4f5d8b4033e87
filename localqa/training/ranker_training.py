"""Train the ranker, then the confidence model on out-of-fold rankings."""

from collections.abc import Sequence

import numpy as np

from localqa.adaptation.fitting import (
    TrainingExample,
    TrainingSchedule,
    compute_bce_gradient,
    compute_mml_gradient,
    fit_network,
    initialize_network,
    stack_networks,
)
from localqa.adaptation.samples import Sample, make_confidence_example
from localqa.models.network import MLPEnsemble

ENSEMBLE_SIZE = 4
RANKER_WIDTHS, CONFIDENCE_WIDTHS = (128, 48), (48, 24)
RANKER_SCHEDULE = TrainingSchedule(epochs=18, learning_rate=3e-3, weight_decay=0.1, dropout=0.15)
CONFIDENCE_SCHEDULE = TrainingSchedule(epochs=25, learning_rate=2e-3, weight_decay=0.3, dropout=0.05)
# Large sets, and sets whose gold queries often ignore the question's words, get lower weights.
SET_WEIGHTS = {"lcquad2": 0.6, "simplequestions": 0.6, "synthetic": 0.8, "qald": 1.5, "wwq": 1.3, "lcquad1": 1.2}


def _get_set_weight(sample: Sample) -> float:
    return SET_WEIGHTS.get(sample.row["set"], 1.0)


def train_networks(samples: Sequence[Sample]) -> dict[str, MLPEnsemble]:
    examples = [sample.make_ranking_example(_get_set_weight(sample)) for sample in samples]
    members, confidence_examples = [], []
    for member in range(ENSEMBLE_SIZE):
        train_examples = [
            example for index, example in enumerate(examples) if example and index % ENSEMBLE_SIZE != member
        ]
        initial_network = initialize_network(samples[0].features.shape[1], RANKER_WIDTHS, member)
        members.append(
            ranker := fit_network(initial_network, train_examples, compute_mml_gradient, RANKER_SCHEDULE, member)
        )
        for sample in samples[member::ENSEMBLE_SIZE]:
            confidence_examples.append(
                make_confidence_example(
                    sample, ranker.score(sample.features.astype(np.float32)), _get_set_weight(sample)
                )
            )
    return {
        "ranker": stack_networks(members),
        "decider": train_confidence_model([example for example in confidence_examples if example]),
    }


def train_confidence_model(examples: Sequence[TrainingExample]) -> MLPEnsemble:
    initial_networks = [
        initialize_network(examples[0].features.shape[1], CONFIDENCE_WIDTHS, seed) for seed in range(ENSEMBLE_SIZE)
    ]
    return stack_networks(
        [
            fit_network(initial_network, examples, compute_bce_gradient, CONFIDENCE_SCHEDULE, seed)
            for seed, initial_network in enumerate(initial_networks)
        ]
    )

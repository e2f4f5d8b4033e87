"""Fit an `MLPEnsemble` with AdamW, as a ranker of each example's rows or as a binary classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from localqa.models.network import LAYERS, MLPEnsemble
from localqa.store.arrays import Array

BATCH_SIZE = 32


@dataclass(frozen=True)
class TrainingExample:
    """Feature rows to rank with their target weights, or one row with its binary label."""

    features: Array
    targets: Array
    weight: float = 1.0


@dataclass(frozen=True)
class TrainingSchedule:
    epochs: int
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    dropout: float = 0.0


# Maps a batch's scores, targets and example sizes to the gradient of the loss with respect to each score.
LossGradient = Callable[[Array, Array, Array], Array]


def compute_mml_gradient(scores: Array, targets: Array, sizes: Array) -> Array:
    """Return the gradient of the maximum marginal likelihood loss, which sums probability over the correct rows."""
    starts = sizes.cumsum() - sizes
    weights = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes)) + 1e-20
    target_weights = weights * targets
    gradients: Array = weights / np.add.reduceat(weights, starts).repeat(sizes)
    gradients -= target_weights / np.add.reduceat(target_weights, starts).repeat(sizes)
    return gradients


def compute_bce_gradient(scores: Array, targets: Array, _sizes: Array) -> Array:
    gradients: Array = 0.5 + 0.5 * np.tanh(scores / 2) - targets
    return gradients


def initialize_network(input_count: int, widths: tuple[int, int], seed: int) -> MLPEnsemble:
    rng, (first, second) = np.random.default_rng(seed), widths
    shapes = ((input_count, first), (1, first), (first, second), (1, second), (second, 1), (input_count, 1), (1, 1))
    scales = (input_count**-0.5, 0, (2 / first) ** 0.5, 0, second**-0.5, 0, 0)
    layers = zip(LAYERS, shapes, scales, strict=True)
    return MLPEnsemble(
        {name: (rng.standard_normal((1, *shape)) * scale).astype(np.float32) for name, shape, scale in layers}
    )


def stack_networks(members: Sequence[MLPEnsemble]) -> MLPEnsemble:
    return MLPEnsemble({name: np.concatenate([member.layers[name] for member in members]) for name in LAYERS})


def fit_network(
    initial_network: MLPEnsemble,
    examples: Sequence[TrainingExample],
    loss_gradient: LossGradient,
    schedule: TrainingSchedule,
    seed: int = 0,
) -> MLPEnsemble:
    rng = np.random.default_rng(seed)
    layers = {name: layer.copy() for name, layer in initial_network.layers.items()}
    first_moments, second_moments = ({name: np.zeros_like(layer) for name, layer in layers.items()} for _ in range(2))
    batches = [
        order[index : index + BATCH_SIZE]
        for order in (rng.permutation(len(examples)) for _ in range(schedule.epochs))
        for index in range(0, len(examples), BATCH_SIZE)
    ]
    for step, batch in enumerate(batches, 1):
        learning_rate = schedule.learning_rate * min(step / 20, 1.02 - step / len(batches))
        gradients = _compute_gradients(
            MLPEnsemble(layers), [examples[index] for index in batch.tolist()], loss_gradient, schedule.dropout, rng
        )
        for name, gradient in gradients.items():
            first_moments[name] += 0.1 * (gradient - first_moments[name])
            second_moments[name] += 0.01 * (gradient * gradient - second_moments[name])
            denominator = np.sqrt(second_moments[name] / (1 - 0.99**step)) + 1e-6
            layers[name] -= learning_rate * (first_moments[name] / denominator + schedule.weight_decay * layers[name])
    return MLPEnsemble(layers)


def _compute_gradients(
    network: MLPEnsemble,
    batch: list[TrainingExample],
    loss_gradient: LossGradient,
    dropout: float,
    rng: np.random.Generator,
) -> dict[str, Array]:
    sizes = np.array([len(example.targets) for example in batch])
    features = np.concatenate([example.features for example in batch], dtype=np.float32)
    if dropout:
        # All rows of an example drop the same features, so that their scores stay comparable.
        dropout_mask = (rng.random((len(batch), features.shape[1])) > dropout) / (1 - dropout)
        features *= dropout_mask.astype(np.float32).repeat(sizes, axis=0)
    targets = np.concatenate([example.targets for example in batch])
    weights = np.array([example.weight for example in batch]).repeat(sizes) / len(batch)
    first, second, scores = network.compute_activations(features)
    score_gradient = np.stack([loss_gradient(member, targets, sizes) * weights for member in scores]).astype(
        np.float32
    )[..., None]
    second_gradient = score_gradient * network.layers["output"].mT * (second > 0)
    first_gradient = second_gradient @ network.layers["second"].mT * (first > 0)
    return {
        "first": features.T @ first_gradient,
        "first_bias": first_gradient.sum(axis=1, keepdims=True),
        "second": first.mT @ second_gradient,
        "second_bias": second_gradient.sum(axis=1, keepdims=True),
        "output": second.mT @ score_gradient,
        "direct": features.T @ score_gradient,
        "bias": score_gradient.sum(axis=1, keepdims=True),
    }

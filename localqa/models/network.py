"""An ensemble of two-layer perceptrons whose members are trained separately and averaged."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from localqa.errors import StoreError
from localqa.store.arrays import Array

NETWORK_VERSION = 2
LAYERS = ("first", "first_bias", "second", "second_bias", "output", "direct", "bias")


@dataclass(frozen=True)
class MLPEnsemble:
    """The first axis of each array in `layers` indexes the ensemble members."""

    layers: Mapping[str, Array]

    def compute_activations(self, features: Array) -> tuple[Array, Array, Array]:
        """Return the activations of both hidden layers, and each member's score for each row."""
        layers = self.layers
        first = np.maximum(features @ layers["first"] + layers["first_bias"], 0)
        second = np.maximum(first @ layers["second"] + layers["second_bias"], 0)
        return first, second, (second @ layers["output"] + features @ layers["direct"] + layers["bias"])[..., 0]

    @property
    def input_count(self) -> int:
        return int(self.layers["first"].shape[1])

    def align_inputs(self, stored_names: Sequence[str], names: Sequence[str]) -> MLPEnsemble:
        """Reorder inputs from `stored_names` to `names`. An input that was not stored gets zero weights."""
        if len(stored_names) != self.input_count:
            raise ValueError(f"{len(stored_names)} features are named for {self.input_count} inputs")
        indices = {name: index for index, name in enumerate(stored_names)}
        rows = [indices.get(name, self.input_count) for name in names]
        aligned = {
            name: np.insert(self.layers[name], self.input_count, 0, axis=1)[:, rows] for name in ("first", "direct")
        }
        return MLPEnsemble({**self.layers, **aligned})

    def score(self, features: Array) -> Array:
        scores: Array = self.compute_activations(features)[2].mean(axis=0)
        return scores


def compute_softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max())
    probabilities: Array = weights / weights.sum()
    return probabilities


def read_networks(file: Path, input_names: Mapping[str, Sequence[str]]) -> dict[str, MLPEnsemble]:
    """Read the networks of `input_names`, each with its inputs in that order."""
    try:
        with np.load(file, allow_pickle=False) as archive:
            if archive["version"] != NETWORK_VERSION:
                raise ValueError("they are from another version of localqa")
            return {
                name: MLPEnsemble({layer: archive[f"{name}.{layer}"] for layer in LAYERS}).align_inputs(
                    archive[f"{name}.inputs"].tolist(), names
                )
                for name, names in input_names.items()
            }
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise StoreError(f"The weights in {file} can't be read: {error}.") from error


def write_networks(file: Path, networks: Mapping[str, MLPEnsemble], input_names: Mapping[str, Sequence[str]]) -> None:
    arrays: dict[str, Any] = {
        f"{name}.{layer}": network.layers[layer] for name, network in networks.items() for layer in LAYERS
    }
    arrays |= {f"{name}.inputs": np.array(names) for name, names in input_names.items()}
    np.savez(file, version=np.array(NETWORK_VERSION), **arrays)

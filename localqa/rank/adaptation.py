"""What `localqa train` learns for a store, kept as JSON beside the user's overrides."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from localqa.errors import StoreError
from localqa.link.templates import Bound, Table
from localqa.models.network import MLPEnsemble
from localqa.rank.model import INPUT_NAMES, Model
from localqa.store.layout import write_json
from localqa.store.migrations.training import migrate_training
from localqa.store.taught import TRAINED_FILE, get_taught_directory

ADAPTATION_VERSION = 2


@dataclass(frozen=True)
class Adaptation:
    templates: Table
    bounds: list[Bound]
    model: Model
    pairs: list[dict[str, Any]]  # stored so that any later version can train again


def write_adaptation(store: Path, adaptation: Adaptation) -> None:
    model = adaptation.model
    networks = {
        name: {layer: values.astype(float).round(5).tolist() for layer, values in network.layers.items()}
        for name, network in (("ranker", model.ranker), ("decider", model.confidence_model))
    }
    content = {
        "version": ADAPTATION_VERSION,
        "pairs": adaptation.pairs,
        "templates": adaptation.templates,
        "bounds": adaptation.bounds,
        "wording_weights": model.lexical_weights,
        "features": INPUT_NAMES,
        "networks": networks,
    }
    try:
        get_taught_directory(store).mkdir(exist_ok=True)
        write_json(get_taught_directory(store) / TRAINED_FILE, content)
    except OSError as error:
        raise StoreError(f"Can't write to the store at {store}: {error.strerror}.") from error


def read_adaptation(store: Path) -> Adaptation | None:
    """Weights are matched to features by name, and a feature that was added since the training gets none."""
    file = get_taught_directory(store) / TRAINED_FILE
    if not file.exists():
        return None
    try:
        content = json.loads(file.read_bytes())
        if content["version"] > ADAPTATION_VERSION:
            raise StoreError(f"{file} was written by a newer localqa. Upgrade to use it.")
        content = migrate_training(content)
        ranker, confidence_model = (_decode_network(content, name) for name in ("ranker", "decider"))
        bounds = [Bound(*bound) for bound in content["bounds"]]
        return Adaptation(
            content["templates"], bounds, Model(ranker, confidence_model, content["wording_weights"]), content["pairs"]
        )
    except (OSError, ValueError, KeyError, TypeError, IndexError) as error:
        raise StoreError(f"{file} is damaged ({error}). Delete it and run `localqa train` again.") from error


def _decode_network(content: dict[str, Any], name: str) -> MLPEnsemble:
    network = MLPEnsemble({layer: np.array(rows, np.float32) for layer, rows in content["networks"][name].items()})
    return network.align_inputs(content["features"][name], INPUT_NAMES[name])

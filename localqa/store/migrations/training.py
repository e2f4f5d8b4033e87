"""Version 1 of `trained.json` knew its features only by position."""

from pathlib import Path
from typing import Any

_RANKING_PREFIX = "ranking."


def migrate_training(content: dict[str, Any]) -> dict[str, Any]:
    """Name the inputs of each network."""
    if content["version"] > 1:
        return content
    names = Path(__file__).with_name("version_1_features.txt").read_text(encoding="utf-8").split()
    input_counts = {name: len(layers["first"][0]) for name, layers in content["networks"].items()}
    # Features were only ever appended, so a file may have a prefix of each group.
    ranker_names = [name for name in names if not name.startswith(_RANKING_PREFIX)][: input_counts["ranker"]]
    decider_names = ranker_names + [name for name in names if name.startswith(_RANKING_PREFIX)]
    return content | {
        "version": 2,
        "features": {"ranker": ranker_names, "decider": decider_names[: input_counts["decider"]]},
    }

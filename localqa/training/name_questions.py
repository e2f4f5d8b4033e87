"""Generate a question from a relation's name alone."""

import random
import tomllib
from pathlib import Path
from typing import Any

from localqa.training.semantic_mentions import Words

PHRASES: dict[str, Any] = tomllib.loads(Path(__file__).with_name("semantic_phrases.toml").read_text(encoding="utf-8"))
_MAX_NAME_LENGTH = 5


def is_askable(name: Words) -> bool:
    return 0 < len(name) <= _MAX_NAME_LENGTH and set(name).isdisjoint(PHRASES["identifier_words"])


def make_question_from_name(name: Words, inverse: bool, rng: random.Random) -> str:
    """Return a question with `$x` for the subject, or for the object if `inverse`."""
    phrase_type, phrase = _classify_name(name)
    frame: str = rng.choice(PHRASES["frames"][phrase_type]["inverse" if inverse else "forward"])
    return frame.format(" ".join(phrase))


def _classify_name(name: Words) -> tuple[str, Words]:
    """Return the phrase type of `name`, and the part of it that a question uses."""
    if len(name) > 1 and name[0] in ("is", "was", "has"):
        return _classify_name(name[1:])
    if name[0] in PHRASES["verbs"]:
        return "verb", name
    if len(name) > 1 and name[-1] == "of" and not name[-2].endswith("ed"):
        return "role", name[:-1]
    if len(name) > 1 and name[-1] == "by":
        return "passive", name[:-1]
    return "preposition" if name[-1] in PHRASES["prepositions"] else "noun", name

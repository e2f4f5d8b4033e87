"""Learned templates: the probability of each relation path, given a question with a placeholder for its topic."""

import gzip
import json
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from localqa.analyze.question import Token
from localqa.analyze.rules import STOP_WORDS, stem
from localqa.configuration import CONFIG
from localqa.errors import StoreError
from localqa.link.relation_names import RelationNames
from localqa.models.lexicon import TOPIC
from localqa.store.arrays import Array

_VERSION_LINE = "localqa templates 1"
STEP_SEPARATOR = " / "
WHOLE, GIST, PHRASE = "=", "~", "+"  # the first character of each kind of key
_GIST_STOP_WORDS = {"who", "where", "when", "how", "by"}

# pattern -> path of relation keys -> example count
Table = dict[str, dict[str, float]]


def make_pattern_key(pattern: Sequence[str], type_name: str = "") -> str:
    """The key of the whole `pattern`. `type_name` replaces the topic: "where was $person born"."""
    return WHOLE + " ".join(f"${type_name}" if type_name and word == TOPIC else word for word in pattern)


def make_gist_key(pattern: Sequence[str]) -> str:
    return GIST + " ".join(stem(word) for word in pattern if word not in STOP_WORDS or word in _GIST_STOP_WORDS)


@lru_cache(4096)
def make_phrase_keys(pattern: tuple[str, ...]) -> tuple[str, ...]:
    """Backoff keys: unigrams, bigrams, trigrams around the topic, and a question word with a later word."""
    gist = make_gist_key(pattern)[1:].split()
    stems = [stem(word) for word in pattern]
    phrases = {word for word in gist if word != TOPIC and word not in _GIST_STOP_WORDS}
    phrases |= {" ".join(pair) for pair in pairwise(gist)}
    phrases |= {f"{gist[0]} … {word}" for word in gist[2:] if word != TOPIC}
    phrases |= {
        " ".join(stems[start : start + 3]) for start in range(len(stems) - 2) if TOPIC in stems[start : start + 3]
    }
    return tuple(PHRASE + phrase for phrase in sorted(phrases))


@dataclass(slots=True)
class TemplateEvidence:
    """The relation probabilities that the templates give one question pattern."""

    max_probabilities: Array  # the highest probability that any phrase gives the relation
    mean_probabilities: Array
    whole: Mapping[str, float]
    gist: Mapping[str, float]
    # Paths to try: the relation ids of each step, then the probability, and whether a user taught it.
    proposals: list[tuple[list[list[int]], float, bool]] = field(default_factory=list)


class Bound(NamedTuple):
    """Before the name of `class_iri`, `word` means that the value of `relation_iri` exceeds `threshold`."""

    word: str
    class_iri: str
    relation_iri: str
    threshold: float


def estimate_probability(paths: Mapping[str, float], path: str) -> float:
    """The smoothed frequency of `path` in `paths`, so that one example is weaker evidence than many."""
    return paths.get(path, 0) / (sum(paths.values()) + CONFIG.link.pattern_smoothing) if paths else 0.0


class Templates:
    def __init__(self, table: Mapping[str, dict[str, float]], trained: Table | None = None) -> None:
        self.table, self.trained = table, trained or {}
        self.bounds: Sequence[Bound] = ()
        self.taught: dict[str, list[list[int]]] = {}  # the relation ids of each step

    def get_evidence(self, pattern: Sequence[str], names: RelationNames) -> TemplateEvidence:
        max_probabilities, weighted_sums = np.zeros((2, len(names.vectors)), np.float32)
        total_weight = 0.0
        for key in make_phrase_keys(tuple(pattern)):
            if paths := self.table.get(key):
                total = sum(paths.values()) + CONFIG.link.phrase_smoothing
                total_weight += (weight := max(paths.values()) / total)
                for relation, count in paths.items():
                    for relation_id in names.get_relation_ids(relation):
                        max_probabilities[relation_id] = max(
                            float(max_probabilities[relation_id]), min(1.0, count / total)
                        )
                        weighted_sums[relation_id] += weight * count / total
        whole, gist = self.table.get(make_pattern_key(pattern), {}), self.table.get(make_gist_key(pattern), {})
        evidence = TemplateEvidence(
            max_probabilities,
            weighted_sums / (total_weight + CONFIG.link.phrase_mean_smoothing),
            whole,
            gist,
            list(_generate_proposals(whole or gist, names)),
        )
        if taught := self.taught.get(make_pattern_key(pattern)):
            evidence.proposals.append((taught, 1.0, True))
        return evidence

    def has_taught_pattern(self, tokens: Sequence[Token]) -> bool:
        """Whether the words of `tokens` match a pattern that the user taught, with any words for its topic."""
        if not self.taught:
            return False
        key = make_pattern_key([token.word for token in tokens])
        return any(
            key.startswith(prefix) and key.endswith(suffix)
            for prefix, _, suffix in (taught.partition(TOPIC) for taught in self.taught)
        )

    def merge(self, table: Table, bounds: Sequence[Bound] = ()) -> Templates:
        """These templates combined with the user's `table` and `bounds`."""
        merged: Table = {}
        for pattern, paths in table.items():
            # The pretrained examples of a pattern are scaled to a total count of at most 1.
            pretrained = self.table.get(pattern, {})
            scaled = {path: count / max(1.0, sum(pretrained.values())) for path, count in pretrained.items()}
            merged[pattern] = scaled | {
                path: scaled.get(path, 0) + CONFIG.link.user_template_weight * count for path, count in paths.items()
            }
        templates = Templates(ChainMap(merged, cast("Table", self.table)), table)
        templates.bounds = bounds
        return templates


def _generate_proposals(
    paths: Mapping[str, float], names: RelationNames
) -> Iterator[tuple[list[list[int]], float, bool]]:
    for path in sorted(paths, key=lambda path: -paths[path])[: CONFIG.link.max_proposal_count]:
        if (probability := estimate_probability(paths, path)) > CONFIG.link.min_proposal_probability:
            yield [names.get_relation_ids(step) for step in path.split(STEP_SEPARATOR)], probability, False


class StoredTable(Mapping[str, dict[str, float]]):
    """A version line, then a pattern and its paths as JSON on each line. Lines are parsed on first use."""

    def __init__(self, file: Path) -> None:
        try:
            version, *cells = gzip.decompress(file.read_bytes()).decode().replace("\t", "\n").split("\n")
        except (OSError, EOFError, ValueError) as error:
            raise StoreError(f"The templates in {file} can't be read ({error}). Reinstall localqa.") from error
        if version != _VERSION_LINE:
            raise StoreError(f"The templates in {file} are from another version. Reinstall localqa.")
        self._lines = dict(zip(cells[::2], cells[1::2], strict=True))
        self._parse_line = lru_cache(20_000)(json.loads)

    def __getitem__(self, pattern: str) -> dict[str, float]:
        paths: dict[str, float] = self._parse_line(self._lines[pattern])
        return paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)


def write_table(file: Path, table: Table) -> None:
    lines = (f"{pattern}\t{json.dumps(table[pattern], sort_keys=True)}" for pattern in sorted(table))
    file.write_bytes(gzip.compress("\n".join((_VERSION_LINE, *lines)).encode(), mtime=0))

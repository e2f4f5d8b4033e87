"""Estimate P(relation path | question pattern) by EM, as KBQA does."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from localqa.adaptation.samples import compute_candidate_f1, compute_faithfulness
from localqa.evaluation import MIN_CORRECT_F1
from localqa.expand.candidate import Candidate
from localqa.expand.state import SearchState
from localqa.link.templates import PHRASE, STEP_SEPARATOR, Table, make_gist_key, make_pattern_key, make_phrase_keys
from localqa.question_files import Row
from localqa.rank.pattern_keys import get_coarse_type_name, get_path_key

EM_ITERATIONS = 3
MAX_PATH_COUNT = 8  # per template key
MIN_PATH_FRACTION = 0.02


@dataclass(frozen=True)
class Explanation:
    """A relation path that may explain a question's answers, with its likelihood."""

    question_pattern: tuple[str, ...]
    path: str
    coarse_type: str = ""
    likelihood: float = 1.0
    is_complete: bool = True  # the path covers the entire question

    def get_pattern_keys(self) -> list[str]:
        keys = {
            make_pattern_key(self.question_pattern),
            make_pattern_key(self.question_pattern, self.coarse_type),
            make_gist_key(self.question_pattern),
        }
        return sorted(keys) if self.is_complete else []


Observation = Sequence[Explanation]


def find_explanations(state: SearchState, candidates: list[Candidate], row: Row) -> Observation:
    """Return the paths from the question's topic entity to its answers."""
    scores = compute_candidate_f1(state, candidates, row) * np.where(
        compute_faithfulness(state, candidates, row), 1, 0.95
    )
    best = scores.max(initial=0)
    best_candidates = [
        candidate
        for candidate, score in zip(candidates, scores, strict=True)
        if score == best >= MIN_CORRECT_F1 and candidate.path
    ]
    return [
        Explanation(
            tuple(state.relations.get_question_pattern(candidate.topic_mask)),
            get_path_key(state, candidate),
            get_coarse_type_name(state.graph.get_coarse_type(candidate.origin.node)) if candidate.origin else "thing",
            float(np.exp(2 * (candidate.search_score - best_candidates[0].search_score))),
        )
        for candidate in best_candidates[:6]
    ]


def learn_templates(observations: Sequence[Observation], min_phrase_count: float = 0) -> Table:
    """Run EM. An observation with one explanation has a fixed count; the others are split by their posterior."""
    fixed_counts: Table = defaultdict(dict)
    for (single_explanation,) in (observation for observation in observations if len(observation) == 1):
        _add_counts(fixed_counts, single_explanation, 1)
    ambiguous = [observation for observation in observations if len(observation) > 1]
    table = fixed_counts
    for _ in range(EM_ITERATIONS if ambiguous else 0):
        counts: Table = defaultdict(dict, {key: dict(paths) for key, paths in fixed_counts.items()})
        for observation in ambiguous:
            weights = [
                explanation.likelihood * _estimate_probability(table, explanation) for explanation in observation
            ]
            for explanation, weight in zip(observation, weights, strict=True):
                _add_counts(counts, explanation, weight / sum(weights))
        table = counts
    pruned = {key: _prune_paths(paths) for key, paths in table.items()}
    return {
        key: paths
        for key, paths in pruned.items()
        if paths and (not key.startswith(PHRASE) or sum(paths.values()) >= min_phrase_count)
    }


def _add_counts(table: Table, explanation: Explanation, weight: float) -> None:
    steps = set(explanation.path.split(STEP_SEPARATOR))
    for keys, paths in (
        (explanation.get_pattern_keys(), [explanation.path]),
        (make_phrase_keys(explanation.question_pattern), steps),
    ):
        for key in keys:
            counts = table[key]
            for path in paths:
                counts[path] = counts.get(path, 0) + weight


def _estimate_probability(table: Table, explanation: Explanation) -> float:
    """Estimate P(path | question pattern), backing off to the pattern's phrases."""

    def get_probability(key: str, path: str) -> float:
        paths = table.get(key, {})
        return paths.get(path, 0) / (sum(paths.values()) + 1)

    phrases = make_phrase_keys(explanation.question_pattern)
    steps = (
        max((get_probability(key, step) for key in phrases), default=0)
        for step in explanation.path.split(STEP_SEPARATOR)
    )
    return (
        1e-4
        + sum(get_probability(key, explanation.path) for key in explanation.get_pattern_keys())
        + float(np.prod(list(steps)))
    )


def _prune_paths(paths: dict[str, float]) -> dict[str, float]:
    min_count = max(0.05, MIN_PATH_FRACTION * sum(paths.values()))
    best = sorted(paths, key=lambda path: (-paths[path], path))[:MAX_PATH_COUNT]
    return {path: round(paths[path], 2) for path in best if paths[path] >= min_count}

"""Fit the probability that a parsed candidate is right, on graphs that the network was not trained on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from localqa.execute.evaluator import Evaluator
from localqa.models.parser import CALIBRATION_FILE
from localqa.parse.confidence import MIN_CONFIDENCE, compute_confidence
from localqa.parse.parser import Parser
from localqa.store.arrays import Array
from localqa.training.parser.graphs import load_analyzer, load_semantic_model
from localqa.training.parser.validation import ValidationQuestion, list_validation_questions

_MIN_CORRECT_F1 = 0.5
_L2_PENALTY = 2.0
_WRITTEN_WEIGHT = 3  # these few graphs are the most like those of users
_ITERATION_COUNT = 25
_MAX_CANDIDATE_COUNT = 4
_UNCONSTRAINED_FEATURES = ("bias", "probability", "margin", "log_symbol_count")


class Outcome(NamedTuple):
    """The features and the F1 of each candidate for a question."""

    question: ValidationQuestion
    features: list[dict[str, float]]
    scores: list[float]


def collect_outcomes(questions: Iterable[ValidationQuestion], model_directory: Path) -> list[Outcome]:
    get_parser = cache(lambda graph, schema: Parser(graph, schema, load_semantic_model(), model_directory))
    outcomes = []
    for question in questions:
        graph, analyzed = question.graph, load_analyzer().analyze(question.text)
        parser = get_parser(graph.graph, question.schema)
        candidates = parser.generate_candidates(analyzed, Evaluator(graph.graph, graph.classes))[:_MAX_CANDIDATE_COUNT]
        scores = [question.score_rows(candidate.plan, candidate.rows) for candidate in candidates]
        outcomes.append(Outcome(question, [candidate.features for candidate in candidates], scores))
    return outcomes


def fit_weights(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Logistic regression in which no fault, such as a word that is unaccounted for, can raise the confidence."""
    rows = [{"bias": 1.0} | features for outcome in outcomes for features in outcome.features]
    # A partly right table is a partly right answer.
    labels = np.array([score * (score >= _MIN_CORRECT_F1) for outcome in outcomes for score in outcome.scores])
    sample_weights = np.array(
        [
            _WRITTEN_WEIGHT if outcome.question.source.startswith("written") else 1
            for outcome in outcomes
            for _ in outcome.scores
        ]
    )
    names = list(rows[0]) if rows else ["bias"]
    while True:
        inputs = np.array([[row[name] for name in names] for row in rows]).reshape(-1, len(names))
        weights = dict(zip(names, _fit_logistic(inputs, labels, sample_weights).round(3).tolist(), strict=True))
        names = [name for name in names if name in _UNCONSTRAINED_FEATURES or weights[name] <= 0]
        if len(names) == len(weights):
            return weights


def _fit_logistic(inputs: Array, labels: Array, sample_weights: Array) -> Array:
    """Newton's method, with an L2 penalty."""
    weights, penalty = np.zeros(inputs.shape[1]), _L2_PENALTY * np.eye(inputs.shape[1])
    for _ in range(_ITERATION_COUNT):
        probabilities = (1 + np.tanh(inputs @ weights / 2)) / 2
        hessian = inputs.T * (sample_weights * probabilities * (1 - probabilities)) @ inputs + penalty
        weights -= np.linalg.solve(hessian, inputs.T @ (sample_weights * (probabilities - labels)) + penalty @ weights)
    return weights


def run_cross_validation(outcomes: Sequence[Outcome]) -> list[tuple[float, float]]:
    """The confidence and F1 of each question's most confident candidate, under weights fitted on the other graphs."""
    names = {outcome.question.graph.name[:5] for outcome in outcomes}
    weights = {
        name: fit_weights([entry for entry in outcomes if entry.question.graph.name[:5] != name]) for name in names
    }
    answers = []
    for outcome in outcomes:
        confidences = [
            compute_confidence(weights[outcome.question.graph.name[:5]], entry) for entry in outcome.features
        ]
        answers.append(max(zip(confidences, outcome.scores, strict=True), default=(0.0, 0.0)))
    return answers


def print_summary(outcomes: Sequence[Outcome]) -> None:
    by_source = defaultdict(list)
    for outcome, answer in zip(outcomes, run_cross_validation(outcomes), strict=True):
        by_source[outcome.question.source].append((*answer, max(outcome.scores, default=0)))
    print(f"{'source':20}questions  answered     F1  precision  F1 of all  best of {_MAX_CANDIDATE_COUNT}")
    for source, answers in by_source.items():
        confidences, scores, best_scores = np.array(answers).T
        is_given = confidences >= MIN_CONFIDENCE
        precision = (scores[is_given] >= _MIN_CORRECT_F1).sum() / max(is_given.sum(), 1)
        print(
            f"{source:20}{len(scores):9}{is_given.mean():10.3f}{(scores * is_given).mean():7.3f}{precision:11.3f}"
            f"{scores.mean():11.3f}{best_scores.mean():11.3f}"
        )


def calibrate_parser(spider_directories: Sequence[Path], work_directory: Path, model_directory: Path) -> None:
    outcomes = collect_outcomes(list_validation_questions(spider_directories, work_directory), model_directory)
    print_summary(outcomes)
    lines = [f"{name} = {weight}\n" for name, weight in fit_weights(outcomes).items()]
    (model_directory / CALIBRATION_FILE).write_text("".join(lines), encoding="utf-8")

"""Adapt the templates, the ranker and the confidence model to a user's question-answer pairs."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from statistics import fmean

import numpy as np

from localqa.adaptation.bounds import BoundInterval, find_bound_intervals, learn_bounds
from localqa.adaptation.fitting import TrainingSchedule, compute_bce_gradient, compute_mml_gradient, fit_network
from localqa.adaptation.samples import Sample, build_sample, make_confidence_example
from localqa.adaptation.template_learning import Observation, find_explanations, learn_templates
from localqa.corpus.annotate import link_answers
from localqa.errors import InputError, LocalQAError
from localqa.evaluation import score_answers
from localqa.execute.user_query import run_user_query
from localqa.expand.search import generate_candidates
from localqa.formatting import format_count
from localqa.pipeline import Pipeline
from localqa.question_files import Row, read_pairs
from localqa.rank.adaptation import Adaptation, read_adaptation, write_adaptation
from localqa.rank.model import Model, load_pretrained_model, load_pretrained_templates
from localqa.rank.pattern_keys import get_lexical_feature_keys
from localqa.result import TrainingReport
from localqa.store.arrays import Array
from localqa.store.leases import pin_current_generation

FOLD_COUNT = 5  # one fold is held out for the report
MAX_PAIR_COUNT = 20_000
RANKER_SCHEDULE = TrainingSchedule(epochs=12, learning_rate=1.5e-3, weight_decay=0.01)
CONFIDENCE_SCHEDULE = TrainingSchedule(epochs=6, learning_rate=1e-3, weight_decay=0.0)
LEXICAL_EPOCHS, LEXICAL_LEARNING_RATE = 4, 0.15

RowObservation = tuple[Observation, list[BoundInterval]]
KeyedSample = tuple[Sample, list[list[str]]]  # with each candidate's lexical feature keys


def adapt_pipeline(
    pipeline: Pipeline, store: Path, file: str | PathLike[str], progress: Callable[[str], object]
) -> TrainingReport:
    """Evaluate on a held-out fold of `file`, then train on all pairs and save to `store`. Mutates `pipeline`."""
    skipped: list[str] = []
    rows = list(_iter_usable_rows(pipeline, store, read_pairs(file, skipped.append), skipped))
    if not 0 < len(rows) <= MAX_PAIR_COUNT:
        raise InputError(
            f"Training needs 1 to {MAX_PAIR_COUNT:,} usable pairs, not {len(rows):,}. {' '.join(skipped[:3])}".strip()
        )
    random.Random(0).shuffle(rows)
    held_out = [row for row in rows[: len(rows) // FOLD_COUNT] if row["answers"] is not None]
    before = _compute_mean_quality(pipeline, held_out)
    previous, questions = read_adaptation(store), {row["question"] for row in rows}
    rows += [row for row in (previous.pairs if previous else ()) if row["question"] not in questions]
    progress(f"Reading {len(rows):,} pairs")
    observations = _collect_observations(pipeline, rows)
    held_out_questions = {row["question"] for row in held_out}
    train_indices = [index for index, row in enumerate(rows) if row["question"] not in held_out_questions]
    if held_out:
        progress(f"Training without {format_count(len(held_out), 'held-out pair')}")
        _train_adaptation(
            pipeline, [rows[index] for index in train_indices], [observations[index] for index in train_indices]
        )
    after = _compute_mean_quality(pipeline, held_out)
    progress("Training on all pairs")
    write_adaptation(store, _train_adaptation(pipeline, rows, observations))
    return TrainingReport(len(rows), len(held_out), before, after, tuple(skipped))


def _iter_usable_rows(pipeline: Pipeline, store: Path, rows: list[Row], skipped: list[str]) -> Iterator[Row]:
    for row in rows:
        try:
            state = pipeline.linker.link_question(row["question"])
            answers = (state and link_answers(state, row)) or _resolve_answers(store, row)
            yield {"question": row["question"], "answers": answers, "sparql": row.get("sparql")}
        except LocalQAError as error:
            skipped.append(f"line {row['line']}: {error}")


def _resolve_answers(store: Path, row: Row) -> object:
    if "answers" in row or "world_answers" in row:
        return row.get("answers", row.get("world_answers"))
    if not row.get("sparql"):
        raise InputError("it has neither answers nor a query.")
    result = run_user_query(pin_current_generation(store), row["sparql"])
    return (
        result.boolean if result.boolean is not None else [cells[0].value for cells in result.rows if cells[0]] or None
    )


def _compute_mean_quality(pipeline: Pipeline, rows: Sequence[Row]) -> float:
    return fmean(score_answers(row, pipeline.ask(row["question"], 1000).answers) or 0 for row in rows) if rows else 0.0


def _collect_observations(pipeline: Pipeline, rows: Sequence[Row]) -> list[RowObservation]:
    pipeline.linker.templates = load_pretrained_templates()
    observed: list[RowObservation] = []
    for row in rows:
        candidates = (
            generate_candidates(state, thorough=True)
            if (state := pipeline.linker.link_question(row["question"]))
            else []
        )
        observed.append(
            (find_explanations(state, candidates, row), list(find_bound_intervals(state, candidates, row)))
            if state
            else ([], [])
        )
    return observed


def _train_adaptation(pipeline: Pipeline, rows: Sequence[Row], observed: Sequence[RowObservation]) -> Adaptation:
    linker, pretrained, pretrained_templates = pipeline.linker, load_pretrained_model(), load_pretrained_templates()
    observations, bounds = (
        [paths for paths, _ in observed],
        learn_bounds(interval for _, intervals in observed for interval in intervals),
    )
    keyed_samples: list[KeyedSample] = []
    for fold in range(FOLD_COUNT):
        # Extract each question's features with templates learned without it, as for an unseen question.
        others = [paths for index, paths in enumerate(observations) if index % FOLD_COUNT != fold]
        linker.templates = pretrained_templates.merge(learn_templates(others), bounds)
        for row in rows[fold::FOLD_COUNT]:
            candidates = generate_candidates(state) if (state := linker.link_question(row["question"])) else []
            if state and (sample := build_sample(state, row, candidates)):
                keyed_samples.append(
                    (sample, [list(get_lexical_feature_keys(state, candidate)) for candidate in candidates])
                )
    table = learn_templates(observations)
    linker.templates, pipeline.search.model = (
        pretrained_templates.merge(table, bounds),
        _fit_model(pretrained, keyed_samples),
    )
    return Adaptation(table, bounds, pipeline.search.model, list(rows))


def _fit_model(pretrained: Model, keyed_samples: list[KeyedSample]) -> Model:
    """Fine-tune `pretrained`. The confidence model trains on each half as ranked by a model of the other half."""
    confidence_examples = []
    for half in range(2):
        model = _fit_ranking_model(pretrained, keyed_samples[1 - half :: 2])
        confidence_examples += [
            make_confidence_example(sample, _score_sample(model, sample, keys))
            for sample, keys in keyed_samples[half::2]
        ]
    confidence_model = fit_network(
        pretrained.confidence_model,
        [example for example in confidence_examples if example],
        compute_bce_gradient,
        CONFIDENCE_SCHEDULE,
    )
    return replace(_fit_ranking_model(pretrained, keyed_samples), confidence_model=confidence_model)


def _score_sample(model: Model, sample: Sample, keys: list[list[str]]) -> Array:
    scores: Array = model.ranker.score(sample.features.astype(np.float32)) + model.score_lexical_features(keys)
    return scores


def _fit_ranking_model(pretrained: Model, keyed_samples: list[KeyedSample]) -> Model:
    examples = [(example, keys) for sample, keys in keyed_samples if (example := sample.make_ranking_example())]
    weights: dict[str, float] = defaultdict(float)
    model = Model(
        fit_network(pretrained.ranker, [example for example, _ in examples], compute_mml_gradient, RANKER_SCHEDULE),
        pretrained.confidence_model,
        weights,
    )
    # Averaging in the pretrained scores leaves residual errors for the lexical weights to fit.
    base_scores = [
        0.5
        * sum(source_model.ranker.score(example.features.astype(np.float32)) for source_model in (pretrained, model))
        for example, _ in examples
    ]
    squares: dict[str, float] = defaultdict(lambda: 0.1)
    for _ in range(LEXICAL_EPOCHS):
        for (example, keys), scores in zip(examples, base_scores, strict=True):
            gradients = compute_mml_gradient(
                0.5 * scores + model.score_lexical_features(keys), example.targets, np.array([len(keys)])
            )
            key_gradients: dict[str, float] = defaultdict(float)
            for index in np.flatnonzero(np.abs(gradients) > 0.005).tolist():
                for key in keys[index]:
                    key_gradients[key] += float(gradients[index])
            for key, gradient in key_gradients.items():
                squares[key] += gradient * gradient
                weights[key] -= LEXICAL_LEARNING_RATE * gradient / math.sqrt(squares[key])
    return replace(
        model, lexical_weights={key: round(weight, 3) for key, weight in weights.items() if abs(weight) > 0.01}
    )

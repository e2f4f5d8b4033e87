"""Fit the calibrator by logistic regression, shrunk toward the estimate of each proposal's generator."""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from localqa.errors import LocalQAError
from localqa.evaluation.scoring import evaluate_reply
from localqa.execute.rows import ResultTooLargeError
from localqa.knowledge_base import KnowledgeBase
from localqa.question_files import Row
from localqa.rank.calibration import ARBITRATION_PREFIX, PRETRAINED_CALIBRATION, extract_calibration_features, to_logit
from localqa.training.parser.validation import ValidationQuestion, list_validation_questions

WRITTEN_QUESTIONS = Path(__file__).with_name("everyday_questions.json.gz")  # model-written and model-labelled
ANSWERABLE_ROW_COUNT, UNANSWERABLE_ROW_COUNT = 110, 35  # of each public set
SMALL_GRAPH_ROW_COUNT = 50  # of each graph
WRITTEN_WEIGHT = 2.0  # the ranker was trained on the public rows, but never saw these
L2_PENALTY = 2.0
MAX_ANSWER_COUNT = 1000


class CalibrationExample(NamedTuple):
    features: dict[str, float]
    logit: float
    is_right: bool
    weight: float


def collect_examples(store: Path, rows: Iterable[Row], weight: float = 1.0) -> Iterator[CalibrationExample]:
    """An example for each verified proposal, on a large graph up to the first that its generator is sure of."""
    with KnowledgeBase(store) as kb:
        pipeline = kb._pipeline
        for row in rows:
            try:
                state = pipeline.linker.link_question(row["question"])
                for entry in pipeline.interpreter.interpret(state) if state else ():
                    if entry.failure or not state:
                        continue
                    result = pipeline.result_builder.build_result(state, entry.candidate, MAX_ANSWER_COUNT)
                    features, logit = (
                        extract_calibration_features(state, entry.proposal),
                        to_logit(entry.proposal.probability),
                    )
                    yield CalibrationExample(features, logit, evaluate_reply(row, result).is_correct, weight)
                    if logit > 0 and not state.relations.names.is_small:
                        break
            except LocalQAError, ResultTooLargeError:
                continue


def read_rows(file: Path) -> list[Row]:
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def sample_public_rows(file: Path) -> list[Row]:
    rows, groups = [row for row in read_rows(file) if "answers" in row], defaultdict(list)
    for row in random.Random(1).sample(rows, len(rows)):
        groups[row["set"], row["answers"] is None].append(row)
    limits = {False: ANSWERABLE_ROW_COUNT, True: UNANSWERABLE_ROW_COUNT}
    return [row for (_, is_unanswerable), group in groups.items() for row in group[: limits[is_unanswerable]]]


def collect_small_graph_examples(graphs_directory: Path, work_directory: Path) -> Iterator[CalibrationExample]:
    """Questions on graphs that neither the ranker nor the parser has seen stand for users' own."""
    rng, rows_by_graph = random.Random(1), defaultdict(list)
    directories = sorted(file.parent for file in graphs_directory.glob("*/questions.jsonl"))
    for question in list_validation_questions(directories, work_directory):
        if question.schema is question.graph.schema:  # a store cannot have an attribute removed
            rows_by_graph[question.graph.name].append(_make_row(question))
    for name, rows in rows_by_graph.items():
        sample = rng.sample(rows, min(len(rows), SMALL_GRAPH_ROW_COUNT))
        yield from collect_examples(work_directory / "stores" / name, sample)


def _make_row(question: ValidationQuestion) -> Row:
    if question.gold_rows is None:
        return {"question": question.text, "answers": None}
    answers = [row[0] for row in question.gold_rows if row[0] is not None]
    return {"question": question.text, "answers": answers, "rows": question.gold_rows, "ordered": question.is_ordered}


def fit_calibration(examples: Sequence[CalibrationExample]) -> dict[str, float]:
    """The arbitration weights are fitted last, so that the others still hold where only one generator proposes."""
    names = sorted({name for example in examples for name in example.features})
    arbitration_names = [name for name in names if name.startswith(ARBITRATION_PREFIX)]
    weights = _fit_weights(examples, [name for name in names if name not in arbitration_names])
    return weights | fit_remaining_weights(examples, weights, arbitration_names)


def fit_remaining_weights(
    examples: Sequence[CalibrationExample], fixed_weights: Mapping[str, float], names: Sequence[str]
) -> dict[str, float]:
    shifted_examples = [
        example._replace(
            logit=example.logit + sum(fixed_weights.get(name, 0) * value for name, value in example.features.items())
        )
        for example in examples
    ]
    return _fit_weights(shifted_examples, names)


def _fit_weights(examples: Sequence[CalibrationExample], names: Sequence[str]) -> dict[str, float]:
    features = np.array([[example.features.get(name, 0) for name in names] for example in examples], float)
    offsets, targets, row_weights = np.array([example[1:] for example in examples], float).T
    weights = np.zeros(len(names))
    for _ in range(30):  # Newton's method
        probabilities = 1 / (1 + np.exp(-offsets - features @ weights))
        gradient = features.T @ (row_weights * (probabilities - targets)) + L2_PENALTY * weights
        hessian = (features.T * (row_weights * probabilities * (1 - probabilities))) @ features
        weights -= np.linalg.solve(hessian + L2_PENALTY * np.eye(len(names)), gradient)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def train_calibration(data_directory: Path, work_directory: Path) -> None:
    """`work_directory` holds the stores `wikidata` and `dbpedia`."""
    examples = list(collect_examples(work_directory / "wikidata", read_rows(WRITTEN_QUESTIONS), WRITTEN_WEIGHT))
    for name in ("wikidata", "dbpedia"):
        examples += collect_examples(
            work_directory / name, sample_public_rows(data_directory / name / "train.jsonl.gz")
        )
    examples += collect_small_graph_examples(data_directory / "spider" / "train", work_directory)
    PRETRAINED_CALIBRATION.write_text(json.dumps(fit_calibration(examples), indent=1) + "\n", encoding="utf-8")

"""Rebuild all pretrained weights from the `train` files and generated questions: `make train`."""

import pickle
import random
import shutil
import subprocess
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

from localqa.adaptation.samples import Sample, build_sample
from localqa.adaptation.template_learning import Explanation, Observation, find_explanations, learn_templates
from localqa.engine import QuestionLinker
from localqa.expand.search import generate_candidates
from localqa.link.relation_names import make_relation_key
from localqa.link.templates import STEP_SEPARATOR, Templates, write_table
from localqa.models.network import write_networks
from localqa.models.semantic import PRETRAINED_WEIGHTS, SemanticModel
from localqa.question_files import Row
from localqa.rank.model import INPUT_NAMES, PRETRAINED_NETWORKS, PRETRAINED_TEMPLATES
from localqa.rank.pattern_keys import get_coarse_type_name
from localqa.store.graph import Graph
from localqa.store.leases import pin_current_generation
from localqa.training.calibration import read_rows, train_calibration
from localqa.training.graph_names import open_graph
from localqa.training.ranker_training import train_networks
from localqa.training.semantic_examples import NAMES, build_graph_corpus, build_plain_corpus
from localqa.training.text_training import train_text_model

GRAPHS = ("wikidata", "dbpedia")
FOLD_COUNT = 4  # of the templates; the semantic model has two, which these nest in
MAX_SET_SIZE = 3000
ABSENT_RATIO = 0.55  # rows without an answer, for each row with one
NO_TEMPLATE_FRACTION = 0.2  # rows sampled without templates, to simulate a graph with no training data
MIN_PHRASE_COUNT = 2
STAGES = ("semantic", "synthetic", "observe", "sample", "fit", "text", "calibrate")

Observed = list[tuple[str, Observation]]  # with the row id, or "" for written question patterns


def get_fold(row_id: str) -> int:
    return zlib.crc32(row_id.encode()) % FOLD_COUNT


def open_linker(work_directory: Path, name: str, weights: str) -> QuestionLinker:
    graph = Graph(pin_current_generation(work_directory / name) / "index")
    return QuestionLinker(graph, SemanticModel.load(work_directory / weights), Templates({}))


def collect_observations(data_directory: Path, work_directory: Path, name: str) -> Observed:
    """Return one path for each gold query, and all paths to the answers of rows without a query."""
    rows = read_rows(data_directory / name / "train.jsonl.gz")
    linker = open_linker(work_directory, name, "semantic.npz")
    examples = build_graph_corpus(name, open_graph(work_directory / name), rows, 0).examples + build_plain_corpus(
        0
    ).examples * (name == GRAPHS[0])
    observed: Observed = []
    for example in examples:
        if example.source != NAMES and example.gold_relations:
            path = STEP_SEPARATOR.join(
                "^" * inverse + make_relation_key(label) for label, inverse in example.gold_relations
            )
            observed.append(
                (example.row_id, [Explanation(example.words, path, _get_topic_type(linker, example.topic))])
            )
    for row in rows:
        if (
            row.get("world_answers")
            and "sparql" not in row
            and row["set"] == "webquestions"
            and (state := linker.link_question(row["question"]))
        ):
            observed.append((row["id"], find_explanations(state, generate_candidates(state), row)))
    return observed


def _get_topic_type(linker: QuestionLinker, topic: str) -> str:
    node = linker.graph.find_node(topic) if topic else None
    return "" if node is None else get_coarse_type_name(linker.graph.get_coarse_type(node))


def select_rows(data_directory: Path, work_directory: Path, name: str) -> Iterator[Row]:
    """Yield at most MAX_SET_SIZE answerable rows of each set, with unanswerable rows at ABSENT_RATIO."""
    sets = defaultdict[tuple[str, bool], list[Row]](list)
    for row in read_rows(data_directory / name / "train.jsonl.gz"):
        if "answers" in row:
            sets[row["set"], row["answers"] is not None].append(row)
    for (title, answerable), rows in sorted(sets.items()):
        max_count = min(MAX_SET_SIZE, len(sets[title, True])) * (1 if answerable else ABSENT_RATIO)
        yield from random.Random(0).sample(rows, min(len(rows), int(max_count)))
    yield from read_rows(work_directory / f"synthetic-{name}.jsonl")


def sample_half(data_directory: Path, work_directory: Path, half: int) -> list[Sample]:
    """Extract each row's features with models that were not trained on it, as for an unseen question."""
    observed: Observed = _load_pickle(work_directory / "observed.pickle")
    # Generated questions reuse the written question patterns, so these tables exclude them.
    tables = {
        fold: Templates(
            learn_templates(
                [observation for row, observation in observed if row and get_fold(row) != fold], MIN_PHRASE_COUNT
            )
        )
        for fold in range(half, FOLD_COUNT, 2)
    }
    samples, rng = [], random.Random(half)
    for name in GRAPHS:
        linker = open_linker(work_directory, name, f"semantic-fold{half}.npz")
        for row in select_rows(data_directory, work_directory, name):
            if table := tables.get(get_fold(row["id"])):
                linker.templates = Templates({}) if rng.random() < NO_TEMPLATE_FRACTION else table
                if (state := linker.link_question(row["question"][:250])) and (sample := build_sample(state, row)):
                    samples.append(sample)
    return samples


def _load_pickle(file: Path) -> Any:
    """Load a scratch file of this command. No distributed file is a pickle."""
    return pickle.loads(file.read_bytes())


def _run_module(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


@click.command()
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.argument("work_directory", metavar="WORK", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(STAGES), multiple=True, help="Run these stages, reusing WORK for the rest.")
def main(data_directory: Path, work_directory: Path, only: tuple[str, ...]) -> None:
    """Train on DATA/{wikidata,dbpedia}, keeping stores and scratch files in WORK."""
    stages = only or STAGES
    for name in GRAPHS:
        if not (work_directory / name).exists():
            _run_module("localqa", "load", data_directory / name / "dump", "--store", work_directory / name)
    if "semantic" in stages:
        _run_module(
            "localqa.training.semantic_training",
            *(work_directory / name for name in GRAPHS),
            data_directory,
            work_directory,
        )
        shutil.copy(work_directory / "semantic.npz", PRETRAINED_WEIGHTS)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        if "synthetic" in stages:
            outputs = [work_directory / f"synthetic-{name}.jsonl" for name in GRAPHS]
            list(
                pool.map(
                    _run_module, ["localqa.training.synthetic"] * 2, [work_directory / name for name in GRAPHS], outputs
                )
            )
        if "observe" in stages:
            observed = [
                item
                for part in pool.map(collect_observations, [data_directory] * 2, [work_directory] * 2, GRAPHS)
                for item in part
            ]
            (work_directory / "observed.pickle").write_bytes(pickle.dumps(observed))
            write_table(PRETRAINED_TEMPLATES, learn_templates([item for _, item in observed], MIN_PHRASE_COUNT))
        if "sample" in stages:
            samples = [
                item
                for part in pool.map(sample_half, [data_directory] * 2, [work_directory] * 2, range(2))
                for item in part
            ]
            (work_directory / "samples.pickle").write_bytes(pickle.dumps(samples))
    if "fit" in stages:
        write_networks(
            PRETRAINED_NETWORKS, train_networks(_load_pickle(work_directory / "samples.pickle")), INPUT_NAMES
        )
    if "text" in stages:
        train_text_model(work_directory / "dbpedia", data_directory)
    if "calibrate" in stages:
        train_calibration(data_directory, work_directory)


if __name__ == "__main__":
    main()

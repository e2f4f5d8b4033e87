"""F1 on fixed samples of real questions must not drop. When a change raises it, raise `baseline_f1` too."""

from functools import cache

import pytest

import localqa
from localqa.evaluation import evaluate_reply, has_gold, summarize
from localqa.question_files import read_pairs

TOLERANCE = 0.015  # another BLAS may round a close decision the other way


@pytest.fixture(scope="module")
def get_store(shared_data, tmp_path_factory):
    """A function that loads each real graph once. The Wikidata slice is loaded whole, so its gold answers hold."""

    @cache
    def load_graph(graph):
        store = tmp_path_factory.mktemp(graph) / "store"
        localqa.load([shared_data / graph / "dump"], store=store)
        return store

    return load_graph


@pytest.mark.parametrize(
    ("graph", "file_name", "stride", "baseline_f1"),
    [
        ("wikidata", "dev.jsonl.gz", 6, 0.702),
        ("wikidata", "hard.jsonl", 3, 0.858),
        ("wikidata", "everyday.jsonl", 3, 0.95),
        ("geoquery", "dev.jsonl.gz", 1, 0.689),
    ],
)
def test_f1_does_not_drop(shared_data, get_store, graph, file_name, stride, baseline_f1):
    rows = list(filter(has_gold, read_pairs(shared_data / graph / file_name)))[::stride]
    with localqa.open(get_store(graph)) as kb:
        scores = summarize([evaluate_reply(row, kb.ask(row["question"])) for row in rows])
    assert scores.f1 >= baseline_f1 - TOLERANCE

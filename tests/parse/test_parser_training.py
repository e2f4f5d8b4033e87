"""The stages of the parser's training that need no PyTorch, on a tiny sample."""

import json
import shutil

import numpy as np
import pytest

from localqa.models.parser import CALIBRATION_FILE, PRETRAINED_DIRECTORY
from localqa.parse.confidence import read_weights
from localqa.parse.sketch import KEYWORDS, SketchError
from localqa.training.parser import datasets
from localqa.training.parser.__main__ import load_examples
from localqa.training.parser.calibration import calibrate_parser
from localqa.training.parser.domain_files import DOMAINS_DIRECTORY
from localqa.training.parser.examples import IGNORED_TARGET, build_batch, build_vocabulary
from localqa.training.parser.graphs import TrainingGraph, is_validation_graph
from localqa.training.parser.spider import convert_sql, read_mapping
from localqa.training.parser.validation import execute_sketch

NAMESPACE = "http://example.org/"
TURTLE = f"""@prefix : <{NAMESPACE}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:p1 a :Pond ; :pondId 1 ; :pondName "Reed" ; rdfs:label "Reed" ; :depth 3 .
:p2 a :Pond ; :pondId 2 ; :pondName "Lily" ; rdfs:label "Lily" ; :depth 8 .
:f1 a :Fish ; :species "carp" ; :weight 4 ; :pond :p1 .
:f2 a :Fish ; :species "carp" ; :weight 6 ; :pond :p1 .
:f3 a :Fish ; :species "tench" ; :weight 2 ; :pond :p1 .
"""
MAPPING = {
    "pond": {
        "class": NAMESPACE + "Pond",
        "datatype_properties": {
            "id": NAMESPACE + "pondId",
            "name": NAMESPACE + "pondName",
            "depth": NAMESPACE + "depth",
        },
        "object_properties": [],
    },
    "fish": {
        "class": NAMESPACE + "Fish",
        "datatype_properties": {name: NAMESPACE + name for name in ("species", "weight")},
        "object_properties": [
            {"columns": ["pid"], "parent": "pond", "parent_columns": ["id"], "property": NAMESPACE + "pond"}
        ],
    },
}
JOIN = "FROM pond AS a JOIN fish AS b ON a.id = b.pid"
QUESTIONS = [
    ("How many fish are in Reed?", f"SELECT count(*) {JOIN} WHERE a.name = 'Reed'", [["3.0"]]),
    ("Which ponds have no fish?", "SELECT name FROM pond WHERE id NOT IN (SELECT pid FROM fish)", [["Lily"]]),
    ("Which ponds have at least 3 fish?", f"SELECT a.name {JOIN} GROUP BY a.id HAVING count(*) > 2", [["Reed"]]),
    ("Which pond is deepest?", "SELECT name FROM pond WHERE depth = (SELECT max(depth) FROM pond)", [["Lily"]]),
    ("What is the mean weight of carp?", 'SELECT avg(weight) FROM fish WHERE species = "carp"', [["5.0"]]),
    (
        "Which species weigh under 5 but never over 5?",
        "SELECT species FROM fish WHERE weight < 5 EXCEPT SELECT species FROM fish WHERE weight > 5",
        [["tench"]],
    ),
]


@pytest.fixture(scope="module")
def work_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("training")


@pytest.fixture(scope="module")
def spider_directory(work_directory):
    directory = work_directory / next(name for index in range(99) if is_validation_graph(name := f"{index}ponds"))
    (directory / "dump").mkdir(parents=True)
    (directory / "dump" / "graph.ttl").write_text(TURTLE)
    (directory / "mapping.json").write_text(json.dumps(MAPPING))
    defaults = {"paraphrase": None, "ordered": False, "order_ties": False}
    lines = [json.dumps({"question": text, "sql": sql, "rows": rows} | defaults) for text, sql, rows in QUESTIONS]
    (directory / "questions.jsonl").write_text("\n".join(lines))
    return directory


@pytest.fixture
def single_domain(monkeypatch, tmp_path):
    shutil.copy(DOMAINS_DIRECTORY / "software.txt", tmp_path)
    monkeypatch.setattr(datasets, "DOMAINS_DIRECTORY", tmp_path)
    monkeypatch.setattr(datasets, "STYLE_COUNT", 1)
    monkeypatch.setattr(datasets, "_GENERATED_PER_DOMAIN_GRAPH", 60)


@pytest.mark.parametrize(("text", "sql", "expected"), QUESTIONS)
def test_sql_becomes_a_sketch_with_the_same_rows(spider_directory, work_directory, text, sql, expected):
    graph = TrainingGraph(spider_directory, work_directory / "stores")
    linked = graph.link_tokens(text)
    sketch = convert_sql(graph, read_mapping(graph), linked, sql)
    assert list(map(list, execute_sketch(graph, linked, sketch))) == expected


@pytest.mark.parametrize("sql", ["SELECT depth * 2 FROM pond", "SELECT name FROM pond JOIN fish ON depth = weight"])
def test_sql_that_no_sketch_expresses_is_rejected(spider_directory, work_directory, sql):
    graph = TrainingGraph(spider_directory, work_directory / "stores")
    with pytest.raises(SketchError):
        convert_sql(graph, read_mapping(graph), graph.link_tokens("ponds"), sql)


def test_examples_are_seeded_and_point_at_nodes_of_their_batch(spider_directory, work_directory, single_domain):
    examples = load_examples([spider_directory], work_directory)
    repeated = datasets.collect_examples([spider_directory], work_directory)
    assert [entry.targets.tolist() for entry in examples] == [entry.targets.tolist() for entry in repeated]
    assert {example.source for example in examples} == {"question", "generated", "written"}
    batch = build_batch(examples, build_vocabulary(examples), np.random.default_rng(0))
    rows, steps = np.nonzero(batch.targets >= len(KEYWORDS))
    assert len(rows) > len(examples)
    assert not batch.padding[rows, batch.targets[rows, steps] - len(KEYWORDS)].any()
    assert (batch.targets[:, 0] != IGNORED_TARGET).all()


def test_calibration_never_rewards_a_fault(spider_directory, work_directory, single_domain, tmp_path_factory):
    model_directory = tmp_path_factory.mktemp("model")
    for path in PRETRAINED_DIRECTORY.glob("parser_*"):
        if path.name != CALIBRATION_FILE:
            shutil.copy(path, model_directory)
    calibrate_parser([spider_directory], work_directory, model_directory)
    weights = read_weights(model_directory / CALIBRATION_FILE)
    assert weights["probability"] > 0
    assert max(weight for name, weight in weights.items() if name.startswith("un")) <= 0

"""The pretrained parser on a graph that it was not trained on."""

import shutil

import pytest

from localqa.errors import StoreError
from localqa.execute.evaluator import Evaluator
from localqa.models.parser import ENCODER_FILE, PRETRAINED_DIRECTORY, ParserModel
from localqa.parse.confidence import MIN_CONFIDENCE
from localqa.parse.parser import MAX_TOKEN_COUNT, Parser
from localqa.training.parser.graphs import load_analyzer, load_semantic_model
from localqa.training.parser.validation import format_rows


def parse_text(graph, text):
    parser = Parser(graph.graph, graph.schema, load_semantic_model())
    return parser.parse_question(load_analyzer().analyze(text), Evaluator(graph.graph, graph.classes))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("How many trees are there?", {("4.0",)}),
        ("What is the tallest apple tree?", {("Old Crooked",)}),
        ("Which trees were pruned by Ben Oduya?", {("Old Crooked",)}),
        ("Which orchards have no trees?", {("Stony Moor",)}),
        ("Show the name and area of the French orchards.", {("Northfield", "12"), ("Stony Moor", "5")}),
        ("What is the average salary for each sex?", {("F", "400.0"), ("M", "300.0")}),
    ],
)
def test_the_most_confident_candidate_is_right(orchard, text, expected):
    best = parse_text(orchard, text)[0]
    assert set(map(frozenset, format_rows(orchard.graph, best.plan, best.rows))) == set(map(frozenset, expected))
    assert best.confidence >= MIN_CONFIDENCE


@pytest.mark.parametrize(
    "text",
    [
        "How many trees grow in Zorvane?",
        "What is the phone number of Cai Wen?",
        "Which airlines fly to Oslo?",
        "Is Tall Tom a pear tree?",
        "?",
    ],
)
def test_a_question_without_an_answer_has_no_confident_candidate(orchard, text):
    assert [entry for entry in parse_text(orchard, text) if entry.confidence >= MIN_CONFIDENCE] == []


def test_a_candidate_names_its_columns_and_the_tokens_that_it_accounts_for(orchard):
    text = "What is the average height of the trees in Northfield?"
    best, question = parse_text(orchard, text)[0], load_analyzer().analyze(text)
    alignments = {(entry.kind, entry.name, question.quote(entry.mask)) for entry in best.alignments if entry.mask}
    assert best.column_names == ("average of height",)
    assert alignments >= {
        ("operator", "average", "average"),
        ("item", "http://example.org/height", "height"),
        ("value", "Northfield", "Northfield"),
    }
    assert best.features["unaccounted_words"] == 0


def test_a_wide_schema_is_pruned_to_the_relevant_items(open_graph):
    facts = [f":n{row} a :Kind{row // 2} ; :rate{row // 2} {row} ; :level{row // 2} {row} ." for row in range(160)]
    turtle = "@prefix : <http://example.org/> . :a a :Volcano ; :elevation 10 . :b a :Volcano ; :elevation 30 ."
    graph = open_graph("\n".join([turtle, *facts]))
    best = parse_text(graph, "What is the average elevation of the volcanoes?")[0]
    assert format_rows(graph.graph, best.plan, best.rows) == [("20.0",)]
    # The longest question leaves the fewest nodes for items.
    candidates = parse_text(graph, "count the volcanoes" + " please" * (MAX_TOKEN_COUNT - 3))
    assert all(0 <= candidate.confidence <= 1 for candidate in candidates)
    assert parse_text(graph, "count the volcanoes" + " please" * MAX_TOKEN_COUNT) == []


@pytest.mark.parametrize("byte_count", [0, 1000])
def test_a_damaged_model_is_reported(tmp_path, byte_count):
    for path in PRETRAINED_DIRECTORY.glob("parser_*"):
        shutil.copy(path, tmp_path)
    (tmp_path / ENCODER_FILE).write_bytes((tmp_path / ENCODER_FILE).read_bytes()[:byte_count])
    with pytest.raises(StoreError, match="missing or damaged"):
        ParserModel(tmp_path)

"""The parser's candidates as replies of the whole pipeline."""

import json
import shutil
import subprocess
import sys

import pytest

import localqa
from localqa.interpreter import MIN_OVERRIDING_CONFIDENCE

PREFIXES = "@prefix : <http://example.org/> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
ORCHARDS = """
:north a :Orchard ; rdfs:label "Northfield" ; :country "France" ; :area 12 .
:mill a :Orchard ; rdfs:label "Mill Bank" ; :country "Spain" ; :area 30 .
:moor a :Orchard ; rdfs:label "Stony Moor" ; :country "France" ; :area 5 .
:ana a :Gardener ; rdfs:label "Ana Pires" ; :salary 300 .
:ben a :Gardener ; rdfs:label "Ben Oduya" ; :salary 320 .
:cai a :Gardener ; rdfs:label "Cai Wen" ; :salary 500 .
:t1 a :Tree ; rdfs:label "Old Crooked" ; :height 9 ; :orchard :north ; :gardener :ana .
:t2 a :Tree ; rdfs:label "Red Sentinel" ; :height 4 ; :orchard :north ; :gardener :ana .
:t3 a :Tree ; rdfs:label "Tall Tom" ; :height 14 ; :orchard :mill ; :gardener :ben .
:t4 a :Tree ; rdfs:label "Little Bell" ; :height 2 ; :orchard :north ; :gardener :ben .
"""
TABLE_QUESTION = "Which country has the most orchards? Give the country and the number of orchards."


@pytest.fixture(scope="module")
def store(make_store):
    return make_store(PREFIXES + ORCHARDS)


@pytest.fixture(scope="module")
def kb(store):
    with localqa.open(store) as knowledge_base:
        yield knowledge_base


@pytest.fixture
def writable_kb(store, tmp_path):
    with localqa.open(shutil.copytree(store, tmp_path / "store")) as knowledge_base:
        yield knowledge_base


def get_labels(result):
    return sorted(answer.label for answer in result.answers)


def list_interpretations(kb, question):
    pipeline = kb._pipeline
    return list(pipeline.interpreter.interpret(pipeline.linker.link_question(question)))


def get_source(kb, question):
    return next(entry.proposal.source for entry in list_interpretations(kb, question) if entry.is_accepted)


def test_parsed_table_has_evidence_and_equivalent_sparql(kb):
    assert get_source(kb, TABLE_QUESTION) == "parser"
    result = kb.ask(TABLE_QUESTION)
    assert [[cell.label for cell in row] for row in result.table.rows] == [["France", "2"]]
    assert all(cell.paths for cell in result.table.rows[0])
    assert [[term.label for term in row] for row in kb.sparql(result.sparql).rows] == [["France", "2"]]


def test_command_prints_parsed_table(store, run_cli):
    reply = json.loads(run_cli("ask", "--store", store, "--json", TABLE_QUESTION).stdout)
    assert [cell["label"] for cell in reply["table"]["rows"][0]] == ["France", "2"]


def test_masks_are_mapped_past_a_greeting(kb):
    pipeline, text = kb._pipeline, "Hello! What is the salary of Cai Wen?"
    state = pipeline.linker.link_question(text)
    assert state.question.words[0] == "what"
    candidate = next(pipeline.interpreter._parser.generate_proposals(state)).candidate
    assert {"salary", "Cai Wen"} <= {state.question.quote(step.mask) for step in candidate.steps if step.mask}


def test_agreement_raises_confidence_of_the_rules(kb):
    first, second = list_interpretations(kb, "What is the salary of Cai Wen?")[:2]
    assert (first.proposal.source, second.proposal.source) == ("search", "parser")
    assert first.proposal.agreement > MIN_OVERRIDING_CONFIDENCE
    assert first.confidence > second.proposal.agreement


@pytest.mark.parametrize(
    "question",
    [
        "Which orchards are organic?",
        "How many gardeners are vegetarian?",
        "Which orchards have a pond?",
        "What is the address of Cai Wen?",
    ],
)
def test_near_miss_is_declined(kb, question):
    assert not kb.ask(question).answers


def test_reading_of_parsed_answer_can_be_chosen_and_taught(writable_kb):
    expected = writable_kb.ask(TABLE_QUESTION)
    assert writable_kb.ask(TABLE_QUESTION, reading=expected.reading).table == expected.table
    writable_kb.teach_correction(TABLE_QUESTION, expected.reading)
    result = writable_kb.ask(TABLE_QUESTION)
    assert (result.table, result.confidence) == (expected.table, 1)


def test_correction_overrides_parser(writable_kb):
    alternative = writable_kb.ask(TABLE_QUESTION).alternatives[0]
    writable_kb.teach_correction(TABLE_QUESTION, alternative.reading)
    assert writable_kb.ask(TABLE_QUESTION).reading == alternative.reading


def test_taught_template_overrides_parser(writable_kb):
    writable_kb.teach_template("what is the height of $x", ["orchard", "area"])
    assert get_labels(writable_kb.ask("What is the height of Tall Tom?")) == ["30"]


def test_parser_skips_question_with_taught_alias(writable_kb):
    writable_kb.teach_alias("Northfield", "Mill Bank")
    question = "What is the area of Northfield?"
    assert "parser" not in {entry.proposal.source for entry in list_interpretations(writable_kb, question)}
    assert get_labels(writable_kb.ask(question)) == ["30"]


def test_trained_ranker_precedes_parser(writable_kb, tmp_path):
    areas = {"Old Crooked": 12, "Red Sentinel": 12, "Tall Tom": 30}
    wordings = ("What is the size of {}?", "Give the size of {}.", "Tell me the size of {}.", "Size of {}?")
    rows = [
        {"question": text.format(name), "answers": [str(area)]} for name, area in areas.items() for text in wordings
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    writable_kb.train(tmp_path / "pairs.jsonl")
    assert get_labels(writable_kb.ask("What is the size of Little Bell?")) == ["12"]


def test_large_schema_never_imports_parser(make_store):
    facts = "".join(f":north :measure{index} {index} .\n" for index in range(400))
    script = (
        "import sys, localqa\n"
        "with localqa.open(sys.argv[1]) as kb:\n"
        "    print(kb.ask('What is the salary of Cai Wen?').answers[0].label)\n"
        "print([name for name in sys.modules if name.startswith(('localqa.parse', 'localqa.models.parser', 'cv2'))])"
    )
    command = [sys.executable, "-c", script, make_store(PREFIXES + ORCHARDS + facts)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == ["500", "[]"]

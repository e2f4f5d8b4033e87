"""The meaning of claims, tense, conjunctions and classes, and the replies that decline or qualify an answer."""

import json

import pytest

import localqa
from localqa.evaluation.scoring import evaluate_reply

CASES = [
    "claims", "booleans", "conjunction", "dated-values", "multi-valued-sums", "zero-counts", "namesakes",
    "date-comparison", "dirty-numbers", "bce-dates", "zip-archive", "jsonld-local-context",
]  # fmt: skip
PREFIXES = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def get_labels(result):
    return sorted(answer.label for answer in result.answers)


@pytest.mark.parametrize("name", CASES)
def test_every_question_of_a_case_is_answered_exactly(shared_data, tmp_path, name):
    directory = shared_data / "cases" / name
    rows = map(json.loads, (directory / "questions.jsonl").read_text().splitlines())
    localqa.load([directory / "dump"], store=tmp_path / "store")
    with localqa.open(tmp_path / "store") as kb:
        evaluations = {row["question"]: evaluate_reply(row, kb.ask(row["question"])) for row in rows}
    assert [question for question, entry in evaluations.items() if entry.failed or (entry.score or 1) < 0.999] == []


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Where was he born?", "“he” refers to nothing"),
        ("Wer hat bei dem Film Jaws Regie geführt?", "Only questions in English"),
        ("Who is the deputy director of Jaws?", "accounts for “deputy”"),
    ],
)
def test_the_reason_for_declining_names_the_cause(demo_kb, question, reason):
    assert reason in demo_kb.ask(question).reason


def test_a_chain_reaches_four_hops_and_never_skips_one(make_store):
    store = make_store(
        PREFIXES
        + """:Saltglass :director :Orla_Veldt . :Orla_Veldt :spouse :Bram_Korrin ; :birthPlace :Tarnwick .
        :Bram_Korrin :father :Tomas_Korrin ; :birthPlace :Eskdune . :Tomas_Korrin :birthPlace :Quillport .
        :Emberfall :director :Ilka_Maddow . :Ilka_Maddow :spouse :Piet_Maddow . :Piet_Maddow :birthPlace :Zandmere ."""
    )
    question = "What is the birth place of the father of the spouse of the director of {}?"
    with localqa.open(store) as kb:
        assert get_labels(kb.ask(question.format("Saltglass"))) == ["Quillport"]
        assert get_labels(kb.ask(question.format("Emberfall"))) == []


def test_a_reply_names_the_homonyms_that_it_did_not_take(make_store):
    store = make_store(
        PREFIXES
        + """:first rdfs:label "Jon Smale" ; rdfs:comment "baker" ; :phone "555-0100" ; :city :Bralton .
        :second rdfs:label "Jon Smale" ; rdfs:comment "pilot" ; :city :Flimwick ."""
    )
    with localqa.open(store) as kb:
        result = kb.ask("What is the phone of Jon Smale?")
    assert result.notes == ("This is about Jon Smale (baker). The dump also has Jon Smale (pilot).",)


def test_a_note_counts_the_values_that_an_average_leaves_out(make_store):
    sensors = {"North": "10", "East": "20", "West": "30", "South": '"unknown"'}
    store = make_store(
        PREFIXES + "".join(f":{name} a :Sensor ; :temperature {value} ." for name, value in sensors.items())
    )
    with localqa.open(store) as kb:
        result = kb.ask("What is the average temperature of the sensors?")
    assert get_labels(result) == ["20"]
    assert any(note.startswith("Left out: 1 value of temperature") for note in result.notes)


def test_initials_before_a_surname_count_as_part_of_the_name(make_store):
    graph = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :born rdfs:label "birth place" . :Person rdfs:label "person" . :q rdfs:label "Quillport" .
    :t rdfs:label "Tarnwick" .
    :a a :Person ; rdfs:label "Orla Veldt" ; :born :q . :b a :Person ; rdfs:label "Bram Veldt" ; :born :t ."""
    with localqa.open(make_store(graph)) as kb:
        assert [answer.label for answer in kb.ask("Where was O. p. Veldt born?").answers] == ["Quillport"]
        assert [answer.label for answer in kb.ask("Where was B. p. Veldt born?").answers] == ["Tarnwick"]


@pytest.mark.parametrize(
    ("question", "labels"),
    [
        ("Was it Orla Veldt who directed Saltglass?", ["yes"]),
        ("Orla Veldt directed Saltglass. Is that accurate?", ["yes"]),
        ("Fact check: Orla Veldt directed Saltglass.", ["yes"]),
        ("Which films star not only Orla Veldt but also Bram Korrin?", ["Saltglass"]),
    ],
)
def test_clefts_tags_and_correlatives_keep_their_meaning(make_store, question, labels):
    graph = """:director rdfs:label "director" . :stars rdfs:label "stars" . :Film rdfs:label "film" .
    :orla rdfs:label "Orla Veldt" . :bram rdfs:label "Bram Korrin" .
    :a a :Film ; rdfs:label "Saltglass" ; :director :orla ; :stars :orla, :bram .
    :b a :Film ; rdfs:label "Emberfall" ; :director :bram ; :stars :bram ."""
    with localqa.open(make_store(PREFIXES + graph)) as kb:
        assert get_labels(kb.ask(question)) == labels

"""The answers that the README of awkward/ gives, under the default selection."""

import re
from contextlib import ExitStack
from functools import cache

import pytest
from loading_helpers import AWKWARD

import localqa


@pytest.fixture(scope="module")
def open_sample(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def open_files(number):
            report = localqa.load(AWKWARD.glob(f"{number}*"), tmp_path_factory.mktemp("awkward"))
            return stack.enter_context(localqa.open(report.store))

        yield open_files


@pytest.mark.parametrize(
    ("number", "question", "labels"),
    [
        ("05", "Who is the mayor of Tarnwick?", ["Ilse Marrow"]),
        ("11", "Which country is Tarnwick in?", ["Velmora"]),
        ("12", "What is the population of Tarnwick?", ["5,200"]),
        ("14", "When was the Battle of Orrin?", ["44 BCE"]),
        ("14", "When was the Treaty of Sael?", ["1 BCE"]),
        ("14", "When was First Dawn?", ["13.8 billion years ago"]),
        ("14", "What is the latest event?", ["Last Dusk"]),
        ("15-date-p", "When was Ilse Marrow born?", ["^1931$"]),
        ("15-date-p", "When was Odo Fenn born?", ["1 January 1931"]),
        ("15-date-p", "When was Petra Quill born?", ["20th century"]),
        ("15-date-p", "When was Bram Holt born?", [r"10 March 1600 \(Julian\)"]),
        ("15-date-t", "When was Ilse Marrow born?", ["^1931$"]),
        ("16", "Who wrote The Salt Road?", ["Ilse Marrow"]),
        ("16", "Where was I. Marrow born?", ["Tarnwick"]),
        ("18-redirects-w", "Where was Ilse Marrow born?", ["Tarnwick"]),
        ("18-redirects-d", "Which country is Tarnwick Town in?", ["Velmora"]),
        ("19", "Which tower is taller?", ["Lantern Tower"]),
        ("19", "Which is taller, Heron Tower or Lantern Tower?", ["Lantern Tower"]),
        ("19", "How tall is Heron Tower?", [r"500 f(ee)?t \(152.4 m\)"]),
        ("20", "What is the heaviest?", ["Planet Orrin"]),
        ("20", "What is the lightest?", ["Orrin Mote"]),
        ("20", "What has a mass over 100?", ["Orrin Boulder", "Planet Orrin"]),
        ("21", "What is the area of Tarnwick?", ["12.5 km²"]),
        ("21", "When was Tarnwick founded?", ["1204"]),
        ("21", "Was Tarnwick founded before 1300?", ["(?i)yes"]),
        ("21", "What is the revenue of Heron Works?", ["2.5 million US dollars"]),
        ("21", "When was Heron Works founded?", ["1931-02-30.*(invalid|not a valid)"]),
        ("22", "Which country is Mørby in?", ["Velmora"]),
        ("24", "What is the population of Tarnwick?", ["5,200"]),
        ("24", "What was the population of Tarnwick in 1990?", ["4,100"]),
        ("25", "When was the Battle of Orrin?", [r"15 March 44 BCE \(Julian\)"]),
        ("25", "When was Ilse Marrow born?", ["^1931$"]),
        ("26", "How many settlements are there?", ["^1$"]),
        ("27", "Which country is Tarnwick in?", ["Velmora"]),
        ("27", "What are the coordinates of Tarnwick?", ["55.25°? N, 10.5°? E"]),
        ("27", "What is the capital of Tarnwick?", ["Q900000099.*no label"]),
    ],
)
def test_answers(open_sample, number, question, labels):
    result = open_sample(number).ask(question)
    actual_labels = sorted(answer.label for answer in result.answers)
    assert len(actual_labels) == len(labels), (actual_labels, result.reason)
    assert all(map(re.search, labels, actual_labels, strict=False)), actual_labels


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Where was Ilse Marrow born?", "unknown"),
        ("Where was Odo Fenn born?", "unknown"),
        ("Who are Odo Fenn's children?", r"\b[Nn]one\b"),
    ],
)
def test_unknown_and_no_value_are_said(open_sample, question, words):
    result = open_sample("17").ask(question)
    assert re.search(
        words, " ".join([*(answer.label for answer in result.answers), result.reason or "", *result.notes])
    )


def test_no_data_is_no_answer(open_sample):
    assert open_sample("17").ask("Who are Ilse Marrow's children?").status == "no_answer"


@pytest.mark.parametrize(
    ("number", "name"), [("04", "Tarnwick Town"), ("18-redirects-d", "Tarnwick"), ("27", "Tarnwick")]
)
def test_a_name_matches_one_entity(open_sample, number, name):
    assert [item.label for item in open_sample(number).complete(name)] == ["Tarnwick"]


@pytest.mark.parametrize(
    "question", ["Where was Douglas Adams born?", "When did Douglas Adams die?", "How tall is Douglas Adams?"]
)
def test_an_entity_answers_from_json_as_from_turtle(both_formats, question):
    from_json, from_turtle = ([answer.value for answer in kb.ask(question).answers] for kb in both_formats)
    assert from_json == from_turtle != []


@pytest.fixture(scope="module")
def both_formats(shared_data, tmp_path_factory):
    files = [shared_data / f"formats/wikidata/entitydata-Q42.{suffix}" for suffix in ("json", "ttl")]
    with ExitStack() as stack:
        stores = [localqa.load(file, tmp_path_factory.mktemp("entity")).store for file in files]
        yield [stack.enter_context(localqa.open(store)) for store in stores]

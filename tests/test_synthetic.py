import json
from collections import Counter

import pytest
from click.testing import CliRunner

from localqa.training.graph_names import open_graph
from localqa.training.synthetic.__main__ import main
from localqa.training.synthetic.english import Verb, to_plural
from localqa.training.synthetic.generator import generate_rows

FILM_COUNT = 24


def make_film_triples(number):
    return f"""
    dbr:F{number} a dbo:Film ; rdfs:label "Voyage {chr(65 + number)}"@en ; dbo:runtime {5000 + 137 * number} ;
        dbo:director dbr:P{number % 4} ; dbo:starring dbr:P{4 + number % 5}, dbr:P{9 + number % 3} .
    dbr:P{number} a dbo:Person ; rdfs:label "Kim {chr(65 + number)}sen"@en ; dbo:birthPlace dbr:C{number % 3} ;
        dbo:birthDate "{1920 + 2 * number}-03-04"^^xsd:date .
    dbr:C{number} a dbo:City ; rdfs:label "{chr(65 + number)}ville"@en ; dbo:populationTotal {1234 * (number + 1)} .
    """


@pytest.fixture
def store(make_store):
    prefixes = """
    @prefix dbr: <http://dbpedia.org/resource/> . @prefix dbo: <http://dbpedia.org/ontology/> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
    """
    return make_store(prefixes + "".join(map(make_film_triples, range(FILM_COUNT))))


def test_rows_are_varied_repeatable_and_labelled_by_their_own_query(store, tmp_path):
    result = CliRunner().invoke(main, [str(store), str(tmp_path / "rows.jsonl"), "--size", "150"])
    assert result.exit_code == 0, result.output
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text(encoding="utf-8").splitlines()]
    graph = open_graph(store)
    assert rows == generate_rows(graph, 150, seed=1)
    assert len(Counter(row["kind"] for row in rows)) >= 10
    for row in rows:
        solutions = graph.query(row["sparql"])
        expected = (
            bool(solutions)
            if row["kind"] == "yes-no"
            else sorted({solution[0].value for solution in solutions}) or None
        )
        assert row["answers"] == expected
        assert (expected is None) == row["kind"].startswith("unanswerable")


def test_missing_store_prints_one_error_line(tmp_path):
    result = CliRunner().invoke(main, [str(tmp_path / "none"), str(tmp_path / "rows.jsonl")])
    assert result.exit_code == 1
    assert len(result.output.splitlines()) == 1


def test_verbs_agree_invert_and_negate():
    assert Verb("wrote/write").to_question("Kim") == "did Kim write"
    assert Verb("flows/flow into").to_statement("the sea", plural=True) == "flow into the sea"
    assert Verb("is a member of").to_statement("it", plural=True, negated=True) == "are not members of it"
    assert Verb("has/have {} pages").to_statement("over 90") == "has over 90 pages"
    assert Verb("was born in").to_reduced_clause("Aville") == "born in Aville"


def test_plural_inflects_the_head_noun():
    nouns = ["place of birth", "sister city", "father-in-law", "TV series", "person"]
    assert list(map(to_plural, nouns)) == ["places of birth", "sister cities", "fathers-in-law", "TV series", "people"]

"""Labels show stored values in full, and exports keep their precision."""

import csv
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import localqa
from localqa.explain.dates import CENTURY, DECADE, MILLENNIUM, YEAR, format_date, infer_precision
from localqa.explain.values import format_computed_number, format_stored_number
from localqa.export import write_export
from localqa.store.vocabulary import load_units

GRAPH = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix wikibase: <http://wikiba.se/ontology#> .
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> . @prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix v: <http://www.wikidata.org/value/> . @prefix dbo: <http://dbpedia.org/ontology/> .
:Fenwick rdfs:label "Fenwick" ; :accountNumber 4000123456789012345 ; :rate 1.00049 ; :postcode 10115 ;
    :latitude 52.520008 ; :salary 52000 ; :orderDate "2024-01-01T00:00:00Z"^^xsd:dateTime ;
    :deliveryDate "2024-03-05T12:30:00Z"^^xsd:dateTime .
:Velanus rdfs:label "Gaius Velanus" ; dbo:deathDate "-0052-09-18"^^xsd:date .
wd:Q990201 rdfs:label "Theron"@en ; wdt:P569 "-0426-01-01T00:00:00Z"^^xsd:dateTime .
wd:Q990212 rdfs:label "Kalyx"@en ; wdt:P571 "-0700-01-01T00:00:00Z"^^xsd:dateTime ; p:P571 s:Q990212-1 .
s:Q990212-1 ps:P571 "-0700-01-01T00:00:00Z"^^xsd:dateTime ; psv:P571 v:t1 . v:t1 wikibase:timePrecision 7 .
"""


@pytest.fixture(scope="module")
def kb(make_store):
    with localqa.open(make_store(GRAPH)) as knowledge_base:
        yield knowledge_base


@pytest.mark.parametrize(
    ("question", "label", "precision"),
    [
        ("What is the account number of Fenwick?", "4000123456789012345", None),
        ("What is the rate of Fenwick?", "1.00049", None),
        ("What is the postcode of Fenwick?", "10115", None),
        ("What is the latitude of Fenwick?", "52.520008", None),
        ("What is the salary of Fenwick?", "52,000", None),
        ("What is the order date of Fenwick?", "1 January 2024", "day"),
        ("What is the delivery date of Fenwick?", "5 March 2024, 12:30 UTC", "second"),
        ("What is the death date of Gaius Velanus?", "18 September 52 BCE", "day"),
        ("When was Theron born?", "427 BCE", "year"),
        ("What is the inception of Kalyx?", "7th century BCE", "century"),
    ],
)
def test_stored_value_is_shown_in_full(kb, question, label, precision):
    (answer,) = kb.ask(question).answers
    assert (answer.label, answer.precision) == (label, precision)
    assert answer.paths[0][-1].object.label == label


def test_exports_keep_a_bce_date_and_its_precision(kb, tmp_path):
    result = kb.ask("What is the inception of Kalyx?")
    (row,) = csv.DictReader(write_export(result, tmp_path / "out.csv").read_text().splitlines())
    assert (row["value"], row["precision"]) == ("-0700-01-01T00:00:00Z", "century")
    reply = json.loads(write_export(result, tmp_path / "out.json").read_text())
    assert reply["answers"][0]["precision"] == reply["table"]["rows"][0][0]["precision"] == "century"
    assert '<urn:localqa:precision> "century"' in write_export(result, tmp_path / "out.ttl").read_text()
    assert result.to_polars()["precision"].to_list() == ["century"]


@given(st.decimals(allow_nan=False, allow_infinity=False) | st.integers(), st.booleans())
def test_stored_number_round_trips(number, group_digits):
    assert Decimal(format_stored_number(str(number), None, group_digits).replace(",", "")) == number


@pytest.mark.parametrize(
    ("lexical_form", "unit", "label"),
    [
        ("2500000", "euro", "2.5 million euros"),
        ("2500001", "euro", "2,500,001 euros"),
        ("+8848.8601", "metre", "8,848.8601 m"),
        ("5972000000000000000000000", "kilogram", "5.972e+24 kg"),
        ("1.25E1", None, "12.5"),
        ("INF", None, "INF"),
        ("1e999999999", None, "1e999999999"),
    ],
)
def test_stored_quantity_keeps_every_digit(lexical_form, unit, label):
    assert format_stored_number(lexical_form, unit and load_units()[unit]) == label


@pytest.mark.parametrize(
    ("lexical_form", "label"),
    [("60333.333333333", "60,333.333"), ("1.000451", "1.00045"), ("8000246913578024691", "8,000,246,913,578,024,691")],
)
def test_computed_number_rounds_only_its_fraction(lexical_form, label):
    assert format_computed_number(lexical_form) == label


@pytest.mark.parametrize(
    ("lexical_form", "precision", "label"),
    [
        ("-4000-01-01T00:00:00Z", MILLENNIUM, "4th millennium BCE"),
        ("-0701-01-01T00:00:00Z", CENTURY, "8th century BCE"),
        ("-0049-01-01T00:00:00Z", DECADE, "40s BCE"),
        ("-0049-01-01T00:00:00Z", YEAR, "50 BCE"),
        ("-10000-01-01T00:00:00Z", 5, "10,000 BCE"),
        ("2024-01-01T00:00:00+02:00", None, "1 January 2024, 00:00 UTC+02:00"),
        ("2024-03-05T12:30:07.25", None, "5 March 2024, 12:30:07.25"),
        ("2024-05:00", None, "2024"),
    ],
)
def test_date_label_matches_its_precision(lexical_form, precision, label):
    assert format_date(lexical_form, precision) == label


def test_first_of_january_is_a_year_only_in_wikibase():
    date = "1969-01-01T00:00:00Z"
    labels = [format_date(date, infer_precision(date, is_wikibase)) for is_wikibase in (True, False)]
    assert labels == ["1969", "1 January 1969"]

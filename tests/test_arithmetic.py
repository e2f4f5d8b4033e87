"""Unit conversions, ages, durations and other calculations, and their SPARQL on plain Oxigraph."""

import random
from datetime import UTC, date, datetime, timedelta

import pyoxigraph as ox
import pytest

import localqa
from localqa.store.units import split_unit

GRAPH = """
@prefix : <http://example.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix dbo: <http://dbpedia.org/ontology/> .
:length rdfs:label "length (km)" .
:meltingPoint rdfs:label "melting point in celsius" .
:area rdfs:label "area (km2)" .
:Ann_Avery a :Person ; :birthDate "1901-09-20"^^xsd:date ; :deathDate "1975-03-11"^^xsd:date ; dbo:weight 61000.0 .
:Ben_Brook a :Person ; :birthDate "1922-02-06"^^xsd:date ; :deathDate "1990-11-30"^^xsd:date ; :mentor :Ann_Avery .
:Cora_Dunn a :Person ; :birthDate "1990-01-01"^^xsd:date .
:Dov_Eller a :Person ; :birthDate "1850-07-01"^^xsd:date ; :deathDate "1900"^^xsd:gYear .
:Eda_Frost a :Person ; :birthDate "1700-05-05"^^xsd:date .
:Finn_Gale a :Person ; :birthDate "1980-05-05"^^xsd:date ; :age 31 .
:Tern_Expedition a :Expedition ; :startDate "2020-02-10"^^xsd:date ; :endDate "2020-03-25"^^xsd:date .
:Norland a :Country ; :population 2000000 ; :area 4000 ; :revenue 8000000 .
:Oldport a :City ; :population 300000 ; :country :Norland ; :area 0 .
:Newbay a :City ; :population 520000 ; :country :Norland ; :area 100 ; :populationDensity 5100 .
:Midvale a :City ; :population 80000 ; :country :Norland .
:Twinford a :Village ; :population 100, 200 .
:Arle a :River ; :length 160.9344 ; :depth 12 .
:Brenn a :River ; :length 40.2336 .
:Corvite a :Alloy ; :meltingPoint 100 .
:Fenwick a :Account ; :accountNumber 4000123456789012345 .
:Garrick a :Account ; :accountNumber 4000123456789012346 .
"""
STATEMENTS = """
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix v: <http://www.wikidata.org/value/> .
wd:Q901 rdfs:label "Ivo Marsh"@en ; wdt:P569 "1950-06-15T00:00:00Z"^^xsd:dateTime ;
    wdt:P26 wd:Q902 ; p:P26 s:a ; wdt:P2048 2.0 ; p:P2048 s:h .
wd:Q902 rdfs:label "Jana Pike"@en ; wdt:P2048 170.0 .
wd:Q903 rdfs:label "Kelmark"@en ; wdt:P6 wd:Q901 ; p:P6 s:b, s:c .
s:a ps:P26 wd:Q902 ; pq:P580 "1980-03-02T00:00:00Z"^^xsd:dateTime ; pq:P582 "1992-04-02T00:00:00Z"^^xsd:dateTime .
s:b ps:P6 wd:Q901 ; pq:P580 "2001-03-02T00:00:00Z"^^xsd:dateTime ; pq:P582 "2005-03-02T00:00:00Z"^^xsd:dateTime .
s:c ps:P6 wd:Q901 ; pq:P580 "2009-03-02T00:00:00Z"^^xsd:dateTime ; pq:P582 "2013-03-02T00:00:00Z"^^xsd:dateTime .
s:h ps:P2048 2.0 ; psv:P2048 v:h .
v:h wikibase:quantityAmount 2.0 ; wikibase:quantityUnit wd:Q11573 .
"""
_RANDOM = random.Random(7)
LIVES = [
    (
        name,
        birth := date(1800, 1, 1) + timedelta(_RANDOM.randrange(40_000)),
        birth + timedelta(_RANDOM.randrange(400, 30_000)),
    )
    for name in ("Gil_Harrow", "Hana_Irving", "Ike_Jarvis", "Jo_Kestrel", "Kit_Lomax", "Lev_Mercer")
]
GRAPH += "".join(
    f':{name} :birthDate "{birth}"^^xsd:date ; :deathDate "{death}"^^xsd:date .\n' for name, birth, death in LIVES
)


@pytest.fixture(scope="module")
def kb(make_store):
    with localqa.open(make_store(GRAPH)) as opened:
        yield opened


@pytest.fixture(scope="module")
def wikibase_kb(make_store):
    with localqa.open(make_store(STATEMENTS)) as opened:
        yield opened


def assert_value(result, turtle_text, expected):
    """The reply has `expected` with evidence, and so does its SPARQL on a store that localqa did not build."""
    store = ox.Store()
    store.load(turtle_text, ox.RdfFormat.TURTLE)
    assert [float(answer.value) for answer in result.answers] == [pytest.approx(expected)], result.reason
    assert [float(row[0].value) for row in store.query(result.sparql)] == [pytest.approx(expected)]
    assert result.answers[0].paths


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How long is the Arle in miles?", 100),
        ("How many metres long is the Brenn?", 40233.6),
        ("Arle length miles", 100),
        ("What is the melting point of Corvite in Fahrenheit?", 212),
        ("What is the weight of Ann Avery in kg?", 61),
        ("What is the total length of the rivers in miles?", 125),
        ("How old was Ann Avery when she died?", 73),
        ("At what age did the mentor of Ben Brook pass away?", 73),
        ("How old was Ann Avery on 19 September 1951?", 49),
        ("How old was Ann Avery when Ben Brook was born?", 20),
        ("How old is Finn Gale?", 31),
        ("How long did the Tern Expedition last?", 44),
        ("How many months did the Tern Expedition take?", 1),
        ("How many days passed between the start date and the end date of the Tern Expedition?", 44),
        ("How much older was Ann Avery than Ben Brook?", 20),
        ("By how many years did Ben Brook outlive Ann Avery?", 15),
        ("What is the difference in population between Oldport and Newbay?", 220_000),
        ("How many more people live in Newbay than in Oldport?", 220_000),
        ("How many miles shorter is the Brenn than the Arle?", 75),
        ("How many times longer is the Arle than the Brenn?", 4),
        ("What percentage of the population of Norland lives in Oldport?", 15),
        ("What % of Norland's population lives in Midvale?", 4),
        ("Oldport's population as a percentage of Norland's", 15),
        ("What is the population density of Norland?", 500),
        ("What is the population density of Newbay?", 5100),
        ("What is the revenue per capita of Norland?", 4),
        ("What is the combined population of Oldport, Newbay and Midvale?", 900_000),
        ("What is the average population of Norland and Oldport?", 1_150_000),
    ],
)
def test_calculation(kb, question, expected):
    assert_value(kb.ask(question), GRAPH, expected)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How tall is Ivo Marsh in centimetres?", 200),
        ("How old was Ivo Marsh when he married Jana Pike?", 29),
        ("How many years was Ivo Marsh married to Jana Pike?", 12),
        ("How many years was Ivo Marsh head of government of Kelmark?", 8),
    ],
)
def test_calculation_on_statements(wikibase_kb, question, expected):
    assert_value(wikibase_kb.ask(question), STATEMENTS, expected)


@pytest.mark.parametrize(("name", "birth", "death"), LIVES)
def test_elapsed_time_matches_the_calendar(kb, name, birth, death):
    name, is_before_birthday = name.replace("_", " "), (death.month, death.day) < (birth.month, birth.day)
    assert_value(kb.ask(f"How many days did {name} live?"), GRAPH, (death - birth).days)
    assert_value(kb.ask(f"How old was {name} at death?"), GRAPH, death.year - birth.year - is_before_birthday)


@pytest.mark.parametrize(
    ("question", "expected", "note"),
    [
        ("How old is Cora Dunn?", datetime.now(UTC).year - 1990, "As of "),
        ("How old is Ann Avery?", 73, "has died"),
        ("How old was Dov Eller when he died?", 50, "only to the year"),
        ("How much longer is the Brenn than the Arle?", -120.7008, "other way round"),
        ("What is the depth of the Arle in feet?", 12, "not converted"),
    ],
)
def test_note(kb, question, expected, note):
    assert_value(result := kb.ask(question), GRAPH, expected)
    assert note in " ".join(result.notes)


def test_several_values_of_an_operand_are_noted(kb):
    result = kb.ask("What is the difference between the populations of Midvale and Twinford?")
    assert {float(answer.value) for answer in result.answers} == {79_800, 79_900}
    assert "several values of population" in " ".join(result.notes)


@pytest.mark.parametrize(
    "question",
    [
        "How old is Eda Frost?",
        "How old was Cora Dunn when she died?",
        "How old was Ann Avery in 1990?",
        "How old was Ann Avery when she graduated?",
        "How many days did Dov Eller live?",
        "What is the length of the Arle in kilograms?",
        "What is the population density of Oldport?",
        "What is the population density of Midvale?",
        "What is the difference in rainfall between Oldport and Newbay?",
        "What percentage of the population of Oldport lives in Norland?",
    ],
)
def test_unanswerable_calculation_is_declined(kb, question):
    assert not kb.ask(question).answers


@pytest.mark.parametrize("question", ["How tall is Jana Pike in feet?", "How much taller is Ivo Marsh than Jana Pike?"])
def test_unknown_unit_is_not_guessed(wikibase_kb, question):
    assert not wikibase_kb.ask(question).answers


@pytest.mark.parametrize(
    ("question", "interpretation", "label"),
    [
        ("How old was Ann Avery when she died?", "the age of Ann Avery at death", "73 years"),
        ("How long is the Brenn in metres?", "the length of Brenn, in metres", "40,233.6 m"),
    ],
)
def test_interpretation_and_label(kb, question, interpretation, label):
    result = kb.ask(question)
    assert (result.interpretation.replace(" (km)", ""), result.answers[0].label) == (interpretation, label)


def test_verb_before_a_quantity_is_no_hop(kb):
    assert [answer.label for answer in kb.ask("Which persons weigh more than 50 kg?").answers] == ["Ann Avery"]


def test_large_integer_matches_exactly(kb):
    result = kb.ask("Which account has the account number 4000123456789012346?")
    assert [answer.label for answer in result.answers] == ["Garrick"]


@pytest.mark.parametrize(
    ("label", "unit"),
    [
        ("length (km)", "kilometre"), ("weight in kg", "kilogram"), ("price usd", "dollar"), ("height m", "metre"),
        ("duration minutes", "minute"), ("sales m", ""), ("temperature min", ""), ("birth year", ""), ("area km", ""),
        ("revenue million usd", ""), ("price per kg", ""),
    ],
)  # fmt: skip
def test_unit_in_label(label, unit):
    assert split_unit(label)[1] == unit

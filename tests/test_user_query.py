import csv
import io
import json

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localqa import QueryError
from localqa.execute.dropped_languages import TEXT_PREDICATES
from localqa.execute.guard import render_offline_query, tokenize_and_validate
from localqa.execute.limits import MAX_NESTING, MAX_QUERY_LENGTH
from localqa.execute.user_query import run_user_query
from localqa.loaders.select import terms
from localqa.store.leases import pin_current_generation

GRAPH = """
@prefix ex: <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:post rdfs:label "Postal Service"@en ; ex:service ex:J._R._R._Mail ; ex:staff 12 ; ex:note "=1+1" ; ex:from "x" .
"""
WIKIDATA = """
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wds: <http://www.wikidata.org/entity/statement/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pr: <http://www.wikidata.org/prop/reference/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
wd:Q1 rdfs:label "one"@en, "eins"@de ; wdt:P17 wd:Q2 ; p:P17 wds:Q1-a .
wds:Q1-a ps:P17 wd:Q2 ; wikibase:rank wikibase:NormalRank ; a wikibase:BestRank ;
    <http://www.w3.org/ns/prov#wasDerivedFrom> <http://www.wikidata.org/reference/r> .
<http://www.wikidata.org/reference/r> pr:P143 wd:Q2 .
wd:Q2 wdt:P1448 "Deux"@fr ; wdt:P625 "Point(1 2)"^^<http://www.opengis.net/ont/geosparql#wktLiteral> .
<http://example.org/port> rdfs:label "Haven"@nl ; <http://www.w3.org/2003/01/geo/wgs84_pos#lat> 2 .
"""
EX = "PREFIX ex: <http://example.org/> "
REMOTE_QUERIES = [
    "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
    "select*{sErViCe silent<URL>{?s ?p ?o}}",
    "PREFIX x: <URL> SELECT * { servicex:q{ ?s ?p ?o } }",
    "PREFIX x: <URL> PREFIX servicex: <URL> SELECT * { servicex:q{ ?s ?p ?o } }",
    "PREFIX : <URL> SELECT * { SERVICE:q{ ?s ?p ?o } }",
    "SELECT * { OPTIONAL { ?s ?p 1SERVICE<URL>{} } SERVICE#\n<URL>{} }",
    "PREFIX x: <URL> SELECT * { FILTER(1<2)SERVICEx:q#>\n{ ?s ?p ?o } }",
    "SELECT * { FILTER(1<'>'||true) SERVICE <URL> { ?s ?p 'x' } }",
    r"SELECT * { \u0053ERVICE <URL> { ?s ?p ?o } }",
    r"PREFIX x: <URL> SELECT * { FILTER(1<2)\u0053ERVICEx:q#>" + "\n{ ?s ?p ?o } }",
    "ASK { VALUES ?at { <URL> } FILTER EXISTS { SERVICE ?at { ?s ?p ?o } } }",
    "SELECT * FROM <URL> { ?s ?p ?o }",
    "PREFIX x: <URL> SELECT * FROMNAMEDx:g { ?s ?p ?o }",
    "LOAD <URL>",
    "load silent <URL> into graph <URL>",
]


@pytest.fixture(scope="module")
def generation(make_store):
    return pin_current_generation(make_store(GRAPH))


@pytest.fixture(scope="module")
def pruned_generation(make_store):
    return pin_current_generation(make_store(WIKIDATA))


def get_values(result):
    return [[term and term.value for term in row] for row in result.rows]


def test_select_gives_w3c_json(generation):
    query = EX + "SELECT ?s ?name ?staff ?none { ?s rdfs:label ?name ; ex:staff ?staff }"
    assert run_user_query(generation, query).to_dict() == {
        "head": {"vars": ["s", "name", "staff", "none"]},
        "results": {
            "bindings": [
                {
                    "s": {"type": "uri", "value": "http://example.org/post"},
                    "name": {"type": "literal", "value": "Postal Service", "xml:lang": "en"},
                    "staff": {"type": "literal", "value": "12", "datatype": "http://www.w3.org/2001/XMLSchema#integer"},
                }
            ]
        },
    }


def test_ask_and_construct(generation):
    assert run_user_query(generation, "ASK { ?s ?p 13 }").to_dict() == {"head": {}, "boolean": False}
    triples = run_user_query(generation, "CONSTRUCT WHERE { ?s ?p 12 }").to_polars()
    assert triples.to_dicts() == [
        {"subject": "http://example.org/post", "predicate": "http://example.org/staff", "object": "12"}
    ]


def test_csv_keeps_a_formula_as_text(generation):
    text = run_user_query(generation, EX + "SELECT ?note ?n { ?s ex:note ?note BIND(-3 AS ?n) }").to_csv()
    assert list(csv.reader(io.StringIO(text))) == [["note", "n"], ["'=1+1", "-3"]]


def test_keywords_in_names_text_and_comments_are_harmless(generation):
    query = """PREFIX service: <http://example.org/>  # no SERVICE here, and nothing FROM elsewhere
        SELECT ?Service ?load { ?Service rdfs:label "Postal Service"@en ; service:service service:J._R._R._Mail ;
            <http://example.org/service> _:service ; service:from ?load FILTER(?load != '''DROP\n"service"''') }"""
    result = run_user_query(generation, query)
    assert (result.variables, get_values(result)) == (("Service", "load"), [["http://example.org/post", "x"]])


@pytest.mark.parametrize("query", REMOTE_QUERIES)
def test_no_spelling_opens_a_connection(generation, listener, query):
    with pytest.raises(QueryError, match=r"refused|not valid SPARQL"):
        run_user_query(generation, query.replace("URL", listener.url), 5)
    assert listener.callers == []


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("INSERT DATA { <a:a> <a:b> 1 }", "read-only"),
        ("delete where { ?s ?p ?o }", "read-only"),
        ("DROP ALL", "read-only"),
        ("SELECT * { graph?g { ?s ?p ?o } }", "GRAPH is refused: a load merges"),
        ("ASK { FILTER EXISTS { GRAPH <a:g> {} } }", "GRAPH is refused"),
        (" ", "empty"),
        ("SELECT * {\n ?s ?p }", "not valid SPARQL: near line 2"),
        ("SELECT * { ?s zz:p ?o }", "`zz:` is not declared"),
        ("SELECT * { BIND(<a:unknown>(1) AS ?x) }", "not supported"),
        ("ASK " + "{" * (MAX_NESTING + 1), "nested"),
        ("#" * (MAX_QUERY_LENGTH + 1), "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_query_names_the_cause(generation, query, message):
    with pytest.raises(QueryError, match=message):
        run_user_query(generation, query)


def test_a_slow_query_times_out(generation):
    patterns = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(20))
    with pytest.raises(QueryError, match=r"stopped after 0\.5 s"):
        run_user_query(generation, f"SELECT (COUNT(*) AS ?n) {{ {patterns} }}", 0.5)


def test_rows_past_the_limit_are_flagged(generation):
    truncated, complete = (run_user_query(generation, "SELECT * { ?s ?p ?o }", limit=limit) for limit in (4, 5))
    assert (len(truncated.rows), truncated.truncated, truncated.notes) == (
        4,
        True,
        ("Only the first 4 rows are given.",),
    )
    assert (len(complete.rows), complete.truncated, complete.notes) == (5, False, ())
    with pytest.raises(QueryError, match="negative"):
        run_user_query(generation, "SELECT * { ?s ?p ?o }", limit=-1)


@pytest.mark.parametrize(
    "pattern",
    [
        "?statement prov:wasDerivedFrom ?reference",
        "?reference <http://www.wikidata.org/prop/reference/P143> ?o",
        '?s rdfs:label "eins"@de',
        '?s rdfs:label ?name FILTER(lang(?name) = "de")',
        "?s rdfs:label ?name FILTER LANGMATCHES(LANG(?name), 'DE')",
        '?s wdt:P17 ?o OPTIONAL { ?s rdfs:label ?name FILTER(LANG(?name) = "de") }',
        'SELECT (COUNT(*) AS ?n) { ?s rdfs:label ?name FILTER(LANG(?name) = "de") }',
        '?s rdfs:label|wdt:P1448 ?name FILTER(LANG(?name) = "de")',
    ],
)
def test_a_query_for_dropped_triples_is_refused(pruned_generation, pattern):
    with pytest.raises(QueryError, match="--keep all"):
        run_user_query(pruned_generation, f"SELECT * {{ {pattern} }}")


def test_a_query_over_pruned_statements_has_a_note(pruned_generation):
    (note,) = run_user_query(pruned_generation, "SELECT * { wd:Q1 p:P17/ps:P17 ?country }").notes
    assert "thinned" in note


def test_a_dropped_predicate_that_other_triples_keep_gets_a_note(make_store):
    titled = """wd:Q1 <http://schema.org/name> "one"@en .
        <https://en.wikipedia.org/wiki/One> <http://schema.org/about> wd:Q1 ; <http://schema.org/name> "One"@en ."""
    result = run_user_query(
        pin_current_generation(make_store(WIKIDATA + titled)), "SELECT ?name { ?s schema:name ?name }"
    )
    assert get_values(result) == [["One"]]
    assert "repeated labels: 1 left out" in result.notes[0]


def test_a_query_for_what_was_kept_has_no_notes(pruned_generation):
    query = """PREFIX pr: <http://www.wikidata.org/prop/reference/>
        SELECT ?name { ?s wdt:P17 wd:Q2 ; rdfs:label ?name FILTER(LANG(?name) IN ("en", "mul")) }"""
    result = run_user_query(pruned_generation, query)
    assert (get_values(result), result.notes) == ([["one"]], ())


@pytest.mark.parametrize(
    ("pattern", "expected", "note_count"),
    [
        ('?s wdt:P1448 ?x FILTER(LANG(?x) = "fr")', [["Deux"]], 0),
        ('?s wdt:P1448 ?x FILTER(LANG(?x) = "de")', [], 0),
        ('?x wdt:P1448 "Deux"@fr', [["http://www.wikidata.org/entity/Q2"]], 0),
        ('?s rdfs:label ?x FILTER(LANG(?x) = "nl")', [["Haven"]], 1),
        ('?x rdfs:label "Haven"@nl', [["http://example.org/port"]], 1),
    ],
)
def test_a_language_filter_on_loaded_values_runs(pruned_generation, pattern, expected, note_count):
    result = run_user_query(pruned_generation, f"SELECT ?x {{ {pattern} }}")
    assert (get_values(result), len(result.notes)) == (expected, note_count)


def test_the_text_predicates_are_those_that_the_loader_filters_by_language():
    assert {*terms.NAMES, *terms.OTHER_TEXT} == TEXT_PREDICATES


def test_geo_is_geosparql_on_wikidata(pruned_generation, generation):
    assert run_user_query(pruned_generation, "ASK { ?s wdt:P625 ?o FILTER(DATATYPE(?o) = geo:wktLiteral) }").boolean
    assert run_user_query(pruned_generation, "ASK { ?s geo:lat 2 }").boolean
    assert run_user_query(generation, 'ASK { FILTER(CONTAINS(STR(geo:x), "wgs84")) }').boolean


def test_rdf_12_terms_have_the_standard_json_form(generation):
    query = 'SELECT * { BIND(<<( <a:s> <a:p> <<( <a:s> <a:q> 1 )>> )>> AS ?t) BIND("x"@ar--rtl AS ?text) }'
    expected = json.loads(ox.Store().query(query).serialize(format=ox.QueryResultsFormat.JSON))
    assert expected["results"]["bindings"][0]["t"]["type"] == "triple"
    assert run_user_query(generation, query).to_dict() == expected


QUERY_FRAGMENTS = st.sampled_from(
    [*"<>'\"\\#{}():?@_. \n", "service", "SERVICE", "ser", "vice", "x", "'''", "wd:", "é"]
)


@settings(max_examples=500)
@given(st.lists(QUERY_FRAGMENTS).map("".join))
def test_the_rendered_query_never_contains_service(query):
    try:
        text = render_offline_query(tokenize_and_validate(query))
    except QueryError:
        return
    assert "service" not in text.lower()


@given(st.lists(QUERY_FRAGMENTS).map("".join))
def test_escaping_preserves_every_literal(text):
    query = render_offline_query(tokenize_and_validate(f"SELECT ?x {{ BIND({ox.Literal(text)} AS ?x) }}"))
    assert [row["x"].value for row in ox.Store().query(query)] == [text]

"""Modelling conventions: each gives the answers of a flat graph, with SPARQL and paths in the stored vocabulary."""

import random
from itertools import pairwise

import pyoxigraph as ox
import pytest

import localqa
from localqa.execute.graph import open_graph
from localqa.execute.sparql_terms import TermWriter
from localqa.loaders.index import build
from localqa.store.graph import Graph
from localqa.store.layout import get_current_generation
from localqa.store.profile import PROFILE_FILE
from localqa.store.vocabulary import load_conventions, load_units

EX = "http://example.org/"
PREFIXES = f"""
@prefix : <{EX}> . @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix crm: <http://erlangen-crm.org/current/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> . @prefix schema: <https://schema.org/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix qudt: <http://qudt.org/schema/qudt/> .
@prefix unit: <http://qudt.org/vocab/unit/> .
"""
NAMES = """
:n1 xl:prefLabel [ xl:literalForm "Quillon" ] ; xl:altLabel [ xl:literalForm "Crossbar" ] ; :depth 1 .
:heading rdfs:subPropertyOf rdfs:label . :mainHeading rdfs:subPropertyOf :heading .
:variantHeading rdfs:subPropertyOf rdfs:label . skos:altLabel rdfs:subPropertyOf rdfs:label .
:n2 :mainHeading "Tarnwick" ; :variantHeading "Ashwick" ; skos:altLabel "Aldwick" ; :depth 2 .
:n3 rdfs:label "Velmora" ; oio:hasExactSynonym "Osprel" ; :depth 3 .
:n4 crm:P1_is_identified_by :n4name, :n4code ; :depth 4 .
:n4name a crm:E41_Appellation ; rdfs:label "Dunmarrow" . :n4code a crm:E42_Identifier ; rdfs:label "A-77" .
:n5 foaf:givenName "Ysolde" ; foaf:familyName "Karrow" ; :depth 5 .
:n6 rdfs:label "Redmere"@en, "Rotensee"@de ; :depth 6 ; :motto "Hold fast"@en, "Halte fest"@de .
:n7 rdfs:label "Grauwald"@de ; skos:altLabel "Altforst"@de ; :depth 7 ; :motto "Nur Mut"@de .
"""
DATATYPES = """
:b1 a :Bridge ; rdfs:label "Ash Bridge" ; :opened "1899-12-31"^^schema:Date ; :span "90"^^schema:Integer .
:b2 a :Bridge ; rdfs:label "Elm Bridge" ; :opened "1921-03-01T10:00:00"^^schema:DateTime ; :span "100.5"^^schema:Float .
:b3 a :Bridge ; rdfs:label "Oak Bridge" ; :opened "6 May 1950"^^schema:Date ; :span "unknown"^^schema:Integer .
"""
AXIOMS = """
:supplies owl:inverseOf :suppliedBy . :delivers owl:equivalentProperty :supplies .
:soleSupplierOf rdfs:subPropertyOf :supplies . :partner a owl:SymmetricProperty .
:f1 rdfs:label "Norvane" ; :supplies :f2 ; :delivers :f4 ; :soleSupplierOf :f5 ; :partner :f2 .
:f2 rdfs:label "Kestrane" . :f3 rdfs:label "Halbrook" ; :suppliedBy :f1 ; :partner :f1 .
:f4 rdfs:label "Ombrey" . :f5 rdfs:label "Pellam" .
"""
COLLECTIONS = """
:w1 rdfs:label "Salt Roads" ; :author ( :p3 :p1 :p2 ) .
:w2 rdfs:label "Fog Tables" ; :author [ a rdf:Seq ; rdf:_1 :p2 ; rdf:_2 :p1 ; rdf:_10 :p3 ] .
:w3 rdfs:label "Reed Songs" ; :author [ a rdf:Bag ; rdf:_1 :p1 ], :p2, () .
:w4 rdfs:label "Loop Notes" ; :author :cell . :cell rdf:first :p1 ; rdf:rest :cell .
:p1 rdfs:label "Anka Voss" . :p2 rdfs:label "Bram Teller" . :p3 rdfs:label "Cleo Marsh" .
"""
RESTRICTIONS = """
:r1 rdfs:label "part of" . :r2 rdfs:label "develops from" .
:c1 rdfs:label "stem valve" ; rdfs:subClassOf :c4, [ owl:onProperty :r1 ; owl:someValuesFrom :c2 ],
    [ owl:onProperty :r2 ; owl:someValuesFrom :c3 ], [ owl:onProperty :r1 ; owl:allValuesFrom :c3 ] .
:c2 rdfs:label "float sac" ; rdfs:subClassOf [ owl:onProperty :r1 ; owl:someValuesFrom :c6 ] .
:c6 rdfs:label "crown stalk" . :c3 rdfs:label "bud cell" . :c4 rdfs:label "closure" .
:c5 rdfs:label "rim band" ;
    owl:equivalentClass [ owl:intersectionOf ( :c4 [ owl:onProperty :r1 ; owl:someValuesFrom :c2 ] ) ] .
"""
EVENTS = """
:a1 rdfs:label "Edda Lorne" ; crm:P98i_was_born [ crm:P7_took_place_at :l1 ] .
[] crm:P100_was_death_of :a1 ; crm:P7_took_place_at :l2 ;
    crm:P4_has_time-span [ crm:P82_at_some_time_within "1901-04-02"^^xsd:date ] .
:l1 rdfs:label "Skarholm" . :l2 rdfs:label "Brenmouth" .
"""
QUANTITIES = """
:k1 a :Crate ; rdfs:label "Amber Crate" ; :weight [ schema:value "900" ; schema:unitCode "GRM" ; schema:unitText "g" ] ;
    :price [ :amount 10 ; :currency "EUR" ], [ :amount 10 ; :currency "USD" ] ; :payment :pay1 .
:k2 a :Crate ; rdfs:label "Basalt Crate" ; :weight [ qudt:numericValue 2.5 ; qudt:unit unit:KiloGM ] ;
    :price [ :amount 30 ; :currency "EUR" ] .
:k3 a :Crate ; rdfs:label "Cobalt Crate" ; :weight [ schema:value 3 ; schema:unitText "lb" ] ;
    :price [ :amount 500 ; :currency "NOK" ] .
:pay1 :amount 10 ; :currency "EUR" ; :payer :k2 .
"""
GRAPHS = {
    "quantities": QUANTITIES,
    "names": NAMES,
    "datatypes": DATATYPES,
    "axioms": AXIOMS,
    "collections": COLLECTIONS,
    "restrictions": RESTRICTIONS,
    "events": EVENTS,
}
QUESTIONS = [
    ("quantities", "What is the weight of Basalt Crate?", "2.5"),
    ("quantities", "Which is the heaviest crate?", "k2"),
    ("quantities", "Which crates have a weight over 1 kg?", "k2,k3"),
    ("quantities", "Which crates have a price over 20 euros?", "k2"),
    ("quantities", "What is the price currency of Cobalt Crate?", "NOK"),
    ("quantities", "What is the payment of Amber Crate?", "pay1"),
    ("names", "What is the depth of Crossbar?", "1"),
    ("names", "What is the depth of Ashwick?", "2"),
    ("names", "What is the depth of Osprel?", "3"),
    ("names", "What is the depth of Dunmarrow?", "4"),
    ("names", "What is the depth of Ysolde Karrow?", "5"),
    ("names", "What is the depth of Rotensee?", "6"),
    ("names", "What is the depth of Altforst?", "7"),
    ("names", "What is the motto of Redmere?", "Hold fast"),
    ("names", "What is the German motto of Redmere?", "Halte fest"),
    ("names", "What is the motto of Grauwald?", "Nur Mut"),
    ("names", "What is the German name of Redmere?", "Rotensee"),
    ("datatypes", "Which bridge has the largest span?", "b2"),
    ("datatypes", "Which bridges opened before 1900?", "b1"),
    ("axioms", "Who does Norvane supply?", "f2,f3,f4,f5"),
    ("axioms", "Who are the partners of Norvane?", "f2,f3"),
    ("collections", "Who are the authors of Salt Roads?", "p1,p2,p3"),
    ("collections", "Who is the second author of Salt Roads?", "p1"),
    ("collections", "Who is the last author of Salt Roads?", "p2"),
    ("collections", "Who is the first author of Fog Tables?", "p2"),
    ("collections", "Who is the last author of Fog Tables?", "p3"),
    ("collections", "Who are the authors of Reed Songs?", "p1,p2"),
    ("collections", "Who are the authors of Loop Notes?", "p1"),
    ("restrictions", "What is the stem valve part of?", "c2"),
    ("restrictions", "What does the stem valve develop from?", "c3"),
    ("restrictions", "What is the stem valve a subclass of?", "c4"),
    ("restrictions", "What are the parts of the float sac?", "c1,c5"),
    ("events", "Where was Edda Lorne born?", "l1"),
    ("events", "Where did Edda Lorne die?", "l2"),
    ("events", "When did Edda Lorne die?", "1901-04-02"),
]


@pytest.fixture(scope="module")
def knowledge_bases(make_store):
    opened = {name: localqa.open(make_store(PREFIXES + turtle)) for name, turtle in GRAPHS.items()}
    yield opened
    for kb in opened.values():
        kb.close()


def get_values(result):
    return {answer.value.removeprefix(EX) for answer in result.answers}


def read_index_pairs(graph, iri):
    (relation_id,) = graph.get_relation_ids(iri) or (None,)
    subjects = graph.edges.get_subjects(relation_id).tolist() if relation_id is not None else []
    return {
        (graph.get_value(subject), graph.get_value(value))
        for subject in subjects
        for value in graph.edges.get_targets(subject, relation_id).tolist()
    }


def assert_derivations_match_sparql(store):
    generation = get_current_generation(store)
    graph, oxigraph = Graph(generation / "index"), open_graph(generation)
    for iri in graph.profile.derivations:
        writer = TermWriter(graph.profile)
        query = writer.format_query([f"SELECT ?s ?o {{ {writer.format_triple('?s', (iri,), '?o')} }}"])
        assert {(row["s"].value, row["o"].value) for row in oxigraph.query(query)} == read_index_pairs(graph, iri), iri


@pytest.mark.parametrize(("graph", "question", "expected"), QUESTIONS)
def test_answers_have_sparql_and_paths_in_the_stored_vocabulary(knowledge_bases, graph, question, expected):
    kb = knowledge_bases[graph]
    result, oxigraph = kb.ask(question), open_graph(kb.generation)
    assert get_values(result) == set(expected.split(","))
    assert {row[0].value for row in oxigraph.query(result.sparql)} == {answer.value for answer in result.answers}
    assert all(answer.paths for answer in result.answers)
    for path in (path for answer in result.answers for path in answer.paths):
        assert all(first.end.value == second.start.value for first, second in pairwise(path))
        for step in path:
            subject, predicate = ox.NamedNode(step.subject.value), ox.NamedNode(step.predicate.value)
            objects = {quad.object.value for quad in oxigraph.quads_for_pattern(subject, predicate, None)}
            assert step.object.value in objects


@pytest.mark.parametrize("graph", GRAPHS)
def test_the_index_holds_what_the_sparql_of_each_derivation_returns(knowledge_bases, graph):
    assert_derivations_match_sparql(knowledge_bases[graph].store)


@pytest.mark.parametrize("seed", range(2))
def test_random_axioms_over_random_collections_match_sparql(make_store, seed):
    generator = random.Random(seed)
    axioms = ("owl:inverseOf", "rdfs:subPropertyOf", "owl:equivalentProperty")
    objects = (":e{}", "( :e{} ( :e{} ) :e{} )", "[ a rdf:Seq ; rdf:_1 :e{} ; rdf:_2 :e{} ]", ":e{}")
    lines = [f":q{generator.randrange(6)} {axiom} :q{generator.randrange(6)} ." for axiom in axioms]
    for _ in range(30):
        value = generator.choice(objects).format(*generator.choices(range(9), k=3))
        lines.append(f":e{generator.randrange(9)} :q{generator.randrange(6)} {value} .")
    assert_derivations_match_sparql(make_store(PREFIXES + "\n".join(lines)))


def test_labels_are_preferred_to_aliases_and_identifiers(knowledge_bases):
    graph = Graph(knowledge_bases["names"].generation / "index")
    labels = [graph.get_name(graph.find_node(f"{EX}n{number}")) for number in range(1, 8)]
    assert labels == ["Quillon", "Tarnwick", "Velmora", "Dunmarrow", "Ysolde Karrow", "Redmere", "Grauwald"]


@pytest.mark.parametrize("noun", ["name", "motto"])
def test_a_language_that_the_graph_lacks_is_declined(knowledge_bases, noun):
    assert not knowledge_bases["names"].ask(f"What is the Spanish {noun} of Redmere?").answers


def test_a_transitive_relation_holds_through_a_chain_of_restrictions(knowledge_bases):
    assert get_values(knowledge_bases["restrictions"].ask("Is the stem valve part of the crown stalk?")) == {"true"}


def test_an_amount_is_labelled_with_the_unit_of_its_value_node(knowledge_bases):
    questions = ("What is the weight of Amber Crate?", "What is the price of Cobalt Crate?")
    labels = [answer.label for question in questions for answer in knowledge_bases["quantities"].ask(question).answers]
    assert labels == ["900 g", "500 NOK"]


def test_an_adjective_of_another_dimension_is_declined(knowledge_bases):
    assert not knowledge_bases["quantities"].ask("Which is the tallest crate?").answers


def test_each_unit_code_names_a_known_unit():
    tables = load_conventions()
    assert {*tables["unit_codes"].values(), *tables["qudt_units"].values()} <= load_units().keys()


def test_info_lists_the_conventions(knowledge_bases, run_cli):
    output = run_cli("info", "--store", str(knowledge_bases["axioms"].store)).stdout
    assert "equivalent properties, inverse properties, sub-properties, symmetric properties" in output


def test_adding_and_removing_an_axiom_changes_existing_facts(tmp_path):
    facts, axiom, store = tmp_path / "facts.ttl", tmp_path / "axiom.ttl", tmp_path / "store"
    facts.write_text(PREFIXES + ":a :supplies :b . :c :suppliedBy :a .")
    axiom.write_text(PREFIXES + ":supplies owl:inverseOf :suppliedBy .")
    reports = (
        lambda: localqa.load([facts], store),
        lambda: localqa.load([axiom], store, add=True),
        lambda: localqa.remove(axiom, store),
    )
    counts = [len(read_index_pairs(Graph(run().generation / "index"), EX + "supplies")) for run in reports]
    assert counts == [1, 2, 1]


def test_reindex_adds_the_profile_to_a_store_without_one(make_store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(build, "has_conventions", lambda triples: False)
        store = make_store(PREFIXES + AXIOMS)
    assert len(read_index_pairs(Graph(get_current_generation(store) / "index"), EX + "supplies")) == 1
    localqa.reindex(store)
    assert len(read_index_pairs(Graph(get_current_generation(store) / "index"), EX + "supplies")) == 4


def test_axioms_about_dbpedia_give_no_profile(make_store):
    turtle = "@prefix dbo: <http://dbpedia.org/ontology/> . dbo:a rdfs:subPropertyOf dbo:b . :x dbo:a :y ."
    assert not (get_current_generation(make_store(PREFIXES + turtle)) / "index" / PROFILE_FILE).exists()
